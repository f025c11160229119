"""Splitting ARFF lines into tokens, and decoding those. A token still has its quotes, if any.

liac-arff does the decoding, but misreads many valid lines. So each line is first rewritten in a
*safe* form that it gets right. It is told that every attribute is a string, so it unquotes and
unescapes but converts nothing. Given files as they are, it:

- truncates 2.7 in an integer column, and keeps backslashes in names;
- drops declarations that are indented by a tab;
- hangs on a long value list followed by a comment, and crashes on an error that quotes a %;
- knows no dates or row weights;
- writes the text ? and the empty text as missing, and braces unquoted.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import arff

from treexml.errors import counted, quoted
from treexml.formats.declared import SyntaxFault

# As in Weka, every control character separates, and no other Unicode space does.
BLANKS = "".join(map(chr, range(33)))
_VALUE = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|[^\0- ,{}%'"][^\0- ,{}%]*"""
_TOKEN = re.compile(rf"{_VALUE}|%.*|[^\0- ]")
_ONE_VALUE = re.compile(_VALUE)
_MOST_INDEX_DIGITS = 9
_WEIGHT = re.compile(r"(?:,[\0- ]*)?\{([^{}'\"]*)\}[\0- ,]*$")


def strip_comment(line: str) -> str:
    """Return the line up to its comment, without blanks at either end."""
    if "%" in line:
        for token in _TOKEN.finditer(line):
            if token[0][0] == "%":
                return line[: token.start()].strip(BLANKS)
    return line.strip(BLANKS)


def split(line: str) -> list[str]:
    """Split a line that has no comment into values, commas and braces."""
    tokens: list[str] = _TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise SyntaxFault("a quote is opened and never closed; close it, or write \\' inside one")
    return tokens


def is_value(text: str) -> bool:
    return _ONE_VALUE.fullmatch(text) is not None


def is_quoted(token: str) -> bool:
    return token[:1] in ("'", '"')


def split_weight(row: str) -> tuple[str, str | None]:
    """Return a row without its closing ``{weight}``, and the text of that weight."""
    brace = row.rfind("{")
    if brace > 0 and (weight := _WEIGHT.match(row, brace)):
        return row[:brace].rstrip(BLANKS).removesuffix(",").rstrip(BLANKS), weight[1]
    return row, None


def dense_values(row: str, width: int) -> list[str]:
    """Split a row into `width` tokens, or refuse it unless there is exactly one way to do so.

    Weka takes any run of commas and blanks as one separator. Other programs write an empty cell for
    a missing value, which gives "" here, or leave a value with spaces unquoted.
    """
    tokens = split(row)
    if "{" in tokens or "}" in tokens:
        raise SyntaxFault("a brace stands among the values; put that value in quotes")
    values = [token for token in tokens if token != ","]
    cells = _split_cells(row, "," if "," in tokens else "\t")
    readings = [found for found in (values, cells) if found is not None and len(found) == width]
    if not readings:
        found = values if cells is None or "," not in tokens else cells
        advice = "write ? for a missing value" if len(found) < width else "quote a value's commas"
        raise SyntaxFault(
            f"this row has {counted(len(found), 'value')}, but the header declares"
            f" {counted(width, 'attribute')}; {advice}"
        )
    if readings[0] != readings[-1]:
        raise SyntaxFault(
            "this row can be split in two ways; quote values that hold spaces, and write ? for"
            " missing ones"
        )
    return readings[0]


def _split_cells(row: str, separator: str) -> list[str] | None:
    """Split a row strictly at `separator`. Return None if a cell holds more than one value."""
    cells, start, end = [""], 0, 0
    for token in _TOKEN.finditer(row):
        if separator != ",":
            cells += [""] * row.count(separator, end, token.start())
        if token[0] == ",":
            cells.append("")
        elif not cells[-1]:
            cells[-1], start = token[0], token.start()
        elif is_quoted(token[0]) or is_quoted(cells[-1]):
            return None
        else:
            cells[-1] = row[start : token.end()]
        end = token.end()
    return cells


def sparse_values(row: str, width: int) -> dict[int, str]:
    """Return the tokens of a row like ``{1 x, 3 y}``, by column."""
    *tokens, last = [token for token in split(row)[1:] if token != ","] or [""]
    if last != "}" or len(tokens) % 2 or "{" in tokens or "}" in tokens:
        raise SyntaxFault("a sparse row must be pairs of index and value in braces: {0 x, 3 y}")
    values: dict[int, str] = {}
    for index, value in zip(tokens[::2], tokens[1::2], strict=True):
        is_number = index.isascii() and index.isdigit() and len(index) <= _MOST_INDEX_DIGITS
        if not is_number or int(index) >= width:
            raise SyntaxFault(f"{quoted(index)} is not an index from 0 to {width - 1}")
        if int(index) in values:
            raise SyntaxFault(f"index {index} stands twice in this row; keep one")
        values[int(index)] = value
    return values


# Python's csv module, which liac-arff uses for unquoted rows, refuses long fields.
_BARE = r"""[^\s\0- ,{}%'"]{1,9999}"""
_SAFE_VALUE = rf"""(?:{_BARE}|'[^'\\,]*'|"[^"\\,]*")"""
_SAFE_TOKEN = re.compile(_SAFE_VALUE)
_SAFE_ROW = re.compile(rf"{_SAFE_VALUE}(?:, *{_SAFE_VALUE})*")
_UNICODE_ESCAPE = r"\\u[0-9a-fA-F]{4}"
_ESCAPE_OR_QUOTE = re.compile(rf"(?:{_UNICODE_ESCAPE})+|\\(?:[0-3][0-7]{{2}}|[0-7]{{1,2}}|.)|'")


def _escape_as_octal(text: str) -> str:
    """Write backslashes and quotes as octal escapes, which liac-arff cannot misread."""
    return text.replace("\\", "\\134").replace("'", "\\047")


def _safe_escape(match: re.Match[str]) -> str:
    """Rewrite one escape, or a bare single quote, in a form that liac-arff decodes correctly."""
    escape = match[0]
    if re.match(_UNICODE_ESCAPE, escape):
        try:
            return _escape_as_octal(bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be"))
        except UnicodeDecodeError:  # Half of a surrogate pair is no character.
            return _escape_as_octal(escape)
    if escape[-1] in "\\'\"%":
        return _escape_as_octal(escape[-1])
    if escape[1] in "01234567":
        return "\\" + escape[1:].zfill(3)
    # A backslash that starts no escape is kept, as in 'C:\data'.
    return escape if escape[1] in "tnrbf" else _escape_as_octal(escape)


def _requote(token: str) -> str:
    text = (
        _ESCAPE_OR_QUOTE.sub(_safe_escape, token[1:-1])
        if is_quoted(token)
        else _escape_as_octal(token)
    )
    return f"'{text}'"


def _safe_token(token: str) -> str:
    if _SAFE_TOKEN.fullmatch(token):
        return token
    return _requote(token) if token else "?"


def decode_labels(tokens: Iterable[str]) -> list[str]:
    """Return the text of each token. Here a bare ``?`` is text too."""
    domain = ",".join(map(_requote, tokens))
    if not domain:
        return []
    ((_, labels),) = arff.load(["@relation r", f"@attribute a {{{domain}}}", "@data"])["attributes"]
    return list(labels)


def is_safe_row(row: str, width: int) -> bool:
    """Whether liac-arff decodes a row correctly without any rewriting."""
    return row.count(",") == width - 1 and _SAFE_ROW.fullmatch(row) is not None


class RowDecoder:
    """Decodes one row at a time to texts, with None for a missing value."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._row = ""

    def _rows(self, layout: int) -> Iterator[Any]:
        """Start a liac-arff generator that decodes `self._row` each time it is advanced."""
        attributes = (f"@attribute a{index} string" for index in range(self._width))
        lines = chain(["@relation r"], attributes, ["@data"], iter(lambda: self._row, None))
        rows: Iterator[Any] = arff.load(lines, return_type=layout)["data"]
        return rows

    @cached_property
    def _dense(self) -> Iterator[list[str | None]]:
        return self._rows(arff.DENSE_GEN)

    @cached_property
    def _sparse(self) -> Iterator[dict[int, str | None]]:
        return self._rows(arff.LOD_GEN)

    def safe_row(self, row: str) -> list[str | None]:
        self._row = row
        return next(self._dense)

    def dense(self, tokens: Iterable[str]) -> list[str | None]:
        return self.safe_row(",".join(map(_safe_token, tokens)))

    def sparse(self, tokens: Mapping[int, str]) -> dict[int, str | None]:
        self._row = "{" + ",".join(f"{i} {_safe_token(token)}" for i, token in tokens.items()) + "}"
        return next(self._sparse)
