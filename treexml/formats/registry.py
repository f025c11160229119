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
    is_binary: bool = False
    has_weights: bool = False  # Whether a row can carry a weight.
    has_target: bool = False  # Whether the file can say which column is the class.


_ARFF_OPENING = r"(?:[\0- ]|%.*\n)*(?i:@relation|@attribute)[\0- ]"
_CSV = Format("csv", (".csv",), "table.delimited:read", "writers.delimited:write_csv")
FORMATS = (
    _CSV,
    Format("tsv", (".tsv", ".tab"), _CSV.reader, "writers.delimited:write_tsv"),
    Format("jsonl", (".jsonl", ".ndjson"), None, "writers.jsonl:write"),
    Format("arff", (".arff",), "arff:read", "writers.arff:write", _ARFF_OPENING, has_weights=True),
    Format("xrff", (".xrff",), None, "writers.xrff:write", has_weights=True, has_target=True),
    Format("parquet", (".parquet", ".pq"), "parquet:read", "writers.parquet:write", is_binary=True),
    Format("xlsx", (".xlsx",), None, "writers.xlsx:write", is_binary=True),
)


def load(place: str) -> Any:
    """A format's reader or writer."""
    return resolve_name(f"treexml.formats.{place}")


def recognise(source: Source) -> Format:
    """By its extension, else by its first text. Anything else is delimited text."""
    if source.suffix in (".xlsx", ".xls", ".ods", ".zip"):
        raise DataError("workbooks and archives are not read; save it as CSV", source.name, 1)
    for known in FORMATS:
        if known.reader not in (None, _CSV.reader) and source.suffix in known.extensions:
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
    is_frame = hasattr(data, "__arrow_c_stream__") or hasattr(data, "collect_schema")
    parts: Iterator[Part] = load("frames:read" if is_frame else "dicts:read")(data, request)
    return parts
