"""Records given as Python mappings. A record's number stands for its line."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from treexml.errors import DataError
from treexml.formats.parts import Request, Table

RECORDS = "<records>"
RECORDS_PER_PART = 2**15


def read(records: Any, request: Request) -> Iterator[Table]:
    """Records to classify come in parts, since they may be drawn from an endless iterator."""
    if not isinstance(records, Iterable) or isinstance(records, bytes):
        message = f"give a path, an open file, a frame or dicts, not {type(records).__name__}"
        raise DataError(message)
    remaining = iter([records] if isinstance(records, Mapping) else records)
    length, first_line = RECORDS_PER_PART if request.expected else None, 1
    while (rows := list(islice(remaining, length))) or first_line == 1:
        yield _table(rows, first_line)
        first_line += len(rows) or 1


def _table(rows: Sequence[Mapping[Any, object]], first_line: int) -> Table:
    """A key that only some records have is missing in the others."""
    for line, row in enumerate(rows, first_line):
        if not isinstance(row, Mapping):
            message = f"a record must map names to values, but this is a {type(row).__name__}"
            raise DataError(message, RECORDS, line)
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = [[row.get(key) for row in rows] for key in keys]
    lines = np.arange(first_line, first_line + len(rows))
    return Table(tuple(map(str, keys)), columns, lines, RECORDS, named_by="keys")
