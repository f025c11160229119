"""CSV, TSV and space-separated text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.data.labels import Matcher
from treexml.formats.options import ReadOptions
from treexml.formats.source import Text
from treexml.formats.table import columns
from treexml.formats.table.delimited import Rows, read_rows
from treexml.formats.table.kinds import TextColumn, is_numbered_identifier
from treexml.formats.table.layout import Layout


def whole_table(text: Text, layout: Layout, parts: Sequence[Rows], options: ReadOptions) -> Dataset:
    """All the rows, with each column's kind found from its cells."""
    names = columns.unique_names(layout.names, text.name, layout.line)
    kinds = options.kinds(Matcher(names), text.name, layout.line)
    lines = np.concatenate([part.lines for part in parts])
    cells = [
        TextColumn(
            Attribute(name, "string", line=layout.line),
            pa.concat_arrays([part.columns[index].cast(pa.large_string()) for part in parts]),
            text.name,
            lines,
        )
        for index, name in enumerate(names)
    ]
    decimal_comma = layout.delimiter == ";" and any(c.has_decimal_commas() for c in cells)
    found = []
    for index, column in enumerate(cells):
        attribute, array = column.read(kinds.get(index), decimal_comma)
        if index not in kinds and is_numbered_identifier(attribute, array):
            attribute, array = column.read("string", decimal_comma)
        is_empty = attribute.kind == "numeric" and np.isnan(array).all()
        if layout.names[index] or not is_empty:
            found.append((attribute, array))
    attributes, arrays = zip(*found, strict=True) if found else ((), ())
    data = Dataset(attributes, arrays, np.ones(len(lines)), lines, text.name)
    return replace(data, remarks=layout.remarks)


def typed_parts(text: Text, layout: Layout, names: Sequence[str]) -> Iterator[Dataset]:
    """The rows in parts, with every cell as it was typed."""
    blank = [Attribute(name, "string", line=layout.line) for name in names]
    for rows in read_rows(text, layout):
        attributes, arrays = zip(*map(columns.strings, blank, rows.columns), strict=True)
        weights = np.ones(len(rows.lines))
        yield Dataset(attributes, arrays, weights, rows.lines, text.name, remarks=layout.remarks)
