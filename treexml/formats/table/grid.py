"""A grid of cells, as a sheet of a workbook holds it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from treexml.errors import DataError, quoted
from treexml.formats.parts import Request, Table
from treexml.formats.source import CELLS_PER_PART
from treexml.formats.table.header import SAMPLE_ROWS, Row, find_header
from treexml.formats.table.strays import cell_text, without_strays

_Line = tuple[int, Sequence[object]]


def read_grid(rows: Iterable[Sequence[object]], source: str, request: Request) -> Iterator[Table]:
    """The table in a grid of Python values, found as in a CSV file. The first row is line 1."""
    numbered = enumerate(rows, 1)
    first = next(filter(_is_filled, numbered), (1, ()))
    sample = [first, *islice(numbered, SAMPLE_ROWS)]
    texts = [Row(list(map(cell_text, row)), line) for line, row in sample]
    header = find_header(texts, request, source)
    empty = Table(header.names, [], np.empty(0), source, header.line, "row", header.declared)
    return without_strays(
        _parts(filter(_is_filled, chain(sample[header.n_rows :], numbered)), empty)
    )


def _is_filled(line: _Line) -> bool:
    return any(map(cell_text, line[1]))


def _parts(body: Iterator[_Line], empty: Table) -> Iterator[Table]:
    length = CELLS_PER_PART // len(empty.names) + 1
    yield _part(list(islice(body, length)), empty)
    while rows := list(islice(body, length)):
        yield _part(rows, empty)


def _part(rows: list[_Line], empty: Table) -> Table:
    width = len(empty.names)
    for line, row in rows:
        if outside := next(filter(None, map(cell_text, row[width:])), None):
            message = f"{quoted(outside)} stands outside the table; name its column, or delete it"
            raise DataError(message, empty.source, line)
    columns = [[row[p] if p < len(row) else None for _, row in rows] for p in range(width)]
    return replace(empty, columns=columns, lines=np.array([line for line, _ in rows], np.int64))
