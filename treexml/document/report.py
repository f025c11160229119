"""Collecting the faults of one file."""

from collections.abc import Iterable

from treexml.document.parse import Element, line_of
from treexml.errors import Fault, listing, quoted


class Report:
    def __init__(self, file: str) -> None:
        self.file = file
        self._faults: dict[Fault, None] = {}

    def __len__(self) -> int:
        return len(self._faults)

    def add(self, where: Element | int, message: str) -> None:
        line = where if isinstance(where, int) else line_of(where)
        self._faults[Fault(self.file, line, message)] = None

    def stray_attributes(self, element: Element, allowed: Iterable[str]) -> None:
        allowed = list(allowed)
        for key in map(str, element.keys()):
            if key not in allowed and not key.endswith("}noNamespaceSchemaLocation"):
                message = f"<{element.tag}> takes no XML attribute {quoted(key)}"
                self.add(element, f"{message} (it takes: {listing(allowed)}); delete it")

    def faults(self) -> list[Fault]:
        return sorted(self._faults, key=lambda fault: fault.line)


def own_text(element: Element) -> str:
    """The text that stands directly in an element, before, between or after its children."""
    return "".join([element.text or "", *(child.tail or "" for child in element)]).strip()
