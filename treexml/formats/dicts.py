"""Records given as Python mappings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from numbers import Integral, Real
from typing import Any

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset, encode
from treexml.data.notation.canonical import format_number
from treexml.errors import DataError
from treexml.formats.parts import Request, Table

RECORDS = "<records>"


def spell(value: object) -> str | None:
    """The text of a Python value, or None if it is missing."""
    if isinstance(value, str):
        return value
    # NaN and NaT differ from themselves, and pandas' NA refuses to say.
    if value is None or type(value).__name__ == "NAType" or value != value:
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Real) and not isinstance(value, Integral):
        return format_number(float(value))
    return str(value)


def from_dicts(records: Iterable[Mapping[Any, object]], source: str = RECORDS) -> Dataset:
    """Every column as text. A key that only some records have is missing in the others."""
    rows = list(records)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            message = f"a record must map names to values, but this is a {type(row).__name__}"
            raise DataError(message, source, number)
    keys = dict.fromkeys(key for row in rows for key in row)
    found = [encode(Attribute(str(k), "string"), (spell(row.get(k)) for row in rows)) for k in keys]
    attributes, arrays = zip(*found, strict=True) if found else ((), ())
    return Dataset(attributes, arrays, np.ones(len(rows)), np.arange(1, len(rows) + 1), source)


def read(records: Any, request: Request) -> Iterator[Table]:
    rows = [records] if isinstance(records, Mapping) else list(records)
    yield table_of(rows, np.arange(1, len(rows) + 1), RECORDS)


def table_of(rows: Sequence[Mapping[Any, object]], lines: Array, source: str) -> Table:
    """A key that only some records have is missing in the others."""
    for line, row in zip(lines.tolist(), rows, strict=True):
        if not isinstance(row, Mapping):
            message = f"a record must map names to values, but this is a {type(row).__name__}"
            raise DataError(message, source, line)
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = [[row.get(key) for row in rows] for key in keys]
    return Table(tuple(map(str, keys)), columns, lines, source)
