"""Finding the separator and the header of delimited text from its first lines.

Cutting delimited text into rows of trimmed cells.

No pattern here can match one text in two ways, so a failing match takes linear time.

Keeping a spreadsheet from running the text of a CSV file as a formula.

Such text is written with a ``'`` in front, which reading takes off again. A spreadsheet may split
the file at another separator than ours, so the same goes for what follows one inside a cell.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from treexml.data.labels import Matcher
from treexml.data.notation import INFINITY
from treexml.errors import DataError, option
from treexml.formats.batches import Declared, Request
from treexml.formats.header_rows import SAMPLE_ROWS, Header, Row, best_match, find_header
from treexml.formats.source import Text

_GUARD = "'"
_FORMULA_SIGNS = r"=+\-@＝＋－＠"
# What every guarded cell holds, as a pattern for Python or PyArrow.
GUARDED = rf"{_GUARD}[^0-9A-Za-z,;]*[\t\r{_FORMULA_SIGNS}]"

_FORMULA = re.compile(rf'[\s"]*[{_FORMULA_SIGNS}]|[\t\r]')
_SIGNED_NUMBER = re.compile(rf" *(?:[+-][0-9.,' ]*(?:[0-9][eE][+-]?[0-9]+)?|{INFINITY})")


def guarded(text: str, delimiter: str) -> str:
    """A cell as it is written. Numbers and a lone sign are left alone."""
    return _pieces(delimiter).sub(_guard, text)


def unguarded(text: str, delimiter: str) -> str:
    """The cell that `guarded` was given."""
    return _pieces(delimiter).sub(_unguard, text)


@cache
def _pieces(delimiter: str) -> re.Pattern[str]:
    """Finds what a spreadsheet could take for cells, within one cell of ours."""
    separators = ",;\t\r\n".replace(delimiter, "")
    return re.compile(f"^{_GUARD}*[\t\r]|[^{separators}]+")


def _needs_guard(piece: str) -> bool:
    bare = piece.lstrip(_GUARD)  # Text that looks guarded is guarded again, so that it reads back.
    return bool(_FORMULA.match(bare)) and not _SIGNED_NUMBER.fullmatch(bare)


def _guard(piece: re.Match[str]) -> str:
    return _GUARD + piece[0] if _needs_guard(piece[0]) else piece[0]


def _unguard(piece: re.Match[str]) -> str:
    return piece[0].removeprefix(_GUARD) if _needs_guard(piece[0]) else piece[0]


_DOUBLE_QUOTED = r'"[^"]*(?:""[^"]*)*"'
_BACKSLASH_QUOTED = r'"(?:[^"\\\n]|\\"|\\(?!"))*"'  # With \" for a quote, as R and Spark write.
_DATE_AND_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9:.]+"
_SINGLE_QUOTED = r"'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'"  # As Weka saves a CSV file.
_WEKA_ESCAPE = re.compile(r"""\\([\\'"%nrt])|''""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", None: "'"}


class Cut(NamedTuple):
    """Text cut into rows, each still a text without its line feed."""

    rows: list[str]
    lines: list[int]  # Where each row starts, and then where `rest` does.
    rest: str  # What could not be cut: a quote is still open, or is out of place.


class Splitter:
    def __init__(self, delimiter: str, quotes_text: bool = False) -> None:
        """If a file `quotes_text`, as R does, a bare date and time are one cell despite a space."""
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
        # Each finds a field as one of: in double quotes, in single quotes, bare.
        bare = f"{_DATE_AND_TIME}|[^{stops}]*" if quotes_text else f"[^{stops}]*"
        self._fields = re.compile(f"(?:({double})|()({bare}))[{stops}]")
        self._weka_fields = re.compile(f"(?:({double})|({single})|({bare}))[{stops}]")

    def cut(self, text: str, line: int) -> Cut:
        """`text` is whole lines, and `line` the number of the first."""
        if '"' not in text:
            rows = text.split("\n")[:-1]
            return Cut(rows, list(range(line, line + len(rows) + 1)), "")
        rows, lines, position = [], [line], 0
        has_escapes = '\\"' in text
        while True:
            if has_escapes and (match := self._escaped_row.match(text, position)):
                rows.append(match[0][:-1].replace('\\"', '""'))
            elif match := self._row.match(text, position):
                rows.append(match[0][:-1])
            else:
                return Cut(rows, lines, text[position:])
            lines.append(lines[-1] + match[0].count("\n"))
            position = match.end()

    def check_rest(self, cut: Cut, source: str) -> None:
        """A rest is in order only if the next lines may yet close its quote."""
        if cut.rest and not self._open_quote.match(cut.rest):
            message = 'text follows a closing quote; write "" for a quote inside quotes'
            raise DataError(message, source, cut.lines[-1])

    def cells(self, row: str, width: int = 0) -> list[str]:
        """Single quotes enclose a cell only where that leaves the row its `width`."""
        if "'" in row:
            cells = self._unquoted(self._weka_fields, row)
            if len(cells) >= width:
                return cells
        if '"' in row or self._is_space:
            return self._unquoted(self._fields, row)
        return [cell.strip() for cell in row.split(self.delimiter)]

    def _unquoted(self, fields: re.Pattern[str], row: str) -> list[str]:
        cells = []
        for double, single, bare in fields.findall(row + self.delimiter):
            if double:
                text = double.strip(" ")[1:-1].replace('""', '"')
                if "'" in text:
                    text = unguarded(text, self.delimiter)
            elif single:
                text = _WEKA_ESCAPE.sub(lambda m: _ESCAPED.get(m[1], m[1]), single.strip(" ")[1:-1])
            elif bare or not self._is_space:  # A run of spaces is one separator.
                text = bare
            else:
                continue
            cells.append(text.strip())
        return cells


_SEPARATORS = "\t;|,"  # The first wins a tie: a comma may also be a decimal comma.
# These also stand inside text, so they must do three times as well as any other.
_WEAK_SEPARATORS, _WEAKNESS = "，； ", 3
_SAMPLE_LENGTH = 2**20
_ANNOUNCEMENT = re.compile(r'"?sep=(.)"?\1*\n', re.IGNORECASE)
_UTF_16_SAMPLE, _UTF_16_SHARE_OF_ZEROS = 200, 0.3


def read_layout(text: Text, request: Request) -> tuple[Splitter, Header]:
    """Take the lines of `text` up to its first row of data."""
    delimiter = request.options.delimiter
    if announced := _ANNOUNCEMENT.match(text.peek()):
        next(text.lines())
        delimiter = delimiter or announced[1]
    sample = _sample(text)
    if delimiter is None:
        known = Matcher(request.expected if request.options.header else ())
        delimiter = _find_delimiter(sample, known)
    splitter = Splitter(delimiter, quotes_text=sample.startswith('"'))
    *rows, end = _rows(sample, splitter, text.line + 1)
    header = find_header(rows, request, text.name)
    body = rows[header.n_rows :]
    if request.options.header:
        is_quoted = sample.split("\n")[header.line - text.line - 1].startswith('"')
        if _has_row_names(header, body, is_quoted or delimiter == "\t"):
            declared = Declared(unfit={0: "row names"})
            header = header._replace(names=("", *header.names), declared=declared)
    for _ in islice(text.lines(), [*body, end][0].line - text.line - 1):
        pass
    return splitter, header


def _sample(text: Text) -> str:
    sample = text.peek()
    sample = sample[: sample.find("\n", _SAMPLE_LENGTH) + 1 or None]
    sample = "".join(line + "\n" for line in sample.split("\n", SAMPLE_ROWS)[:-1])
    text.check_decoded(sample, text.line + 1)
    start = sample[:_UTF_16_SAMPLE]
    if start.count("\0") > _UTF_16_SHARE_OF_ZEROS * len(start):
        advice = f"name the file's encoding with {option('encoding')} (utf-16-le?)"
        raise DataError(f"this is not UTF-8 text; {advice}", text.name, 1)
    return sample


def _rows(sample: str, splitter: Splitter, line: int) -> list[Row]:
    """The rows of a sample, and an empty one for where it ends. Stray quotes are taken as text."""
    rows: list[Row] = []
    while sample:
        cut = splitter.cut(sample, line)
        rows += map(Row, map(splitter.cells, cut.rows), cut.lines)
        line = cut.lines[-1]
        stray, line_feed, sample = cut.rest.partition("\n")
        if line_feed:
            rows.append(Row(splitter.cells(stray), line, is_sound=False))
            line += 1
    return [*rows, Row((), line)]


def _find_delimiter(sample: str, known: Matcher) -> str:
    """The one that finds most of the model's names, or else gives most rows the same width."""

    def merit(delimiter: str) -> tuple[int, float]:
        rows = [row for row in _rows(sample, Splitter(delimiter), 1) if any(row.cells)]
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1 and row.is_sound)
        steadiness = max(widths.values(), default=0) / max(len(rows), 1)
        if delimiter in _WEAK_SEPARATORS:
            steadiness /= _WEAKNESS
        return best_match(rows, known)[1], steadiness

    present = [delimiter for delimiter in _SEPARATORS + _WEAK_SEPARATORS if delimiter in sample]
    if present in ([], [","]):
        return ","
    merits = {delimiter: merit(delimiter) for delimiter in present}
    best = max(present, key=merits.__getitem__)
    is_one_column = "," not in sample and merit(",")[0] > merits[best][0]
    return "," if is_one_column else best


def _has_row_names(header: Header, body: Sequence[Row], is_in_rs_style: bool) -> bool:
    """Whether the rows start with names of their own that the header has no cell for.

    R's ``write.table`` writes so. Without quotes or tabs, an extra cell could also be a separator
    inside a value, so there the names must count from 1.
    """
    filled = [row.cells for row in body if any(row.cells)]
    rows = [cells for cells in filled if len(cells) == len(header.names) + 1]
    if 2 * len(rows) <= len(filled) or not any(cells[-1] for cells in rows):
        return False
    names = [cells[0] for cells in rows]
    if is_in_rs_style:
        return len(set(names)) == len(names)
    return len(names) > 1 and names == [str(number) for number in range(1, len(names) + 1)]
