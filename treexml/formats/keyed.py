"""Records that each name their own values, as in JSON and XML, gathered into a table."""

import pickle
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.formats.batches import Table
from treexml.formats.source import CELLS_PER_PART

Record = dict[str, object]

_SPOOL_BYTES_IN_MEMORY = 2**24


class _Names:
    """Every key so far. One that turns up late goes before the key that follows it there.

    So the columns keep their order, and the class stays last, whichever keys the first record
    leaves out.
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


class _Batch(NamedTuple):
    lines: list[int]
    columns: dict[str, list[object]]

    @classmethod
    def of(cls, lines: list[int], records: list[Record]) -> "_Batch":
        keys = list(set().union(*records))
        rows = (list(map(record.get, keys)) for record in records)
        return cls(lines, dict(zip(keys, map(list, zip(*rows, strict=True)), strict=True)))

    def table(self, names: list[str], source: str) -> Table:
        absent = [None] * len(self.lines)
        columns = [self.columns.get(name, absent) for name in names]
        return Table(tuple(names), columns, np.array(self.lines, np.int64), source, named_by="keys")


def keyed_parts(records: Iterable[tuple[int, Record]], source: str) -> Iterator[Table]:
    """Parts that all have the same columns, from records and their lines.

    A key may first appear in the last record, so until then the others wait in a temporary file.
    """
    names, n_values, n_spooled = _Names(), 0, 0
    lines: list[int] = []
    held: list[Record] = []
    with SpooledTemporaryFile(_SPOOL_BYTES_IN_MEMORY) as spool:
        for n_records, (line, record) in enumerate(records, 1):
            names.add(record)
            width, n_values = len(names.ordered), n_values + len(record)
            limits.ATTRIBUTES.check(width, source, line)
            limits.OMITTED_CELLS.check(n_records * width - n_values, source, line)
            if len(held) * (width + 1) >= CELLS_PER_PART:
                pickle.dump(_Batch.of(lines, held), spool)
                lines, held, n_spooled = [], [], n_spooled + 1
            lines.append(line)
            held.append(record)
        spool.seek(0)
        for _ in range(n_spooled):
            yield pickle.load(spool).table(names.ordered, source)
    yield _Batch.of(lines, held).table(names.ordered, source)
