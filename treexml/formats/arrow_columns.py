"""Reading columns that are Arrow arrays.

The first functions move data between Arrow and NumPy through buffers, because PyArrow's own
conversions import pandas, which takes far longer than they do. `from_arrow` converts an array of
any type. `parse_numbers` is the fast path for text that holds only simple numbers.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from treexml.data.attribute import MISSING
from treexml.data.dataset import Array
from treexml.data.labels import MISSING_LABEL_TEXTS
from treexml.data.notation import (
    AMBIGUOUS_NUMBER,
    EXACT_INTEGER_LIMIT,
    Notation,
    read_number,
)
from treexml.formats.cells import (
    TEMPLATES,
    Cells,
    Measures,
    NotationClue,
    Origin,
    ParsedColumn,
    UnreadableColumn,
    as_cell,
)


def numpy_view(array: Any, dtype: type[np.generic]) -> Array:
    """View the values of a fixed-width array. The value in the place of a null is arbitrary."""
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
    """Return the number of bytes in each item of a string array."""
    offsets = _offsets(array)
    sizes: Array = offsets[1:] - offsets[:-1]
    return sizes


def text_bytes(array: Any) -> bytes:
    """Return the bytes of all the items of a string array, end to end."""
    offsets = _offsets(array)
    start, stop = int(offsets[0]), int(offsets[-1])
    return bytes(array.buffers()[2][start:stop]) if stop > start else b""


def _offsets(array: Any) -> Array:
    offsets = np.frombuffer(array.buffers()[1], "i8" if array.type == pa.large_string() else "i4")
    return offsets[array.offset : array.offset + len(array) + 1]


def string_array(texts: Sequence[str]) -> Any:
    """Do what ``pyarrow.array(texts, pyarrow.large_string())`` does, without pandas."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


# Arrays of any type.

_MICROSECOND_RANGE = (-62135596800_000000, 253402300799_999999)  # The years 1 to 9999.
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_TO_FLOATS = pc.CastOptions.unsafe(pa.float64())  # Made once: wide tables cast very often.
_SHORT_FLOATS = {pa.float16(): np.float16, pa.float32(): np.float32}


def is_text(array: Any) -> bool:
    kind = array.type
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def from_arrow(array: Any) -> Cells | Measures:
    """Convert an array of any type. Raise `UnreadableColumn` for one that no tree can test."""
    try:
        return _convert_by_type(array)
    except (pa.ArrowException, OverflowError, ValueError):
        raise UnreadableColumn(f"{array.type} values") from None


def _convert_by_type(array: Any) -> Cells | Measures:
    kind = array.type
    if types.is_dictionary(kind):
        return _dictionary_cells(array, is_categorical=True)
    if types.is_floating(kind) or types.is_null(kind):
        return Measures(TEMPLATES["number"], _decimals(array))
    if types.is_integer(kind) or types.is_decimal(kind):
        values = _to_floats(array.cast(pa.string()) if types.is_decimal(kind) else array)
        if kind.bit_width < 64 or not (abs(values) >= EXACT_INTEGER_LIMIT).any():
            return Measures(TEMPLATES["number"], values)
    elif types.is_timestamp(kind) or types.is_date(kind):
        return Measures(TEMPLATES["date"], _milliseconds(array))
    elif types.is_time(kind) or types.is_duration(kind):
        return Measures(TEMPLATES["clock" if types.is_time(kind) else "duration"], _seconds(array))
    elif types.is_fixed_size_binary(kind):
        # Parquet's intervals have this type, and might pass for text.
        raise UnreadableColumn("binary values")
    elif not types.is_boolean(kind):
        array = array.cast(pa.large_string())
    return _dictionary_cells(pc.dictionary_encode(array), is_categorical=False)


def _dictionary_cells(coded: Any, is_categorical: bool) -> Cells:
    distinct = coded.dictionary.to_pylist()
    if coded.dictionary.null_count or not is_text(coded.dictionary):
        distinct = [as_cell(value) or "" for value in distinct]
    indexes = coded.indices.cast(pa.int32())
    codes = numpy_view(indexes, np.int32)
    if indexes.null_count:
        codes = np.where(is_null(indexes), MISSING, codes)
    return Cells(distinct, codes, is_categorical, coded.type.ordered)


def _to_floats(array: Any) -> Array:
    """Cast numbers, or their text, to 64-bit floats with NaN for a null."""
    array = pc.call_function("cast", [array], _TO_FLOATS)
    values = numpy_view(array, np.float64)
    return np.where(is_null(array), np.nan, values) if array.null_count else values


def _decimals(array: Any) -> Array:
    """Return a float array's values, with 16- and 32-bit ones as the decimals they stand for."""
    values = _to_floats(array)
    if short := _SHORT_FLOATS.get(array.type):
        return shortest_decimals(values.astype(short))
    return values if array.null_count else values.copy()  # The caller may change its frame later.


def _milliseconds(array: Any) -> Array:
    """Return dates or timestamps as milliseconds since 1970, with NaN for a null."""
    if types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    timestamps = array.cast(pa.timestamp("us", array.type.tz), safe=array.type.unit != "ns")
    missing = is_null(timestamps)
    microseconds = np.where(missing, 0, numpy_view(timestamps, np.int64))
    if (microseconds != microseconds.clip(*_MICROSECOND_RANGE)).any():
        raise UnreadableColumn("dates outside the years 1 to 9999")
    return np.where(missing, np.nan, _divide_exactly(microseconds, 1000))


def _seconds(array: Any) -> Array:
    ticks = numpy_view(array, np.int32 if array.type.bit_width == 32 else np.int64).astype(np.int64)
    return np.where(
        is_null(array), np.nan, _divide_exactly(ticks, _TICKS_PER_SECOND[array.type.unit])
    )


def _divide_exactly(ticks: Array, divisor: int) -> Array:
    """Divide after cancelling common factors, so that ticks too many for a float stay exact."""
    common = np.gcd(ticks, divisor)
    quotient: Array = (ticks // common) / (divisor // common)
    return quotient


# Widening 16- and 32-bit floats.

_FRACTION_BITS, _EXPONENT_BIAS = 23, 127
_POWERS_OF_TEN = np.array([float(10**n) for n in range(23)])  # All that a float holds exactly.
_CHUNK = 2**14  # Numbers at a time, so that the steps work within the processor's cache.

# For each exponent of a 32-bit float: the gap between neighbours, and the most decimal places at
# which decimals lie further apart than that.
_FLOAT_SPACINGS = 2.0 ** (np.arange(256) - _EXPONENT_BIAS - _FRACTION_BITS)
_PLACES = np.ceil(-np.log10(_FLOAT_SPACINGS)).astype(int) - 1


def shortest_decimals(short: Array) -> Array:
    """Widen 16- or 32-bit floats to the shortest decimals that round to them.

    So 0.1 stays 0.1, and does not become 0.10000000149.
    """
    if short.dtype == np.float16:
        return _widen_by_text(short)
    decimals = np.empty(len(short))
    with np.errstate(invalid="ignore", over="ignore"):
        for start in range(0, len(short), _CHUNK):
            decimals[start : start + _CHUNK] = _widen_by_rounding(short[start : start + _CHUNK])
    return decimals


def _widen_by_text(short: Array) -> Array:
    return short.astype(str).astype(np.float64)


def _widen_by_rounding(short: Array) -> Array:
    """Find the shortest decimals of 32-bit floats several times as fast as by way of text.

    With `_PLACES` decimal places, at most one decimal rounds to a given float. If none does, the
    nearest decimal with one more place does. Only huge and tiny numbers and powers of two still
    need text.
    """
    exponents = (short.view(np.uint32) >> _FRACTION_BITS).astype(np.uint8)
    exact, places = short.astype(np.float64), _PLACES.take(exponents)
    coarse, fine = _round_each(exact, places), _round_each(exact, places + 1)
    decimals = np.where(coarse.astype(np.float32) == short, coarse, fine)
    is_extreme = abs(places) >= len(_POWERS_OF_TEN) - 1
    needs_text = (is_extreme | (decimals.astype(np.float32) != short)) & np.isfinite(short)
    needs_text &= short != 0
    decimals[needs_text] = _widen_by_text(short[needs_text])
    return decimals


def _round_each(numbers: Array, places: Array) -> Array:
    """Round each number to its own count of places. One of `up` and `down` is always 1."""
    up, down = _POWERS_OF_TEN.take(places, mode="clip"), _POWERS_OF_TEN.take(-places, mode="clip")
    rounded: Array = np.rint(numbers * up / down) * down / up
    return rounded


# Text that holds simple numbers.

_PROBE_ROWS = 5
_USUAL_MISSING = MISSING_LABEL_TEXTS | {"NaN", "nan", "null", "NULL"}


def parse_numbers(array: Any, origin: Origin, marks: frozenset[str]) -> ParsedColumn | None:
    """Parse a text column whose numbers have no thousands separators and one kind of decimal mark.

    This never reports an error. For a column with anything else in it the result is None, and the
    caller parses it cell by cell.
    """
    probe = [text for text in array.slice(0, _PROBE_ROWS).to_pylist() if text]
    if not all(text in _USUAL_MISSING or text in marks or read_number(text) for text in probe):
        return None  # A cast that fails is slow, so it is not tried on what is surely text.
    content = text_bytes(array)
    has_points, has_commas = b"." in content, b"," in content
    if has_points and has_commas:
        return None
    if marks or content.translate(None, b"0123456789.,-") or not lengths(array).all():
        array = _null_missing(array, marks)
    try:
        values = _to_floats(pc.replace_substring(array, ",", ".") if has_commas else array)
    except pa.ArrowInvalid:
        return None
    if not ((abs(values) < EXACT_INTEGER_LIMIT) | is_null(array)).all():
        return None
    if has_points or has_commas:
        return _add_clues(array, values, "," if has_commas else ".", origin)
    return ParsedColumn({None: values})


def may_be_codes(array: Any) -> bool:
    """Whether a column of whole numbers has one with a leading zero or a plus sign."""
    content = text_bytes(array)
    if b"." in content or b"," in content:
        return False
    offsets = _offsets(array)
    starts = offsets[:-1][lengths(array) > 1] - offsets[0]
    return b"+" in content or bool((np.frombuffer(content, np.uint8)[starts] == ord("0")).any())


@lru_cache
def _missing_texts(marks: frozenset[str], kind: Any) -> Any:
    return string_array(sorted(_USUAL_MISSING | marks)).cast(kind)


def _null_missing(array: Any, marks: frozenset[str]) -> Any:
    is_missing = pc.is_in(array, _missing_texts(marks, array.type))
    return pc.if_else(is_missing, pa.nulls(1, array.type)[0], array)


def _add_clues(array: Any, values: Array, mark: str, origin: Origin) -> ParsedColumn:
    """Find the cell that best shows whether `mark` is a decimal mark or a thousands separator.

    If every cell with the mark is ambiguous, as ``1.200`` is, the result has both readings.
    """
    shown: Notation = "decimal-point" if mark == "." else "decimal-comma"
    other: Notation = "decimal-comma" if mark == "." else "decimal-point"

    def clue(row: int, is_decisive: bool) -> list[NotationClue]:
        shows = shown if is_decisive else None
        return [NotationClue(shows, mark == ",", array[row].as_py(), int(origin.lines[row]))]

    for row in range(min(len(array), _PROBE_ROWS)):
        if (text := array[row].as_py()) and list(read_number(text)) == [shown]:
            return ParsedColumn({None: values}, clue(row, True))
    is_marked = _to_floats(pc.match_substring(array, mark)) == 1
    is_ambiguous = _to_floats(pc.match_substring_regex(array, f"^{AMBIGUOUS_NUMBER}$")) == 1
    if (is_decisive := is_marked & ~is_ambiguous).any():
        return ParsedColumn({None: values}, clue(int(is_decisive.argmax()), True))
    if not is_ambiguous.any():
        return ParsedColumn({None: values})
    thousands = np.where(is_ambiguous, np.rint(values * 1000), values)
    return ParsedColumn({None: values, other: thousands}, clue(int(is_ambiguous.argmax()), False))
