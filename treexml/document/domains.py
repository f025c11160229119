"""Finding a file's names, values and labels in a header."""

from collections.abc import Callable, Sequence
from functools import cache

from treexml.data.labels import Matcher
from treexml.document.header import Header
from treexml.document.names import escape_label, escape_member, escape_name, escape_value, unescape
from treexml.document.parse import Element
from treexml.document.report import Report
from treexml.errors import listing, quoted

_ESCAPES = {"value": escape_value, "in": escape_member, "label": escape_label}

Finder = Callable[[str], int | None]


class Domains:
    """With `of_data`, the header is a data set's, and texts match as a record's would."""

    def __init__(self, header: Header, report: Report, of_data: bool = False) -> None:
        self.header, self.report, self.of_data = header, report, of_data
        self.names = [attribute.name for attribute in header.attributes]
        self.find_attribute = self._finder(self.names, escape_name)
        self._value_finder = cache(self._make_value_finder)

    def _finder(self, texts: Sequence[str], escape: Callable[[str], str]) -> Finder:
        if not self.of_data:
            return {escape(text): index for index, text in enumerate(texts)}.get
        matcher = Matcher(texts)
        return lambda spelt: matcher.find(unescape(spelt))

    def _make_value_finder(self, index: int, place: str) -> Finder:
        return self._finder(self.header.attributes[index].values, _ESCAPES[place])

    def code(self, element: Element, index: int, place: str, spelt: str) -> int | None:
        """The code of a value that stands in `place`: "value", "in" or "label". None is a fault."""
        if (code := self._value_finder(index, place)(spelt)) is not None:
            return code
        attribute, value = self.header.attributes[index], quoted(unescape(spelt))
        problem = f"{value} is not a value"
        if place == "label":
            problem = f"the label {value} is not a class"
        known = f"{'in the data' if self.of_data else 'declared'}: {listing(attribute.values)}"
        otherwise = "correct it" if attribute.values else "list its values in the header"
        advice = self.report.nearest(spelt, map(_ESCAPES[place], attribute.values), otherwise)
        self.report.add(element, f"{problem} of {quoted(attribute.name)} ({known}){advice}")
        return None
