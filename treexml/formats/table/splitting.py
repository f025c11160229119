"""Cutting delimited text into rows of trimmed cells.

No pattern here can match one text in two ways, so a failing match takes linear time.
"""

import re
from typing import NamedTuple

from treexml.errors import DataError
from treexml.formats.formulas import unguarded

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
