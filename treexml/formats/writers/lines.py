"""Rows as lines of text, for every format that is text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from treexml.formats.writers.columns import CodedColumn, OutputColumn

# Below this many cells, importing PyArrow takes longer than Python takes to join them.
_ARROW_PAYS_FROM = 2**17

PLAIN_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"


class Field(NamedTuple):
    """One column's share of each line."""

    before: str
    cells: OutputColumn
    spell: Callable[[Any], str]  # The text of a value, or of None.
    # An RE2 pattern for texts that `spell` only puts between `quote`s. A column of such cells
    # goes from Arrow to the file without becoming Python strings.
    plain: str | None = None
    quote: str = ""

    def spellings(self, coded: CodedColumn) -> list[str]:
        """The text for each code. The last is for MISSING."""
        return [*map(self.spell, coded.values), self.spell(None)]


def lines(fields: Sequence[Field], end: str, n_rows: int) -> bytes:
    """The rows in UTF-8, each closed by `end`."""
    if n_rows * len(fields) >= _ARROW_PAYS_FROM:
        return _joined_by_arrow(fields, end)
    columns = []
    for field in fields:
        coded = field.cells.distinct()
        texts = np.array([field.before + text for text in field.spellings(coded)], object)
        columns.append(texts[coded.codes].tolist())
    return encoded(end.join([*map("".join, zip(*columns, strict=True)), ""]))


def encoded(text: str) -> bytes:
    return text.encode(errors="replace")  # Python's strings may hold half a surrogate pair.


def _joined_by_arrow(fields: Sequence[Field], end: str) -> bytes:
    from treexml.formats.writers import arrow

    pieces = []
    for field in fields:
        texts = _plain_texts(field)
        if texts is None:
            coded = field.cells.distinct()
            texts = arrow.spread(field.spellings(coded), coded.codes)
        pieces += [arrow.scalar(field.before), texts]
    content: bytes = arrow.content_of(arrow.concatenated([*pieces, arrow.scalar(end)])).to_pybytes()
    return content


def _plain_texts(field: Field) -> Any | None:
    """The spelt column, if Arrow can spell it alone."""
    from treexml.formats.writers import arrow

    if field.plain is None or (array := field.cells.to_arrow()) is None:
        return None
    texts = arrow.as_text(array)
    if texts is None or not arrow.all_match(texts, field.plain):
        return None
    if field.quote:
        quote = arrow.scalar(field.quote)
        texts = arrow.concatenated([quote, texts, quote])
    return texts.fill_null(arrow.scalar(field.spell(None)))
