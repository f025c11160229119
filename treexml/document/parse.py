"""From a model or schema file to its elements, within the limits.

Collecting the faults of one file.
"""

import os
from collections.abc import Collection, Iterable
from typing import IO, Any, cast

from treexml import limits
from treexml.document.spelling import SCHEMA_LOCATION
from treexml.errors import Fault, ModelError, TreeXMLError, listing, quoted, suggestion
from treexml.runtime import safe_xml
from treexml.runtime.files import PathLike, name_of
from treexml.runtime.safe_xml import Element, line_of

__all__ = ["Element", "XmlSource", "line_of", "parse", "read_bytes"]

XmlSource = PathLike | IO[Any] | bytes

_CONTENT_NAME = "<bytes>"


def read_bytes(source: XmlSource) -> tuple[bytes, str]:
    """The content and the name of a path, an open file, or the content itself."""
    if isinstance(source, bytes):
        limits.MODEL_BYTES.check(len(source), _CONTENT_NAME, 1)
        return source, _CONTENT_NAME
    is_path = isinstance(source, str | os.PathLike)
    name = name_of(source)
    try:
        if not is_path:
            return _read_bounded(cast(IO[Any], source), name), name
        with open(name, "rb") as file:
            limits.MODEL_BYTES.check(os.fstat(file.fileno()).st_size, name, 1)
            return _read_bounded(file, name), name
    except OSError as error:
        raise TreeXMLError(f"cannot read this file: {error.strerror}", name) from None


def _read_bounded(file: IO[Any], name: str) -> bytes:
    if isinstance(file.read(0), str):
        raise TreeXMLError("XML declares its own encoding; open the file in binary mode", name)
    content = bytearray()
    while chunk := file.read(2**20):
        content += chunk
        limits.MODEL_BYTES.check(len(content), name, 1)
    return bytes(content)


def parse(content: bytes, file: str) -> Element:
    """The root element, without comments. Raise ModelError unless it is plain, well-formed XML."""
    n_end_tags = content.count(b"</")
    if max(n_end_tags, content.count(b"<") - 2 * n_end_tags) > 2 * limits.NODES.most:
        raise limits.NODES.error(file, 1)
    try:
        return safe_xml.parse(content, file, "give a model here, as treexml build writes it")
    except safe_xml.XmlError as error:
        raise ModelError([Fault(file, error.line or 1, error.message)]) from None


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
