"""Columns that stay in Arrow's memory all the way to the file.

Arrays are made here from buffers, because `pyarrow.array` and `pyarrow.scalar` import pandas.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treexml.data.attribute import MISSING, Kind
from treexml.data.dataset import Array
from treexml.formats import buffers
from treexml.formats.writers.columns import CodedColumn
from treexml.formats.writers.values import Unwritable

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
        codes = np.where(buffers.is_null(codes), MISSING, buffers.stored(codes, np.int32))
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
    _, *filled = buffers.strings([text or "" for text in texts]).buffers()
    known = np.array([text is not None for text in texts], bool)
    return pa.Array.from_buffers(TEXT, len(texts), [_validity(known), *filled])


def spread(texts: Sequence[str | None], codes: Array) -> Any:
    """Each row's text. The last of `texts` is for MISSING."""
    positions = codes.astype(np.int64) % len(texts)
    return strings(texts).take(fixed_width(pa.int64(), positions, np.ones(len(codes), bool)))
