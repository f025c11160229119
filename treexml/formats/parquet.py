"""Reading Parquet files and folders of them, and writing Parquet.

A row's number stands for its line. Training data is read whole, and records to classify in batches.
In writing, a column that came from Arrow keeps its type.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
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
from treexml.formats.batches import ColumnHints, RawBatch, ReadRequest
from treexml.formats.frames import from_arrow_table
from treexml.formats.source import CELLS_PER_BATCH, Source
from treexml.formats.writing import arrow, to_utf8
from treexml.formats.writing.columns import (
    MeasureOutput,
    OutputBatch,
    OutputColumn,
    date_of,
    format_value,
    label_codes,
    number_of,
)
from treexml.runtime.files import note_input

# In nanoseconds, which is PyArrow's default, Spark's INT96 dates wrap around after 2262.
_INT96_UNIT = "us"
_BYTES_PER_CELL = 8
_BUFFER_BYTES = 2**20
_INT64_DIGITS = 18  # Any integer of this many digits fits 64 bits.


def read(source: Source, request: ReadRequest) -> Iterator[RawBatch]:
    with _translate_errors(source.name):
        file = pyarrow.parquet.ParquetFile(
            source.stream,
            pre_buffer=False,
            buffer_size=_BUFFER_BYTES,
            coerce_int96_timestamp_unit=_INT96_UNIT,
            page_checksum_verification=True,
        )
        if request.expected:
            batches = file.iter_batches(_rows_per_batch(file.schema_arrow))
            yield from _convert_batches(batches, file.schema_arrow, source.name)
        else:
            limits.DECOMPRESSED_BYTES.check(_unpacked_size(file.metadata), source.name, 1)
            yield _validate(file.read(), source.name)


def read_folder(path: str, request: ReadRequest) -> Iterator[RawBatch]:
    """Read a folder as Spark and pandas write it. A subfolder like ``year=2024`` gives a column."""
    from pyarrow import dataset

    with _translate_errors(path, "name one data file, or a folder that holds only Parquet files"):
        table_format = dataset.ParquetFileFormat(
            coerce_int96_timestamp_unit=_INT96_UNIT, page_checksum_verification=True
        )
        folder = dataset.dataset(path, format=table_format, partitioning="hive")
        files = list(folder.get_fragments())
        if not files:
            raise DataError("this folder holds no table; name a data file", path)
        for file in files:
            note_input(file.path)  # It may be a link to a file outside the folder.
            if set(file.physical_schema.names) != set(files[0].physical_schema.names):
                message = f"its columns differ from those of {files[0].path}; move one of them away"
                raise DataError(message, file.path, 1)
        schema = _folder_schema(folder.schema, files, path)
        partitions = pa.schema([f for f in schema if f.name not in files[0].physical_schema.names])
        hive = dataset.partitioning(partitions, flavor="hive")
        folder = dataset.dataset(path, schema, table_format, partitioning=hive)
        if request.expected:
            length = _rows_per_batch(folder.schema)
            batches = folder.to_batches(batch_size=length, batch_readahead=1, fragment_readahead=1)
            yield from _convert_batches(batches, folder.schema, path)
        else:
            limits.DECOMPRESSED_BYTES.check(
                sum(_unpacked_size(file.metadata) for file in files), path, 1
            )
            codes = [schema.names.index(f.name) for f in partitions if _holds_codes(f.name, files)]
            hints = ColumnHints(dict.fromkeys(codes, "nominal"))
            yield replace(_validate(folder.to_table(), path), declared=hints)


def _folder_schema(first: Any, files: Sequence[Any], path: str) -> Any:
    """Return the types that hold the values of all the files. `first` has the first file's."""
    try:
        stored = pa.unify_schemas([f.physical_schema for f in files], promote_options="permissive")
    except pa.ArrowException as error:
        message = f"its files differ in a column's type ({error}); save them with the same types"
        raise DataError(message, path, 1) from None
    for field in first:
        if field.name not in stored.names:
            is_text = _holds_codes(field.name, files)
            stored = stored.append(field.with_type(pa.string()) if is_text else field)
    return stored


def _holds_codes(partition: str, files: Sequence[Any]) -> bool:
    """Whether a partition is like ``zip=00501``, which as a number would lose its zeros."""
    code = re.compile(rf"[/\\]{re.escape(partition)}=(?:0[0-9]|\+|%2B)[0-9]")
    return any(code.search(file.path) for file in files)


@contextmanager
def _translate_errors(name: str, advice: str = "export it again") -> Iterator[None]:
    try:
        yield
    # The last three come from damage to the JSON that pandas leaves in a file.
    except (pa.ArrowException, OSError, ValueError, TypeError, AttributeError) as error:
        message = f"cannot read this as Parquet ({str(error).strip()}); {advice}"
        raise DataError(message, name, 1) from None


def _unpacked_size(metadata: Any) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    unpacked = sum(group.total_byte_size for group in groups)
    return int(max(unpacked, _BYTES_PER_CELL * metadata.num_rows * metadata.num_columns))


def _rows_per_batch(schema: Any) -> int:
    return CELLS_PER_BATCH // max(1, len(schema)) + 1


def _convert_batches(batches: Iterable[Any], schema: Any, name: str) -> Iterator[RawBatch]:
    first_row = 1
    for batch in filter(len, batches):
        yield _validate(pa.Table.from_batches([batch]), name, first_row)
        first_row += len(batch)
    if first_row == 1:
        yield _validate(schema.empty_table(), name)


def _validate(table: Any, name: str, first_row: int = 1) -> RawBatch:
    """Make a batch, and convert every column now, so that damage shows here and not later."""
    table.validate(full=True)
    batch = from_arrow_table(table, name, first_row)
    return replace(batch, columns=list(batch.columns))


def write(first: OutputBatch, batches: Iterator[OutputBatch], file: IO[bytes]) -> None:
    schema = _to_table(first, first.slice(0, 0)).schema
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for rows in batches:
            try:
                table = _to_table(first, rows).cast(schema)
            except pa.ArrowException as error:
                message = f"a column changes its type here ({error}); give each column one type"
                raise rows.error(message, row=0) from None
            writer.write_table(table)


def _to_table(first: OutputBatch, rows: OutputBatch) -> Any:
    arrays = list(map(_to_array, first.attributes, rows.columns))
    return pa.Table.from_arrays(arrays, [to_utf8(attribute.name) for attribute in first.attributes])


def _to_array(attribute: Attribute, cells: OutputColumn) -> Any:
    if isinstance(cells, arrow.ArrowOutput):
        are_digits = attribute.kind == "numeric" and cells.kind == "string"
        return cells.array.cast(pa.float64()) if are_digits else cells.array
    if isinstance(cells, MeasureOutput) and attribute.kind == cells.kind:
        return _timestamps(cells.stored) if cells.kind == "date" else arrow.numbers(cells.stored)
    coded = cells.to_coded()
    values = [*coded.values, None]
    if attribute.kind == "numeric":
        return arrow.numbers(np.array(list(map(number_of, values)))[coded.codes])
    if attribute.kind == "date":
        return _timestamps(np.array(list(map(date_of, values)))[coded.codes])
    if attribute.kind == "nominal":
        labels = _labels(attribute, np.array(label_codes(attribute, values), np.int32)[coded.codes])
        return _restore_label_type(labels, attribute)
    return arrow.take_strings([None if v is None else format_value(v) for v in values], coded.codes)


def _labels(attribute: Attribute, codes: Array) -> Any:
    """Make a dictionary column, which pandas and Polars read as categories."""
    indexes = arrow.fixed_width(pa.int32(), codes, codes != MISSING)
    labels = arrow.nullable_strings(attribute.values).cast(pa.string())
    return pa.DictionaryArray.from_arrays(indexes, labels, ordered=attribute.ordered)


def _restore_label_type(labels: Any, attribute: Attribute) -> Any:
    """Turn labels back into booleans or integers, so that they compare equal to the input's."""
    if attribute.label_type == "boolean":
        return labels.dictionary_decode().cast(pa.bool_())
    are_integers = attribute.label_type == "integer"
    if are_integers and all(len(label) <= _INT64_DIGITS for label in attribute.values):
        return labels.dictionary_decode().cast(pa.int64())
    return labels


def _timestamps(milliseconds: Array) -> Any:
    known = ~np.isnan(milliseconds)
    integral, fraction = np.divmod(np.where(known, milliseconds, 0), 1)
    # Taking the whole milliseconds apart keeps them exact, however far off the date.
    microseconds = integral.astype(np.int64) * 1000 + np.rint(fraction * 1000).astype(np.int64)
    return arrow.fixed_width(pa.timestamp("us", "UTC"), microseconds, known)
