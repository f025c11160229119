"""The table formats: how each is recognised, and where its reader and writer are.

Any source of data, as parts.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from os import PathLike
from pkgutil import resolve_name
from typing import IO, Any, NamedTuple, Protocol

from treexml.data.dataset import Dataset
from treexml.data.roles import Training
from treexml.errors import DataError, OptionError, option, phrased
from treexml.formats import dicts, foreign
from treexml.formats.batches import Part, Request
from treexml.formats.source import Source, opened
from treexml.runtime import progress

Reader = Callable[[Source, Request], Iterator[Part]]


class Format(NamedTuple):
    """`reader` and `writer` are ``module:name`` below `treexml.formats`, imported on first use."""

    name: str
    extensions: tuple[str, ...]
    reader: str
    writer: str | None = None
    opening: bytes | None = None  # A pattern for its first bytes, whatever the file is named.
    is_binary: bool = False
    is_declared: bool = False  # Whether it declares its attributes, and rows can carry weights.
    marks_target: bool = False  # Whether it can say which column is the class.
    types_each_cell: bool = False  # Whether one column can hold both numbers and text.
    chooser: str | None = None  # The option that picks one table out of several.


_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
_JSON = _TEXT_START + rb'(?:(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[)'
_XML = _TEXT_START + rb"(?:<\?xml|<!|<\w[^<>]*>\s*<(?s:.*)(?:</|/>))"
_XRFF = _TEXT_START + rb"(?=<)(?s:.*)(?:<!DOCTYPE dataset\s*\[|<dataset[^<>]*>\s*<header>)"
_OWN_MODEL = _TEXT_START + rb"(?=<)(?s:.*)<root[^<>]*>\s*<treexml-model[\s>]"
_PARQUET = rb"PAR1\x15"
_ZIP = rb"PK\x03\x04"  # Also .xlsm, .xlsb and .ods, which have the same reader.
_OLE = rb"\xd0\xcf\x11\xe0"
_SQLITE = rb"SQLite format 3\0"
_UNPACK, _RESAVE = "unpack it first", "save it as CSV or Parquet"
# What is not read. As text, it would be blamed on its encoding.
_UNREAD = {
    rb"\x1f\x8b": f"this is compressed; give it a name that ends in .gz, or {_UNPACK}",
    rb"BZh[1-9]1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd": f"this is compressed; {_UNPACK}",
    rb"ARROW1\0": f"this is a Feather file; {_RESAVE}",
    rb"<stata_dta>|[q-s][\x01\x02]\x01\0": f"this is a Stata file; {_RESAVE}",
    rb"\$FL[23]@": f"this is an SPSS file; {_RESAVE}",
}
# Comments of any length may come first, so this is for the decoded text.
_ARFF_OPENING = r"(?:[\0- ]|%.*\n)*(?i:@relation|@attribute)[\0- ]"

_binary = partial(Format, is_binary=True)
_workbook = partial(_binary, types_each_cell=True, chooser="sheet")
_CSV = Format("csv", (".csv",), "delimited:read", "delimited.writer:write_csv")
_ARFF = Format("arff", (".arff",), "arff:read", "arff.writer:write", is_declared=True)
_C45 = Format("c45", (".names",), "c45:read")
_C45_ROWS = (".data", ".test")
FORMATS = (
    _CSV,
    Format("tsv", (".tsv", ".tab"), _CSV.reader, "delimited.writer:write_tsv"),
    Format("jsonl", (".jsonl", ".ndjson"), "json_records:read", "json_records:write", _JSON),
    Format("json", (".json",), "json_records:read"),
    _ARFF,
    Format(
        "xrff",
        (".xrff",),
        "xrff:read",
        "xrff:write",
        _XRFF,
        is_declared=True,
        marks_target=True,
    ),
    Format("xml", (".xml",), "xml_records:read", opening=_XML),
    _C45,
    _binary("parquet", (".parquet", ".pq"), "parquet:read", "parquet:write", _PARQUET),
    _workbook("xlsx", (".xlsx",), "workbooks:read", "writing.xlsx:write", _ZIP),
    _workbook("workbook", (".xls", ".ods"), "workbooks:read", opening=_OLE),
    _binary("sqlite", (".sqlite", ".db"), "sqlite:read", opening=_SQLITE, chooser="table"),
)
_CHOOSERS = {"sheet": "a workbook", "table": "a SQLite database"}


def load(place: str) -> Any:
    """A format's reader or writer."""
    return resolve_name(f"treexml.formats.{place}")


def recognise(source: Source, request: Request) -> Format:
    """By its first bytes, or else by its extension. Any other file is ARFF or delimited text."""
    opened = next((f for f in FORMATS if f.opening and re.match(f.opening, source.head)), None)
    if not (opened and opened.is_binary):  # Binary data may hold any text by chance.
        _refuse_models(source.name, source.head)
    if opened:
        return opened
    for opening, message in _UNREAD.items():
        if re.match(opening, source.head):
            raise DataError(message, source.name, 1)
    for known in FORMATS:
        if source.suffix in known.extensions and known.reader != _CSV.reader:
            return known
    if source.suffix in _C45_ROWS and load("c45:has_names")(source, request):
        return _C45
    return _ARFF if re.match(_ARFF_OPENING, source.text.peek()) else _CSV


def read_file(source: Source, request: Request) -> Iterator[Part]:
    known = recognise(source, request)
    for name, owner in _CHOOSERS.items():
        if getattr(request.options, name) is not None and name != known.chooser:
            message = f"{option(name)} is for {owner}, and this is not one; leave it out"
            raise OptionError(message, source.name)
    if known.is_binary:
        source.make_seekable()
    reader: Reader = load(known.reader)
    return reader(source, request)


def read_folder(path: str, request: Request) -> Iterator[Part]:
    _refuse_models(path, b"")
    parts: Iterator[Part] = load("parquet:read_folder")(path, request)
    return parts


def _refuse_models(name: str, head: bytes) -> None:
    if re.match(_OWN_MODEL, head):
        place = phrased("in treexml.load", "before the data")
        raise DataError(f"this is a model, not data; it belongs {place}", name, 1)
    if advice := foreign.recognise(name, head):
        raise DataError(advice, name)


def read_object(data: object, request: Request) -> Iterator[Part]:
    """The parts of data that is in memory: a frame, what liac-arff loads, or one or more dicts."""
    is_frame = hasattr(data, "__arrow_c_stream__") or hasattr(data, "collect_schema")
    if is_frame and not dicts.is_one_record(data):
        reader = "frames:read"
    else:
        reader = "liac:read" if is_loaded_arff(data) else "dicts:read"
    parts: Iterator[Part] = load(reader)(data, request)
    return parts


def is_loaded_arff(data: object) -> bool:
    """Whether this is the dict that liac-arff's ``load`` returns, rather than one record."""
    return isinstance(data, Mapping) and isinstance(data.get("attributes"), list) and "data" in data


class Frame(Protocol):
    """A pandas, Polars or PyArrow table, or anything else with the Arrow stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


DataSource = str | PathLike[str] | IO[Any] | Frame | Dataset | Iterable[Mapping[str, Any]]
RecordSource = DataSource | Training | Mapping[str, Any]


def is_frame(source: object) -> bool:
    return hasattr(source, "__arrow_c_stream__")


def read_parts(source: Any, request: Request, title: str) -> Iterator[Part]:
    """At least one part. `title` is for the progress bar."""
    if isinstance(source, Dataset):
        yield source
    elif isinstance(source, Training):
        yield source.data
    elif isinstance(source, str | PathLike) and os.path.isdir(source):
        yield from read_folder(os.fspath(source), request)
    elif isinstance(source, str | PathLike) or (hasattr(source, "read") and not is_frame(source)):
        with (
            opened(source, request.options.encoding) as file,
            progress.current().task(title) as update,
        ):
            for part in read_file(file, request):
                yield part
                update(file.fraction_read())
    else:
        yield from read_object(source, request)
