"""Reading a whole data set from any source.

All the parts of a table as one data set.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING, Attribute, Kind
from treexml.data.dataset import Column, Dataset, blank, concatenate, dense, recode
from treexml.data.labels import Marks, first_repeat
from treexml.data.roles import (
    Selection,
    Task,
    Training,
    as_rows,
    assign_roles,
    checked_weights,
    left_out,
    why_unfit,
)
from treexml.errors import quoted, warn
from treexml.formats.batches import ReadOptions, Request, Table
from treexml.formats.columns.cells import Unreadable
from treexml.formats.columns.inference import ColumnReader
from treexml.formats.columns.parsing import given_cells
from treexml.formats.registry import RecordSource, read_parts

# Given the names alone, the columns that will not be used. Their cells need no meaning.
Unused = Callable[[Dataset], Collection[int]]


def read_training(
    source: RecordSource, options: ReadOptions, selection: Selection, task: Task | None
) -> Training:
    """The rows with their columns' roles. There need be none, and nothing is warned of yet."""
    selection = selection._replace(weight=options.weight)
    data = read_dataset(source, options, lambda header: selection.resolve(header)[1])
    return assign_roles(data, selection, task)


def read_dataset(source: RecordSource, options: ReadOptions, unused: Unused) -> Dataset:
    """All the rows. An unused column, and that of the weights, keeps nothing but its name."""
    parts: list[Any] = list(read_parts(source, Request(options), "Reading"))
    if isinstance(parts[0], Table):
        pass

        data = typed_table(parts, options, unused)
    else:
        data = _as_chosen(concatenate(parts), options)
    if options.weight is None:
        return data
    index = data.index(options.weight)
    name = data.attributes[index].name
    if data.attributes[index].kind == "date":
        raise data.error(
            f"{quoted(name)} holds dates; take weights from a column of numbers", index
        )
    weights = as_rows(checked_weights(data.array(index), name, data.source, data.lines))
    return replace(
        data.with_columns({index: left_out(data, index)}), weights=data.weights * weights
    )


def _as_chosen(data: Dataset, options: ReadOptions) -> Dataset:
    """Declared data, with the user's missing marks and kinds."""
    if marks := options.missing_marks:
        indexes = range(len(data.attributes))
        data = data.with_columns({index: _without_marks(data, index, marks) for index in indexes})
    kinds = options.kinds(data).items()
    return data.with_columns({index: _as_kind(data, index, kind) for index, kind in kinds})


def _without_marks(data: Dataset, index: int, texts: Sequence[str]) -> tuple[Attribute, Column]:
    attribute, column, marks = data.attributes[index], data.columns[index], Marks(texts)
    marked = replace(attribute, missing_marks=tuple(sorted({*attribute.missing_marks, *texts})))
    if not attribute.is_coded and marks.figures(attribute.measure):
        return marked, marks.removed_from(dense(column), attribute.measure)
    kept = {value: None for value in attribute.values if value.strip() not in marks}
    if len(kept) == len(attribute.values):
        return marked, column
    marked = replace(marked, values=tuple(kept))
    codes = {value: code for code, value in enumerate(kept)}
    return marked, recode(marked, (codes.get(v, MISSING) for v in attribute.values), dense(column))


def _as_kind(data: Dataset, index: int, kind: Kind) -> tuple[Attribute, Column]:
    attribute, column = data.attributes[index], data.columns[index]
    if kind == "nominal":
        attribute, column = data.as_nominal(index)
    elif attribute.is_coded:
        attribute, column = data.as_numeric(index)
    return replace(attribute, unfit=""), column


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
