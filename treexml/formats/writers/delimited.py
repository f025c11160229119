"""CSV and TSV. A missing value is an empty cell."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from treexml.formats.formulas import guarded
from treexml.formats.writers.lines import PLAIN_NUMBER, Field, encoded, lines
from treexml.formats.writers.rows import Rows
from treexml.formats.writers.values import spelling

# No reader should find a separator in a cell, or take an apostrophe for an opening quote.
_NEEDS_QUOTES = re.compile(r"""[",;|\t\r\n]|^'""")
_PLAIN_TEXT = r"""-[0-9.]+|(?:[\pL\pN?#$(.<>_][^",;|\t\r\n]*)?"""


def _write(delimiter: str, first: Rows, parts: Iterator[Rows], file: IO[bytes]) -> None:
    spell = partial(_cell, delimiter)
    file.write(encoded(delimiter.join(spell(a.name) for a in first.attributes) + "\n"))
    separators = ["", *[delimiter] * (len(first.attributes) - 1)]
    plain = [PLAIN_NUMBER if a.kind == "numeric" else _PLAIN_TEXT for a in first.attributes]
    for rows in parts:
        columns = zip(separators, rows.with_empty_rows_marked().columns, plain, strict=True)
        fields = [Field(before, cells, spell, pattern) for before, cells, pattern in columns]
        file.write(lines(fields, "\n", len(rows)))


def _cell(delimiter: str, value: object) -> str:
    if not isinstance(value, str | list | dict):
        return "" if value is None else spelling(value)
    text = guarded(spelling(value), delimiter)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


write_csv = partial(_write, ",")
write_tsv = partial(_write, "\t")
