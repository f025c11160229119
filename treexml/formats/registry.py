"""The list of table formats, and the choice of a reader for any source of data.

`read_batches` is the entry point. It takes a path, an open file, a folder or data in memory. To
add a format, write its module and add a line to `FORMATS`.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from os import PathLike
from pkgutil import resolve_name
from typing import IO, Any, NamedTuple, Protocol

import numpy as np

from treexml.data.dataset import Dataset
from treexml.data.roles import Training
from treexml.errors import DataError, OptionError, option, phrased
from treexml.formats import foreign
from treexml.formats.batches import Batch, ReadRequest, is_one_record
from treexml.formats.source import Source, open_source
from treexml.runtime import jobs
from treexml.runtime.files import note_input, remember_table


class Frame(Protocol):
    """A pandas, Polars or PyArrow table, or anything else with the Arrow stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


DataSource = str | PathLike[str] | IO[Any] | Frame | Dataset | Iterable[Mapping[str, Any]]
RecordSource = DataSource | Training | Mapping[str, Any]

_Reader = Callable[[Source, ReadRequest], Iterator[Batch]]


class TableFormat(NamedTuple):
    """A file format and what it can hold.

    `reader` and `writer` name functions as ``module:name`` below `treexml.formats`. They are
    imported on first use, so a job loads only the libraries of its own format.
    """

    name: str
    extensions: tuple[str, ...]
    reader: str
    writer: str | None = None
    signature: bytes | None = None  # A pattern for the first bytes. It overrides the extension.
    is_binary: bool = False
    declares_attributes: bool = False  # Such a format also holds row weights.
    marks_target: bool = False  # Whether it can say which column is the class.
    types_each_cell: bool = False  # Whether one column can hold both numbers and text.
    selector: str | None = None  # The option that picks one table out of several.


_TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
_JSON = _TEXT_START + rb'(?:(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\[\s*\[)'
_XML = _TEXT_START + rb"(?:<\?xml|<!|<\w[^<>]*>\s*<(?s:.*)(?:</|/>))"
_XRFF = _TEXT_START + rb"(?=<)(?s:.*)(?:<!DOCTYPE dataset\s*\[|<dataset[^<>]*>\s*<header>)"
_TREEXML_MODEL = _TEXT_START + rb"(?=<)(?s:.*)<root[^<>]*>\s*<treexml-model[\s>]"
_PARQUET = rb"PAR1\x15"
_ZIP = rb"PK\x03\x04"  # Also .xlsm, .xlsb and .ods, which have the same reader.
_OLE = rb"\xd0\xcf\x11\xe0"
_SQLITE = rb"SQLite format 3\0"
_UNPACK, _RESAVE = "unpack it first", "save it as CSV or Parquet"
# Formats that are refused by name. Read as text, they would get a misleading encoding error.
_UNSUPPORTED = {
    rb"\x1f\x8b": f"this is compressed; give it a name that ends in .gz, or {_UNPACK}",
    rb"BZh[1-9]1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd": f"this is compressed; {_UNPACK}",
    rb"ARROW1\0": f"this is a Feather file; {_RESAVE}",
    rb"<stata_dta>|[q-s][\x01\x02]\x01\0": f"this is a Stata file; {_RESAVE}",
    rb"\$FL[23]@": f"this is an SPSS file; {_RESAVE}",
}
# Comments of any length may come first, so this is matched against the decoded text.
_ARFF_START = r"(?:[\0- ]|%.*\n)*(?i:@relation|@attribute)[\0- ]"

_binary = partial(TableFormat, is_binary=True)
_workbook = partial(_binary, types_each_cell=True, selector="sheet")
_CSV = TableFormat("csv", (".csv",), "delimited:read", "delimited.writer:write_csv")
_ARFF = TableFormat("arff", (".arff",), "arff:read", "arff.writer:write", declares_attributes=True)
_C45 = TableFormat("c45", (".names",), "c45:read")
_C45_ROWS = (".data", ".test")
FORMATS = (
    _CSV,
    TableFormat("tsv", (".tsv", ".tab"), _CSV.reader, "delimited.writer:write_tsv"),
    TableFormat("jsonl", (".jsonl", ".ndjson"), "json_records:read", "json_records:write", _JSON),
    TableFormat("json", (".json",), "json_records:read"),
    _ARFF,
    TableFormat(
        "xrff",
        (".xrff",),
        "xrff:read",
        "xrff:write",
        _XRFF,
        declares_attributes=True,
        marks_target=True,
    ),
    TableFormat("xml", (".xml",), "xml_records:read", signature=_XML),
    _C45,
    _binary("parquet", (".parquet", ".pq"), "parquet:read", "parquet:write", _PARQUET),
    _workbook("xlsx", (".xlsx",), "workbooks:read", "workbooks:write", _ZIP),
    _workbook("workbook", (".xls", ".ods"), "workbooks:read", signature=_OLE),
    _binary("sqlite", (".sqlite", ".db"), "sqlite:read", signature=_SQLITE, selector="table"),
)
_TABLE_SELECTORS = {"sheet": "a workbook", "table": "a SQLite database"}


def load_function(place: str) -> Any:
    """Import the reader or writer at `place`, which is given as in `TableFormat`."""
    return resolve_name(f"treexml.formats.{place}")


def read_batches(source: Any, request: ReadRequest, title: str) -> Iterator[Batch]:
    """Yield the rows of any source, in at least one batch. `title` labels the progress bar."""
    if isinstance(source, Dataset):
        yield source
    elif isinstance(source, Training):
        yield source.data
    elif isinstance(source, str | PathLike) and os.path.isdir(source):
        yield from _read_folder(os.fspath(source), request)
    elif isinstance(source, str | PathLike) or (hasattr(source, "read") and not is_frame(source)):
        with (
            open_source(source, request.options.encoding) as file,
            jobs.current_listener().task(title) as update,
        ):
            for batch in _read_file(file, request):
                yield batch
                update(file.fraction_read())
    else:
        yield from _read_object(source, request)


def _read_file(source: Source, request: ReadRequest) -> Iterator[Batch]:
    known = _detect_format(source, request)
    for name, owner in _TABLE_SELECTORS.items():
        if getattr(request.options, name) is not None and name != known.selector:
            message = f"{option(name)} is for {owner}, and this is not one; leave it out"
            raise OptionError(message, source.name)
    if request.options.header_lines and not (
        known.reader == _CSV.reader or known.selector == "sheet"
    ):
        message = f"{option('header_rows')} is for delimited text and workbooks; leave it out"
        raise OptionError(message, source.name)
    if known.is_binary:
        source.make_seekable()
    reader: _Reader = load_function(known.reader)
    return reader(source, request)


def _read_folder(path: str, request: ReadRequest) -> Iterator[Batch]:
    if advice := foreign.versioned_table_advice(path):
        raise DataError(advice, path)
    _refuse_models(path, b"")
    note_input(path)
    yield from load_function("parquet:read_folder")(path, request)
    remember_table(path)


def _read_object(data: object, request: ReadRequest) -> Iterator[Batch]:
    """Read data in memory: a frame, what liac-arff loads, or one or more dicts."""
    is_polars = hasattr(data, "collect_schema")
    is_array = isinstance(data, np.ndarray) and data.ndim == 2
    if (is_frame(data) or is_polars or is_array) and not is_one_record(data):
        reader = "frames:read"
    else:
        reader = "arff:read_loaded" if is_loaded_arff(data) else "mappings:read"
    batches: Iterator[Batch] = load_function(reader)(data, request)
    return batches


def is_frame(source: object) -> bool:
    return hasattr(source, "__arrow_c_stream__") and not isinstance(source, Dataset)


def is_loaded_arff(data: object) -> bool:
    """Whether this is the dict that liac-arff's ``load`` returns, rather than one record."""
    return isinstance(data, Mapping) and isinstance(data.get("attributes"), list) and "data" in data


def _detect_format(source: Source, request: ReadRequest) -> TableFormat:
    """Go by the first bytes, or else by the extension. Any other file is ARFF or delimited text."""
    matched = next((f for f in FORMATS if f.signature and re.match(f.signature, source.head)), None)
    if not (matched and matched.is_binary):  # Binary data may hold any text by chance.
        _refuse_models(source.name, source.head)
    if matched:
        return matched
    for signature, message in _UNSUPPORTED.items():
        if re.match(signature, source.head):
            raise DataError(message, source.name, 1)
    for known in FORMATS:
        if source.suffix in known.extensions and known.reader != _CSV.reader:
            return known
    if source.suffix in _C45_ROWS and load_function("c45:has_names")(source, request):
        return _C45
    return _ARFF if re.match(_ARFF_START, source.text.peek()) else _CSV


def _refuse_models(name: str, head: bytes) -> None:
    if re.match(_TREEXML_MODEL, head):
        place = phrased("in treexml.load", "before the data")
        raise DataError(f"this is a model, not data; it belongs {place}", name, 1)
    if advice := foreign.foreign_model_advice(name, head):
        raise DataError(advice, name)
