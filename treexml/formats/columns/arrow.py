"""Arrow arrays as columns."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from treexml.data.attribute import MISSING
from treexml.data.dataset import Array
from treexml.data.notation.numbers import EXACT_BELOW
from treexml.formats.buffers import is_null, stored
from treexml.formats.columns.cells import TEMPLATES, Cells, Measures, Unreadable, as_cell
from treexml.formats.columns.floats import shortest_decimals

_MICROSECOND_RANGE = (-62135596800_000000, 253402300799_999999)  # The years 1 to 9999.
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_TO_FLOATS = pc.CastOptions.unsafe(pa.float64())  # Made once: wide tables cast very often.
_SHORT_FLOATS = {pa.float16(): np.float16, pa.float32(): np.float32}


def is_text(array: Any) -> bool:
    kind = array.type
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def from_arrow(array: Any) -> Cells | Measures:
    """Raise `Unreadable` for a type that no tree can test."""
    try:
        return _by_type(array)
    except (pa.ArrowException, OverflowError, ValueError):
        raise Unreadable(f"{array.type} values") from None


def _by_type(array: Any) -> Cells | Measures:
    kind = array.type
    if types.is_dictionary(kind):
        return _cells(array, is_categorical=True)
    if types.is_floating(kind) or types.is_null(kind):
        return Measures(TEMPLATES["number"], _decimals(array))
    if types.is_integer(kind) or types.is_decimal(kind):
        values = floats(array.cast(pa.string()) if types.is_decimal(kind) else array)
        if kind.bit_width < 64 or not (abs(values) >= EXACT_BELOW).any():
            return Measures(TEMPLATES["number"], values)
    elif types.is_timestamp(kind) or types.is_date(kind):
        return Measures(TEMPLATES["date"], _milliseconds(array))
    elif types.is_time(kind) or types.is_duration(kind):
        return Measures(TEMPLATES["clock" if types.is_time(kind) else "duration"], _seconds(array))
    elif types.is_fixed_size_binary(kind):  # As Parquet's intervals, which may decode as text.
        raise Unreadable("binary values")
    elif not types.is_boolean(kind):
        array = array.cast(pa.large_string())
    return _cells(pc.dictionary_encode(array), is_categorical=False)


def _cells(coded: Any, is_categorical: bool) -> Cells:
    distinct = coded.dictionary.to_pylist()
    if coded.dictionary.null_count or not is_text(coded.dictionary):
        distinct = [as_cell(value) or "" for value in distinct]
    indexes = coded.indices.cast(pa.int32())
    codes = stored(indexes, np.int32)
    if indexes.null_count:
        codes = np.where(is_null(indexes), MISSING, codes)
    return Cells(distinct, codes, is_categorical, coded.type.ordered)


def floats(array: Any) -> Array:
    """Numbers, or their text, with NaN for a null."""
    array = pc.call_function("cast", [array], _TO_FLOATS)
    values = stored(array, np.float64)
    return np.where(is_null(array), np.nan, values) if array.null_count else values


def _decimals(array: Any) -> Array:
    values = floats(array)
    if short := _SHORT_FLOATS.get(array.type):
        return shortest_decimals(values.astype(short))
    return values if array.null_count else values.copy()  # The caller may change its frame later.


def _milliseconds(array: Any) -> Array:
    if types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    whole = array.cast(pa.timestamp("us", array.type.tz), safe=array.type.unit != "ns")
    missing = is_null(whole)
    microseconds = np.where(missing, 0, stored(whole, np.int64))
    if (microseconds != microseconds.clip(*_MICROSECOND_RANGE)).any():
        raise Unreadable("dates outside the years 1 to 9999")
    return np.where(missing, np.nan, _divided(microseconds, 1000))


def _seconds(array: Any) -> Array:
    ticks = stored(array, np.int32 if array.type.bit_width == 32 else np.int64).astype(np.int64)
    return np.where(is_null(array), np.nan, _divided(ticks, _TICKS_PER_SECOND[array.type.unit]))


def _divided(ticks: Array, divisor: int) -> Array:
    """Common factors go first, so that ticks too many for a float still give the exact quotient."""
    common = np.gcd(ticks, divisor)
    quotient: Array = (ticks // common) / (divisor // common)
    return quotient
