"""Telling the header of a table from its records, for delimited text and for workbooks.

`find_header` skips a title above the names, joins a header of several rows, and understands the
three of Orange's tables. It also notices a table that has no header.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count, zip_longest
from typing import NamedTuple

from treexml import limits
from treexml.data.attribute import Kind
from treexml.data.labels import MISSING_LABEL_TEXTS, TextMatcher
from treexml.data.notation import (
    MISSING_SCALAR_TEXTS,
    SCALAR_READERS,
    looks_like_scalar,
    read_number,
    split_unit,
)
from treexml.errors import DataError, OptionError, listing, option, quoted, warn
from treexml.formats.batches import ColumnHints, ReadRequest
from treexml.formats.parsing import PLACEHOLDER

SAMPLE_ROWS = 200  # How many rows are looked at to find the header.
_MOST_TITLE_ROWS = 20
_MOST_HEADER_ROWS = 3
_FEWEST_ROWS_TO_COMPARE = 4  # Fewer records do not show what a record of the table looks like.
_ROWS_TO_SHOW_A_SHAPE = 20
_LEAST_FILLED = 0.2  # A column that is filled in a smaller share of the rows may hold only notes.

_YEAR = re.compile("(?:19|20)[0-9]{2}")
_NUMBER_AS_NAME = re.compile(f"[0-9]{{1,2}}|{_YEAR.pattern}")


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

    known, lines = TextMatcher(request.expected), request.options.header_lines
    marks = request.options.missing_marks
    span = _stated_span(rows, lines, source) if lines else _found_span(rows, known, marks)
    first, body = rows[span.start], _filled_rows(rows[span.stop :])
    names = _join_rows(rows[span.start : span.stop])
    names = names[: _count_used_columns([SampleRow(names, first.line), *body])]
    limits.ATTRIBUTES.check(len(names), source, first.line)
    if not lines:
        three = [row.cells for row in rows[span.start : span.start + 3]]
        if declared := _read_orange_header(three, source):
            return HeaderRow(tuple(first.cells[: len(names)]), first.line, span.start + 3, declared)
        is_first_row = span.stop - 1 == _first_filled(rows)
        values = [] if _count_matches(first.cells, known) else _record_values(names, body)
        # For a model's records, the user must confirm the order of the columns.
        if _cannot_be_names(values) and is_first_row and not known.texts:
            advice = f"if it is the header, pass {option('header_rows', first.line)}"
            warn(f"took line {first.line} of {source} for a record, not for column names; {advice}")
            return HeaderRow(("",) * len(first.cells), first.line, 0)
        if values:
            raise DataError(
                f"this row (starting {quoted(names[0])}) looks like data, not column names; pass"
                f" {option('header', False)} if it is, or else {option('header_rows', first.line)}",
                source,
                first.line,
            )
        _warn_of_unusual_header(rows, span, source)
    names = _number_repeats(names, body, known)
    if known.texts:
        return HeaderRow(names, first.line, span.stop)
    # Notes may stand further down, in the empty columns that a spreadsheet saves with every row.
    width = min(len(row.cells) for row in (first, *body))
    names += ("",) * (width - len(names))
    return HeaderRow(names, first.line, span.stop, _find_notes(names, body))


def _stated_span(rows: Sequence[SampleRow], lines: range, source: str) -> range:
    """Return the positions of the rows on the lines that the user has named."""
    positions = [place for place, row in enumerate(rows) if row.line in lines and row.n_filled]
    if not positions:
        problem = f"names no line with text among the first {SAMPLE_ROWS}; correct it"
        raise OptionError(f"{option('header_rows')} {problem}", source)
    return range(positions[0], positions[-1] + 1)


def _found_span(rows: Sequence[SampleRow], known: TextMatcher, marks: Collection[str]) -> range:
    """Return the positions of the header's rows."""
    start = _header_position(rows, known)
    stop = start + 1
    while stop - start < _MOST_HEADER_ROWS and _continues_header(rows[stop - 1 :], marks):
        stop += 1
    span = range(start, stop)
    # Merged cells make the upper row as narrow as a title. But the lower one then needs it.
    if start and rows[start - 1].n_filled > 1 and not rows[start - 1].cells[0].startswith("#"):
        with_upper = range(start - 1, stop)
        if _count_distinct_names(rows, with_upper) > _count_distinct_names(rows, span):
            span = with_upper
    if not known.texts:
        return span
    # A few records may not show their header's rows, but the model's names do.
    others = (range(a, b) for a in {span.start, max(start - 1, 0)} for b in range(stop, stop + 2))

    def count_matches(other: range) -> int:
        return _count_matches(_join_rows(rows[other.start : other.stop]), known)

    return max([span, *others], key=count_matches)


def _count_distinct_names(rows: Sequence[SampleRow], span: range) -> int:
    """Count them without the first column, which pandas and R leave nameless."""
    return len(set(_join_rows(rows[span.start : span.stop])[1:]) - {""})


def _continues_header(rows: Sequence[SampleRow], marks: Collection[str]) -> bool:
    """Whether the second of these rows clearly belongs to the header, which the first does.

    None of its cells may look like a value of its column, and most must look unlike one. So that a
    record of rare labels does not pass, it must also have a word above numbers, a gap above the
    records' identifiers, a name where the first row has none, or one word throughout.
    """
    body = _filled_rows(rows[_MOST_HEADER_ROWS:])
    if len(body) < _FEWEST_ROWS_TO_COMPARE or len(rows[0].cells) < 2:
        return False
    unlike, n_unclear, is_marked, lacks_identifier = [], 0, False, False
    has_years = _are_years(rows[1].cells) and not any(_are_years(row.cells) for row in body)
    for position, (above, cell) in enumerate(zip(rows[0].cells, rows[1].cells, strict=False)):
        below = [row.cells[position] for row in body if position < len(row.cells)]
        values = [text for text in below if text not in MISSING_LABEL_TEXTS]
        distinct = set(values)
        are_numbers = 2 * sum(map(looks_like_scalar, values)) > len(values)
        is_tick_box = distinct <= {cell} and len(values) < len(body)
        if not cell:
            lacks_identifier |= are_numbers and len(distinct) == len(body)
        elif cell == above or is_tick_box or PLACEHOLDER.fullmatch(cell):
            continue  # A cell that is merged downwards, the name of a tick box, or no unit.
        elif cell in distinct or (are_numbers and _shape(cell) and not has_years):
            return False
        elif cell.lower() in MISSING_SCALAR_TEXTS or cell in marks:
            n_unclear += 1
        elif are_numbers and looks_like_scalar(cell) and not _shape(cell):
            n_unclear += 1  # A unit such as 1/s, or a mistyped number.
        elif are_numbers or 2 * len(distinct) <= len(values):
            unlike.append(cell)
            is_marked |= are_numbers or not above
        else:
            n_unclear += 1
    is_marked |= lacks_identifier or (len(unlike) > 1 and len(set(unlike)) == 1)
    return is_marked and bool(unlike) and len(unlike) + lacks_identifier > n_unclear


def _join_rows(rows: Sequence[SampleRow]) -> tuple[str, ...]:
    """Make one name for each column from the rows of a header.

    A cell also heads the empty cells to its right, as a merged one does. A name takes in the next
    row only while other columns share it: a row of units, or of ``Response``, adds nothing.
    """
    names = list(rows[0].cells)
    for row in rows[1:]:
        pairs = list(zip_longest(names, row.cells, fillvalue=""))
        names = []
        for upper, lower in pairs:
            names.append(upper or (names[-1] if names and lower else ""))
        counts = Counter(names)
        for position, (name, (_, lower)) in enumerate(zip(names, pairs, strict=True)):
            if not name or (counts[name] > 1 and lower != name):
                names[position] = f"{name} {lower}".strip()
    return tuple(names)


def _warn_of_unusual_header(rows: Sequence[SampleRow], span: range, source: str) -> None:
    """Warn of a header that is not just the first row."""
    first, last = rows[span.start], rows[span.stop - 1]
    has_title = bool(_filled_rows(rows[: span.start]))
    if has_title or len(span) > 1:
        lines = f"lines {first.line}-{last.line}" if len(span) > 1 else f"line {first.line}"
        skipped = ", and skipped the text above it" if has_title else ""
        advice = f"if that is wrong, pass {option('header_rows')}"
        warn(f"took {lines} of {source} as the header{skipped}; {advice}")


def _number_repeats(
    names: tuple[str, ...], body: Sequence[SampleRow], known: TextMatcher
) -> tuple[str, ...]:
    """Tell equal names apart, as ``x (1)`` and ``x (2)``.

    They stay equal, to be refused later, if the row may be a record, or if a model is given that
    has no such numbered names.
    """
    repeated = [name for name, n in Counter(names).items() if name and n > 1]
    if not repeated or any(not set(repeated).isdisjoint(row.cells) for row in body):
        return names
    if known.texts and all(known.find(f"{name} (1)") is None for name in repeated):
        return names
    numbers = {name: count(1) for name in repeated}
    if not known.texts:
        example = quoted(f"{repeated[0]} (1)")
        warn(f"numbered the columns that share a name ({listing(repeated)}), as in {example}")
    return tuple(f"{name} ({next(numbers[name])})" if name in numbers else name for name in names)


def _find_notes(names: Sequence[str], body: Sequence[SampleRow]) -> ColumnHints:
    """Mark the nearly empty columns to the right of the last name as notes, and not the target."""
    n_named = max((place for place, name in enumerate(names, 1) if name), default=0)
    if n_named in (0, len(names)) or _table_columns(body)[-1:] >= [n_named]:
        return ColumnHints()
    notes = dict.fromkeys(range(n_named, len(names)), "notes beside the table")
    return ColumnHints(exclusion_reasons=notes, target=n_named - 1)


def _table_columns(rows: Sequence[SampleRow]) -> list[int]:
    """Return the positions of the columns that are filled too often to hold only notes."""
    counts = Counter(place for row in rows for place, cell in enumerate(row.cells) if cell)
    return sorted(place for place, n in counts.items() if n >= _LEAST_FILLED * len(rows))


def _count_matches(cells: Sequence[str], known: TextMatcher) -> int:
    """Count the cells of a row that name a column of the model."""
    return sum(known.find(cell) is not None for cell in set(cells)) if known.texts else 0


def best_match(rows: Sequence[SampleRow], known: TextMatcher) -> tuple[int, int]:
    """Return the position of the row that names most of the model's columns, and how many."""
    best = 0, 0
    for position, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if (found := _count_matches(row.cells, known)) > best[1]:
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
    as the table. Notes to the right of the table do not count, nor do comments that start with #.
    """
    filled = _filled_rows(rows)
    end = _table_columns(filled[len(filled) // 2 :])[-1:] or [limits.ATTRIBUTES.maximum]
    usual = Counter(len(row.cells) for row in filled).most_common(1)[0][0]
    widths = [
        1 if _is_comment(row, usual) else sum(map(bool, row.cells[: end[0] + 1])) for row in rows
    ]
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
        if not is_wider_than_body and not _record_values(rows[full].cells, body):
            return full
    return start


def _is_comment(row: SampleRow, n_columns: int) -> bool:
    """A row with a cell for each column may be a header such as ``# x,y``."""
    return row.n_filled > 0 and row.cells[0].startswith("# ") and len(row.cells) != n_columns


def _record_values(cells: Sequence[str], body: Sequence[SampleRow]) -> list[str]:
    """Return the cells that show a row to be a record. There are none if it may be the header.

    Such a cell recurs in its column, or is a number, date or time like most there. A cell that is
    unlike its column makes the row a header. Free text shows nothing.
    """
    if list(cells) in ([str(i + first) for i in range(len(cells))] for first in (0, 1)):
        return []  # pandas numbers the columns of a frame that has no names.
    # Files that were joined end to end repeat their header.
    others = [row.cells for row in body if list(row.cells) != list(cells)] or [cells] * len(body)
    if _are_years(cells) and not any(map(_are_years, others)):
        return []
    alike, has_measure = [], False
    for position, cell in enumerate(cells):
        if cell in MISSING_LABEL_TEXTS:
            continue
        below = [row[position] for row in others if position < len(row)]
        below = [text for text in below if text not in MISSING_LABEL_TEXTS]
        shapes = Counter(map(_shape, below[:_ROWS_TO_SHOW_A_SHAPE]))
        usual = next((shape for shape, n in shapes.items() if 2 * n > shapes.total()), None)
        if usual and _shape(cell) == usual:
            alike.append(cell)
            has_measure |= not _NUMBER_AS_NAME.fullmatch(cell)
        elif cell in below:
            alike.append(cell)
        elif usual or 2 * len(set(below)) <= len(below):
            return []
    return alike if has_measure or 2 * len(alike) > len(cells) else []


def _cannot_be_names(values: Sequence[str]) -> bool:
    """Whether cells that are like those below them leave no doubt that their row is a record.

    Labels alone might still be names. So might numbers alone, if they are whole, as the codes of
    products are, or in order, as wavelengths are.
    """
    if not all(map(read_number, values)):
        return any(map(_shape, values))
    numbers = [min(read_number(text).values()) for text in values]
    is_ordered = sorted(numbers) in (numbers, numbers[::-1])
    return not is_ordered and not all(map(float.is_integer, numbers))


def _shape(text: str) -> str | None:
    """Return "number", "date" or "time" for a cell that is one, or its unit, and else None."""
    number, unit = split_unit(text)
    if unit and read_number(number):
        return unit
    return next((measure for measure, read in SCALAR_READERS.items() if read(text)), None)


def _are_years(cells: Sequence[str]) -> bool:
    """Whether a row has several numbers, and all of them are years in ascending order."""
    numbers = list(filter(_shape, cells))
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
