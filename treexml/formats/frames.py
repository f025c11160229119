"""pandas and Polars frames, any other with the Arrow stream interface, and NumPy's 2-D arrays.

A row's number stands for its line. A column is converted only when it is asked for, so one that
is not used costs nothing and cannot fail.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from treexml.data.dataset import Array
from treexml.errors import DataError
from treexml.formats.batches import LazyColumns, RawBatch, ReadRequest

_FRAME = "<frame>"

_NOT_FOR_ARROW = (pa.ArrowException, OverflowError, TypeError, ValueError)


def read(frame: Any, request: ReadRequest) -> Iterator[RawBatch]:
    if isinstance(frame, np.ndarray):
        yield _from_array(frame)
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        yield _from_pandas(frame)
    elif hasattr(frame, "collect_schema"):
        yield _from_polars(frame.collect() if hasattr(frame, "collect") else frame)
    else:
        try:
            table = pa.table(frame)
        except _NOT_FOR_ARROW as error:
            raise DataError(f"this is not a table with named columns ({error})", _FRAME) from None
        yield from_arrow_table(table, _FRAME)


def from_arrow_table(table: Any, source: str, first_row: int = 1) -> RawBatch:
    """Wrap an Arrow table as a batch.

    pandas stores its index last, where it would be taken for the target, so it is moved to the
    front.
    """
    names = table.column_names
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(len(names)), key=lambda position: names[position] not in index)
    kept = [position for position in order if not names[position].startswith("__index_level_")]
    columns = LazyColumns(len(kept), lambda place: _combine_chunks(table.column(kept[place])))
    lines = np.arange(first_row, first_row + table.num_rows)
    return RawBatch(tuple(names[position] for position in kept), columns, lines, source)


def _combine_chunks(array: Any) -> Any:
    if not isinstance(array, pa.ChunkedArray):
        return array
    if array.num_chunks == 1:
        return array.chunk(0)
    return (array.cast(pa.large_string()) if array.type == pa.string() else array).combine_chunks()


def _from_pandas(frame: Any) -> RawBatch:
    """Wrap a pandas frame. The named levels of its index become the first columns."""
    import pandas as pd

    levels = [] if isinstance(frame.index, pd.RangeIndex) else frame.index.names
    levels = [name for name in levels if name is not None and name not in frame.columns]

    def convert(position: int) -> Any:
        if position < len(levels):
            return _from_series(frame.index.get_level_values(levels[position]).to_series())
        return _from_series(frame.iloc[:, position - len(levels)])

    names = tuple(map(str, [*levels, *frame.columns]))
    batch = RawBatch(names, LazyColumns(len(names), convert), np.arange(1, len(frame) + 1), _FRAME)
    is_unnamed = not levels and frame.columns.inferred_type == "integer"
    return replace(batch, named_by="numbers") if is_unnamed else batch


def _from_array(array: Array) -> RawBatch:
    def convert(position: int) -> Any:
        column = array[:, position]
        return pa.array(column) if column.dtype.kind in "iuf" else list(column)

    names = tuple(map(str, range(array.shape[1])))
    lines = np.arange(1, len(array) + 1)
    return RawBatch(names, LazyColumns(len(names), convert), lines, _FRAME, named_by="position")


def _from_series(series: Any) -> Any:
    """Convert a series to an Arrow array, or to a list where Arrow would change its values."""
    import pandas as pd

    kind = series.dtype
    if isinstance(kind, pd.SparseDtype):
        return _from_series(series.sparse.to_dense())
    spans = pd.IntervalDtype | pd.PeriodDtype  # These become labels, written as pandas shows them.
    if isinstance(kind, pd.CategoricalDtype) and isinstance(kind.categories.dtype, spans):
        series = series.cat.rename_categories(str)
    if isinstance(kind, spans):
        return series.tolist()
    try:
        # An object column goes to Arrow only if it is all text. Arrow would force any other values
        # into one type.
        is_text = pd.api.types.infer_dtype(series) == "string"
        if kind != np.dtype(object) or is_text:
            return _combine_chunks(pa.array(series, from_pandas=True))
    except _NOT_FOR_ARROW:
        pass
    return series.tolist()


def _from_polars(frame: Any) -> RawBatch:
    def convert(position: int) -> Any:
        series = frame.to_series(position)
        try:
            return (
                series.to_list() if series.dtype.is_object() else _combine_chunks(series.to_arrow())
            )
        except _NOT_FOR_ARROW:
            return series.to_list()

    lines = np.arange(1, frame.height + 1)
    return RawBatch(tuple(frame.columns), LazyColumns(frame.width, convert), lines, _FRAME)
