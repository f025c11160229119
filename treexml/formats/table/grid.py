"""A grid of cells, as a sheet of a workbook holds it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from treexml.formats.parts import Request, Table


def read_grid(rows: Iterable[Sequence[object]], source: str, request: Request) -> Iterator[Table]:
    """The table in a grid, found as in a CSV file. The first row is line 1; an empty cell is None
    or ""."""
    filled = [(n, row) for n, row in enumerate(rows, 1) if any(c not in (None, "") for c in row)]
    (line, names), *body = filled
    columns = [[row[i] if i < len(row) else None for _, row in body] for i in range(len(names))]
    lines = np.array([n for n, _ in body], np.int64)
    yield Table(tuple(str(name or "") for name in names), columns, lines, source, line)
