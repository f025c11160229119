"""Collecting the faults of one file."""

from collections.abc import Collection, Iterable

from treexml.document.parse import Element, line_of
from treexml.document.spelling import SCHEMA_LOCATION
from treexml.errors import Fault, listing, quoted, suggestion

_MOST_SUGGESTIONS = 100  # Each is a search through a whole domain.


class Report:
    def __init__(self, file: str) -> None:
        self.file = file
        self._faults: dict[Fault, None] = {}

    def __len__(self) -> int:
        return len(self._faults)

    def add(self, where: Element | int, message: str) -> None:
        line = where if isinstance(where, int) else line_of(where)
        self._faults[Fault(self.file, line, message)] = None

    def nearest(self, text: str, candidates: Iterable[str], otherwise: str) -> str:
        """A message's closing advice: the candidate that was likely meant, or `otherwise`."""
        worth_it = len(self) < _MOST_SUGGESTIONS
        return (suggestion(text, candidates) if worth_it else "") or f"; {otherwise}"

    def stray_attributes(self, element: Element, allowed: Collection[str]) -> None:
        for key in map(str, element.keys()):
            if key not in allowed and key != SCHEMA_LOCATION:
                message = f"<{element.tag}> takes no XML attribute {quoted(key)}"
                self.add(element, f"{message} (it takes: {listing(allowed)}); delete it")

    def only_children(self, parent: Element, *tags: str) -> list[Element]:
        """The children with one of these tags. Any other child, or any text, is a fault."""
        allowed = " and ".join(f"<{tag}>" for tag in tags)
        if text := own_text(parent):
            self.add(parent, f"the text {quoted(text)} stands outside any <{tags[0]}>; delete it")
        for child in parent:
            if child.tag not in tags:
                self.add(child, f"<{parent.tag}> holds only {allowed} elements, not <{child.tag}>")
        return [child for child in parent if child.tag in tags]

    def faults(self) -> list[Fault]:
        return sorted(self._faults, key=lambda fault: fault.line)


def own_text(element: Element) -> str:
    """The text that stands directly in an element, before, between or after its children."""
    if not len(element):
        return (element.text or "").strip()
    return "".join([element.text or "", *(child.tail or "" for child in element)]).strip()
