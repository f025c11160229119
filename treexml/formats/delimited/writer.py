"""Writing CSV and TSV. A missing value is an empty cell."""

import re
from collections.abc import Iterator
from functools import partial
from string import ascii_letters, digits
from typing import IO

from treexml.formats.delimited.dialect import add_guard
from treexml.formats.writing import to_utf8, write_lines
from treexml.formats.writing.columns import (
    SAFE_NUMBER,
    LineField,
    OutputBatch,
    SafeText,
    format_value,
)

# These cells are quoted, so that no program finds a separator in one, or takes an apostrophe for an
# opening quote.
_NEEDS_QUOTES = re.compile(r"""[",;|\t\r\n]|^'""")
# A digit, a harmless mark, or a letter of the scripts that hold no spaces and no formula signs.
_SAFE_INITIAL = r"[0-9A-Za-z?#$(.<>_\x{c0}-\x{167f}\x{3001}-\x{fdff}]"
_SAFE_TEXT = SafeText(
    rf'-[0-9.]*|(?:{_SAFE_INITIAL}[^",;|\t\r\n]*)?',
    alphabet=f"{ascii_letters}{digits}?._".encode(),
    signs=b"-?",
)


def _write(
    delimiter: str, first: OutputBatch, batches: Iterator[OutputBatch], file: IO[bytes]
) -> None:
    format_cell = partial(_format_cell, delimiter)
    file.write(to_utf8(delimiter.join(format_cell(a.name) for a in first.attributes) + "\n"))

    def fields_of(rows: OutputBatch) -> list[LineField]:
        rows = rows.mark_empty_rows()
        fields: list[LineField] = []
        for attribute, cells in zip(rows.attributes, rows.columns, strict=True):
            safe = SAFE_NUMBER if attribute.kind == "numeric" else _SAFE_TEXT
            fields.append(LineField(delimiter if fields else "", cells, format_cell, safe))
        return fields

    write_lines(file, batches, fields_of, "\n")


def _format_cell(delimiter: str, value: object) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None else format_value(value)
    text = add_guard(format_value(value), delimiter)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


write_csv = partial(_write, ",")
write_tsv = partial(_write, "\t")
