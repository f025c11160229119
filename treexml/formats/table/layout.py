"""Finding the separator and the header of delimited text from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from treexml import limits
from treexml.data.labels import Matcher
from treexml.data.notation.canonical import DECIMAL, ISO_DATE
from treexml.errors import DataError, quoted
from treexml.formats.options import ReadOptions
from treexml.formats.source import Text

_SEPARATORS = "\t;|,"  # The first wins a tie: a comma may also be a decimal comma.
_SAMPLE_ROWS = 200
_SAMPLE_LENGTH = 2**20
_MEASURE = re.compile(f"{DECIMAL}|[+-]?[0-9]+,[0-9]+|{ISO_DATE}")


class Layout(NamedTuple):
    delimiter: str
    names: tuple[str, ...]  # "" where the header has none.
    line: int
    remarks: tuple[str, ...]


class _Row(NamedTuple):
    cells: list[str]
    first_line: int
    last_line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def read_layout(text: Text, options: ReadOptions, expected: Sequence[str] = ()) -> Layout:
    """Take the lines of `text` up to its first row. `expected` names help to find the header."""
    delimiter = options.delimiter
    if announced := re.match(r'"?sep=(.)"?\1*\n', text.peek(), re.IGNORECASE):
        next(text.lines())
        delimiter = delimiter or announced[1]
    sample = text.peek()
    sample = sample[: sample.find("\n", _SAMPLE_LENGTH) + 1 or None]
    text.check_decoded(sample, text.line + 1)
    _refuse_other_formats(sample, text)
    known = Matcher(expected if options.header else ())
    delimiter = delimiter or _find_delimiter(sample, known)
    rows = _rows(sample, delimiter)
    if not any(row.filled for row in rows):
        raise DataError("the file is empty; save or export it again", text.name, 1)

    offset = text.line
    start = _header_position(rows, known) if options.header else _first_filled(rows)
    first, body = rows[start], [row for row in rows[start + 1 :] if row.filled]
    line = offset + first.first_line
    width = _width(first, body, options.header)
    limits.ATTRIBUTES.check(width, text.name, line)
    if not options.header:
        return Layout(delimiter, ("",) * width, line, ())
    names = (*first.cells, *[""] * width)[:width]
    if not _matches(first, known):
        _check_is_header(names, body, text.name, line)
    for _ in islice(text.lines(), first.last_line):
        pass
    remarks = [f"took line {line} as the header, and skipped the text above it"]
    return Layout(delimiter, names, line, tuple(remarks * any(r.filled for r in rows[:start])))


def _refuse_other_formats(sample: str, text: Text) -> None:
    if sample.startswith(("<?xml", "<root")):
        message = "this is XML, not data; give an ARFF or CSV file here, after any model"
        raise DataError(message, text.name, 1)
    if sample[:200].count("\0") > 0.3 * len(sample[:200]):
        message = "this is not UTF-8 text; name the file's encoding with --encoding (utf-16-le?)"
        raise DataError(message, text.name, 1)


def _rows(sample: str, delimiter: str) -> list[_Row]:
    if delimiter == " ":
        sample = sample.replace("\t", " ")
    reader = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    rows: list[_Row] = []
    try:
        for cells in islice(reader, _SAMPLE_ROWS):
            first_line = rows[-1].last_line + 1 if rows else 1
            if delimiter == " " and cells[-1:] == [""]:
                cells.pop()
            rows.append(_Row([cell.strip() for cell in cells], first_line, reader.line_num))
    except csv.Error:  # A cell too long for this module ends the sample.
        pass
    return rows


def _matches(row: _Row, known: Matcher) -> int:
    return sum(known.find(cell) is not None for cell in row.cells) if known.texts else 0


def _find_delimiter(sample: str, known: Matcher) -> str:
    def merit(delimiter: str) -> tuple[int, float]:
        rows = [row for row in _rows(sample, delimiter) if row.filled]
        matches = max((_matches(row, known) for row in rows[:20]), default=0)
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        steadiness = max(widths.values(), default=0) / max(len(rows), 1)
        # Spaces separate only where nothing else does.
        return matches, steadiness / 3 if delimiter == " " else steadiness

    present = [delimiter for delimiter in _SEPARATORS + " " if delimiter in sample]
    best = max(present, key=merit, default=",")
    is_one_column = "," not in sample and merit(",")[0] > merit(best)[0]
    return "," if is_one_column else best


def _first_filled(rows: list[_Row]) -> int:
    return next(position for position, row in enumerate(rows) if row.filled)


def _header_position(rows: list[_Row], known: Matcher) -> int:
    """The first row that is not a title or a note about the table."""
    matches = [_matches(row, known) for row in rows[:20]]
    widest = max(row.filled for row in rows)
    if max(matches) >= min(2, widest):
        return matches.index(max(matches))
    start = _first_filled(rows)
    for position in range(start, min(len(rows) - 1, 20)):
        row, following = rows[position], rows[position + 1]
        if row.filled == widest:
            break
        if not row.filled and following.filled > max(r.filled for r in rows[:position]):
            start = position + 1
    while rows[start].filled <= widest / 2 and _names_follow(rows[start + 1 :], widest):
        start += 1
    return start


def _names_follow(rows: list[_Row], widest: int) -> bool:
    """Whether the next full row could be a header, so that a thin row above it is a title."""
    for position, row in enumerate(rows):
        if row.filled > widest / 2:
            return not _reads_as_data(row.cells, [r for r in rows[position + 1 :] if r.filled])
    return False


def _width(first: _Row, body: list[_Row], has_header: bool) -> int:
    """The number of columns, without the empty ones that a closing separator makes."""
    rows = [first, *body]
    used = max(max(i for i, cell in enumerate(row.cells) if cell) + 1 for row in rows)
    return min(len(first.cells), used) if has_header else len(first.cells)


def _reads_as_data(cells: Sequence[str], body: list[_Row]) -> bool:
    """Whether every cell is like those below it: a number over numbers, or a value that recurs."""
    if list(cells) in ([str(i + first) for i in range(len(cells))] for first in (0, 1)):
        return False
    # Files that were joined end to end repeat their header.
    others = [row.cells for row in body if row.cells != list(cells)] or [list(cells)] * len(body)
    alike = 0
    for position, cell in enumerate(cells):
        below = [row[position] for row in others if position < len(row)]
        measured = 2 * sum(bool(_MEASURE.fullmatch(text)) for text in below) > len(below)
        if cell and (cell in below or (measured and _MEASURE.fullmatch(cell))):
            alike += 1
        elif cell not in ("", "?") and (measured or 2 * len(set(below)) <= len(below)):
            return False
    return 2 * alike > len(cells)


def _check_is_header(names: Sequence[str], body: list[_Row], file: str, line: int) -> None:
    if _reads_as_data(names, body):
        raise DataError(
            f"this row (starting {quoted(names[0])}) looks like data, not column names; add a"
            " header row, or pass --no-header",
            file,
            line,
        )
