"""Rows below a table's header that are no records: repeats of the header, totals and footnotes.

All are skipped with a warning, in delimited text and in workbooks.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treexml.data.notation import read_number, split_unit
from treexml.errors import DataError, counted, listing, quoted, warn
from treexml.formats.batches import RawBatch, join_pieces
from treexml.formats.cells import cell_text

MOST_FOOTNOTES = 50
FEWEST_COLUMNS_WITH_NOTES = 3  # In a narrower table, a record may well have only its first cell.
_FEWEST_CELLS_SUMMED = 4  # With fewer numbers above it, a record might hold their sum by chance.
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum|summe|gesamt|合计|总计", re.IGNORECASE)
_TOTAL_TOLERANCE = 0.01  # The cells above a total may have been rounded.


def skip_non_records(batches: Iterable[RawBatch]) -> Iterator[RawBatch]:
    """Pass the batches on, without repeats of the header, footnotes or a last row of totals.

    Each batch is held back until the next is read, so the last is checked before it is used. Only
    the last batch may be empty.
    """
    latest: list[RawBatch] = []
    repeats: list[str] = []
    for batch in batches:
        if rows := _repeated_headers(batch):
            repeats += map(str, batch.lines[rows])
            batch = _without_rows(batch, rows)
        if latest and not len(batch):
            continue
        if latest:
            yield latest[-1]
        latest = [*latest[-1:], batch]
    last = latest[-1]
    if repeats:
        rows_skipped = counted(len(repeats), "row that repeats", "rows that repeat")
        warn(f"skipped {rows_skipped} the header of {last.source} (line {listing(repeats)})")
    if notes := _footnote_rows(last):
        warn(
            f"skipped the notes below the table in {last.source}, from line {last.lines[notes[0]]}"
        )
        latest[-1] = last = _without_rows(last, notes)
    if _ends_in_totals(latest):
        warn(f"skipped line {last.lines[-1]} of {last.source}, which holds totals")
        last = _without_rows(last, [len(last) - 1])
    yield last


def _without_rows(batch: RawBatch, rows: Sequence[int]) -> RawBatch:
    spans = list(map(slice, [0, *(row + 1 for row in rows)], [*rows, len(batch)]))
    columns = [join_pieces([column[span] for span in spans]) for column in batch.columns]
    return replace(batch, columns=columns, lines=np.delete(batch.lines, rows))


def _text_at(column: Any, row: int) -> str:
    return cell_text(column[row] if isinstance(column, list) else column[row].as_py())


def _rows_holding(column: Any, text: str) -> list[int]:
    if isinstance(column, list):
        return [row for row, value in enumerate(column) if value == text]

    import pyarrow.compute as pc

    from treexml.formats.arrow_columns import string_array

    rows: list[int] = pc.indices_nonzero(pc.equal(column, string_array([text])[0])).to_pylist()
    return rows


def _repeated_headers(batch: RawBatch) -> list[int]:
    named = [(place, name) for place, name in enumerate(batch.names) if name]
    if len(named) < 2:
        return []
    rows = _rows_holding(batch.columns[named[1][0]], named[1][1])
    return [r for r in rows if all(_text_at(batch.columns[p], r) == name for p, name in named)]


def has_prose(text: str) -> bool:
    """Whether a word is followed by a space or a colon, as in ``Source: census``."""
    return re.search(r"[^\W\d_][ :：]", text) is not None


def _footnote_rows(batch: RawBatch) -> range:
    """Return the last rows, if they follow an empty line and hold only a first cell of prose."""
    notes = range(0)
    if len(batch.names) < FEWEST_COLUMNS_WITH_NOTES:
        return notes
    for row in range(len(batch) - 1, 0, -1)[:MOST_FOOTNOTES]:
        if any(_text_at(batch.columns[place], row) for place in range(1, len(batch.names))):
            break
        n_breaks = sum(_text_at(column, row - 1).count("\n") for column in batch.columns)
        if batch.lines[row] - batch.lines[row - 1] > n_breaks + 1:
            notes = range(row, len(batch))
    has_words = any(has_prose(_text_at(batch.columns[0], row)) for row in notes)
    return notes if has_words else range(0)


def _ends_in_totals(latest: list[RawBatch]) -> bool:
    """Whether the last row has a word such as ``Total``, and then a sum of the numbers above it.

    `latest` are the last two batches. If the word is in another of their rows, it is a label. Raise
    `DataError` for a row that holds no such sum, but is unlike a record all the same.
    """
    last, n_above = latest[-1], sum(map(len, latest)) - 1
    cells = [_text_at(column, -1) for column in last.columns] if n_above > 0 else []
    (place, word), *others = [(p, text) for p, text in enumerate(cells) if text] or [(0, "")]
    if not _TOTAL.fullmatch(word) or not all(_as_numbers(text) for _, text in others):
        return False
    if sum(len(_rows_holding(batch.columns[place], word)) for batch in latest) > 1:
        return False

    def texts_above(position: int) -> list[str]:
        column = join_pieces([batch.columns[position] for batch in latest])
        return list(map(cell_text, column if isinstance(column, list) else column.to_pylist()))[:-1]

    is_too_large = False
    can_compare = n_above > 1 and n_above * len(others) >= _FEWEST_CELLS_SUMMED
    for position, text in others if can_compare else ():
        above = [numbers for numbers in map(_as_numbers, texts_above(position)) if numbers]
        for reading in (0, -1):  # Ambiguous numbers have two.
            total, stated = sum(found[reading] for found in above), _as_numbers(text)[reading]
            if total and math.isclose(stated, total, rel_tol=_TOTAL_TOLERANCE):
                return True
            is_too_large |= 0 < sum(abs(found[reading]) for found in above) < abs(stated)
    if is_too_large or any(not text and all(texts_above(p)) for p, text in enumerate(cells)):
        message = f"this last row ({quoted(word)}) seems to hold totals, not a record; delete it"
        raise DataError(message, last.source, int(last.lines[-1]))
    return False


def _as_numbers(text: str) -> list[float]:
    """Return a cell's value in each notation that fits, whatever its unit."""
    return list(read_number(split_unit(text)[0]).values())
