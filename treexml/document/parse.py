"""Parsing XML that someone else wrote, without ever reading another file."""

import os
import re
from typing import IO, Any, cast

from lxml import etree

from treexml import limits
from treexml.errors import Fault, ModelError, TreeXMLError
from treexml.runtime.files import PathLike, name_of

Element = etree._Element
XmlSource = PathLike | IO[Any]

_LAST_EXACT_LINE = 65534
_LIBXML2_DEPTH = re.compile("Excessive depth|maximum depth", re.IGNORECASE)


def read_bytes(source: XmlSource) -> tuple[bytes, str]:
    """A file's content and its name."""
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


def _parser(**options: Any) -> etree.XMLParser:
    return etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, **options)


def _has_dtd(content: bytes) -> bool:
    prolog = _Prolog()
    parser = _parser(target=prolog, huge_tree=True)
    try:
        for start in range(0, len(content), 2**12):
            parser.feed(content[start : start + 2**12])
        parser.close()
    except (_Stop, etree.XMLSyntaxError):
        pass
    return prolog.has_dtd


def parse(content: bytes, file: str) -> Element:
    """The root element, without comments. Raise ModelError unless it is plain, well-formed XML."""
    if not content.strip():
        raise ModelError([Fault(file, 1, "the file is empty; build or copy it again")])
    n_end_tags = content.count(b"</")
    if max(n_end_tags, content.count(b"<") - 2 * n_end_tags) > 2 * limits.NODES.most:
        raise limits.NODES.error(file, 1)
    no_dtd = Fault(
        file,
        content.count(b"\n", 0, max(0, content.find(b"<!DOCTYPE"))) + 1,
        "a DTD could read other files, so DTDs and entities are refused; delete the <!DOCTYPE>",
    )
    if _has_dtd(content):
        raise ModelError([no_dtd])
    try:
        parser = _parser(huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False)
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        if _LIBXML2_DEPTH.search(error.msg):
            raise limits.DEPTH.error(file, error.lineno) from None
        raise ModelError(
            [Fault(file, error.lineno or 1, _syntax_message(content, error))]
        ) from None
    if cast(Any, root.getroottree().docinfo).doctype:
        raise ModelError([no_dtd])
    return root


def _syntax_message(content: bytes, error: etree.XMLSyntaxError) -> str:
    reason = re.sub(r",? line \d+, column \d+$", "", error.msg).splitlines()[0].strip()
    if "Start tag expected" in reason or b"<" not in content[:1000]:
        return "this is not XML; give a model here, as treexml build writes it"
    if re.search("encod|UTF-8", reason):
        return (
            f"the text is not in the encoding that the file declares ({reason}); save it as UTF-8"
        )
    return f"this is not well-formed XML ({reason}); repair the tags here"


def line_of(element: Element) -> int:
    line = cast(int, element.sourceline or 1)
    if line > _LAST_EXACT_LINE:  # From here on libxml2 gives the line where the next text ends.
        line -= (element.text or ("" if len(element) else element.tail) or "").count("\n")
    return line
