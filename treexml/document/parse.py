"""The first stage of loading a model or schema: reading its bytes and parsing them as XML.

The later stages collect what is wrong in a `FaultLog`, so that the user sees every fault at once.
"""

import os
import re
from collections.abc import Collection, Iterable
from typing import IO, Any, cast

from treexml import limits
from treexml.document.syntax import FLAGS, SCHEMA_LOCATION
from treexml.errors import Fault, ModelError, TreeXMLError, listing, quoted, suggestion
from treexml.runtime import safe_xml
from treexml.runtime.files import PathLike, name_of, note_input
from treexml.runtime.safe_xml import Element, line_of

__all__ = [
    "Element",
    "FaultLog",
    "XmlSource",
    "direct_text",
    "line_of",
    "parse",
    "read_bytes",
    "source_name",
]

XmlSource = PathLike | IO[Any] | bytes

_XML_TEXT = re.compile(r"\ufeff?\s*<.*>", re.DOTALL)
_TEXT_NAME = "<text>"
_READ_SIZE = 2**20
_MAX_SUGGESTIONS = 100  # Each one searches a whole domain, so later faults get none.


def source_name(source: XmlSource) -> str:
    """Return the name by which messages call a source."""
    if isinstance(source, str) and _XML_TEXT.match(source) and not os.path.exists(source):
        return _TEXT_NAME
    return "<bytes>" if isinstance(source, bytes) else name_of(source)


def read_bytes(source: XmlSource) -> tuple[bytes, str]:
    """Return the content of a path, an open file or bytes, and its name for messages."""
    name = source_name(source)
    if isinstance(source, bytes):
        limits.MODEL_BYTES.check(len(source), name, 1)
        return source, name
    if name == _TEXT_NAME:
        raise TreeXMLError(
            "this is XML text, and a str is taken for a path; pass bytes, as in text.encode()"
        )
    is_path = isinstance(source, str | os.PathLike)
    try:
        if not is_path:
            return _read_within_limit(cast(IO[Any], source), name), name
        note_input(name)
        with open(name, "rb") as file:
            limits.MODEL_BYTES.check(os.fstat(file.fileno()).st_size, name, 1)
            return _read_within_limit(file, name), name
    except OSError as error:
        raise TreeXMLError(f"cannot read this file: {error.strerror}", name) from None


def _read_within_limit(file: IO[Any], name: str) -> bytes:
    if isinstance(file.read(0), str):
        raise TreeXMLError("XML declares its own encoding; open the file in binary mode", name)
    content = bytearray()
    while chunk := file.read(_READ_SIZE):
        content += chunk
        limits.MODEL_BYTES.check(len(content), name, 1)
    return bytes(content)


def parse(content: bytes, file: str) -> Element:
    """Return the root element, without comments. Raise ModelError for a DTD or malformed XML."""
    # Estimate the number of elements first, so that an oversized file is never parsed.
    n_end_tags = content.count(b"</")
    if max(n_end_tags, content.count(b"<") - 2 * n_end_tags) > 2 * limits.NODES.maximum:
        raise limits.NODES.error(file, 1)
    try:
        return safe_xml.parse(content, file, "give a model here, as treexml build writes it")
    except safe_xml.XmlError as error:
        raise ModelError([Fault(file, error.line or 1, error.message)]) from None


class FaultLog:
    """The faults found in one file, without duplicates. It is false while it is empty."""

    def __init__(self, file: str) -> None:
        self.file = file
        self._faults: dict[Fault, None] = {}

    def __len__(self) -> int:
        return len(self._faults)

    def add(self, where: Element | int, message: str) -> None:
        """Record a fault at an element, or at a line number."""
        line = where if isinstance(where, int) else line_of(where)
        self._faults[Fault(self.file, line, message)] = None

    def suggest(self, text: str, candidates: Iterable[str], otherwise: str) -> str:
        """Return the advice that ends a message: the closest candidate, or else `otherwise`."""
        may_search = len(self) < _MAX_SUGGESTIONS
        return (suggestion(text, candidates) if may_search else "") or f"; {otherwise}"

    def check_xml_attributes(self, element: Element, allowed: Collection[str]) -> None:
        """Record a fault for each XML attribute that is not `allowed`."""
        for key in map(str, element.keys()):
            if key not in allowed and key != SCHEMA_LOCATION:
                message = f"<{element.tag}> takes no XML attribute {quoted(key)}"
                self.add(element, f"{message} (it takes: {listing(allowed)}); delete it")

    def read_flag(self, element: Element, key: str) -> bool:
        """Return a key that is true or, by default, false. Any other text is a fault."""
        if (text := element.get(key, "false")) not in FLAGS:
            self.add(element, f"{key}={quoted(text)} must be true or false")
        return FLAGS.get(text, False)

    def check_children(self, parent: Element, *tags: str) -> list[Element]:
        """Return the children with one of these tags. Any other child, or any text, is a fault."""
        allowed = " and ".join(f"<{tag}>" for tag in tags)
        if text := direct_text(parent):
            self.add(parent, f"the text {quoted(text)} stands outside any <{tags[0]}>; delete it")
        for child in parent:
            if child.tag not in tags:
                self.add(child, f"<{parent.tag}> holds only {allowed} elements, not <{child.tag}>")
        return [child for child in parent if child.tag in tags]

    def faults(self) -> list[Fault]:
        return sorted(self._faults, key=lambda fault: fault.line)


def direct_text(element: Element) -> str:
    """Return the text directly inside an element: before, between and after its children."""
    if not len(element):
        return (element.text or "").strip()
    return "".join([element.text or "", *(child.tail or "" for child in element)]).strip()
