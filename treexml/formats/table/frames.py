"""Frames with the Arrow stream interface, and Parquet files. A row's number stands for its line."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treexml import limits
from treexml.data.dataset import Array, Dataset
from treexml.data.labels import Matcher
from treexml.errors import DataError
from treexml.formats.options import ReadOptions
from treexml.formats.source import Source
from treexml.formats.table import columns
from treexml.formats.table.kinds import TextColumn, is_numbered_identifier

FRAME = "<frame>"
_CELLS_PER_PART = 2**21


def frame_table(frame: Any) -> Any:
    try:
        return pa.table(frame)
    except (pa.ArrowException, ValueError, OverflowError) as error:
        reason = "; ".join(map(str, error.args))
        message = f"{reason}; give each column one type and a name of its own"
        raise DataError(message, FRAME, 1) from None


@contextmanager
def _parquet(source: Source) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        yield pyarrow.parquet.ParquetFile(source.stream, pre_buffer=False, buffer_size=2**20)
    except (pa.ArrowException, OSError, ValueError) as error:
        message = f"cannot read this as Parquet ({str(error).strip()}); export it again"
        raise DataError(message, source.name, 1) from None


def parquet_table(source: Source) -> Any:
    with _parquet(source) as file:
        meta = file.metadata
        packed = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
        size = max(packed, 8 * meta.num_rows * meta.num_columns)
        limits.DECOMPRESSED_BYTES.check(size, source.name, 1)
        return file.read()


def parquet_parts(source: Source) -> Iterator[Dataset]:
    with _parquet(source) as file:
        first_row = 1
        for batch in file.iter_batches(_CELLS_PER_PART // max(1, file.metadata.num_columns) + 1):
            part = as_it_is(pa.Table.from_batches([batch]), source.name, first_row, exact=True)
            # A later part may have other values, so no domain can be declared.
            attributes = (replace(a, kind="string") if a.is_coded else a for a in part.attributes)
            yield replace(part, attributes=tuple(attributes))
            first_row += len(batch)
        if first_row == 1:
            yield as_it_is(file.schema_arrow.empty_table(), source.name)


def _own_columns(table: Any, file: str) -> dict[str, Any]:
    """The columns by name. pandas puts its index last, where it would pass for the target."""
    index = [
        n for n in (table.schema.pandas_metadata or {}).get("index_columns", []) if type(n) is str
    ]
    limits.ATTRIBUTES.check(table.num_columns, file, 1)
    names = columns.unique_names(table.column_names, file, 1)
    found = dict(zip(names, table.columns, strict=True))
    labelled = {name: found.pop(name) for name in index if name in found}
    labelled = {name: c for name, c in labelled.items() if not name.startswith("__index_level_")}
    return {name: column.combine_chunks() for name, column in (labelled | found).items()}


def as_it_is(table: Any, file: str, first_row: int = 1, exact: bool = False) -> Dataset:
    """Each column by its Arrow type alone."""
    lines = np.arange(first_row, first_row + table.num_rows)
    return _typed(_own_columns(table, file), file, lines, exact)


def _typed(own: dict[str, Any], file: str, lines: Array, exact: bool) -> Dataset:
    found = [columns.typed(name, column, file, exact) for name, column in own.items()]
    attributes, arrays = zip(*found, strict=True) if found else ((), ())
    return Dataset(attributes, arrays, np.ones(len(lines)), lines, file)


def whole_table(table: Any, file: str, options: ReadOptions) -> Dataset:
    """Each column by its Arrow type, and text columns by their cells, as in a CSV file."""
    own, lines = _own_columns(table, file), np.arange(1, table.num_rows + 1)
    data = _typed(own, file, lines, exact=False)
    kinds = options.kinds(Matcher(a.name for a in data.attributes), file, 1)
    changes: dict[int, Any] = {}
    for index, attribute in enumerate(data.attributes):
        if attribute.kind == "string":
            cells = pc.utf8_trim_whitespace(own[attribute.name].cast(pa.large_string()))
            column = TextColumn(replace(attribute, values=()), cells, file, data.lines)
            changes[index] = column.read(kinds.get(index), decimal_comma=False)
        elif index not in kinds and is_numbered_identifier(attribute, data.array(index)):
            nominal, codes = data.as_nominal(index)
            changes[index] = replace(nominal, kind="string"), codes
    return data.with_columns(changes)
