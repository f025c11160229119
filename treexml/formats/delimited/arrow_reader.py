"""The fast reader of regular blocks of delimited text, by PyArrow.

It never reports an error: a block with anything irregular in it is left to the general reader.
In a regular block every line is one row, and every quote encloses a whole cell.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from treexml.formats.arrow_columns import lengths, string_array
from treexml.formats.batches import LazyColumns
from treexml.formats.delimited.dialect import GUARDED, CsvDialect

_ASCII_SPACES = " \t\v\f\x1c\x1d\x1e\x1f"
# From this many columns, PyArrow's CSV reader is avoided, because it has a cost for each column in
# every block.
WIDE_FROM = 1000


def read_regular_block(text: str, dialect: CsvDialect, width: int) -> Sequence[Any] | None:
    """Return `width` string arrays, or None if the block is irregular.

    The arrays have an item for each line, except for empty lines at the end.
    """
    delimiter = dialect.delimiter
    if text.endswith("\n\n"):
        text = text.rstrip("\n") + "\n"
    if not _is_regular(text, delimiter):
        return None
    # A separator at the end of every line adds columns, which must all be empty.
    n_fields = max(width, len(dialect.split_cells(text[: text.index("\n")])))
    is_wide = n_fields == width >= WIDE_FROM and '"' not in text
    columns = _split_wide(text, delimiter, width) if is_wide else _parse(text, delimiter, n_fields)
    if columns is None or _has_empty_row(columns):
        return None
    if is_wide:
        return columns
    return None if any(lengths(extra).any() for extra in columns[width:]) else columns[:width]


def _parse(text: str, delimiter: str, n_fields: int) -> list[Any] | None:
    names = [str(position) for position in range(n_fields)]
    data = text.encode(errors="replace")  # The caller refuses a block that has undecoded bytes.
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
    return list(map(pc.utf8_trim_whitespace, columns)) if _has_spaces(text, delimiter) else columns


def _split_wide(text: str, delimiter: str, width: int) -> Sequence[Any] | None:
    """Split text that has no quotes into one array, which holds column after column."""
    rows = text.split("\n")[:-1]
    if any(row.count(delimiter) != width - 1 for row in rows):
        return None
    cells = pc.split_pattern(string_array(rows), delimiter).values
    order = np.arange(len(cells), dtype=np.int64).reshape(len(rows), width).T.flatten()
    cells = cells.take(pa.Array.from_buffers(pa.int64(), len(order), [None, pa.py_buffer(order)]))
    if _has_spaces(text, delimiter):
        cells = pc.utf8_trim_whitespace(cells)
    return LazyColumns(width, partial(_column, cells, len(rows)))


def _column(cells: Any, n_rows: int, position: int) -> Any:
    return cells.slice(position * n_rows, n_rows)


def _is_regular(text: str, delimiter: str) -> bool:
    """Whether PyArrow would split and unquote the text exactly as the general reader does."""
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
    as_array = string_array([text])
    if "'" in text and pc.match_substring_regex(as_array, GUARDED)[0].as_py():
        return False
    rows = rf"^(?:{field}(?:{stop}{field})*\n)*$"
    return bool(pc.match_substring_regex(as_array, rows)[0].as_py())


def _has_spaces(text: str, delimiter: str) -> bool:
    """Whether some cell may need to be trimmed."""
    spaces = _ASCII_SPACES if '"' in text else _ASCII_SPACES.replace(delimiter, "")
    return not text.isascii() or any(space in text for space in spaces)


def _has_empty_row(columns: Sequence[Any]) -> bool:
    is_empty = np.ones(len(columns[0]), bool)
    for column in columns:
        is_empty &= lengths(column) == 0
        if not is_empty.any():
            return False
    return True
