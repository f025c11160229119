"""Telling the header of a table from its records, for delimited text and for workbooks.

`find_header` skips a title above the names, and understands the three header rows of Orange's
tables. `refuse_non_records` refuses a header that is repeated further down, and a last row of
totals.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from treexml import limits
from treexml.data.attribute import Kind
from treexml.data.labels import TextMatcher
from treexml.data.notation import DECIMAL, ISO_DATE, read_number
from treexml.errors import DataError, option, quoted, warn
from treexml.formats.batches import ColumnHints, RawBatch, ReadRequest
from treexml.formats.cells import as_cell, text_of

SAMPLE_ROWS = 200  # How many rows are looked at to find the header.
_MOST_TITLE_ROWS = 20

_NUMBER_OR_DATE = re.compile(f"{DECIMAL}|[+-]?[0-9]+,[0-9]+|{ISO_DATE}")
_YEAR = re.compile("(?:19|20)[0-9]{2}")


class SampleRow(NamedTuple):
    """One of the first rows of a table, as trimmed texts."""

    cells: Sequence[str]
    line: int
    has_valid_quotes: bool = True

    @property
    def n_filled(self) -> int:
        return sum(map(bool, self.cells))


class HeaderRow(NamedTuple):
    names: tuple[str, ...]  # "" where the header has none.
    line: int
    n_rows: int  # How many rows stand above the first record.
    declared: ColumnHints = ColumnHints()


def find_header(rows: Sequence[SampleRow], request: ReadRequest, source: str) -> HeaderRow:
    """Find the header among the first `SAMPLE_ROWS` or so rows, which include the empty ones."""
    if not any(row.n_filled for row in rows):
        raise DataError("the file is empty; save or export it again", source, 1)
    if not request.options.header:
        first = rows[_first_filled(rows)]
        limits.ATTRIBUTES.check(len(first.cells), source, first.line)
        return HeaderRow(("",) * len(first.cells), first.line, 0)

    known = TextMatcher(request.expected)
    start = _header_position(rows, known)
    first, body = rows[start], _filled_rows(rows[start + 1 :])
    names = tuple(first.cells[: _count_used_columns([first, *body])])
    limits.ATTRIBUTES.check(len(names), source, first.line)
    if declared := _read_orange_header([row.cells for row in rows[start : start + 3]], source):
        return HeaderRow(names, first.line, start + 3, declared)
    if not _count_matches(first, known) and _reads_as_data(names, body):
        raise DataError(
            f"this row (starting {quoted(names[0])}) looks like data, not column names; add a"
            f" header row, or pass {option('header', False)}",
            source,
            first.line,
        )
    if _filled_rows(rows[:start]):
        warn(f"took line {first.line} of {source} as the header, and skipped the text above it")
    return HeaderRow(names, first.line, start + 1)


def _count_matches(row: SampleRow, known: TextMatcher) -> int:
    """Count the cells of a row that name a column of the model."""
    return sum(known.find(cell) is not None for cell in set(row.cells)) if known.texts else 0


def best_match(rows: Sequence[SampleRow], known: TextMatcher) -> tuple[int, int]:
    """Return the position of the row that names most of the model's columns, and how many."""
    best = 0, 0
    for position, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if (found := _count_matches(row, known)) > best[1]:
            best = position, found
        # It names all but the target, so no later row can do better.
        if found >= max(2, len(known.texts) - 1):
            break
    return best


def _filled_rows(rows: Sequence[SampleRow]) -> list[SampleRow]:
    return [row for row in rows if any(row.cells)]


def _first_filled(rows: Sequence[SampleRow]) -> int:
    return next(position for position, row in enumerate(rows) if any(row.cells))


def _count_used_columns(rows: Sequence[SampleRow]) -> int:
    """Count the columns, without the empty ones that a trailing separator makes."""
    return max(next(n for n in range(len(r.cells), 0, -1) if r.cells[n - 1]) for r in rows)


def _header_position(rows: Sequence[SampleRow], known: TextMatcher) -> int:
    """Find the row that names the model's columns, or else the first row below any title.

    A title either ends at an empty row that is followed by a wider one, or is at most half as wide
    as the table.
    """
    widths = [row.n_filled for row in rows]
    widest = max(widths)
    position, n_named = best_match(rows, known)
    if n_named >= min(2, widest):
        return position
    start = _first_filled(rows)
    for position in range(start, min(len(rows) - 1, _MOST_TITLE_ROWS)):
        if widths[position] == widest:
            break
        if not widths[position] and widths[position + 1] > max(widths[:position]):
            start = position + 1
    if widths[start] <= widest / 2:
        full = next(p for p in range(start, len(rows)) if widths[p] > widest / 2)
        body = _filled_rows(rows[full + 1 :])
        is_wider_than_body = bool(body) and len(body[0].cells) < widths[full]
        if not is_wider_than_body and not _reads_as_data(rows[full].cells, body):
            return full
    return start


def _reads_as_data(cells: Sequence[str], body: Sequence[SampleRow]) -> bool:
    """Whether a row looks like a record: each cell is a number above numbers, or recurs below."""
    if list(cells) in ([str(i + first) for i in range(len(cells))] for first in (0, 1)):
        return False  # pandas numbers the columns of a frame that has no names.
    # Files that were joined end to end repeat their header.
    others = [row.cells for row in body if list(row.cells) != list(cells)] or [cells] * len(body)
    if _are_years(cells) and not any(map(_are_years, others)):
        return False
    n_alike = 0
    for position, cell in enumerate(cells):
        below = [row[position] for row in others if position < len(row)]
        are_numbers = 2 * sum(bool(_NUMBER_OR_DATE.fullmatch(text)) for text in below) > len(below)
        are_labels = 2 * len(set(below)) <= len(below)
        if cell and (cell in below or (are_numbers and _NUMBER_OR_DATE.fullmatch(cell))):
            n_alike += 1
        elif cell not in ("", "?") and (are_numbers or are_labels):
            return False
    return 2 * n_alike > len(cells)


def _are_years(cells: Sequence[str]) -> bool:
    """Whether a row has several numbers, and all of them are years in ascending order."""
    numbers = list(filter(_NUMBER_OR_DATE.fullmatch, cells))
    return len(numbers) > 1 and all(map(_YEAR.fullmatch, numbers)) and numbers == sorted({*numbers})


_ORANGE_KINDS: dict[str, Kind | None] = {
    **dict.fromkeys(("c", "continuous"), "numeric"),
    **dict.fromkeys(("d", "discrete"), "nominal"),
    **dict.fromkeys(("s", "string", "text"), "string"),
    **dict.fromkeys(("", "t", "time"), None),
}
_ORANGE_ROLES = {
    spelling: role for role in ("class", "meta", "ignore", "weight") for spelling in (role, role[0])
}


def _read_orange_header(rows: Sequence[Sequence[str]], source: str) -> ColumnHints | None:
    """Return what three rows declare if they are Orange's names, types and roles, or else None."""
    if len(rows) < 3:
        return None
    names, types, flags = rows
    # Besides roles, the third row may hold remarks like unit=cm.
    roles = [[word for word in cell.split() if "=" not in word] for cell in flags]
    words = [word for cell in roles for word in cell]
    # A type may also be a list of the values, with spaces between them.
    are_types = all(cell in _ORANGE_KINDS or " " in cell for cell in types)
    named_types = [cell for cell in types if cell and cell in _ORANGE_KINDS]
    if not (are_types and named_types and set(words) <= _ORANGE_ROLES.keys()):
        return None
    has_full_words = any(len(word) > 1 for word in words) or set(types) & {"continuous", "discrete"}
    if not (has_full_words or source.lower().endswith(".tab")):  # Single letters could be data.
        return None
    kinds = {
        place: kind
        for place, cell in enumerate(types)
        if (kind := _ORANGE_KINDS.get(cell, "nominal"))
    }
    role_of = {
        place: _ORANGE_ROLES[cell[0]] for place, cell in enumerate(roles[: len(names)]) if cell
    }
    exclusion_reasons = {place: f"marked {role} in the header" for place, role in role_of.items()}
    targets = [place for place, role in role_of.items() if role == "class"]
    if not targets:
        return ColumnHints(kinds, exclusion_reasons)
    del exclusion_reasons[targets[-1]]
    return ColumnHints(kinds, exclusion_reasons, targets[-1])


_TOTAL = re.compile(r"(?:grand )?totals?:?|sum|summe|gesamt|合计|总计", re.IGNORECASE)


def refuse_non_records(batches: Iterable[RawBatch]) -> Iterator[RawBatch]:
    """Pass the batches on, but refuse a repeated header and a last row of totals.

    Each batch is held back until the next is read, so the last is checked before it is used. Only
    the last batch may be empty.
    """
    latest: list[RawBatch] = []
    for batch in batches:
        _refuse_repeated_header(batch)
        if latest:
            yield latest[-1]
        latest = [*latest[-1:], batch]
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

    from treexml.formats.arrow_columns import string_array

    rows: list[int] = pc.indices_nonzero(pc.equal(column, string_array([text])[0])).to_pylist()
    return rows


def _refuse_repeated_header(batch: RawBatch) -> None:
    if len(batch.names) < 2 or not all(batch.names[1:]):
        return
    for row in _rows_holding(batch.columns[1], batch.names[1]):
        pairs = zip(batch.columns, batch.names, strict=True)
        if all(_text_at(column, row) == name for column, name in pairs):
            message = "this row repeats the header; delete it"
            raise DataError(message, batch.source, int(batch.lines[row]))


def _refuse_totals(latest: list[RawBatch]) -> None:
    """Refuse a last row that has a word such as ``Total`` and then only numbers.

    `latest` are the last two batches. If the word is in another of their rows, it is a label.
    """
    last = latest[-1]
    if sum(map(len, latest)) < 2:
        return
    cells = ((place, _text_at(column, -1)) for place, column in enumerate(last.columns))
    filled = ((place, text) for place, text in cells if text)
    place, word = next(filled, (0, ""))
    if not _TOTAL.fullmatch(word) or not all(read_number(text) for _, text in filled):
        return
    if sum(len(_rows_holding(batch.columns[place], word)) for batch in latest) <= 1:
        message = f"this last row ({quoted(word)}) holds totals, not a record; delete it"
        raise DataError(message, last.source, int(last.lines[-1]))
