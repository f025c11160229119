"""The fast reader of regular dense ARFF rows, by PyArrow.

It never reports an error: a block with anything irregular in it is left to the general reader.
PyArrow's own handling of quotes is off, and each distinct cell that is not a number is decoded as
the general reader would decode it, so the two cannot disagree.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.formats.arff import tokens
from treexml.formats.arff.tokens import decode_labels
from treexml.formats.arrow_columns import is_null, numpy_view
from treexml.formats.batches import VerbatimDataset
from treexml.formats.declared import CellParsers, SyntaxFault
from treexml.formats.source import Block


class _Irregular(Exception):
    """The block needs the general reader."""


def read_regular_block(
    block: Block, attributes: tuple[Attribute, ...], verbatim: bool
) -> Dataset | None:
    """Return the rows of a block, or None if it is irregular. `verbatim` keeps numbers' texts."""
    number_type = pa.large_string() if verbatim else pa.float64()
    labels = pa.dictionary(pa.int32(), pa.string())
    columns, texts = [], {}
    try:
        table, lines = _parse(
            block, [number_type if a.kind == "numeric" else labels for a in attributes]
        )
        parsers = CellParsers(attributes)
        for index, (attribute, chunks) in enumerate(zip(attributes, table.columns, strict=True)):
            column, is_number = chunks.chunk(0), attribute.kind == "numeric"
            if is_number and verbatim:
                texts[attribute.name] = column = pc.ascii_trim(column, " \t")
                column = column.cast(pa.float64())
            columns.append(_numbers(column) if is_number else _labels(column, parsers, index))
    except (_Irregular, SyntaxFault, UnicodeEncodeError, pa.ArrowInvalid):
        return None
    found = tuple(map(parsers.attribute, range(len(attributes))))
    data = found, tuple(columns), np.ones(len(lines)), lines
    return VerbatimDataset(*data, texts=texts) if texts else Dataset(*data)


def _parse(block: Block, types: list[Any]) -> tuple[Any, Array]:
    """Return an Arrow table and the line of each row. Comment lines and empty lines are skipped."""
    text, lines = block.text, np.arange(block.first_line, block.first_line + block.n_lines)
    if "%" not in text:
        table = _read_csv(text, types)
        if table.num_rows == len(lines):
            return table, lines
    rows = text.split("\n")
    kept = [index for index, row in enumerate(rows) if row and row[0] != "%"]
    return _read_csv("\n".join([rows[index] for index in kept]), types), lines[kept]


def _read_csv(text: str, types: list[Any]) -> Any:
    if text.startswith("\ufeff"):  # PyArrow would drop it.
        raise _Irregular
    data = text.encode()
    keeps_texts = pa.large_string() in types  # Otherwise, nulls among labels only cost time.
    named = {str(position): kind for position, kind in enumerate(types)}
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(
            column_names=list(named), use_threads=False, block_size=len(data) + 1
        ),
        pyarrow.csv.ParseOptions(quote_char=False),
        pyarrow.csv.ConvertOptions(
            column_types=named,
            null_values=["?", " ?"],
            strings_can_be_null=keeps_texts,
            check_utf8=False,
        ),
        memory_pool=pa.system_memory_pool(),
    )
    if not table.num_rows:
        raise _Irregular
    return table.combine_chunks()


def _numbers(column: Any) -> Array:
    numbers = numpy_view(column, np.float64).copy()
    missing = is_null(column)
    if not (np.isfinite(numbers) | missing).all():
        raise _Irregular
    numbers[missing] = np.nan
    return numbers


def _labels(coded: Any, parsers: CellParsers, index: int) -> Array:
    convert = parsers[index]
    # A bare ? is either null or in the dictionary.
    values = [convert(_decode(cell)) for cell in coded.dictionary.to_pylist()]
    codes = numpy_view(coded.indices, np.int32)
    if coded.null_count:
        codes = np.where(is_null(coded), -1, codes)
    return np.array([*values, convert(None)], parsers.attribute(index).dtype).take(codes)


@lru_cache(maxsize=2**12)
def _decode(cell: str) -> str | None:
    token = cell.strip(tokens.BLANKS)
    if not tokens.is_value(token):
        raise _Irregular
    if tokens.is_quoted(token):
        return decode_labels([token])[0] if "\\" in token else token[1:-1]
    return None if token == "?" else token
