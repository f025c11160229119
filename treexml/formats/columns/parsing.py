"""Cells read as numbers, dates or times, before the column's notation is decided.

One column of any part, in the form that is quickest to read.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treexml.data.dataset import Array, dense
from treexml.data.labels import Marks
from treexml.data.notation import NO_NUMBER, READERS, Clue, Measure, Notation, Readings
from treexml.formats.columns.cells import TEMPLATES, Cell, Cells, Measures, Origin, from_values

NO_VALUE: Readings = {None: math.nan}


class Figures(NamedTuple):
    # Each row's value, under each notation that matters. That under None serves for any other.
    values: dict[Notation | None, Any]
    clues: Sequence[Clue] = ()

    def under(self, notation: Notation | None) -> Array:
        column: Array = self.values.get(notation, self.values[None])
        return column


def is_missing(text: str, marks: Marks) -> bool:
    """Whether a trimmed cell stands for no number, date or time."""
    return text.lower() in NO_NUMBER or text in marks


def read_cell(cell: Cell, measure: Measure) -> Readings:
    if isinstance(cell, str):
        return READERS[measure](cell.strip())
    fits = cell.kind != "boolean" and TEMPLATES[cell.kind].measure == measure
    return {None: cell.value} if fits else {}


def figures_of(
    cells: Cells,
    readings: Sequence[Readings],
    origin: Origin,
    missing: float = math.nan,
    dtype: Any = np.float64,
) -> Figures:
    """`readings` are those of the distinct cells. A cell without any is missing."""
    firsts = [next(iter(found.values()), missing) for found in readings]
    values: dict[Notation | None, Array] = {None: cells.spread(firsts, missing, dtype)}
    for notation in {notation for found in readings if len(found) > 1 for notation in found}:
        chosen = [found.get(notation, first) for found, first in zip(readings, firsts, strict=True)]
        values[notation] = cells.spread(chosen, missing, dtype)

    # The first cell of each sort tells all that the others of that sort would.
    sorts = [_sort(found, text) for found, text in zip(readings, cells.texts, strict=True)]
    clues = []
    for sort in set(sorts):
        if sort:
            row, text = cells.first([other == sort for other in sorts])
            clues.append(Clue(*sort, text, int(origin.lines[row])))
    return Figures(values, sorted(clues, key=lambda clue: clue.line))


def _sort(readings: Readings, text: str) -> tuple[Notation | None, bool] | None:
    """The first two fields of a cell's `Clue`, or None if it is none."""
    if not readings or None in readings:
        return None
    return next(iter(readings)) if len(readings) == 1 else None, "," in text


def given(column: Any) -> Cells | Measures:
    """A list of Python values, an Arrow array, or an attribute with its stored column."""
    if isinstance(column, list):
        return from_values(column)
    if isinstance(column, tuple):
        attribute, stored = column
        if attribute.is_coded:
            return Cells(attribute.values, dense(stored), attribute.kind == "nominal")
        return Measures(attribute, stored)

    from treexml.formats.columns.arrow import from_arrow

    return from_arrow(column)


def given_cells(column: Any) -> Cells:
    found = given(column)
    return found if isinstance(found, Cells) else found.cells()


def plain_numbers(column: Any, origin: Origin, marks: Marks) -> Figures | None:
    """The column's figures, if it is Arrow text that the fast reader can take."""
    if isinstance(column, list | tuple) or not len(column):
        return None

    import pyarrow as pa

    from treexml.formats.columns.arrow_numbers import read_plain_numbers

    is_text = column.type in (pa.string(), pa.large_string())
    return read_plain_numbers(column, origin, marks.texts) if is_text else None
