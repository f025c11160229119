"""The fast reader of regular dense ARFF rows, by PyArrow.

It never reports an error: a block with anything irregular in it is left to the general reader.
PyArrow's own handling of quotes is off, and each distinct cell that is not a number is decoded as
the general reader would decode it, so the two cannot disagree.
"""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.formats.arff import tokens
from treexml.formats.arff.tokens import decode_labels
from treexml.formats.arrow_columns import is_null, numpy_view
from treexml.formats.declared import CellParsers, SyntaxFault
from treexml.formats.source import Block

_BARE = re.compile(r"[0-9.?-]*")


class _Irregular(Exception):
    """The block needs the general reader."""


def read_regular_block(block: Block, attributes: tuple[Attribute, ...]) -> Dataset | None:
    """Return the rows of a block, or None if it is irregular."""
    try:
        table, lines = _parse(block, attributes)
        parsers = CellParsers(attributes)
        columns = [
            _numbers(column) if a.kind == "numeric" else _labels(column, parsers, index)
            for index, (a, column) in enumerate(zip(attributes, table.columns, strict=True))
        ]
    except (_Irregular, SyntaxFault, UnicodeEncodeError, pa.ArrowInvalid):
        return None
    found = tuple(map(parsers.attribute, range(len(attributes))))
    return Dataset(found, tuple(columns), np.ones(len(lines)), lines)


def _parse(block: Block, attributes: tuple[Attribute, ...]) -> tuple[Any, Array]:
    """Return an Arrow table and the line of each row. Comment lines and empty lines are skipped."""
    text, lines = block.text, np.arange(block.first_line, block.first_line + block.n_lines)
    if "%" not in text:
        table = _read_csv(text, attributes)
        if table.num_rows == len(lines):
            return table, lines
    rows = text.split("\n")
    kept = [index for index, row in enumerate(rows) if row and row[0] != "%"]
    return _read_csv("\n".join([rows[index] for index in kept]), attributes), lines[kept]


def _read_csv(text: str, attributes: tuple[Attribute, ...]) -> Any:
    if text.startswith("\ufeff"):  # PyArrow would drop it.
        raise _Irregular
    data = text.encode()
    labels = pa.dictionary(pa.int32(), pa.string())
    types = {
        str(i): pa.float64() if a.kind == "numeric" else labels for i, a in enumerate(attributes)
    }
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=list(types), use_threads=False, block_size=len(data) + 1
        ),
        pyarrow.csv.ParseOptions(quote_char=False),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=["?", " ?"], check_utf8=False),
        memory_pool=pa.system_memory_pool(),
    )
    if not table.num_rows:
        raise _Irregular
    return table.combine_chunks()


def _numbers(column: Any) -> Array:
    numbers = numpy_view(column.chunk(0), np.float64).copy()
    missing = is_null(column.chunk(0))
    if not (np.isfinite(numbers) | missing).all():
        raise _Irregular
    numbers[missing] = np.nan
    return numbers


def _labels(column: Any, parsers: CellParsers, index: int) -> Array:
    coded = column.chunk(0)
    convert = parsers[index]
    cells = coded.dictionary.to_pylist()
    # A shortcut for numbers that are read verbatim.
    if "" not in cells and _BARE.fullmatch("".join(cells)):
        values = [convert(None if cell == "?" else cell) for cell in cells]
    else:
        values = [convert(_decode(cell)) for cell in cells]
    return np.array(values, parsers.attribute(index).dtype).take(numpy_view(coded, np.int32))


@lru_cache(maxsize=2**12)
def _decode(cell: str) -> str | None:
    token = cell.strip(tokens.BLANKS)
    if not tokens.is_value(token):
        raise _Irregular
    if tokens.is_quoted(token):
        return decode_labels([token])[0] if "\\" in token else token[1:-1]
    return None if token == "?" else token
