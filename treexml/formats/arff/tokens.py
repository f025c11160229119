"""Splitting ARFF lines into values. A token is still in its quotes, if it has any."""

import re

from treexml.errors import counted, quoted

# As in Weka, every control character separates, and no other Unicode space does.
BLANKS = "".join(map(chr, range(33)))
_VALUE = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|[^\0- ,{}%'"][^\0- ,{}%]*"""
_TOKEN = re.compile(rf"{_VALUE}|%.*|[^\0- ]")
_ONE_VALUE = re.compile(_VALUE)
_WEIGHT = re.compile(r"(?:,[\0- ]*)?\{([^{}'\"]*)\}[\0- ,]*$")


class SyntaxFault(Exception):
    """What is wrong with the line at hand; the caller knows which line that is."""


def without_comment(line: str) -> str:
    """The line up to its comment, without blanks at either end."""
    if "%" in line:
        for token in _TOKEN.finditer(line):
            if token[0][0] == "%":
                return line[: token.start()].strip(BLANKS)
    return line.strip(BLANKS)


def split(line: str) -> list[str]:
    """The values, commas and braces of a line that has no comment."""
    tokens: list[str] = _TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise SyntaxFault("a quote is opened and never closed; close it, or write \\' inside one")
    return tokens


def is_value(text: str) -> bool:
    return _ONE_VALUE.fullmatch(text) is not None


def is_quoted(token: str) -> bool:
    return token[:1] in ("'", '"')


def split_weight(row: str) -> tuple[str, str | None]:
    """A row without its closing ``{weight}``, and the text of that weight."""
    brace = row.rfind("{")
    if brace > 0 and (weight := _WEIGHT.match(row, brace)):
        return row[:brace].rstrip(BLANKS).removesuffix(",").rstrip(BLANKS), weight[1]
    return row, None


def dense_values(row: str, width: int) -> list[str]:
    """The one reading of a row that has `width` values. An empty cell is "".

    Weka takes any run of commas and blanks as one separator. Other programs write an empty cell
    for a missing value, or leave a value with spaces unquoted.
    """
    tokens = split(row)
    if "{" in tokens or "}" in tokens:
        raise SyntaxFault("a brace stands among the values; put that value in quotes")
    values = [token for token in tokens if token != ","]
    cells = _cells(row, "," if "," in tokens else "\t")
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


def _cells(row: str, separator: str) -> list[str] | None:
    """What stands between separators, or None if some cell holds more than one value."""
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
    """The tokens of a row like ``{1 x, 3 y}``, by column."""
    *tokens, last = [token for token in split(row)[1:] if token != ","] or [""]
    if last != "}" or len(tokens) % 2 or "{" in tokens or "}" in tokens:
        raise SyntaxFault("a sparse row must be pairs of index and value in braces: {0 x, 3 y}")
    values: dict[int, str] = {}
    for index, value in zip(tokens[::2], tokens[1::2], strict=True):
        if not (index.isascii() and index.isdigit() and len(index) < 10 and int(index) < width):
            raise SyntaxFault(f"{quoted(index)} is not an index from 0 to {width - 1}")
        if int(index) in values:
            raise SyntaxFault(f"index {index} stands twice in this row; keep one")
        values[int(index)] = value
    return values
