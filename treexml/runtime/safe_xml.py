"""Parsing XML that someone else wrote, without ever reading another file or expanding an entity.

Models, schemas, PMML and XML tables all come through here. `unescape` reads the ``_xHHHH_`` escapes
of SQL/XML, which let any text stand in an XML name.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, cast

from lxml import etree

from treexml import limits
from treexml.errors import DataError

Element = etree._Element

_SAFE: dict[str, Any] = {
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "huge_tree": True,  # treexml.limits stands in for libxml2's own limits.
}
_ELEMENTS_ONLY: dict[str, Any] = {"remove_comments": True, "remove_pis": True, "collect_ids": False}
_PROLOG_STEP = 2**12
_LAST_EXACT_LINE = 65534
_LIBXML2_DEPTH = re.compile("Excessive depth|maximum depth", re.IGNORECASE)


class XmlError(DataError):
    """A file that is not plain, well-formed XML."""


def parse(content: bytes, file: str, remedy: str) -> Element:
    """Parse a whole document, and return its root element, without comments.

    Args:
        content: The document.
        file: What messages call it.
        remedy: What to tell a user whose file is not XML at all, such as "give a PMML file".

    Raises:
        XmlError: If it has a DTD or is not well-formed.
        LimitError: If it is nested too deeply.
    """
    _read_prolog(iter([content]), file)
    with _syntax_errors(file, remedy):
        root = etree.fromstring(content, etree.XMLParser(**_SAFE, **_ELEMENTS_ONLY))
    if cast(Any, root.getroottree().docinfo).doctype:  # In an encoding that `feed` cannot detect.
        raise _dtd_error(content, file)
    return root


def iter_elements(
    chunks: Iterable[bytes], file: str, remedy: str, is_wanted: Callable[[Element, int], bool]
) -> Iterator[Element]:
    """Parse a document of any size, and yield each wanted element as soon as it has ended.

    `is_wanted` is asked about an element and its depth, which is 0 for the root. An element is
    emptied when the next is asked for, so that memory does not grow with their number.
    """
    depth = 0
    for event, element in _events(iter(chunks), file, remedy):
        if event == "start":
            depth += 1
            continue
        depth -= 1
        if is_wanted(element, depth):
            yield element
            element.clear()
            while (earlier := element.getprevious()) is not None:
                cast(Element, element.getparent()).remove(earlier)


def _events(chunks: Iterator[bytes], file: str, remedy: str) -> Iterator[tuple[str, Element]]:
    prolog = _read_prolog(chunks, file)
    parser: Any = etree.XMLPullParser(("start", "end"), **_SAFE, **_ELEMENTS_ONLY)
    with _syntax_errors(file, remedy):
        for chunk in chain([prolog], chunks):
            parser.feed(chunk)
            yield from parser.read_events()
        parser.close()
        yield from parser.read_events()


def line_of(element: Element) -> int:
    line = cast(int, element.sourceline or 1)
    if line > _LAST_EXACT_LINE:  # From here on libxml2 gives the line where the next text ends.
        line -= (element.text or ("" if len(element) else element.tail) or "").count("\n")
    return line


class _Stop(Exception):
    pass


class _Prolog:
    """A parser target that stops at the first element, or at a DTD before any of it is read."""

    has_dtd = False

    def doctype(self, *_: object) -> None:
        self.has_dtd = True
        raise _Stop

    def start(self, *_: object) -> None:
        raise _Stop

    def close(self) -> None:
        pass


def _read_prolog(chunks: Iterator[bytes], file: str) -> bytes:
    """Take chunks up to the first element, and return them. Refuse a DTD, or an empty file."""
    prolog, taken = _Prolog(), []
    parser = etree.XMLParser(target=cast(Any, prolog), **_SAFE)
    try:
        for chunk in chunks:
            taken.append(chunk)
            for start in range(0, len(chunk), _PROLOG_STEP):
                parser.feed(chunk[start : start + _PROLOG_STEP])
        parser.close()
    except (_Stop, etree.XMLSyntaxError):
        pass
    content = b"".join(taken)
    if prolog.has_dtd:
        raise _dtd_error(content, file)
    if not content or content.isspace():
        raise XmlError("the file is empty; make or copy it again", file, 1)
    return content


def _dtd_error(content: bytes, file: str) -> XmlError:
    return XmlError(
        "a DTD could read other files, so DTDs and entities are refused; delete the <!DOCTYPE>",
        file,
        content.count(b"\n", 0, max(0, content.find(b"<!DOCTYPE"))) + 1,
    )


@contextmanager
def _syntax_errors(file: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        if _LIBXML2_DEPTH.search(error.msg):
            raise limits.DEPTH.error(file, error.lineno) from None
        raise XmlError(_syntax_message(error, remedy), file, error.lineno or 1) from None


def _syntax_message(error: etree.XMLSyntaxError, remedy: str) -> str:
    reason = re.sub(r",? line \d+, column \d+$", "", error.msg).splitlines()[0].strip()
    if "Start tag expected" in reason or "Document is empty" in reason:
        return f"this is not XML; {remedy}"
    if re.search("encod|UTF-8", reason):
        return (
            f"the text is not in the encoding that the file declares ({reason}); save it as UTF-8"
        )
    return f"this is not well-formed XML ({reason}); repair the tags here"


EMPTY = "_x_"  # Stands for the empty text, which cannot be a name.

_ESCAPE = re.compile(r"_x([0-9A-F]{4}|000[0-9A-F]{5}|0010[0-9A-F]{4})_")


def unescape(text: str) -> str:
    return "" if text == EMPTY else _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
