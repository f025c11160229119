"""Arrow arrays as columns.

Short floats as the decimals that they stand for: 0.1, and not 0.10000000149.

Arrow arrays as NumPy arrays. PyArrow's own conversion imports pandas, which takes far longer.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from treexml.data.attribute import MISSING
from treexml.data.dataset import Array
from treexml.data.notation import EXACT_BELOW
from treexml.formats.columns.cells import TEMPLATES, Cells, Measures, Unreadable, as_cell


def stored(array: Any, dtype: type[np.generic]) -> Array:
    """A view of the fixed-width values. What stands in the place of a null is arbitrary."""
    if not len(array):
        return np.empty(0, dtype)
    offset = array.offset * np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[1], dtype, len(array), offset)


def is_null(array: Any) -> Array:
    if not array.null_count:
        return np.zeros(len(array), bool)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    nulls: Array = bits[array.offset : array.offset + len(array)] == 0
    return nulls


def lengths(array: Any) -> Array:
    """The number of bytes in each item of a string array."""
    offsets = _offsets(array)
    sizes: Array = offsets[1:] - offsets[:-1]
    return sizes


def text_bytes(array: Any) -> bytes:
    """All the characters of a string array, end to end."""
    offsets = _offsets(array)
    start, stop = int(offsets[0]), int(offsets[-1])
    return bytes(array.buffers()[2][start:stop]) if stop > start else b""


def _offsets(array: Any) -> Array:
    offsets = np.frombuffer(array.buffers()[1], "i8" if array.type == pa.large_string() else "i4")
    return offsets[array.offset : array.offset + len(array) + 1]


def strings(texts: Sequence[str]) -> Any:
    """As ``pyarrow.array(texts, pyarrow.large_string())``."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


_FRACTION_BITS, _EXPONENT_BIAS = 23, 127
_POWERS_OF_TEN = np.array([float(10**n) for n in range(23)])  # All that a float holds exactly.
_CHUNK = 2**14  # Numbers at a time, so that the steps work within the processor's cache.

# For each exponent of a 32-bit float: the gap between neighbours, and the most decimal places at
# which decimals lie further apart than that.
_GAPS = 2.0 ** (np.arange(256) - _EXPONENT_BIAS - _FRACTION_BITS)
_PLACES = np.ceil(-np.log10(_GAPS)).astype(int) - 1


def shortest_decimals(short: Array) -> Array:
    """16- or 32-bit floats as 64-bit ones, each the shortest decimal that rounds to it."""
    if short.dtype == np.float16:
        return _by_text(short)
    decimals = np.empty(len(short))
    with np.errstate(invalid="ignore", over="ignore"):
        for start in range(0, len(short), _CHUNK):
            decimals[start : start + _CHUNK] = _by_rounding(short[start : start + _CHUNK])
    return decimals


def _by_text(short: Array) -> Array:
    return short.astype(str).astype(np.float64)


def _by_rounding(short: Array) -> Array:
    """At `_PLACES` at most one decimal rounds to a float, and at one place more the nearest does.

    This is several times as fast as text, which only huge and tiny numbers and powers of two need.
    """
    exponents = (short.view(np.uint32) >> _FRACTION_BITS).astype(np.uint8)
    exact, places = short.astype(np.float64), _PLACES.take(exponents)
    coarse, fine = _rounded(exact, places), _rounded(exact, places + 1)
    decimals = np.where(coarse.astype(np.float32) == short, coarse, fine)
    is_extreme = abs(places) >= len(_POWERS_OF_TEN) - 1
    is_left = (is_extreme | (decimals.astype(np.float32) != short)) & np.isfinite(short)
    is_left &= short != 0
    decimals[is_left] = _by_text(short[is_left])
    return decimals


def _rounded(numbers: Array, places: Array) -> Array:
    """As `np.round`, with places for each number. One of the two factors is always 1."""
    up, down = _POWERS_OF_TEN.take(places, mode="clip"), _POWERS_OF_TEN.take(-places, mode="clip")
    rounded: Array = np.rint(numbers * up / down) * down / up
    return rounded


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
