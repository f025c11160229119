"""The syntax of delimited text: separators, quotes and formula guards.

A `CsvDialect` splits text into rows and cells, and `read_layout` finds the dialect and the header
from a file's first lines. No pattern here can match one text in two ways, so a failing match takes
linear time.

A spreadsheet runs a cell that starts like a formula. The writer guards such text with a ``'`` in
front, and the reader removes it. A spreadsheet may split the file at another separator than ours,
so text that follows any separator inside a cell is guarded too.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from treexml.data.labels import TextMatcher
from treexml.data.notation import INFINITY
from treexml.errors import DataError, option
from treexml.formats.batches import ColumnHints, ReadRequest
from treexml.formats.header_rows import SAMPLE_ROWS, HeaderRow, SampleRow, best_match, find_header
from treexml.formats.source import TextReader

_DOUBLE_QUOTED = r'"[^"]*(?:""[^"]*)*"'
_BACKSLASH_QUOTED = r'"(?:[^"\\\n]|\\"|\\(?!"))*"'  # With \" for a quote, as R and Spark write.
_DATE_AND_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9:.]+"
_SINGLE_QUOTED = r"'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'"  # As Weka saves a CSV file.
_WEKA_ESCAPE = re.compile(r"""\\([\\'"%nrt])|''""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", None: "'"}


class SplitText(NamedTuple):
    """Text that is split into rows. A row is still one string, without its line feed."""

    rows: list[str]
    lines: list[int]  # The first line of each row, and then that of `rest`.
    rest: str  # The text from a quote that is still open or is out of place.


class CsvDialect:
    """Splits text at one delimiter, and understands the quoting of Excel, R, Spark and Weka."""

    def __init__(self, delimiter: str, quotes_text: bool = False) -> None:
        """`quotes_text` is for R's files, where an unquoted date and time are a single cell."""
        self.delimiter = delimiter
        self._is_space = delimiter == " "
        stops = " \t" if self._is_space else re.escape(delimiter)
        pad = "" if self._is_space else " *"
        double, single = f"{pad}{_DOUBLE_QUOTED}{pad}", f"{pad}{_SINGLE_QUOTED}{pad}"
        field = rf'(?:{double}|(?!{pad}")[^{stops}\n]*)'
        self._row = re.compile(rf"{field}(?:[{stops}]{field})*\n")
        escaped = rf'(?:{pad}{_BACKSLASH_QUOTED}{pad}|[^"{stops}\n]*)'
        self._escaped_row = re.compile(rf"{escaped}(?:[{stops}]{escaped})*\n")
        self._open_quote = re.compile(rf'(?:{field}[{stops}])*{pad}"[^"]*(?:""[^"]*)*\Z')
        # Both patterns have three groups: a field in double quotes, in single quotes, or unquoted.
        bare = f"{_DATE_AND_TIME}|[^{stops}]*" if quotes_text else f"[^{stops}]*"
        self._fields = re.compile(f"(?:({double})|()({bare}))[{stops}]")
        self._weka_fields = re.compile(f"(?:({double})|({single})|({bare}))[{stops}]")

    def split_rows(self, text: str, line: int) -> SplitText:
        """Split whole lines into rows. `line` is the number of the first."""
        if '"' not in text:
            rows = text.split("\n")[:-1]
            return SplitText(rows, list(range(line, line + len(rows) + 1)), "")
        rows, lines, position = [], [line], 0
        has_escapes = '\\"' in text
        while True:
            if has_escapes and (match := self._escaped_row.match(text, position)):
                rows.append(match[0][:-1].replace('\\"', '""'))
            elif match := self._row.match(text, position):
                rows.append(match[0][:-1])
            else:
                return SplitText(rows, lines, text[position:])
            lines.append(lines[-1] + match[0].count("\n"))
            position = match.end()

    def check_rest(self, split: SplitText, source: str) -> None:
        """Refuse the unsplit rest, unless it ends in a quote that later lines may close."""
        if split.rest and not self._open_quote.match(split.rest):
            message = 'text follows a closing quote; write "" for a quote inside quotes'
            raise DataError(message, source, split.lines[-1])

    def split_cells(self, row: str, width: int = 0) -> list[str]:
        """Split a row into trimmed cells.

        Single quotes count as quotes only if at least `width` cells remain.
        """
        if "'" in row:
            cells = self._unquote(self._weka_fields, row)
            if len(cells) >= width:
                return cells
        if '"' in row or self._is_space:
            return self._unquote(self._fields, row)
        return [cell.strip() for cell in row.split(self.delimiter)]

    def _unquote(self, fields: re.Pattern[str], row: str) -> list[str]:
        cells = []
        for double, single, bare in fields.findall(row + self.delimiter):
            if double:
                text = double.strip(" ")[1:-1].replace('""', '"')
                if "'" in text:
                    text = remove_guard(text, self.delimiter)
            elif single:
                text = _WEKA_ESCAPE.sub(lambda m: _ESCAPED.get(m[1], m[1]), single.strip(" ")[1:-1])
            elif bare or not self._is_space:  # A run of spaces is one separator.
                text = bare
            else:
                continue
            cells.append(text.strip())
        return cells


# Finding the dialect and the header.

_SEPARATORS = "\t;|,"  # The first wins a tie: a comma may also be a decimal comma.
# These characters also occur inside text, so they must score three times as well as any other.
_WEAK_SEPARATORS, _WEAKNESS = "，； ", 3
_SAMPLE_LENGTH = 2**20
_SEP_LINE = re.compile(r'"?sep=(.)"?\1*\n', re.IGNORECASE)
_UTF_16_SAMPLE, _UTF_16_SHARE_OF_ZEROS = 200, 0.3


def read_layout(
    text: TextReader, request: ReadRequest
) -> tuple[CsvDialect, HeaderRow, list[Sequence[str]]]:
    """Find the dialect and the header, and consume the lines above the first record.

    The third result has the cells of each of the first records.
    """
    delimiter = request.options.delimiter
    if sep_line := _SEP_LINE.match(text.peek()):
        next(text.lines())
        delimiter = delimiter or sep_line[1]
    sample = _peek_sample(text)
    if delimiter is None:
        known = TextMatcher(request.expected if request.options.header else ())
        delimiter = _find_delimiter(sample, known)
    dialect = CsvDialect(delimiter, quotes_text=sample.startswith('"'))
    *rows, end = _sample_rows(sample, dialect, text.line + 1)
    header = find_header(rows, request, text.name)
    body = rows[header.n_rows :]
    if request.options.header:
        is_quoted = sample.split("\n")[header.line - text.line - 1].startswith('"')
        if _has_row_names(header, body, is_quoted or delimiter == "\t"):
            declared = ColumnHints(exclusion_reasons={0: "row names"})
            header = header._replace(names=("", *header.names), declared=declared)
    for _ in islice(text.lines(), [*body, end][0].line - text.line - 1):
        pass
    return dialect, header, [row.cells for row in body if row.n_filled]


def _peek_sample(text: TextReader) -> str:
    """Return the first lines without consuming them. Refuse text in the wrong encoding."""
    sample = text.peek()
    sample = sample[: sample.find("\n", _SAMPLE_LENGTH) + 1 or None]
    sample = "".join(line + "\n" for line in sample.split("\n", SAMPLE_ROWS)[:-1])
    text.check_decoded(sample, text.line + 1)
    start = sample[:_UTF_16_SAMPLE]
    if start.count("\0") > _UTF_16_SHARE_OF_ZEROS * len(start):
        advice = f"name the file's encoding with {option('encoding')} (utf-16-le?)"
        raise DataError(f"this is not UTF-8 text; {advice}", text.name, 1)
    return sample


def _sample_rows(sample: str, dialect: CsvDialect, line: int) -> list[SampleRow]:
    """Split a sample into rows, and add an empty row for the line at which it ends.

    A quote that is out of place is taken as text here. The body's reader reports it.
    """
    rows: list[SampleRow] = []
    while sample:
        split = dialect.split_rows(sample, line)
        rows += map(SampleRow, map(dialect.split_cells, split.rows), split.lines)
        line = split.lines[-1]
        bad_line, line_feed, sample = split.rest.partition("\n")
        if line_feed:
            rows.append(SampleRow(dialect.split_cells(bad_line), line, has_valid_quotes=False))
            line += 1
    return [*rows, SampleRow((), line)]


def _find_delimiter(sample: str, known: TextMatcher) -> str:
    """Choose the delimiter that finds most of the model's names, or else the most equal rows."""

    def score(delimiter: str) -> tuple[int, float]:
        rows = [row for row in _sample_rows(sample, CsvDialect(delimiter), 1) if any(row.cells)]
        widths = Counter(
            len(row.cells) for row in rows if len(row.cells) > 1 and row.has_valid_quotes
        )
        consistency = max(widths.values(), default=0) / max(len(rows), 1)
        if delimiter in _WEAK_SEPARATORS:
            consistency /= _WEAKNESS
        return best_match(rows, known)[1], consistency

    present = [delimiter for delimiter in _SEPARATORS + _WEAK_SEPARATORS if delimiter in sample]
    if present in ([], [","]):
        return ","
    scores = {delimiter: score(delimiter) for delimiter in present}
    best = max(present, key=scores.__getitem__)
    is_one_column = "," not in sample and score(",")[0] > scores[best][0]
    return "," if is_one_column else best


def _has_row_names(header: HeaderRow, body: Sequence[SampleRow], is_written_as_by_r: bool) -> bool:
    """Whether the rows start with a name that the header has no cell for.

    R's ``write.table`` writes such files. Without quotes or tabs, an extra cell could also come
    from a separator inside a value, so there the names must count up from 1.
    """
    filled = [row.cells for row in body if any(row.cells)]
    rows = [cells for cells in filled if len(cells) == len(header.names) + 1]
    if 2 * len(rows) <= len(filled) or not any(cells[-1] for cells in rows):
        return False
    names = [cells[0] for cells in rows]
    if is_written_as_by_r:
        return len(set(names)) == len(names)
    return len(names) > 1 and names == [str(number) for number in range(1, len(names) + 1)]


# Formula guards.

_GUARD = "'"
_FORMULA_SIGNS = r"=+\-@＝＋－＠"
# A pattern, for Python or PyArrow, that is found in every guarded cell.
GUARDED = rf"{_GUARD}[^0-9A-Za-z,;]*[\t\r{_FORMULA_SIGNS}]"

_FORMULA = re.compile(rf'[\s"]*[{_FORMULA_SIGNS}]|[\t\r]')
_SIGNED_NUMBER = re.compile(rf" *(?:[+-][0-9.,' ]*(?:[0-9][eE][+-]?[0-9]+)?|{INFINITY})")


def add_guard(text: str, delimiter: str) -> str:
    """Guard whatever a spreadsheet could run in a cell. Numbers and a lone sign are left alone."""
    return _piece_pattern(delimiter).sub(_guard, text)


def remove_guard(text: str, delimiter: str) -> str:
    """Undo `add_guard`."""
    return _piece_pattern(delimiter).sub(_unguard, text)


@cache
def _piece_pattern(delimiter: str) -> re.Pattern[str]:
    """Return a pattern for the pieces of one cell that a spreadsheet could take for cells."""
    separators = ",;\t\r\n".replace(delimiter, "")
    return re.compile(f"^{_GUARD}*[\t\r]|[^{separators}]+")


def _needs_guard(piece: str) -> bool:
    bare = piece.lstrip(_GUARD)  # Text that looks guarded is guarded again, so that it reads back.
    return bool(_FORMULA.match(bare)) and not _SIGNED_NUMBER.fullmatch(bare)


def _guard(piece: re.Match[str]) -> str:
    return _GUARD + piece[0] if _needs_guard(piece[0]) else piece[0]


def _unguard(piece: re.Match[str]) -> str:
    return piece[0].removeprefix(_GUARD) if _needs_guard(piece[0]) else piece[0]
