"""Rows as lines of text, for every format that is text."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np

from treexml.formats.writing.columns import CodedColumn, OutputColumn, Rows

# Below this many cells, importing PyArrow takes longer than Python takes to join them.
_ARROW_PAYS_FROM = 2**17


class Plain(NamedTuple):
    """The texts that a format writes as they are, between its quotes if it has any.

    A column of such texts goes from Arrow to the file without becoming Python strings.
    """

    pattern: str  # For RE2. It must not match a line feed.
    quote: str = ""
    empty_is_missing: bool = False
    # Two kinds of text that the pattern matches, and that take a tenth of the time to recognise:
    alphabet: bytes = b""  # Any text made of these.
    signs: bytes = b""  # Any run of digits and points, perhaps after one of these.


PLAIN_NUMBER = Plain(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


class Field(NamedTuple):
    """One column's share of each line."""

    before: str
    cells: OutputColumn
    spell: Callable[[Any], str]  # The text of a value, or of None.
    plain: Plain | None = None

    def spellings(self, coded: CodedColumn) -> list[str]:
        """The text for each code. The last is for MISSING."""
        return [*map(self.spell, coded.values), self.spell(None)]


def write_lines(
    file: IO[bytes], parts: Iterable[Rows], fields_of: Callable[[Rows], list[Field]], end: str
) -> None:
    """Write each row in UTF-8, closed by `end`."""
    remaining = iter(parts)
    for rows in remaining:
        if len(rows) * len(rows.columns) < _ARROW_PAYS_FROM:
            file.write(_joined(fields_of(rows), end))
        else:
            from treexml.formats.writing import arrow

            arrow.write(file, map(fields_of, chain([rows], remaining)), end)


def _joined(fields: Sequence[Field], end: str) -> bytes:
    columns = []
    for field in fields:
        coded = field.cells.distinct()
        texts = np.array([field.before + text for text in field.spellings(coded)], object)
        columns.append(texts[coded.codes].tolist())
    return encoded(end.join([*map("".join, zip(*columns, strict=True)), ""]))


def encoded(text: str) -> bytes:
    return text.encode(errors="replace")  # Python's strings may hold half a surrogate pair.
