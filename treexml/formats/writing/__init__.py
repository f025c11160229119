"""What the writers of all table formats share.

`choose_format` and `write_table` open the destination and call the format's writer on batches of
`columns.OutputBatch`. `dataset_table` makes such a batch from a `Dataset`. The writers of text
formats call `write_lines`.
"""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import IO, TYPE_CHECKING, Any, cast

import numpy as np

from treexml.data.attribute import Attribute, Kind
from treexml.data.dataset import Array, Dataset
from treexml.data.notation import Notation, exact_amount, format_amount, format_number
from treexml.errors import DataError, OptionError, listing, option, quoted, warn
from treexml.formats import registry
from treexml.formats.batches import VerbatimDataset
from treexml.formats.registry import TableFormat
from treexml.formats.writing.columns import (
    FLOAT_DIGITS,
    CodedOutput,
    Keep,
    LineField,
    MeasureOutput,
    OutputBatch,
    OutputColumn,
    Unwritable,
    Writer,
    measure_column,
    select_columns,
    stored_column,
)
from treexml.runtime.files import PathLike, open_replacement

if TYPE_CHECKING:
    from treexml.formats.writing.arrow import ArrowOutput

Destination = PathLike | IO[bytes]

_GZIP = ".gz"
_GZIP_LEVEL = 6  # The gzip program's own default. Python's 9 is far slower, for little gain.
_OTHER_COMPRESSIONS = (".7z", ".br", ".bz2", ".lz4", ".xz", ".zip", ".zst")
# The extensions that imply no format, so that any may be written under them.
_NEUTRAL_EXTENSION = re.compile(r"\.(?:txt|text|out|dat|data|log|tmp|temp|bak|new|part)|[^a-z]*")
_UNTYPED_FORMATS = ("csv", "tsv")  # In these, a number with its unit is as good as one without.
# A number without an exponent that has more digits than a float keeps.
_LONG = re.compile(rf"^(?!.*\d[eE][-+\d])(?:\D*\d){{{FLOAT_DIGITS + 1}}}")
_SHORTEST_CODE = 3  # Numbers that are padded to fewer digits are hours, days or months.

# Below this many cells, importing PyArrow takes longer than Python takes to join them. For 200,000
# rows of 30 columns, Arrow needs about a quarter of Python's CPU time.
ARROW_PAYS_FROM = 2**17


def choose_format(destination: Destination, name: str | None) -> TableFormat:
    """Return the format that `name` or the destination's extension asks for, or else CSV."""
    writable = {known.name: known for known in registry.FORMATS if known.writer}
    if name is not None and name not in writable:
        raise OptionError(f"{quoted(name)} is not a format to write; choose {listing(writable)}")
    if isinstance(destination, io.TextIOBase):
        raise OptionError("this file is open for text; open it with 'wb', or give its .buffer")
    path = _path(destination)
    extension = os.path.splitext((path or "").lower().removesuffix(_GZIP))[1]
    implied = next((known for known in writable.values() if extension in known.extensions), None)
    if extension in _OTHER_COMPRESSIONS:
        raise OptionError(f"only gzip compression is written; end the name with {_GZIP}", path)
    if implied and name not in (None, implied.name):
        message = f"this name says {implied.name}, but {option('format', name)} differs; change one"
        raise OptionError(message, path)
    if name is None and not implied and not _NEUTRAL_EXTENSION.fullmatch(extension):
        extensions = listing(known.extensions[0] for known in writable.values())
        raise OptionError(
            f"{extension} files are not written; end the name with one of {extensions}, or choose"
            f" with {option('format')}",
            path,
        )
    return implied or writable[name or "csv"]


def write_table(
    batches: Iterable[OutputBatch], destination: Destination, table_format: TableFormat
) -> None:
    """Write one batch or more. A file that exists is replaced only if all goes well."""
    writer: Writer = registry.load_function(table_format.writer or "")
    with ExitStack() as stack:
        path = _path(destination)
        if path is None:
            file = cast(IO[bytes], destination)
        else:
            file = stack.enter_context(open_replacement(path, is_table=True))
        if table_format.is_binary and file.isatty():
            raise OptionError(
                f"{table_format.name} is not text for a terminal; name a file to write"
            )
        if path and path.lower().endswith(_GZIP):
            import gzip

            packed = gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
            file = cast(IO[bytes], stack.enter_context(packed))
        remaining = iter(batches)
        first = next(remaining, None)
        if first is None or not first.attributes:
            raise DataError("there is no table to write; give at least one column", path)
        try:
            writer(first, _slices(first, remaining), file)
        except Unwritable as fault:
            message = f"{fault}, so {table_format.name} cannot hold it; write another format"
            raise DataError(message, first.source) from None


def _path(destination: Destination) -> str | None:
    return os.fspath(destination) if isinstance(destination, str | os.PathLike) else None


def _slices(first: OutputBatch, later: Iterator[OutputBatch]) -> Iterator[OutputBatch]:
    yield from first.slices()
    for batch in later:
        yield from batch.align_with(first).slices()


def dataset_table(data: Dataset, keep: Keep, table_format: TableFormat) -> OutputBatch:
    """Make the batch that writes a data set.

    If the format cannot declare the rows' weights, the class or a unit, a warning says so.
    """
    positions = select_columns(data.attributes, keep, data.source)
    columns = [_dataset_column(data, position, table_format) for position in positions]
    if not table_format.declares_attributes and (data.weights != 1).any():
        name = "weight"
        while data.find(name) is not None:
            name = f"row_{name}"
        columns.insert(0, (Attribute(name, "numeric"), MeasureOutput(data.weights)))
        warn(f"the rows' weights are now a column; read the file with {option('weight', name)}")
    attributes, cells = zip(*columns, strict=True) if columns else ((), ())
    if units := [f"{a.name} ({a.unit})" for a in attributes if _has_unit(a)]:
        warn(f"{table_format.name} holds no units, so these are now bare numbers: {listing(units)}")
    target = data.declared_target
    names_before_last = [attribute.name for attribute in attributes[:-1]]
    if not table_format.marks_target and target in names_before_last:
        advice = f"read the file with {option('target', target)}"
        warn(f"{table_format.name} cannot mark {quoted(target or '')} as the class; {advice}")
    relation = data.relation or os.path.basename(data.source).partition(".")[0].strip("<>")
    return OutputBatch(attributes, cells, data.weights, data.lines, data.source, relation, target)


def _dataset_column(
    data: Dataset, index: int, table_format: TableFormat
) -> tuple[Attribute, OutputColumn]:
    """Make a column to write. Its numbers keep their digits and signs, where the format allows."""
    attribute, column = data.attributes[index], data.columns[index]
    if attribute.kind == "date":
        return attribute, measure_column(attribute, column)
    if attribute.is_coded:
        return attribute, stored_column(attribute, column)
    as_read = data.texts.get(attribute.name) if isinstance(data, VerbatimDataset) else None
    notation = attribute.notation
    if as_read is not None and attribute.unit:
        as_read, notation = _long_amounts(as_read, attribute, data.array(index)), None
        if as_read and table_format.name in _UNTYPED_FORMATS:
            texts = [text and format_amount(text, attribute.unit) for text in as_read]
            return Attribute(attribute.name, "string"), CodedOutput(texts, np.arange(len(texts)))
    if _is_written_as_text(attribute, table_format):
        labels, codes = data.as_nominal(index)
        kind: Kind = "nominal" if table_format.declares_attributes else "string"
        return Attribute(attribute.name, kind, labels.values), CodedOutput(labels.values, codes)
    if as_read is not None and attribute.measure == "number":
        exact = _long_numbers(as_read, notation, data.array(index), table_format)
        if exact is not None:
            is_text = table_format.is_binary and exact.kind == "string"
            return Attribute(attribute.name, "string") if is_text else attribute, exact
    return attribute, stored_column(attribute, column)


def _is_written_as_text(attribute: Attribute, table_format: TableFormat) -> bool:
    """Whether numbers are written as people see them: as ``00501``, ``13:45`` or ``45 km``."""
    if table_format.declares_attributes:  # To Weka, that would make them labels.
        return attribute.padding >= _SHORTEST_CODE
    if attribute.padding or attribute.notation == "clock":
        return True
    return _has_unit(attribute) and table_format.name in _UNTYPED_FORMATS


def _has_unit(attribute: Attribute) -> bool:
    return attribute.unit is not None and attribute.measure == "number"


def _long_amounts(column: Any, attribute: Attribute, values: Array) -> list[str | None] | None:
    """Return numbers with a unit as plain decimals, if a float may have rounded one of them."""
    from treexml.formats.parsing import load_cells

    cells = load_cells(column)
    is_long = [isinstance(cell, str) and bool(_LONG.search(cell)) for cell in cells.distinct]
    if not (any(is_long) and _has_unit(attribute)) or np.isinf(values).any():
        return None
    texts = [None if np.isnan(value) else format_number(value) for value in values]
    for row in np.flatnonzero(cells.per_row(is_long, False) & ~np.isnan(values)):
        texts[row] = exact_amount(cells.texts[cells.codes[row]], attribute.notation)
    return texts


def _long_numbers(
    column: Any, notation: Notation | None, values: Array, table_format: TableFormat
) -> "ArrowOutput | None":
    """Return a column as it was read, if a float may have rounded it and the format need not."""
    if isinstance(column, list) and all(len(str(cell)) <= FLOAT_DIGITS for cell in column):
        return None

    from treexml.formats.writing.arrow import exact_numbers

    return exact_numbers(column, notation, np.isnan(values), table_format.is_binary)


def write_lines(
    file: IO[bytes],
    batches: Iterable[OutputBatch],
    fields_of: Callable[[OutputBatch], list[LineField]],
    end: str,
) -> None:
    """Write each row as the fields that `fields_of` gives, followed by `end`, in UTF-8.

    Small tables are joined in Python and large ones in Arrow. Both give the same bytes.
    """
    remaining = iter(batches)
    for rows in remaining:
        if len(rows) * len(rows.columns) < ARROW_PAYS_FROM:
            file.write(_join_lines(fields_of(rows), end))
        else:
            from treexml.formats.writing.arrow import write_large_slices

            write_large_slices(file, map(fields_of, chain([rows], remaining)), end)


def _join_lines(fields: Sequence[LineField], end: str) -> bytes:
    columns = []
    for field in fields:
        coded = field.cells.to_coded()
        texts = np.array([field.before + text for text in field.format_values(coded)], object)
        columns.append(texts[coded.codes].tolist())
    return to_utf8(end.join([*map("".join, zip(*columns, strict=True)), ""]))


def to_utf8(text: str) -> bytes:
    return text.encode(errors="replace")  # Python's strings may hold half a surrogate pair.
