"""Finding a table's header among its first rows.

Orange's tables, in which a row of types and a row of roles follow the names.

Rows that are not records: a header that comes again, and a last row of totals.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from treexml import limits
from treexml.data.attribute import Kind
from treexml.data.labels import Matcher
from treexml.data.notation import DECIMAL, ISO_DATE, read_number
from treexml.errors import DataError, option, quoted, warn
from treexml.formats.batches import Declared, Request, Table
from treexml.formats.columns.cells import as_cell, text_of

_KINDS: dict[str, Kind | None] = {
    **dict.fromkeys(("c", "continuous"), "numeric"),
    **dict.fromkeys(("d", "discrete"), "nominal"),
    **dict.fromkeys(("s", "string", "text"), "string"),
    **dict.fromkeys(("", "t", "time"), None),
}
_ROLES = {
    spelling: role for role in ("class", "meta", "ignore", "weight") for spelling in (role, role[0])
}


def orange_declarations(rows: Sequence[Sequence[str]], source: str) -> Declared | None:
    """What the second and third of a table's `rows` declare, if they are Orange's."""
    if len(rows) < 3:
        return None
    names, types, flags = rows
    # Besides roles, the third row may hold remarks like unit=cm.
    roles = [[word for word in cell.split() if "=" not in word] for cell in flags]
    words = [word for cell in roles for word in cell]
    # A type may also be a list of the values, with spaces between them.
    are_types = all(cell in _KINDS or " " in cell for cell in types)
    named_types = [cell for cell in types if cell and cell in _KINDS]
    if not (are_types and named_types and set(words) <= _ROLES.keys()):
        return None
    is_spelt_out = any(len(word) > 1 for word in words) or set(types) & {"continuous", "discrete"}
    if not (is_spelt_out or source.lower().endswith(".tab")):  # Single letters could be data.
        return None
    kinds = {
        place: kind for place, cell in enumerate(types) if (kind := _KINDS.get(cell, "nominal"))
    }
    role_of = {place: _ROLES[cell[0]] for place, cell in enumerate(roles[: len(names)]) if cell}
    unfit = {place: f"marked {role} in the header" for place, role in role_of.items()}
    targets = [place for place, role in role_of.items() if role == "class"]
    if not targets:
        return Declared(kinds, unfit)
    del unfit[targets[-1]]
    return Declared(kinds, unfit, targets[-1])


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

    from treexml.formats.columns.arrow import strings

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


SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 20

_PLAIN_FIGURE = re.compile(f"{DECIMAL}|[+-]?[0-9]+,[0-9]+|{ISO_DATE}")
_YEAR = re.compile("(?:19|20)[0-9]{2}")


class Row(NamedTuple):
    cells: Sequence[str]
    line: int
    is_sound: bool = True  # Whether its quotes are in order.

    @property
    def n_filled(self) -> int:
        return sum(map(bool, self.cells))


class Header(NamedTuple):
    names: tuple[str, ...]  # "" where the header has none.
    line: int
    n_rows: int  # How many rows stand above the body.
    declared: Declared = Declared()


def find_header(rows: Sequence[Row], request: Request, source: str) -> Header:
    """`rows` are the first `SAMPLE_ROWS` or so, with the empty ones."""
    if not any(row.n_filled for row in rows):
        raise DataError("the file is empty; save or export it again", source, 1)
    if not request.options.header:
        first = rows[_first_filled(rows)]
        limits.ATTRIBUTES.check(len(first.cells), source, first.line)
        return Header(("",) * len(first.cells), first.line, 0)

    known = Matcher(request.expected)
    start = _header_position(rows, known)
    first, body = rows[start], _filled(rows[start + 1 :])
    names = tuple(first.cells[: _n_used([first, *body])])
    limits.ATTRIBUTES.check(len(names), source, first.line)
    if declared := orange_declarations([row.cells for row in rows[start : start + 3]], source):
        return Header(names, first.line, start + 3, declared)
    if not n_matches(first, known) and _reads_as_data(names, body):
        raise DataError(
            f"this row (starting {quoted(names[0])}) looks like data, not column names; add a"
            f" header row, or pass {option('header', False)}",
            source,
            first.line,
        )
    if _filled(rows[:start]):
        warn(f"took line {first.line} of {source} as the header, and skipped the text above it")
    return Header(names, first.line, start + 1)


def n_matches(row: Row, known: Matcher) -> int:
    """How many of a row's cells name a column of the model."""
    return sum(known.find(cell) is not None for cell in set(row.cells)) if known.texts else 0


def best_match(rows: Sequence[Row], known: Matcher) -> tuple[int, int]:
    """The position of the row that names most of the model's columns, and their number."""
    best = 0, 0
    for position, row in enumerate(rows[:MOST_TITLE_ROWS]):
        if (found := n_matches(row, known)) > best[1]:
            best = position, found
        if found >= max(2, len(known.texts) - 1):  # All but the target: no row can do better.
            break
    return best


def _filled(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if any(row.cells)]


def _first_filled(rows: Sequence[Row]) -> int:
    return next(position for position, row in enumerate(rows) if any(row.cells))


def _n_used(rows: Sequence[Row]) -> int:
    """The number of columns, without the empty ones that a closing separator makes."""
    return max(next(n for n in range(len(r.cells), 0, -1) if r.cells[n - 1]) for r in rows)


def _header_position(rows: Sequence[Row], known: Matcher) -> int:
    """The row that names the model's columns, or else the first that is not part of a title.

    A title ends at an empty row that a fuller one follows, or is at most half as wide as the table.
    """
    widths = [row.n_filled for row in rows]
    widest = max(widths)
    position, n_named = best_match(rows, known)
    if n_named >= min(2, widest):
        return position
    start = _first_filled(rows)
    for position in range(start, min(len(rows) - 1, MOST_TITLE_ROWS)):
        if widths[position] == widest:
            break
        if not widths[position] and widths[position + 1] > max(widths[:position]):
            start = position + 1
    if widths[start] <= widest / 2:
        full = next(p for p in range(start, len(rows)) if widths[p] > widest / 2)
        body = _filled(rows[full + 1 :])
        is_overlong = bool(body) and len(body[0].cells) < widths[full]
        if not is_overlong and not _reads_as_data(rows[full].cells, body):
            return full
    return start


def _reads_as_data(cells: Sequence[str], body: Sequence[Row]) -> bool:
    """Whether every cell is like those below it: a number over numbers, or a value that recurs."""
    if list(cells) in ([str(i + first) for i in range(len(cells))] for first in (0, 1)):
        return False  # pandas names columns so.
    # Files that were joined end to end repeat their header.
    others = [row.cells for row in body if list(row.cells) != list(cells)] or [cells] * len(body)
    if _are_years(cells) and not any(map(_are_years, others)):
        return False
    n_alike = 0
    for position, cell in enumerate(cells):
        below = [row[position] for row in others if position < len(row)]
        are_figures = 2 * sum(bool(_PLAIN_FIGURE.fullmatch(text)) for text in below) > len(below)
        are_labels = 2 * len(set(below)) <= len(below)
        if cell and (cell in below or (are_figures and _PLAIN_FIGURE.fullmatch(cell))):
            n_alike += 1
        elif cell not in ("", "?") and (are_figures or are_labels):
            return False
    return 2 * n_alike > len(cells)


def _are_years(cells: Sequence[str]) -> bool:
    """Whether a row has several figures, and all are years in ascending order."""
    figures = list(filter(_PLAIN_FIGURE.fullmatch, cells))
    return len(figures) > 1 and all(map(_YEAR.fullmatch, figures)) and figures == sorted({*figures})
