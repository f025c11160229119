"""Tables as data sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.data.labels import Matcher
from treexml.formats.dicts import spell
from treexml.formats.options import ReadOptions
from treexml.formats.parts import Table
from treexml.formats.table import columns
from treexml.formats.table.kinds import TextColumn, is_numbered_identifier


def arrow(column: Any) -> Any:
    return pa.array(map(spell, column), pa.string()) if isinstance(column, list) else column


def whole_table(parts: Sequence[Table], options: ReadOptions) -> Dataset:
    """All the rows, with each column's kind found from its cells."""
    first = parts[0]
    names = columns.unique_names(first.names, first.source, first.header_line)
    kinds = options.kinds(Matcher(names), first.source, first.header_line)
    lines = np.concatenate([part.lines for part in parts])
    cells: list[Any] = []
    for index, name in enumerate(names):
        array = pa.concat_arrays([arrow(part.columns[index]) for part in parts])
        if array.type in (pa.string(), pa.large_string(), pa.string_view()):
            texts = pc.utf8_trim_whitespace(array.cast(pa.large_string()))
            blank = Attribute(name, "string", line=first.header_line)
            cells.append(TextColumn(blank, texts, first.source, lines))
        else:
            cells.append(columns.typed(name, array, first.source))
    decimal_comma = first.has_semicolons and any(c.has_decimal_commas() for c in cells)
    found = []
    for index, column in enumerate(cells):
        is_text = isinstance(column, TextColumn)
        attribute, array = column.read(kinds.get(index), decimal_comma) if is_text else column
        if index not in kinds and is_numbered_identifier(attribute, array):
            nominal, array = Dataset((attribute,), (array,), lines, lines).as_nominal(0)
            attribute = replace(nominal, kind="string")
        is_empty = attribute.kind == "numeric" and np.isnan(array).all()
        if first.names[index] or not is_empty:
            found.append((attribute, array))
    attributes, arrays = zip(*found, strict=True) if found else ((), ())
    return Dataset(attributes, arrays, np.ones(len(lines)), lines, first.source)


def as_it_is(part: Table, names: Sequence[str]) -> Dataset:
    found = [
        columns.typed(name, arrow(column), part.source, exact=True)
        for name, column in zip(names, part.columns, strict=True)
    ]
    attributes = tuple(replace(a, line=part.header_line) for a, _ in found)
    return Dataset(
        attributes, tuple(c for _, c in found), np.ones(len(part)), part.lines, part.source
    )
