"""From a model or schema file to its elements, within the limits."""

import os
from typing import IO, Any, cast

from treexml import limits
from treexml.errors import Fault, ModelError, TreeXMLError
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
