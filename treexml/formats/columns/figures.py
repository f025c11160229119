"""Cells read as numbers, dates or times, before the column's notation is decided."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.data.missing import Marks
from treexml.data.notation import Measure, Notation, Readings
from treexml.data.notation.canonical import NO_NUMBER
from treexml.data.notation.evidence import Clue
from treexml.data.notation.figures import READERS
from treexml.formats.columns.cells import TEMPLATES, Cell, Cells, Origin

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
