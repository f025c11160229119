"""Builders for the PMML elements that all models use, and for derived fields' expressions.

A document has an element for each class at each leaf, and lxml would take a kilobyte for each. So
an `Element` is a light one of our own, whose children may be made only while it is written.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import StringIO
from itertools import chain
from typing import NamedTuple

from treexml.document.syntax import escape_value, fits_xml
from treexml.errors import TreeXMLError, quoted
from treexml.tree import Tree

NAMESPACE = "http://www.dmg.org/PMML-4_4"
TEXT = {"optype": "categorical", "dataType": "string"}
NUMBER = {"optype": "continuous", "dataType": "double"}
OPERATORS = {"<=": "lessOrEqual", "<": "lessThan", ">": "greaterThan", ">=": "greaterOrEqual"}

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_ESCAPES = str.maketrans(_ENTITIES | {space: f"&#{ord(space)};" for space in "\t\n\r"})
_DEEPEST_INDENT = 40  # Beyond this, the spaces of a deep tree would outweigh its elements.


class Element(NamedTuple):
    tag: str
    attributes: Mapping[str, str]
    children: Iterable["Element"] = ()  # This is read only once.
    content: str = ""  # The element's text, already escaped.


def make(tag: str, /, *children: Element, **attributes: str) -> Element:
    """Create an element. The keywords become its XML attributes."""
    return Element(tag, attributes, children)


def with_text(tag: str, text: str) -> Element:
    return Element(tag, {}, content=_escape(escape_remark(text)))


def write_document(root: Element) -> str:
    """Write an element and all that is in it as XML, with a line for each tag."""
    out = StringIO()
    out.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    # For each open element: its children that are still to be written, and its closing line.
    stack: list[tuple[Iterator[Element], str]] = [(iter([root]), "")]
    while stack:
        if (element := next(stack[-1][0], None)) is None:
            out.write(stack.pop()[1])
            continue
        indent = " " * min(len(stack) - 1, _DEEPEST_INDENT)
        attributes = "".join(
            f' {name}="{_escape(text)}"' for name, text in element.attributes.items()
        )
        start, children = f"{indent}<{element.tag}{attributes}", iter(element.children)
        if first := next(children, None):
            out.write(f"{start}>\n")
            stack.append((chain([first], children), f"{indent}</{element.tag}>\n"))
        elif element.content:
            out.write(f"{start}>{element.content}</{element.tag}>\n")
        else:
            out.write(f"{start}/>\n")
    return out.getvalue()


def _escape(text: str) -> str:
    if not fits_xml(text):
        raise TreeXMLError(f"PMML cannot hold a character of {quoted(text)}; rename it in the data")
    return text.translate(_ESCAPES)


def escape_remark(text: str) -> str:
    """Escape what XML cannot hold. This is only for text on which no answer depends."""
    return text if fits_xml(text) else escape_value(text)


def format_double(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def extension(name: str, value: str) -> Element:
    """Create an Extension, for a fact that PMML has no place for. Engines ignore it."""
    return make("Extension", extender="treexml", name=name, value=value)


def compare(field: str, operator: str, value: str) -> Element:
    return make("SimplePredicate", field=field, operator=operator, value=value)


def model(tag: str, tree: Tree, *children: Element, **attributes: str) -> Element:
    """Create a model of any kind, with its inputs and its target declared."""
    fields = []
    for index in tree.tested:
        attribute = tree.attributes[index]
        treatment = "asIs" if attribute.is_coded else "asMissing"
        fields.append(make("MiningField", name=attribute.name, invalidValueTreatment=treatment))
    target = make("MiningField", name=tree.attributes[tree.target].name, usageType="target")
    schema = make("MiningSchema", *fields, target)
    function = "classification" if tree.classes else "regression"
    return make(tag, schema, *children, functionName=function, **attributes)


def output(tree: Tree, probabilities: Sequence[str] = (), is_sparse: bool = False) -> Element:
    """Declare the outputs ``predicted`` and ``p_<class>``.

    For a model that gives no probabilities itself, `probabilities` names the fields that hold them.
    A model that `is_sparse` leaves out those that are 0, which pypmml would report as missing.
    """
    taken = {tree.attributes[index].name for index in (*tree.tested, tree.target)}
    fields = []

    def add(name: str, *children: Element, **attributes: str) -> str:
        while name in taken:  # All fields share one namespace, so the output is renamed.
            name += "_"
        taken.add(name)
        fields.append(make("OutputField", *children, name=name, **attributes))
        return name

    predicted = add("predicted", feature="predictedValue", **(TEXT if tree.classes else NUMBER))
    for index, label in enumerate(tree.classes):
        if probabilities:
            source = make("FieldRef", field=probabilities[index])
        elif is_sparse:
            stated = add(
                f"stated_p{index}",
                feature="probability",
                value=label,
                isFinalResult="false",
                **NUMBER,
            )
            or_zero = apply("if", apply("isMissing", stated), 0, stated)
            source = apply("if", apply("isNotMissing", predicted), or_zero)
        else:
            add(f"p_{label}", feature="probability", value=label, **NUMBER)
            continue
        add(f"p_{label}", source, feature="transformedValue", **NUMBER)
    return make("Output", *fields)


Operand = Element | float | str  # A string is the name of a field.


def apply(function: str, *operands: Operand) -> Element:
    """Build a call of one of PMML's built-in functions."""
    return make("Apply", *map(_expression, operands), function=function)


def total(terms: Iterable[Operand]) -> Element:
    """Build a sum, whose terms are not made until it is written."""

    def operands() -> Iterator[Operand]:  # An engine may need two of them.
        rest = iter(terms)
        yield from (next(rest, 0), next(rest, 0))
        yield from rest

    return Element("Apply", {"function": "sum"}, map(_expression, operands()))


def weighted_sum(*pairs: tuple[Operand, Operand]) -> Element:
    return total(apply("*", *pair) for pair in pairs)


def constant(text: str, kind: str = "string") -> Element:
    """Build a Constant from a number, pattern or replacement of ours."""
    # Outside a CDATA section, pypmml may drop the text before a closing bracket.
    return Element(
        "Constant",
        {"dataType": kind},
        content=f"<![CDATA[{text}]]>" if "]" in text else _escape(text),
    )


def matches(field: str, pattern: str) -> Element:
    """Build an expression that is 1 if a pattern is found in a field's text, and else 0."""
    found = apply("if", apply("matches", field, constant(pattern)), 1, 0)
    return apply("if", apply("isMissing", field), 0, found)


def look_up(field: str, numbers: Iterable[tuple[str, float]]) -> Element:
    """Build an expression for the number paired with a field's text, or 0 if there is none.

    It uses NormDiscrete, because an engine may trim the text of a Constant.
    """
    return total(
        apply("*", make("NormDiscrete", field=field, value=text, mapMissingTo="0"), paired)
        for text, paired in numbers
    )


def _expression(operand: Operand) -> Element:
    if isinstance(operand, str):
        return make("FieldRef", field=operand)
    return (
        constant(format_double(operand), "double") if isinstance(operand, float | int) else operand
    )


class DerivedFields:
    """An element that collects derived fields, under names that no attribute has."""

    def __init__(self, tree: Tree, tag: str) -> None:
        self._fields: list[Element] = []
        self.element = Element(tag, {}, self._fields)
        self._prefix = "treexml."
        while any(attribute.name.startswith(self._prefix) for attribute in tree.attributes):
            self._prefix += "."

    def add(self, name: str, value: Operand, *extensions: Element, is_text: bool = False) -> str:
        """Add a field and return its full name. The engine parses text given to a numeric one."""
        name = self._prefix + name
        kind = TEXT if is_text else NUMBER
        self._fields.append(
            make("DerivedField", *extensions, _expression(value), name=name, **kind)
        )
        return name
