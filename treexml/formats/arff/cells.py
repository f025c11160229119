"""From the text of one cell to the value that its column stores."""

from collections.abc import Callable

from treexml.data.attribute import MISSING, Attribute
from treexml.data.notation.canonical import parse_number
from treexml.data.notation.patterns import date_parser
from treexml.errors import listing, quoted, suggestion
from treexml.formats.arff.tokens import SyntaxFault

Converter = Callable[[str | None], float]


class Domain(dict[str | None, int]):
    """The code of each value. A string attribute's domain grows as values turn up."""

    def __init__(self, attribute: Attribute) -> None:
        super().__init__({None: MISSING} | {v: code for code, v in enumerate(attribute.values)})
        self._attribute = attribute

    def __missing__(self, value: str) -> int:
        if self._attribute.kind == "string":
            return self.setdefault(value, len(self) - 1)
        declared = self._attribute.values
        advice = suggestion(value, declared) or "; correct it, or declare it"
        if " " in value and set(value.split()) <= set(declared):
            advice = "; put it in quotes in the header"
        raise SyntaxFault(
            f"{quoted(value)} is not a value of {quoted(self._attribute.name)}"
            f" (declared: {listing(declared)}){advice}"
        )

    def texts(self) -> tuple[str, ...]:
        return tuple(value for value in self if value is not None)


def measure_converter(attribute: Attribute) -> Converter:
    """The converter of a numeric or date attribute."""
    parse = date_parser(attribute.date_format) if attribute.kind == "date" else parse_number

    def convert(text: str | None) -> float:
        try:
            return parse(text or "")
        except ValueError as error:
            raise SyntaxFault(
                f"{quoted(text or '')} in {quoted(attribute.name)} {error}; correct it, or write ?"
            ) from None

    return convert


class Converters(list[Converter]):
    """One converter per attribute, with the string values that they have met."""

    def __init__(self, attributes: tuple[Attribute, ...]) -> None:
        self._attributes = attributes
        self._domains = {i: Domain(a) for i, a in enumerate(attributes) if a.is_coded}
        super().__init__(
            self._domains[i].__getitem__ if a.is_coded else measure_converter(a)
            for i, a in enumerate(attributes)
        )

    def attribute(self, index: int) -> Attribute:
        """The attribute, with its values so far if it is a string."""
        attribute = self._attributes[index]
        if attribute.kind != "string":
            return attribute
        return Attribute(
            attribute.name, "string", self._domains[index].texts(), line=attribute.line
        )
