"""Records that each name their own values, as in JSON and XML, gathered into a table."""

import pickle
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

import numpy as np

from treexml import limits
from treexml.formats.parts import Table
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
        for key, new in new_before.items():
            position = self.ordered.index(key)
            self.ordered[position:position] = new
        self.ordered += pending
        self._known.update(record)


def keyed_parts(records: Iterable[tuple[int, Record]], source: str) -> Iterator[Table]:
    """Parts that all have the same columns, from records and their lines.

    A key may first appear in the last record, so until then the others wait in a temporary file.
    """
    names = _Names()
    with SpooledTemporaryFile(_SPOOL_BYTES_IN_MEMORY) as spool:
        batch: list[tuple[int, Record]] = []
        n_spooled = 0
        for line, record in records:
            names.add(record)
            batch.append((line, record))
            width = len(names.ordered)
            limits.ATTRIBUTES.check(width, source, line)
            if len(batch) * (width + 1) >= CELLS_PER_PART:
                pickle.dump(_by_column(batch, names.ordered), spool)
                batch, n_spooled = [], n_spooled + 1
        spool.seek(0)
        for _ in range(n_spooled):
            yield _table(*pickle.load(spool), names.ordered, source)
        if batch or not n_spooled:
            yield _table(*_by_column(batch, names.ordered), names.ordered, source)


def _by_column(
    batch: list[tuple[int, Record]], names: list[str]
) -> tuple[list[int], dict[str, list[object]]]:
    records = [record for _, record in batch]
    return [line for line, _ in batch], {n: [record.get(n) for record in records] for n in names}


def _table(
    lines: list[int], columns: dict[str, list[object]], names: list[str], source: str
) -> Table:
    absent = [None] * len(lines)
    cells = [columns.get(name, absent) for name in names]
    return Table(tuple(names), cells, np.array(lines, np.int64), source)
