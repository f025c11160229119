"""Parquet. A column that came from Arrow keeps its type."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array
from treexml.formats.writers import arrow
from treexml.formats.writers.columns import MeasureColumn, OutputColumn
from treexml.formats.writers.lines import encoded
from treexml.formats.writers.rows import Rows
from treexml.formats.writers.values import date_of, label_codes, number_of, spelling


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
