"""Columns that stay in Arrow's memory all the way to the file.

Arrays are made here from buffers, because `pyarrow.array` and `pyarrow.scalar` import pandas.

Joining many rows into lines, inside Arrow.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treexml.data.attribute import MISSING, Kind
from treexml.data.dataset import Array
from treexml.formats.columns import arrow
from treexml.formats.columns.arrow import is_text
from treexml.formats.writing.columns import CodedColumn, OutputColumn, Unwritable

if TYPE_CHECKING:
    from treexml.formats.writing.lines import Field, Plain

TEXT = pa.large_string()


@dataclass(frozen=True, eq=False)
class ArrowColumn:
    """An Arrow array of any type."""

    array: Any

    @property
    def kind(self) -> Kind:
        held, types = self.array.type, pa.types
        if types.is_integer(held) or types.is_floating(held) or types.is_decimal(held):
            return "numeric"
        return "date" if types.is_timestamp(held) or types.is_date(held) else "string"

    def slice(self, start: int, stop: int) -> "ArrowColumn":
        return ArrowColumn(self.array[start:stop])

    def distinct(self) -> CodedColumn:
        try:
            coded = pc.dictionary_encode(self.array)
        except pa.ArrowNotImplementedError:  # Lists, structs and the like.
            return CodedColumn(_python_values(self.array), np.arange(len(self.array)))
        codes = coded.indices.cast(pa.int32())
        codes = np.where(arrow.is_null(codes), MISSING, arrow.stored(codes, np.int32))
        return CodedColumn(_python_values(coded.dictionary), codes)

    def blank(self) -> Array:
        return self.distinct().blank()

    def to_arrow(self) -> Any:
        return self.array


def _python_values(array: Any) -> list[Any]:
    held = array.type
    if pa.types.is_floating(held):  # By way of text, a 32-bit 0.1 stays 0.1.
        texts = array.cast(TEXT).to_pylist()
        return [None if text in (None, "nan") else float(text) for text in texts]
    unit = getattr(held, "unit", None)
    unit = "us" if unit == "ns" else unit  # Python has no nanoseconds.
    if pa.types.is_timestamp(held):
        array = array.cast(pa.timestamp(unit), safe=False)  # Without its zone, this is UTC.
    elif pa.types.is_duration(held):
        array = array.cast(pa.duration(unit), safe=False)
    elif pa.types.is_time64(held):
        array = array.cast(pa.time64(unit), safe=False)
    try:
        values: list[Any] = array.to_pylist()
    except (OverflowError, ValueError):
        raise Unwritable(str(held), "has a value outside the years 1 to 9999") from None
    return values


def _validity(known: Array) -> Any:
    return None if known.all() else pa.py_buffer(np.packbits(known, bitorder="little"))


def fixed_width(kind: Any, values: Array, known: Array) -> Any:
    content = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(kind, len(values), [_validity(known), content])


def numbers(values: Array) -> Any:
    """NaN becomes null."""
    return fixed_width(pa.float64(), values.astype(np.float64), ~np.isnan(values))


def strings(texts: Sequence[str | None]) -> Any:
    _, *filled = arrow.strings([text or "" for text in texts]).buffers()
    known = np.array([text is not None for text in texts], bool)
    return pa.Array.from_buffers(TEXT, len(texts), [_validity(known), *filled])


def spread(texts: Sequence[str | None], codes: Array) -> Any:
    """Each row's text. The last of `texts` is for MISSING."""
    positions = codes.astype(np.int64) % len(texts)
    return strings(texts).take(fixed_width(pa.int64(), positions, np.ones(len(codes), bool)))


_FIGURES = b"0123456789."


def write(file: IO[bytes], slices: Iterable[Sequence["Field"]], end: str) -> None:
    """Arrow lets go of the interpreter, so one slice is joined while the next is being made."""
    with ThreadPoolExecutor(1) as pool:
        earlier = None
        for fields in slices:
            latest = pool.submit(_lines, fields, end)
            if earlier:
                file.write(earlier.result())
            earlier = latest
        if earlier:
            file.write(earlier.result())


def _lines(fields: Sequence["Field"], end: str) -> bytes:
    gaps, columns = [""], []  # A gap is the fixed text before a column, or after the last.
    for field in fields:
        texts, quote = _spelt(field)
        gaps[-1] += field.before + quote
        gaps.append(quote)
        columns.append(texts)
    columns[-1] = _joined([columns[-1], _scalar(gaps.pop() + end)])
    if not gaps[0] and len(set(gaps[1:])) == 1:  # As in CSV, which takes half the time this way.
        return arrow.text_bytes(_joined(columns, gaps[1]))
    pairs = zip(map(_scalar, gaps), columns, strict=True)
    return arrow.text_bytes(_joined([piece for pair in pairs for piece in pair]))


def _spelt(field: "Field") -> tuple[Any, str]:
    """Each row's text, and a quote that is still to be put around all of them."""
    texts = _plain_texts(field.cells, field.plain) if field.plain else None
    if field.plain is None or texts is None:
        coded = field.cells.distinct()
        return spread(field.spellings(coded), coded.codes), ""
    if not texts.null_count:
        return texts, field.plain.quote
    quote = _scalar(field.plain.quote)
    return _joined([quote, texts, quote]).fill_null(_scalar(field.spell(None))), ""


def _plain_texts(cells: OutputColumn, plain: "Plain") -> Any | None:
    """Text as it is, or numbers in Arrow's spelling, if the format would spell them all so."""
    array = cells.to_arrow()
    if array is None or not (
        is_text(array) or pa.types.is_floating(array.type) or pa.types.is_integer(array.type)
    ):
        return None
    texts = array.cast(TEXT)
    if plain.empty_is_missing:
        texts = pc.if_else(pc.equal(texts, _scalar("")), pa.nulls(len(texts), TEXT), texts)
    return texts if _are_plain(texts.drop_null(), plain) else None


def _are_plain(texts: Any, plain: "Plain") -> bool:
    if not len(texts):
        return True
    content = arrow.text_bytes(texts)
    if plain.alphabet and not content.translate(None, plain.alphabet):
        return True
    if plain.signs and _are_signed_figures(texts, content, plain.signs):
        return True
    if b"\n" in content:
        return False
    # One search through all the texts, joined, is several times as fast as one search in each.
    joined = arrow.text_bytes(_joined([texts, _scalar("\n")]))
    offsets = pa.py_buffer(np.array([0, len(joined)], np.int64))
    whole = pa.Array.from_buffers(TEXT, 1, [None, offsets, pa.py_buffer(joined)])
    return bool(pc.match_substring_regex(whole, f"^(?:(?:{plain.pattern})\n)*$")[0].as_py())


def _are_signed_figures(texts: Any, content: bytes, signs: bytes) -> bool:
    """Whether all that is not a digit or a point is a sign, at the start of its text."""
    others = content.translate(None, _FIGURES)
    if others.translate(None, signs):
        return False
    lengths = arrow.lengths(texts)
    starts = (np.cumsum(lengths) - lengths)[lengths > 0]
    initials = np.frombuffer(content, np.uint8)[starts].tobytes()
    return bool(initials.translate(None, _FIGURES) == others)


def _scalar(text: str) -> Any:
    return arrow.strings([text])[0]


def _joined(pieces: Sequence[Any], separator: str = "") -> Any:
    """Arrays and scalars joined row by row. A null in any gives a null."""
    return pc.binary_join_element_wise(*pieces, _scalar(separator))
