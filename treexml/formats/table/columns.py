"""Arrow columns as ours, taken as they are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, encode, recode
from treexml.errors import DataError, quoted
from treexml.formats.buffers import is_null, stored

_MICROSECOND_RANGE = (-62135596800_000000, 253402300799_999999)  # The years 1 to 9999.


def unique_names(names: Sequence[str], file: str, line: int) -> list[str]:
    """The names, with ``column3`` for a third column that has none."""
    named = [name or f"column{position}" for position, name in enumerate(names, 1)]
    seen = set()
    for name in named:
        if name in seen:
            raise DataError(f"two columns are named {quoted(name)}; rename one", file, line, name)
        seen.add(name)
    return named


def strings(attribute: Attribute, array: Any) -> tuple[Attribute, Array]:
    """A string column, with its values in order of first appearance."""
    return _coded(attribute, pc.dictionary_encode(array))


def _coded(attribute: Attribute, array: Any) -> tuple[Attribute, Array]:
    attribute, codes = encode(attribute, array.dictionary.cast(pa.large_string()).to_pylist())
    indexes = array.indices.cast(pa.int32())
    indexes = np.where(is_null(indexes), MISSING, stored(indexes, np.int32))
    return attribute, recode(attribute, codes.tolist(), indexes)


def numbers(array: Any) -> Array:
    array = array.cast(pa.float64(), safe=False)
    return np.where(is_null(array), np.nan, stored(array, np.float64))


def typed(name: str, array: Any, file: str, exact: bool = False) -> tuple[Attribute, Array]:
    """A column of any Arrow type. With `exact`, numbers that a float would spoil stay text."""
    kind, types = array.type, pa.types
    attribute = Attribute(name, "string")
    try:
        if types.is_dictionary(kind):
            return _coded(replace(attribute, kind="nominal"), array)
        if types.is_boolean(kind):
            nominal, codes = strings(replace(attribute, kind="nominal"), array)
            return replace(nominal, values=tuple(map(str.title, nominal.values))), codes
        if types.is_timestamp(kind) or types.is_date(kind):
            return replace(attribute, kind="date"), _milliseconds(array)
        if types.is_decimal(kind) and not exact:
            return replace(attribute, kind="numeric"), numbers(array.cast(pa.string()))
        if types.is_floating(kind) or types.is_integer(kind) or types.is_null(kind):
            values = numbers(array)
            if not (exact and types.is_integer(kind) and (abs(values) >= 2**53).any()):
                return replace(attribute, kind="numeric"), values
        return strings(attribute, array.cast(pa.large_string()))
    except pa.ArrowException:
        message = f"{quoted(name)} holds {kind} values that a tree cannot test; drop or convert it"
        raise DataError(message, file, 1, name) from None


def _milliseconds(array: Any) -> Array:
    if pa.types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    whole = array.cast(pa.timestamp("us", array.type.tz), safe=array.type.unit != "ns")
    missing = is_null(whole)
    microseconds = np.where(missing, 0, stored(whole, np.int64))
    if (microseconds != microseconds.clip(*_MICROSECOND_RANGE)).any():
        raise pa.ArrowInvalid
    # Dividing whole milliseconds apart keeps them exact, however far off the date.
    exact = np.where(microseconds % 1000, microseconds / 1000, microseconds // 1000)
    return np.where(missing, np.nan, exact)
