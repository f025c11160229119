"""Finding the separator and the header of delimited text from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from treexml.data.labels import Matcher
from treexml.errors import DataError, option
from treexml.formats.parts import Declared, Request
from treexml.formats.source import Text
from treexml.formats.table.header import SAMPLE_ROWS, Header, Row, best_match, find_header
from treexml.formats.table.splitting import Splitter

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
