"""CSV, TSV and space-separated text.

The reader here yields columns of trimmed text, with a line number for each row. `dialect` finds the
separator and splits the rows. Large regular blocks take the fast path in `arrow_reader`, and all
others take the general one here, which checks them with `row_lengths`. The writer is in `writer`.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.errors import DataError
from treexml.formats.batches import FaultList, RawBatch, ReadRequest
from treexml.formats.delimited.dialect import CsvDialect, SplitText, read_layout
from treexml.formats.delimited.row_lengths import RowLengths
from treexml.formats.non_records import (
    FEWEST_COLUMNS_WITH_NOTES,
    MOST_FOOTNOTES,
    has_prose,
    skip_non_records,
)
from treexml.formats.source import Block, Source, TextReader, read_ahead

ARROW_PAYS_FROM = 2**17  # Characters; below this, importing PyArrow takes longer than it saves.
_END_OF_FILE = "\x1a"  # DOS ends a text file with this character.


def read(source: Source, request: ReadRequest) -> Iterator[RawBatch]:
    text = source.text
    dialect, header, sample = read_layout(text, request)
    empty = RawBatch(
        header.names,
        [[] for _ in header.names],
        np.empty(0, np.int64),
        text.name,
        header.line,
        "row",
        header.declared,
        dialect.delimiter,
        frozenset(chain.from_iterable(sample)),
    )
    lengths = RowLengths(len(header.names), sample, dialect.delimiter, text.name)
    return skip_non_records(_read_body(text, dialect, lengths, empty, request.faults))


def _read_body(
    text: TextReader, dialect: CsvDialect, lengths: RowLengths, empty: RawBatch, faults: FaultList
) -> Iterator[RawBatch]:
    """Yield at least one batch. Its columns are Arrow arrays, or lists if the file is small."""
    width = len(empty.names)
    # The start of a row that continues in the next block, and its line.
    rest, line = "", text.line + 1
    uses_arrow = has_rows = False
    read_fast = partial(_read_block_fast, dialect=dialect, width=width)
    for block, columns in read_ahead(text.blocks(), read_fast, ARROW_PAYS_FROM):
        text.check_decoded(block.text, block.first_line)
        uses_arrow = uses_arrow or len(block.text) >= ARROW_PAYS_FROM
        if columns and not rest:
            lines = np.arange(line, line + len(columns[0]))
            line += block.n_lines
        else:
            split = dialect.split_rows(rest + block.text, line)
            columns, lines = _read_rows(split, dialect, lengths, faults)
            dialect.check_rest(split, text.name)
            rest, line = split.rest, split.lines[-1]
            limits.LINE_LENGTH.check(len(rest), text.name, line)
            if uses_arrow:
                from treexml.formats.arrow_columns import string_array

                columns = list(map(string_array, columns))
        if len(lines):
            has_rows = True
            yield replace(empty, columns=columns, lines=lines)
    if rest:
        raise DataError('a quote is opened and never closed; add the closing "', text.name, line)
    if not has_rows:
        yield empty


def _read_block_fast(block: Block, dialect: CsvDialect, width: int) -> Sequence[Any] | None:
    from treexml.formats.delimited.arrow_reader import read_regular_block

    return read_regular_block(block.text, dialect, width)


def _read_rows(
    split: SplitText, dialect: CsvDialect, lengths: RowLengths, faults: FaultList
) -> tuple[list[Any], Array]:
    """Return the columns and the line of each row, skipping empty rows.

    This is the general reader. All errors about rows come from it, and none from the fast one.
    """
    all_cells, lines, width = [], [], lengths.width
    first_note = _first_footnote(split, dialect, width)
    for row, line in zip(split.rows, split.lines, strict=False):
        cells = dialect.split_cells(row.rstrip(_END_OF_FILE), width)
        if line >= first_note and any(cells):  # Give it the shape that a spreadsheet would.
            cells = [row.strip(), *[""] * (width - 1)]
        # In a table of one column, "" is how a missing value is told from an empty line.
        if not any(cells) and not (width == 1 and row == '""'):
            continue
        if len(cells) < width:
            cells = lengths.fill_up(cells, line)
        if len(cells) < width or any(cells[width:]):
            faults.add_row(lengths.fault(row, len(cells), line))
            continue
        all_cells += cells[:width]
        lines.append(line)
    return [all_cells[position::width] for position in range(width)], np.array(lines, np.int64)


def _first_footnote(split: SplitText, dialect: CsvDialect, width: int) -> float:
    """Return the line of an empty row that has only short rows of prose below it, or infinity."""
    first, has_words = math.inf, False
    last_rows = list(zip(split.rows, split.lines, strict=False))[-MOST_FOOTNOTES:]
    for row, line in reversed(last_rows) if width >= FEWEST_COLUMNS_WITH_NOTES else ():
        if 2 * len(dialect.split_cells(row)) > width:
            break
        has_words |= has_prose(row)
        if has_words and not row.strip():
            first = line
    return first
