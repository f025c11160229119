"""liac-arff, handed each line in a form that it gets right.

It is told that every attribute is a string, so it unquotes and unescapes but converts nothing.
docs/architecture.md lists what it gets wrong when it is given a file as it is.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import arff

from treexml.formats.arff.tokens import is_quoted

# Python's csv module, which liac-arff uses for unquoted rows, refuses long fields.
_BARE = r"""[^\s\0- ,{}%'"]{1,9999}"""
_SAFE_VALUE = rf"""(?:{_BARE}|'[^'\\,]*'|"[^"\\,]*")"""
_SAFE_TOKEN = re.compile(_SAFE_VALUE)
_SAFE_ROW = re.compile(rf"{_SAFE_VALUE}(?:, *{_SAFE_VALUE})*")
_UNIT = r"\\u[0-9a-fA-F]{4}"
_ESCAPE_OR_QUOTE = re.compile(rf"(?:{_UNIT})+|\\(?:[0-3][0-7]{{2}}|[0-7]{{1,2}}|.)|'")


def _octal(text: str) -> str:
    """Backslashes and quotes as octal escapes, which its patterns cannot mistake."""
    return text.replace("\\", "\\134").replace("'", "\\047")


def _safe_escape(match: re.Match[str]) -> str:
    escape = match[0]
    if re.match(_UNIT, escape):
        try:
            return _octal(bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be"))
        except UnicodeDecodeError:  # Half of a surrogate pair is no character.
            return _octal(escape)
    if escape[-1] in "\\'\"%":
        return _octal(escape[-1])
    if escape[1] in "01234567":
        return "\\" + escape[1:].zfill(3)
    # A backslash that starts no escape is kept, as in 'C:\data'.
    return escape if escape[1] in "tnrbf" else _octal(escape)


def _in_quotes(token: str) -> str:
    text = _ESCAPE_OR_QUOTE.sub(_safe_escape, token[1:-1]) if is_quoted(token) else _octal(token)
    return f"'{text}'"


def _safe(token: str) -> str:
    return token if _SAFE_TOKEN.fullmatch(token) else _in_quotes(token) if token else "?"


def decode_labels(tokens: Iterable[str]) -> list[str]:
    """The text of some tokens. Here a bare ``?`` is text too."""
    domain = ",".join(map(_in_quotes, tokens))
    if not domain:
        return []
    ((_, labels),) = arff.load(["@relation r", f"@attribute a {{{domain}}}", "@data"])["attributes"]
    return list(labels)


def is_safe_row(row: str, width: int) -> bool:
    """Whether a row can be decoded as it stands."""
    return row.count(",") == width - 1 and _SAFE_ROW.fullmatch(row) is not None


class RowDecoder:
    """Decodes one row at a time to texts, with None for a missing value."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._row = ""

    def _rows(self, layout: int) -> Iterator[Any]:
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
        return self.safe_row(",".join(map(_safe, tokens)))

    def sparse(self, tokens: Mapping[int, str]) -> dict[int, str | None]:
        self._row = "{" + ",".join(f"{i} {_safe(token)}" for i, token in tokens.items()) + "}"
        return next(self._sparse)
