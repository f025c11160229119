"""Records given as Python mappings. A record's number stands for its line."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from treexml.errors import DataError
from treexml.formats.batches import Request, Table

RECORDS = "<records>"
RECORDS_PER_PART = 2**15


def read(records: Any, request: Request) -> Iterator[Table]:
    """Records to classify come in parts, since they may be drawn from an endless iterator."""
    if not isinstance(records, Iterable) or isinstance(records, bytes):
        message = f"give a path, an open file, a frame or dicts, not {type(records).__name__}"
        raise DataError(message)
    remaining = iter([records] if is_one_record(records) else records)
    length, first_line = RECORDS_PER_PART if request.expected else None, 1
    while (rows := list(islice(remaining, length))) or first_line == 1:
        yield _table(rows, first_line)
        first_line += len(rows) or 1


def is_one_record(data: Any) -> bool:
    """Whether this is a mapping, or a row of a pandas frame: a series that is indexed by names."""
    if getattr(data, "ndim", None) == 1 and hasattr(data, "iloc"):
        return bool(data.index.inferred_type == "string")
    return isinstance(data, Mapping)


def _as_mapping(row: Any, line: int) -> Mapping[Any, object]:
    """Rows of pandas and sqlite3 have keys too, and named tuples have fields."""
    if isinstance(row, Mapping):
        return row
    if hasattr(row, "keys") or hasattr(row, "_asdict"):
        return dict(row if hasattr(row, "keys") else row._asdict())
    message = f"a record must map names to values, but this is a {type(row).__name__}"
    raise DataError(f"{message}; give dicts, or a frame with named columns", RECORDS, line)


def _table(given: Sequence[object], first_line: int) -> Table:
    """A key that only some records have is missing in the others."""
    rows = [_as_mapping(row, line) for line, row in enumerate(given, first_line)]
    values = rows[0].values() if len(rows) == 1 else ()
    if values and all(isinstance(value, list | np.ndarray) for value in values):
        message = "this dict holds columns, not one record; make a frame of it"
        raise DataError(message, RECORDS, first_line)
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = [[row.get(key) for row in rows] for key in keys]
    lines = np.arange(first_line, first_line + len(rows))
    return Table(tuple(map(str, keys)), columns, lines, RECORDS, named_by="keys")
