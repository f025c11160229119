"""All the parts of a table as one data set."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Column, Dataset, blank
from treexml.data.labels import first_repeat
from treexml.data.missing import Marks
from treexml.data.roles.identifiers import why_unfit
from treexml.errors import quoted, warn
from treexml.formats.columns.cells import Unreadable
from treexml.formats.columns.given import given_cells
from treexml.formats.columns.kinds import ColumnReader
from treexml.formats.options import ReadOptions
from treexml.formats.parts import Table


def typed_table(
    parts: Sequence[Table], options: ReadOptions, unused: Callable[[Dataset], Collection[int]]
) -> Dataset:
    """Find the kind of every column but the `unused`."""
    declared = parts[0].declared
    marks = options.missing_marks
    positions, header = _header(parts, marks)
    chosen = options.kinds(header)
    skipped = set(unused(header)) - chosen.keys()
    has_decimal_commas = any(part.has_decimal_commas for part in parts)
    reader = ColumnReader(header.source, header.lines, Marks(marks), has_decimal_commas)
    changes: dict[int, tuple[Attribute, Column]] = {}
    for index, position in enumerate(positions):
        if index in skipped:
            continue
        named = header.attributes[index]
        kind = chosen.get(index) or declared.kinds.get(position)
        try:
            attribute, array = reader.read(_joined(parts, position), named, kind)
        except Unreadable as held:
            warn(f"left out {quoted(named.name)} (it holds {held}); to keep it, convert them")
            continue
        unfit = "" if index in chosen else declared.unfit.get(position, "")
        if len(positions) == 1:
            unfit = "the only column"
        elif not unfit and kind is None and attribute.kind == "numeric":
            unfit = why_unfit(named.name, array)
        changes[index] = replace(attribute, unfit=unfit) if unfit else attribute, array
    return header.with_columns(changes)


def _header(parts: Sequence[Table], marks: tuple[str, ...]) -> tuple[list[int], Dataset]:
    """The positions of the columns that have a name or a value, and those columns left blank."""
    first = parts[0]
    limits.ATTRIBUTES.check(len(first.names), first.source, first.header_line)
    names = first.column_names()
    if (repeated := first_repeat(names)) is not None:
        raise first.twice_named(repeated)
    positions = [p for p, name in enumerate(first.names) if name or not _is_empty(parts, p)]
    lines = np.concatenate([part.lines for part in parts])
    attributes = tuple(
        Attribute(names[p], "string", missing_marks=marks, line=first.header_line)
        for p in positions
    )
    columns = (blank(attributes[0], len(lines)),) * len(attributes) if attributes else ()
    target = None if first.declared.target is None else names[first.declared.target]
    ones = np.ones(len(lines))
    return positions, Dataset(attributes, columns, ones, lines, first.source, "", target)


def _is_empty(parts: Sequence[Table], position: int) -> bool:
    if parts[0].named_by != "row":
        return False
    return not any(any(given_cells(part.columns[position]).texts) for part in parts)


def _joined(parts: Sequence[Table], position: int) -> Any:
    pieces = [part.columns[position] for part in parts]
    if len(pieces) == 1:
        return pieces[0]
    if any(isinstance(piece, list) for piece in pieces):
        lists = (piece if isinstance(piece, list) else piece.to_pylist() for piece in pieces)
        return [value for values in lists for value in values]

    import pyarrow as pa

    return pa.concat_arrays(pieces)
