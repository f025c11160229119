"""The rows of delimited text, as columns of trimmed strings with a line number for each row."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from treexml import limits
from treexml.data.dataset import Array
from treexml.data.notation.canonical import DECIMAL
from treexml.errors import DataError, counted, quoted, warn
from treexml.formats.parts import Request, Table
from treexml.formats.source import Source, Text
from treexml.formats.table.layout import Layout, read_layout

_QUOTED = r'"(?:[^"]++|"")*+"'
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum|summe|gesamt|合计|总计", re.IGNORECASE)


class Rows(NamedTuple):
    columns: list[Any]  # Arrow string arrays.
    lines: Array


class _Splitter:
    """Cuts text into records, since PyArrow keeps no line numbers and takes no ragged rows."""

    def __init__(self, delimiter: str, file: str) -> None:
        self.delimiter, self.file = delimiter, file
        self.blank = f"{delimiter} \t\x1a\xa0"
        stop = re.escape(delimiter)
        pad = "" if delimiter == " " else " *+"
        field = rf'{pad}(?:{_QUOTED}{pad}|(?!")[^{stop}\n]*+)'
        self._field = re.compile(rf"({field}){stop}")
        self._record = re.compile(rf"({field}(?:{stop}{field})*+)\n")
        self._open_quote = re.compile(rf'(?:{field}{stop})*+{pad}"(?:[^"]++|"")*+\Z')

    def records(self, text: str, line: int) -> tuple[list[str], list[int], str]:
        """The records, their lines, and any rest that ends inside quotes."""
        if self.delimiter == " ":
            text = re.sub(rf"({_QUOTED})|[ \t]+", lambda match: match[1] or " ", text)
            text = re.sub(r"(?m)^ | $", "", text)
        if '"' not in text:
            records = text.split("\n")[:-1]
            return records, list(range(line, line + len(records) + 1)), ""
        records, lines, position = [], [line], 0
        while match := self._record.match(text, position):
            record = match[1]
            if ' "' in record or '" ' in record:
                record = self.delimiter.join(field.strip(" ") for field in self.fields(record))
            records.append(record)
            lines.append(lines[-1] + match[0].count("\n"))
            position = match.end()
        if position < len(text) and not self._open_quote.match(text, position):
            message = 'text follows a closing quote; write "" for a quote inside quotes'
            raise DataError(message, self.file, lines[-1])
        return records, lines, text[position:]

    def fields(self, record: str) -> list[str]:
        if '"' not in record:
            return record.split(self.delimiter)
        return self._field.findall(record + self.delimiter)

    def fitted(self, record: str, line: int, width: int) -> str:
        """The record without empty cells past the last column."""
        fields = self.fields(record)
        if len(fields) < width or any(field.strip(' "\t') for field in fields[width:]):
            advice = (
                "give every column a cell, even an empty one"
                if len(fields) < width
                else f"put values that hold {quoted(self.delimiter)} in double quotes"
            )
            raise DataError(
                f"this row ({quoted(record)}) has {counted(len(fields), 'value')}, but the table"
                f" has {counted(width, 'column')}; {advice}, or set --delimiter",
                self.file,
                line,
            )
        return self.delimiter.join(fields[:width])


def read_rows(text: Text, layout: Layout) -> Iterator[Rows]:
    """The rows after the header, in one part or more."""
    splitter, rest, line = _Splitter(layout.delimiter, text.name), "", text.line + 1
    latest = None
    for block in text.blocks():
        text.check_decoded(block.text, block.first_line)
        records, (*lines, line), rest = splitter.records(rest + block.text, line)
        limits.LINE_LENGTH.check(len(rest), text.name, line)
        blank = splitter.blank + '"'
        kept = [i for i, record in enumerate(records) if record.strip(blank) or '"""' in record]
        if kept:
            if latest:
                yield latest
            latest = _parse([records[i] for i in kept], [lines[i] for i in kept], splitter, layout)
    if rest:
        raise DataError('a quote is opened and never closed; add the closing "', text.name, line)
    if latest:
        _refuse_totals(latest, text.name)
    yield latest or Rows([pa.nulls(0, pa.string())] * len(layout.names), np.empty(0, np.int64))


def _parse(records: list[str], lines: list[int], splitter: _Splitter, layout: Layout) -> Rows:
    width = len(layout.names)
    try:
        table = _read_csv(records, layout)
    except pa.ArrowInvalid:
        fitted = [splitter.fitted(*pair, width) for pair in zip(records, lines, strict=True)]
        table = _read_csv(fitted, layout)
    rows = Rows(
        [pc.utf8_trim_whitespace(c.combine_chunks()) for c in table.columns], np.array(lines)
    )
    _refuse_repeated_header(rows, layout, splitter.file)
    return rows


def _read_csv(records: list[str], layout: Layout) -> Any:
    # The first line is skipped, so that PyArrow does not take a cell's first character for a BOM.
    data = "\n".join(["-", *records, ""]).encode()
    types = {str(index): pa.string() for index in range(len(layout.names))}
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=list(types), skip_rows=1, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=types),
    )


def _refuse_repeated_header(rows: Rows, layout: Layout, file: str) -> None:
    if len(layout.names) < 2 or not all(layout.names):
        return
    for row in pc.indices_nonzero(pc.starts_with(rows.columns[0], layout.names[0])).to_pylist():
        pairs = zip(rows.columns, layout.names, strict=True)
        if all(column[row].as_py() == name for column, name in pairs):
            raise DataError("this row repeats the header; delete it", file, int(rows.lines[row]))


def _refuse_totals(rows: Rows, file: str) -> None:
    cells = [(column, text) for column in rows.columns if (text := column[-1].as_py())]
    if not cells or not _TOTAL.fullmatch(cells[0][1]):
        return
    (column, word), *others = cells
    only_sums = all(re.fullmatch(DECIMAL, text.replace(",", ".")) for _, text in others)
    if only_sums and len(rows.lines) > 1 and column.to_pylist().count(word) == 1:
        message = f"this last row ({quoted(word)}) holds totals, not a record; delete it"
        raise DataError(message, file, int(rows.lines[-1]))


def read(source: Source, request: Request) -> Iterator[Table]:
    layout = read_layout(source.text, request.options, request.expected)
    for remark in layout.remarks:
        warn(f"{source.name}: {remark}")
    semicolons = layout.delimiter == ";"
    for rows in read_rows(source.text, layout):
        yield Table(layout.names, rows.columns, rows.lines, source.name, layout.line, semicolons)
