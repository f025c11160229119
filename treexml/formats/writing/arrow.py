"""Writing with PyArrow: columns that are Arrow arrays, and the fast way to join lines of text.

Arrays are made here from buffers, because `pyarrow.array` and `pyarrow.scalar` import pandas.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treexml.data.attribute import MISSING, Kind
from treexml.data.dataset import Array
from treexml.data.notation import DECIMAL, INFINITY, Notation
from treexml.formats import arrow_columns
from treexml.formats.arrow_columns import is_text
from treexml.formats.cells import cell_text
from treexml.formats.writing.columns import (
    FLOAT_DIGITS,
    CodedOutput,
    LineField,
    MeasureOutput,
    OutputColumn,
    SafeText,
    Unwritable,
)

_TEXT = pa.large_string()
_DECIMAL_DIGITS = 38  # Spark, Polars and DuckDB read no wider decimal type.


@dataclass(frozen=True, eq=False)
class ArrowOutput:
    """An Arrow array of any type."""

    array: Any

    @property
    def kind(self) -> Kind:
        arrow_type, types = self.array.type, pa.types
        if (
            types.is_integer(arrow_type)
            or types.is_floating(arrow_type)
            or types.is_decimal(arrow_type)
        ):
            return "numeric"
        return "date" if types.is_timestamp(arrow_type) or types.is_date(arrow_type) else "string"

    def slice(self, start: int, stop: int) -> "ArrowOutput":
        return ArrowOutput(self.array[start:stop])

    def to_coded(self) -> CodedOutput:
        try:
            coded = pc.dictionary_encode(self.array)
        except pa.ArrowNotImplementedError:  # Lists, structs and the like.
            return CodedOutput(_python_values(self.array), np.arange(len(self.array)))
        codes = coded.indices.cast(pa.int32())
        codes = np.where(
            arrow_columns.is_null(codes), MISSING, arrow_columns.numpy_view(codes, np.int32)
        )
        return CodedOutput(_python_values(coded.dictionary), codes)

    def blank_mask(self) -> Array:
        return self.to_coded().blank_mask()


def _python_values(array: Any) -> list[Any]:
    arrow_type = array.type
    if pa.types.is_floating(arrow_type):  # By way of text, a 32-bit 0.1 stays 0.1.
        texts = array.cast(_TEXT).to_pylist()
        return [None if text in (None, "nan") else float(text) for text in texts]
    unit = getattr(arrow_type, "unit", None)
    unit = "us" if unit == "ns" else unit  # Python has no nanoseconds.
    if pa.types.is_timestamp(arrow_type):
        array = array.cast(pa.timestamp(unit), safe=False)  # Without its zone, this is UTC.
    elif pa.types.is_duration(arrow_type):
        array = array.cast(pa.duration(unit), safe=False)
    elif pa.types.is_time64(arrow_type):
        array = array.cast(pa.time64(unit), safe=False)
    try:
        values: list[Any] = array.to_pylist()
    except (OverflowError, ValueError):
        raise Unwritable(str(arrow_type), "has a value outside the years 1 to 9999") from None
    return values


def exact_numbers(
    column: Any, notation: Notation | None, is_missing: Array, needs_type: bool
) -> ArrowOutput | None:
    """Return numbers with all the digits that they were read with, or None if floats hold those.

    Text is rewritten with a decimal point and no separators. If the format `needs_type`, as Parquet
    does, it then becomes a decimal type, if one is wide enough.
    """
    has_commas = notation == "decimal-comma"
    if isinstance(column, list):
        mark = "," if has_commas else "."  # Typed numbers must be written like the text among them.
        column = nullable_strings(
            [c.strip() if isinstance(c, str) else cell_text(c).replace(".", mark) for c in column]
        )
    if pa.types.is_decimal(column.type) and column.type.precision > FLOAT_DIGITS:
        texts = column
    elif not is_text(column):
        return None
    else:
        texts = column.cast(_TEXT)
        if arrow_columns.lengths(texts).max(initial=0) <= FLOAT_DIGITS:
            return None
        texts = pc.replace_substring_regex(texts, "[.' ]" if has_commas else "[,' ]", "")
        texts = pc.replace_substring(texts, ",", ".")
    is_kept = fixed_width(pa.uint8(), (~is_missing).astype(np.uint8), np.ones(len(texts), bool))
    texts = pc.if_else(is_kept.cast(pa.bool_()), texts, pa.nulls(len(texts), texts.type))
    if (
        is_text(texts)
        and pc.match_substring_regex(texts, f"^(?:{DECIMAL}|{INFINITY})$").false_count
    ):
        return None
    if not (needs_type and is_text(texts)):
        return ArrowOutput(texts)
    return ArrowOutput(_as_decimals(texts)) if _floats_lose_digits(texts) else None


def _floats_lose_digits(texts: Any) -> bool:
    """Whether some number is no float, printed to as many digits as it has."""
    # Most are written as Arrow writes their float, which is quick to see.
    others = texts.filter(pc.not_equal(texts, texts.cast(pa.float64()).cast(_TEXT)))
    for text in pc.unique(others).to_pylist():
        if len(text) > FLOAT_DIGITS:
            digits = text.lower().partition("e")[0].replace(".", "").strip("+-0")
            if Decimal(f"{float(text):.{max(len(digits) - 1, 0)}e}") != Decimal(text):
                return True
    return False


def _as_decimals(texts: Any) -> Any:
    """Cast numbers to the decimal type that holds them all. If there is none, they stay text."""
    numbers = [Decimal(text) for text in pc.unique(texts).drop_null().to_pylist()]
    if not all(number.is_finite() for number in numbers):
        return texts
    scale = max(0, -min(int(number.as_tuple().exponent) for number in numbers))
    precision = scale + max(1, 1 + max(number.adjusted() for number in numbers))
    return texts.cast(pa.decimal128(precision, scale)) if precision <= _DECIMAL_DIGITS else texts


def _validity(known: Array) -> Any:
    return None if known.all() else pa.py_buffer(np.packbits(known, bitorder="little"))


def fixed_width(kind: Any, values: Array, known: Array) -> Any:
    """Make an array of the Arrow type `kind`, with a null wherever `known` is false."""
    content = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(kind, len(values), [_validity(known), content])


def numbers(values: Array) -> Any:
    """Make an array of floats, with a null for each NaN."""
    return fixed_width(pa.float64(), values.astype(np.float64), ~np.isnan(values))


def nullable_strings(texts: Sequence[str | None]) -> Any:
    _, *filled = arrow_columns.string_array([text or "" for text in texts]).buffers()
    known = np.array([text is not None for text in texts], bool)
    return pa.Array.from_buffers(_TEXT, len(texts), [_validity(known), *filled])


def take_strings(texts: Sequence[str | None], codes: Array) -> Any:
    """Make an array with the text of each code. The last of `texts` is for MISSING."""
    positions = codes.astype(np.int64) % len(texts)
    return nullable_strings(texts).take(
        fixed_width(pa.int64(), positions, np.ones(len(codes), bool))
    )


_DIGITS_AND_POINT = b"0123456789."


def write_large_slices(file: IO[bytes], slices: Iterable[Sequence[LineField]], end: str) -> None:
    """Write slices as lines. Arrow releases the GIL, so one is joined while the next is made."""
    with ThreadPoolExecutor(1) as pool:
        earlier = None
        for fields in slices:
            latest = pool.submit(_join_lines, fields, end)
            if earlier:
                file.write(earlier.result())
            earlier = latest
        if earlier:
            file.write(earlier.result())


def _join_lines(fields: Sequence[LineField], end: str) -> bytes:
    gaps, columns = [""], []  # A gap is the fixed text before a column, or after the last.
    for field in fields:
        texts, quote = _format_column(field)
        gaps[-1] += field.before + quote
        gaps.append(quote)
        columns.append(texts)
    columns[-1] = _join([columns[-1], _scalar(gaps.pop() + end)])
    # With one separator, as in CSV, a single join takes half the time.
    if not gaps[0] and len(set(gaps[1:])) == 1:
        return arrow_columns.text_bytes(_join(columns, gaps[1]))
    pairs = zip(map(_scalar, gaps), columns, strict=True)
    return arrow_columns.text_bytes(_join([piece for pair in pairs for piece in pair]))


def _format_column(field: LineField) -> tuple[Any, str]:
    """Return each row's text, and the quote that must still be put around every one."""
    texts = _safe_texts(field.cells, field.safe) if field.safe else None
    if field.safe is None or texts is None:
        coded = field.cells.to_coded()
        return take_strings(field.format_values(coded), coded.codes), ""
    if not texts.null_count:
        return texts, field.safe.quote
    quote = _scalar(field.safe.quote)
    return _join([quote, texts, quote]).fill_null(_scalar(field.format_cell(None))), ""


def _safe_texts(cells: OutputColumn, safe: SafeText) -> Any | None:
    """Return a column cast to text by Arrow, or None if some cell needs other formatting."""
    array = _to_arrow(cells)
    if array is None or not (
        is_text(array) or pa.types.is_floating(array.type) or pa.types.is_integer(array.type)
    ):
        return None
    texts = array.cast(_TEXT)
    if pa.types.is_floating(array.type):
        texts = _drop_sign_of_zero(texts)
    if safe.empty_is_missing:
        texts = pc.if_else(pc.equal(texts, _scalar("")), pa.nulls(len(texts), _TEXT), texts)
    return texts if _are_safe(texts.drop_null(), safe) else None


def _to_arrow(cells: OutputColumn) -> Any | None:
    """Return a column as an Arrow array, or None if it holds dates or mixed Python values."""
    if isinstance(cells, ArrowOutput):
        return cells.array
    if isinstance(cells, MeasureOutput):
        return numbers(cells.stored) if cells.kind == "numeric" else None
    coded = cells.to_coded()
    if not all(value is None or isinstance(value, str) for value in coded.values):
        return None
    return take_strings([*coded.values, None], coded.codes)


def _drop_sign_of_zero(texts: Any) -> Any:
    """Arrow writes a negative zero as ``-0``, but `format_value` writes ``0``."""
    is_negative_zero = pc.equal(texts, _scalar("-0"))
    if not is_negative_zero.true_count:
        return texts
    return pc.if_else(is_negative_zero, _scalar("0"), texts)


def _are_safe(texts: Any, safe: SafeText) -> bool:
    if not len(texts):
        return True
    content = arrow_columns.text_bytes(texts)
    if safe.alphabet and not content.translate(None, safe.alphabet):
        return True
    if safe.signs and _are_signed_numbers(texts, content, safe.signs):
        return True
    if b"\n" in content:
        return False
    # One search through all the texts, joined, is several times as fast as one search in each.
    joined = arrow_columns.text_bytes(_join([texts, _scalar("\n")]))
    offsets = pa.py_buffer(np.array([0, len(joined)], np.int64))
    as_array = pa.Array.from_buffers(_TEXT, 1, [None, offsets, pa.py_buffer(joined)])
    return bool(pc.match_substring_regex(as_array, f"^(?:(?:{safe.pattern})\n)*$")[0].as_py())


def _are_signed_numbers(texts: Any, content: bytes, signs: bytes) -> bool:
    """Whether every text is digits and points, perhaps after one of `signs`."""
    others = content.translate(None, _DIGITS_AND_POINT)
    if others.translate(None, signs):
        return False
    lengths = arrow_columns.lengths(texts)
    starts = (np.cumsum(lengths) - lengths)[lengths > 0]
    initials = np.frombuffer(content, np.uint8)[starts].tobytes()
    return bool(initials.translate(None, _DIGITS_AND_POINT) == others)


def _scalar(text: str) -> Any:
    return arrow_columns.string_array([text])[0]


def _join(pieces: Sequence[Any], separator: str = "") -> Any:
    """Join arrays and scalars row by row. A null in any of them gives a null."""
    return pc.binary_join_element_wise(*pieces, _scalar(separator))
