"""The fast reader of regular blocks of delimited text, by PyArrow.

It never reports an error: a block with anything irregular in it is left to the general reader.
In a regular block every line is one row, and every quote encloses a whole cell.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from treexml.formats.buffers import lengths, strings
from treexml.formats.formulas import GUARDED
from treexml.formats.table.splitting import Splitter

_ASCII_SPACES = " \t\v\f\x1c\x1d\x1e\x1f"


def read_plain_columns(text: str, splitter: Splitter, width: int) -> list[Any] | None:
    """`width` string arrays, with an item for each line but any empty ones at the end."""
    delimiter = splitter.delimiter
    if text.endswith("\n\n"):
        text = text.rstrip("\n") + "\n"
    if not _is_regular(text, delimiter):
        return None
    # A separator that closes every line makes more columns, all empty.
    n_fields = max(width, len(splitter.cells(text[: text.index("\n")])))
    names = [str(position) for position in range(n_fields)]
    data = text.encode(errors="replace")  # The caller refuses such a block.
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.chunk(0) for column in table.combine_chunks().columns]
    if not text.isascii() or any(space in text for space in _spaces_in_cells(text, delimiter)):
        columns = list(map(pc.utf8_trim_whitespace, columns))
    if _has_empty_row(columns) or any(lengths(extra).any() for extra in columns[width:]):
        return None
    return columns[:width]


def _is_regular(text: str, delimiter: str) -> bool:
    if not delimiter.isascii() or text.startswith("\ufeff") or "\x1a" in text:
        return False
    stop = rf"\x{ord(delimiter):02x}"
    if delimiter == " ":
        bare = r"""[^"' \t\n][^ \t\n]*"""
    elif '"' in text or "'" in text:
        bare = rf""" *(?:[^"' {stop}\n][^{stop}\n]*)?"""
    else:
        return True
    field = rf'(?:"(?:[^"\n]|"")*"|{bare})'
    whole = strings([text])
    if "'" in text and pc.match_substring_regex(whole, GUARDED)[0].as_py():
        return False
    rows = rf"^(?:{field}(?:{stop}{field})*\n)*$"
    return bool(pc.match_substring_regex(whole, rows)[0].as_py())


def _spaces_in_cells(text: str, delimiter: str) -> str:
    return _ASCII_SPACES if '"' in text else _ASCII_SPACES.replace(delimiter, "")


def _has_empty_row(columns: list[Any]) -> bool:
    is_empty = np.ones(len(columns[0]), bool)
    for column in columns:
        is_empty &= lengths(column) == 0
        if not is_empty.any():
            return False
    return True
