"""Parquet. A column that came from Arrow keeps its type."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from treexml.data.attribute import MISSING, Attribute
from treexml.formats.writers import arrow
from treexml.formats.writers.cells import Cells, Measures, number_of, text_of
from treexml.formats.writers.rows import Rows


def write(first: Rows, parts: Iterator[Rows], file: IO[bytes]) -> None:
    schema = _table(first.slice(0, 0)).schema
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for rows in parts:
            try:
                writer.write_table(_table(rows).cast(schema))
            except pa.ArrowException as error:
                message = f"a column changes its type here ({error}); give each column one type"
                raise rows.error(message, row=0) from None


def _table(rows: Rows) -> Any:
    arrays = list(map(_array, rows.attributes, rows.columns))
    return pa.Table.from_arrays(arrays, [attribute.name for attribute in rows.attributes])


def _array(attribute: Attribute, cells: Cells) -> Any:
    if isinstance(cells, arrow.ArrowCells):
        return cells.array
    if isinstance(cells, Measures):
        return _timestamps(cells) if attribute.kind == "date" else arrow.numbers(cells.stored)
    coded = cells.distinct()
    if attribute.kind == "numeric":
        return arrow.numbers(np.array([*map(number_of, coded.values), np.nan])[coded.codes])
    if attribute.kind == "nominal":
        position = {label: code for code, label in enumerate(attribute.values)} | {None: MISSING}
        codes = np.array([*(position[v] for v in coded.values), MISSING], np.int32)[coded.codes]
        indexes = arrow.fixed_width(pa.int32(), codes, codes != MISSING)
        labels = arrow.strings(attribute.values).cast(pa.string())
        return pa.DictionaryArray.from_arrays(indexes, labels, ordered=attribute.ordered)
    texts = [None if value is None else text_of(value) for value in coded.values]
    return arrow.spread([*texts, None], coded.codes)


def _timestamps(dates: Measures) -> Any:
    known = ~dates.blank()
    whole, fraction = np.divmod(np.where(known, dates.stored, 0), 1)
    # Taking the whole milliseconds apart keeps them exact, however far off the date.
    microseconds = whole.astype(np.int64) * 1000 + np.rint(fraction * 1000).astype(np.int64)
    return arrow.fixed_width(pa.timestamp("us", "UTC"), microseconds, known)
