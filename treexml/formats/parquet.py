"""Parquet files, and folders of them. A row's number stands for its line.

Parquet. A column that came from Arrow keeps its type.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from treexml import limits
from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array
from treexml.errors import DataError
from treexml.formats.batches import Request, Table
from treexml.formats.frames import from_arrow
from treexml.formats.source import CELLS_PER_PART, Source
from treexml.formats.writing import arrow
from treexml.formats.writing.columns import (
    MeasureColumn,
    OutputColumn,
    Rows,
    date_of,
    label_codes,
    number_of,
    spelling,
)
from treexml.formats.writing.lines import encoded

# In nanoseconds, which is PyArrow's default, Spark's INT96 dates wrap around after 2262.
_INT96_UNIT = "us"
_BYTES_PER_CELL = 8


def read(source: Source, request: Request) -> Iterator[Table]:
    with _as_our_error(source.name):
        file = pyarrow.parquet.ParquetFile(
            source.stream,
            pre_buffer=False,
            buffer_size=2**20,
            coerce_int96_timestamp_unit=_INT96_UNIT,
            page_checksum_verification=True,
        )
        if request.expected:
            batches = file.iter_batches(_rows_per_part(file.schema_arrow))
            yield from _parts(batches, file.schema_arrow, source.name)
        else:
            limits.DECOMPRESSED_BYTES.check(_size(file.metadata), source.name, 1)
            yield _checked(file.read(), source.name)


def read_folder(path: str, request: Request) -> Iterator[Table]:
    """As Spark and pandas write them. A folder named like ``year=2024`` gives a column."""
    import pyarrow.dataset

    with _as_our_error(path, "name one data file, or a folder that holds only Parquet files"):
        form = pyarrow.dataset.ParquetFileFormat(
            coerce_int96_timestamp_unit=_INT96_UNIT, page_checksum_verification=True
        )
        folder = pyarrow.dataset.dataset(path, format=form, partitioning="hive")
        files = list(folder.get_fragments())
        if not files:
            raise DataError("this folder holds no Parquet files; name a data file", path)
        for file in files:
            if set(file.physical_schema.names) != set(files[0].physical_schema.names):
                message = f"its columns differ from those of {files[0].path}; move one of them away"
                raise DataError(message, file.path, 1)
        if request.expected:
            length = _rows_per_part(folder.schema)
            batches = folder.to_batches(batch_size=length, batch_readahead=1, fragment_readahead=1)
            yield from _parts(batches, folder.schema, path)
        else:
            limits.DECOMPRESSED_BYTES.check(sum(_size(file.metadata) for file in files), path, 1)
            yield _checked(folder.to_table(), path)


@contextmanager
def _as_our_error(name: str, advice: str = "export it again") -> Iterator[None]:
    try:
        yield
    # The last three come from damage to the JSON that pandas leaves in a file.
    except (pa.ArrowException, OSError, ValueError, TypeError, AttributeError) as error:
        message = f"cannot read this as Parquet ({str(error).strip()}); {advice}"
        raise DataError(message, name, 1) from None


def _size(metadata: Any) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    unpacked = sum(group.total_byte_size for group in groups)
    return int(max(unpacked, _BYTES_PER_CELL * metadata.num_rows * metadata.num_columns))


def _rows_per_part(schema: Any) -> int:
    return CELLS_PER_PART // max(1, len(schema)) + 1


def _parts(batches: Iterable[Any], schema: Any, name: str) -> Iterator[Table]:
    first_row = 1
    for batch in filter(len, batches):
        yield _checked(pa.Table.from_batches([batch]), name, first_row)
        first_row += len(batch)
    if first_row == 1:
        yield _checked(schema.empty_table(), name)


def _checked(table: Any, name: str, first_row: int = 1) -> Table:
    """Damage must show here, and not when a column is first used."""
    table.validate(full=True)
    part = from_arrow(table, name, first_row)
    return replace(part, columns=list(part.columns))


def write(first: Rows, parts: Iterator[Rows], file: IO[bytes]) -> None:
    schema = _table(first, first.slice(0, 0)).schema
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for rows in parts:
            try:
                table = _table(first, rows).cast(schema)
            except pa.ArrowException as error:
                message = f"a column changes its type here ({error}); give each column one type"
                raise rows.error(message, row=0) from None
            writer.write_table(table)


def _table(first: Rows, rows: Rows) -> Any:
    arrays = list(map(_array, first.attributes, rows.columns))
    return pa.Table.from_arrays(arrays, [encoded(attribute.name) for attribute in first.attributes])


def _array(attribute: Attribute, cells: OutputColumn) -> Any:
    if isinstance(cells, arrow.ArrowColumn):
        return cells.array
    if isinstance(cells, MeasureColumn) and attribute.kind == cells.kind:
        return _timestamps(cells.stored) if cells.kind == "date" else arrow.numbers(cells.stored)
    coded = cells.distinct()
    values = [*coded.values, None]
    if attribute.kind == "numeric":
        return arrow.numbers(np.array(list(map(number_of, values)))[coded.codes])
    if attribute.kind == "date":
        return _timestamps(np.array(list(map(date_of, values)))[coded.codes])
    if attribute.kind == "nominal":
        labels = _labels(attribute, np.array(label_codes(attribute, values), np.int32)[coded.codes])
        return _in_own_type(labels, attribute)
    return arrow.spread([None if v is None else spelling(v) for v in values], coded.codes)


def _labels(attribute: Attribute, codes: Array) -> Any:
    """A dictionary column, which pandas and Polars read as categories."""
    indexes = arrow.fixed_width(pa.int32(), codes, codes != MISSING)
    labels = arrow.strings(attribute.values).cast(pa.string())
    return pa.DictionaryArray.from_arrays(indexes, labels, ordered=attribute.ordered)


def _in_own_type(labels: Any, attribute: Attribute) -> Any:
    """Labels that were booleans or integers are so again, so that they compare equal to those."""
    if attribute.label_type == "boolean":
        return labels.dictionary_decode().cast(pa.bool_())
    # Up to 18 digits fit 64 bits.
    if attribute.label_type == "integer" and all(len(label) <= 18 for label in attribute.values):
        return labels.dictionary_decode().cast(pa.int64())
    return labels


def _timestamps(milliseconds: Array) -> Any:
    known = ~np.isnan(milliseconds)
    whole, fraction = np.divmod(np.where(known, milliseconds, 0), 1)
    # Taking the whole milliseconds apart keeps them exact, however far off the date.
    microseconds = whole.astype(np.int64) * 1000 + np.rint(fraction * 1000).astype(np.int64)
    return arrow.fixed_width(pa.timestamp("us", "UTC"), microseconds, known)
