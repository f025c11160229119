"""Rows that are not records: a header that comes again, and a last row of totals."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from treexml.data.notation.numbers import read_number
from treexml.errors import DataError, quoted
from treexml.formats.columns.cells import as_cell, text_of
from treexml.formats.parts import Table

_TOTAL = re.compile(r"(?:grand )?totals?:?|sum|summe|gesamt|合计|总计", re.IGNORECASE)


def without_strays(parts: Iterable[Table]) -> Iterator[Table]:
    """Pass the parts on, or refuse such a row. Only the last part may be empty."""
    latest: list[Table] = []
    for part in parts:
        _refuse_repeated_header(part)
        if latest:
            yield latest[-1]
        latest = [*latest[-1:], part]
    _refuse_totals(latest)
    yield latest[-1]


def cell_text(value: object) -> str:
    cell = as_cell(value)
    return "" if cell is None else text_of(cell).strip()


def _text_at(column: Any, row: int) -> str:
    return cell_text(column[row] if isinstance(column, list) else column[row].as_py())


def _rows_holding(column: Any, text: str) -> list[int]:
    if isinstance(column, list):
        return [row for row, value in enumerate(column) if value == text]

    import pyarrow.compute as pc

    from treexml.formats.buffers import strings

    rows: list[int] = pc.indices_nonzero(pc.equal(column, strings([text])[0])).to_pylist()
    return rows


def _refuse_repeated_header(part: Table) -> None:
    if len(part.names) < 2 or not all(part.names[1:]):
        return
    for row in _rows_holding(part.columns[1], part.names[1]):
        pairs = zip(part.columns, part.names, strict=True)
        if all(_text_at(column, row) == name for column, name in pairs):
            message = "this row repeats the header; delete it"
            raise DataError(message, part.source, int(part.lines[row]))


def _refuse_totals(latest: list[Table]) -> None:
    """Totals are a word such as ``Total``, which no row just above has, and then only numbers."""
    last = latest[-1]
    if sum(map(len, latest)) < 2:
        return
    cells = ((place, _text_at(column, -1)) for place, column in enumerate(last.columns))
    filled = ((place, text) for place, text in cells if text)
    place, word = next(filled, (0, ""))
    if not _TOTAL.fullmatch(word) or not all(read_number(text) for _, text in filled):
        return
    if sum(len(_rows_holding(part.columns[place], word)) for part in latest) <= 1:
        message = f"this last row ({quoted(word)}) holds totals, not a record; delete it"
        raise DataError(message, last.source, int(last.lines[-1]))
