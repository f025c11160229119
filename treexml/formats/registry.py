"""The table formats: how each is recognised, and where its reader and writer are."""

import re
from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import Any, NamedTuple

from treexml.errors import DataError
from treexml.formats.parts import Part, Request
from treexml.formats.source import Source

Reader = Callable[[Source, Request], Iterator[Part]]


class Format(NamedTuple):
    """`reader` and `writer` are ``module:name`` below `treexml.formats`, imported on first use."""

    name: str
    extensions: tuple[str, ...]
    reader: str | None = None
    writer: str | None = None
    opening: str | None = None  # A pattern for the start of its text, under any other extension.


_ARFF_OPENING = r"(?:[\0- ]|%.*\n)*(?i:@relation|@attribute)[\0- ]"
_CSV = Format("csv", (), "table.delimited:read")
FORMATS = (
    Format("arff", (".arff",), "arff:read", opening=_ARFF_OPENING),
    Format("parquet", (".parquet", ".pq"), "parquet:read"),
    _CSV,
)


def load(place: str) -> Any:
    """A format's reader or writer."""
    return resolve_name(f"treexml.formats.{place}")


def recognise(source: Source) -> Format:
    """By its extension, else by its first text. Anything else is delimited text."""
    if source.suffix in (".xlsx", ".xls", ".ods", ".zip"):
        raise DataError("workbooks and archives are not read; save it as CSV", source.name, 1)
    for known in FORMATS:
        if known.reader and source.suffix in known.extensions:
            return known
    for known in FORMATS:
        if known.opening and re.match(known.opening, source.text.peek()):
            return known
    return _CSV


def read_file(source: Source, request: Request) -> Iterator[Part]:
    reader: Reader = load(recognise(source).reader or "")
    return reader(source, request)


def read_object(data: object, request: Request) -> Iterator[Part]:
    """The parts of data that is in memory: a frame, or one or more dicts."""
    is_frame = hasattr(data, "__arrow_c_stream__")
    parts: Iterator[Part] = load("frames:read" if is_frame else "dicts:read")(data, request)
    return parts
