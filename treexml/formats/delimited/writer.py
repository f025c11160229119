"""CSV and TSV. A missing value is an empty cell."""

import re
from collections.abc import Iterator
from functools import partial
from string import ascii_letters, digits
from typing import IO

from treexml.formats.delimited.dialect import guarded
from treexml.formats.writing.columns import Rows, spelling
from treexml.formats.writing.lines import PLAIN_NUMBER, Field, Plain, encoded, write_lines

# No reader should find a separator in a cell, or take an apostrophe for an opening quote.
_NEEDS_QUOTES = re.compile(r"""[",;|\t\r\n]|^'""")
# A digit, a harmless mark, or a letter of the scripts that hold no spaces and no formula signs.
_SAFE_INITIAL = r"[0-9A-Za-z?#$(.<>_\x{c0}-\x{167f}\x{3001}-\x{fdff}]"
_PLAIN_TEXT = Plain(
    rf'-[0-9.]*|(?:{_SAFE_INITIAL}[^",;|\t\r\n]*)?',
    alphabet=f"{ascii_letters}{digits}?._".encode(),
    signs=b"-?",
)


def _write(delimiter: str, first: Rows, parts: Iterator[Rows], file: IO[bytes]) -> None:
    spell = partial(_cell, delimiter)
    file.write(encoded(delimiter.join(spell(a.name) for a in first.attributes) + "\n"))

    def fields_of(rows: Rows) -> list[Field]:
        rows = rows.with_empty_rows_marked()
        plain = (PLAIN_NUMBER if a.kind == "numeric" else _PLAIN_TEXT for a in rows.attributes)
        columns = enumerate(zip(rows.columns, plain, strict=True))
        return [Field(delimiter if i else "", cells, spell, p) for i, (cells, p) in columns]

    write_lines(file, parts, fields_of, "\n")


def _cell(delimiter: str, value: object) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None else spelling(value)
    text = guarded(spelling(value), delimiter)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


write_csv = partial(_write, ",")
write_tsv = partial(_write, "\t")
