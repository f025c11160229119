"""Records that each name their own values, gathered into batches.

`read` takes Python dicts and similar objects, where a record's number stands for its line.
`batch_keyed_records` serves the readers of JSON and XML. In both, a key that only some records have
is missing in the others.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from treexml import limits
from treexml.errors import DataError
from treexml.formats.batches import RawBatch, ReadRequest, is_one_record
from treexml.formats.source import CELLS_PER_BATCH

_SOURCE = "<records>"
RECORDS_PER_BATCH = 2**15

Record = dict[str, object]

_SPOOL_BYTES_IN_MEMORY = 2**24


def read(records: Any, request: ReadRequest) -> Iterator[RawBatch]:
    """Read training data as one batch. Records to classify may never end, so they take several."""
    if not isinstance(records, Iterable) or isinstance(records, bytes):
        message = f"give a path, an open file, a frame or dicts, not {type(records).__name__}"
        raise DataError(message)
    remaining = iter([records] if is_one_record(records) else records)
    length = RECORDS_PER_BATCH if request.expected else None
    first_line = 1
    while (rows := list(islice(remaining, length))) or first_line == 1:
        yield _dict_batch(rows, first_line)
        first_line += len(rows) or 1


def _as_mapping(row: Any, line: int) -> Mapping[Any, object]:
    """Accept a mapping, a row of pandas or sqlite3, or a named tuple."""
    if isinstance(row, Mapping):
        return row
    if hasattr(row, "keys") or hasattr(row, "_asdict"):
        return dict(row if hasattr(row, "keys") else row._asdict())
    message = f"a record must map names to values, but this is a {type(row).__name__}"
    raise DataError(f"{message}; give dicts, or a frame with named columns", _SOURCE, line)


def _dict_batch(records: Sequence[object], first_line: int) -> RawBatch:
    rows = [_as_mapping(row, line) for line, row in enumerate(records, first_line)]
    values = rows[0].values() if len(rows) == 1 else ()
    if values and all(isinstance(value, list | np.ndarray) for value in values):
        message = "this dict holds columns, not one record; make a frame of it"
        raise DataError(message, _SOURCE, first_line)
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = [[row.get(key) for row in rows] for key in keys]
    lines = np.arange(first_line, first_line + len(rows))
    return RawBatch(tuple(map(str, keys)), columns, lines, _SOURCE, named_by="keys")


def batch_keyed_records(records: Iterable[tuple[int, Record]], source: str) -> Iterator[RawBatch]:
    """Gather pairs of a line and a record into batches that all have the same columns.

    A key may first appear in the last record, so the batches wait in a temporary file until then.
    """
    import pickle
    from tempfile import SpooledTemporaryFile

    names, n_values, n_spooled = _KeyOrder(), 0, 0
    lines: list[int] = []
    pending_records: list[Record] = []
    with SpooledTemporaryFile(_SPOOL_BYTES_IN_MEMORY) as spool:
        for n_records, (line, record) in enumerate(records, 1):
            names.add(record)
            width, n_values = len(names.ordered), n_values + len(record)
            limits.ATTRIBUTES.check(width, source, line)
            limits.OMITTED_CELLS.check(n_records * width - n_values, source, line)
            if len(pending_records) * (width + 1) >= CELLS_PER_BATCH:
                pickle.dump(_KeyedColumns.of(lines, pending_records), spool)
                lines, pending_records, n_spooled = [], [], n_spooled + 1
            lines.append(line)
            pending_records.append(record)
        spool.seek(0)
        for _ in range(n_spooled):
            yield pickle.load(spool).to_batch(names.ordered, source)
    yield _KeyedColumns.of(lines, pending_records).to_batch(names.ordered, source)


class _KeyOrder:
    """The order of all the keys so far.

    A new key goes before the key that follows it in its record. So the columns keep their order,
    and the class stays last, whichever keys the first record leaves out.
    """

    def __init__(self) -> None:
        self.ordered: list[str] = []
        self._known: set[str] = set()

    def add(self, record: Record) -> None:
        if record.keys() <= self._known:
            return
        new_before: dict[str, list[str]] = {}
        pending: list[str] = []
        for key in record:
            if key not in self._known:
                pending.append(key)
            elif pending:
                new_before[key], pending = pending, []
        if new_before:
            self.ordered = [
                name for key in self.ordered for name in (*new_before.get(key, ()), key)
            ]
        self.ordered += pending
        self._known.update(record)


class _KeyedColumns(NamedTuple):
    """Records as columns by key, which is how they wait in the temporary file."""

    lines: list[int]
    columns: dict[str, list[object]]

    @classmethod
    def of(cls, lines: list[int], records: list[Record]) -> "_KeyedColumns":
        keys = list(set().union(*records))
        rows = (list(map(record.get, keys)) for record in records)
        return cls(lines, dict(zip(keys, map(list, zip(*rows, strict=True)), strict=True)))

    def to_batch(self, names: list[str], source: str) -> RawBatch:
        absent = [None] * len(self.lines)
        columns = [self.columns.get(name, absent) for name in names]
        return RawBatch(
            tuple(names), columns, np.array(self.lines, np.int64), source, named_by="keys"
        )
