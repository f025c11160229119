"""Tables with a header row: delimited text, and the grids of workbooks.

CSV, TSV and space-separated text, as columns of trimmed text with a line number for each row.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.data.notation import read_number
from treexml.errors import DataError, counted, option, quoted
from treexml.formats.batches import Request, Table
from treexml.formats.delimited.dialect import Cut, Splitter, read_layout
from treexml.formats.header_rows import without_strays
from treexml.formats.source import Block, Source, Text, read_ahead

ARROW_PAYS_FROM = 2**17  # Characters; below this, importing PyArrow takes longer than it saves.
_END_OF_FILE = "\x1a"  # As DOS marks it.


def read(source: Source, request: Request) -> Iterator[Table]:
    text = source.text
    splitter, header = read_layout(text, request)
    columns: list[Any] = [[] for _ in header.names]
    no_lines = np.empty(0, np.int64)
    empty = Table(header.names, columns, no_lines, text.name, header.line, "row", header.declared)
    return without_strays(_parts(text, splitter, empty))


def _parts(text: Text, splitter: Splitter, empty: Table) -> Iterator[Table]:
    """At least one part. Their columns are Arrow arrays, or lists in a small file."""
    width = len(empty.names)
    rest, line = "", text.line + 1  # What is left over of the blocks so far, and where it starts.
    uses_arrow = has_decimal_commas = has_rows = False
    read_fast = partial(_plain_columns, splitter=splitter, width=width)
    for block, columns in read_ahead(text.blocks(), read_fast, ARROW_PAYS_FROM):
        text.check_decoded(block.text, block.first_line)
        uses_arrow = uses_arrow or len(block.text) >= ARROW_PAYS_FROM
        has_decimal_commas = has_decimal_commas or _shows_decimal_comma(block.text, splitter)
        if columns and not rest:
            lines = np.arange(line, line + len(columns[0]))
            line += block.n_lines
        else:
            cut = splitter.cut(rest + block.text, line)
            columns, lines = _columns(cut, splitter, width, text.name)
            splitter.check_rest(cut, text.name)
            rest, line = cut.rest, cut.lines[-1]
            limits.LINE_LENGTH.check(len(rest), text.name, line)
            if uses_arrow:
                from treexml.formats.columns.arrow import strings

                columns = list(map(strings, columns))
        if len(lines):
            has_rows = True
            yield replace(
                empty, columns=columns, lines=lines, has_decimal_commas=has_decimal_commas
            )
    if rest:
        raise DataError('a quote is opened and never closed; add the closing "', text.name, line)
    if not has_rows:
        yield empty


def _plain_columns(block: Block, splitter: Splitter, width: int) -> Sequence[Any] | None:
    from treexml.formats.delimited.arrow_reader import read_plain_columns

    return read_plain_columns(block.text, splitter, width)


def _columns(cut: Cut, splitter: Splitter, width: int, source: str) -> tuple[list[Any], Array]:
    """The general reader, and the source of every error. It passes over empty rows."""
    all_cells, lines = [], []
    for row, line in zip(cut.rows, cut.lines, strict=False):
        cells = splitter.cells(row.rstrip(_END_OF_FILE), width)
        # In a table of one column, "" is how a missing value is told from an empty line.
        if not any(cells) and not (width == 1 and row == '""'):
            continue
        if len(cells) < width or any(cells[width:]):
            raise DataError(_wrong_length(row, len(cells), width, splitter), source, line)
        all_cells += cells[:width]
        lines.append(line)
    return [all_cells[position::width] for position in range(width)], np.array(lines, np.int64)


def _wrong_length(row: str, length: int, width: int, splitter: Splitter) -> str:
    if length < width:
        advice = "give every column a cell, even an empty one"
    else:
        advice = f"put values that hold {quoted(splitter.delimiter)} in double quotes"
    return (
        f"this row ({quoted(row)}) has {counted(length, 'value')}, but the table has"
        f" {counted(width, 'column')}; {advice}, or set {option('delimiter')}"
    )


def _shows_decimal_comma(text: str, splitter: Splitter) -> bool:
    """Whether a cell is clearly a number with a decimal comma, in a file not split at commas."""
    if splitter.delimiter == "," or "," not in text:
        return False
    stop = re.escape(splitter.delimiter) + "\n"
    cells = re.finditer(rf'[{stop}] ?"?(-?[0-9.]+,[0-9]+)"? ?(?=[{stop}])', "\n" + text)
    return any(list(read_number(cell[1])) == ["decimal-comma"] for cell in cells)
