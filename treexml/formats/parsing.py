"""Parsing the cells of a column as numbers, dates or times.

Training and prediction both use these functions. A cell's *readings* are its possible values, by
notation. The caller decides the notation later, from the clues of the whole column. PyArrow is
imported only for a column that is already an Arrow array.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, to_dense
from treexml.data.labels import MissingMarks
from treexml.data.notation import (
    MISSING_SCALAR_TEXTS,
    SECONDS,
    UNREADABLE_MESSAGES,
    Notation,
    Readings,
    read_amount,
    read_date,
    read_time,
)
from treexml.errors import quoted
from treexml.formats.cells import (
    TEMPLATES,
    Cell,
    Cells,
    Measures,
    NotationClue,
    Origin,
    ParsedColumn,
    from_values,
)

NO_VALUE: Readings = {None: math.nan}
# Matches #DIV/0!, #NAME?, #WERT!, #NV, ###### and Err:502.
SPREADSHEET_ERROR = re.compile(r"#\S+[!?]|#N/?[A-Z]|#{3,}|Err:[0-9]{3}")
# What people write for "no value" among numbers and dates. Among labels, these are labels.
PLACEHOLDER = re.compile(
    r"[-‐‑–—−_.…*/?\\ ]+|\\N|n[./]? ?[adr]\.?|k\. ?a\.?|nat|nil|none|unk|unknown|missing|undefined"
    r"|no data|0000-00-00(?: 00:00:00)?|not (?:available|applicable|known)|无|暂无|暂无数据|未知"
    rf"|{SPREADSHEET_ERROR.pattern}",
    re.IGNORECASE,
)


def load_column(column: Any) -> Cells | Measures:
    """Convert a list of Python values, an Arrow array, or an attribute with its stored column."""
    if isinstance(column, list):
        return from_values(column)
    if isinstance(column, tuple):
        attribute, stored = column
        if attribute.is_coded:
            return Cells(attribute.values, to_dense(stored), attribute.kind == "nominal")
        return Measures(attribute, stored)

    from treexml.formats.arrow_columns import from_arrow

    return from_arrow(column)


def load_cells(column: Any) -> Cells:
    found = load_column(column)
    return found if isinstance(found, Cells) else found.cells()


def parse_numbers_fast(column: Any, origin: Origin, marks: MissingMarks) -> ParsedColumn | None:
    """Parse an Arrow text column of simple numbers all at once. Return None for any other."""
    if isinstance(column, list | tuple) or not len(column):
        return None

    import pyarrow as pa

    from treexml.formats.arrow_columns import parse_numbers

    is_text = column.type in (pa.string(), pa.large_string())
    return parse_numbers(column, origin, marks.texts) if is_text else None


def is_missing(text: str, marks: MissingMarks) -> bool:
    """Whether a trimmed cell stands for no number, date or time."""
    lower = text.lower()
    return lower in MISSING_SCALAR_TEXTS or lower in marks.words or text in marks


def is_word(text: str) -> bool:
    """Whether a cell cannot be any kind of number: it has no digit, or is a spreadsheet's error."""
    return not any(map(str.isdecimal, text)) or bool(SPREADSHEET_ERROR.fullmatch(text))


def unreadable_message(attribute: Attribute) -> str:
    """Return what an error says about a cell that has no readings."""
    message, unit = UNREADABLE_MESSAGES[attribute.measure], attribute.unit
    return f"{message} with the unit {quoted(unit)}" if unit and unit != SECONDS else message


def cell_reader(attribute: Attribute) -> Callable[[Cell], Readings]:
    """Make the function that reads a cell as one of an attribute's numbers, dates or times.

    The readings are empty if the cell is not one.
    """
    measure = attribute.measure
    read_text: Callable[[str], Readings] = read_time
    if measure == "number":
        read_text = partial(read_amount, unit=attribute.unit)
    elif measure == "date":
        read_text = partial(
            read_date, first_year=attribute.first_two_digit_year, order=attribute.notation
        )

    def read(cell: Cell) -> Readings:
        if isinstance(cell, str):
            return read_text(cell.strip())
        fits = cell.kind != "boolean" and TEMPLATES[cell.kind].measure == measure
        return {None: cell.value} if fits else {}

    return read


def collect_readings(
    cells: Cells,
    readings: Sequence[Readings],
    origin: Origin,
    missing: float = math.nan,
    dtype: Any = np.float64,
) -> ParsedColumn:
    """Expand the `readings` of the distinct cells to all rows. A cell without any is missing."""
    firsts = [next(iter(found.values()), missing) for found in readings]
    values: dict[Notation | None, Array] = {None: cells.per_row(firsts, missing, dtype)}
    for notation in {notation for found in readings if len(found) > 1 for notation in found}:
        chosen = [found.get(notation, first) for found, first in zip(readings, firsts, strict=True)]
        values[notation] = cells.per_row(chosen, missing, dtype)

    # Cells with the same type of clue say the same, so the first of each type is enough.
    clue_types = [
        _clue_type(found, text) for found, text in zip(readings, cells.texts, strict=True)
    ]
    clues = []
    for clue_type in set(clue_types):
        if clue_type:
            row, text = cells.first_row([other == clue_type for other in clue_types])
            clues.append(NotationClue(*clue_type, text, int(origin.lines[row])))
    return ParsedColumn(values, sorted(clues, key=lambda clue: clue.line))


def _clue_type(readings: Readings, text: str) -> tuple[Notation | None, bool] | None:
    """Return the notation that a cell shows, if any, and whether it has a comma.

    These are the first two fields of its `NotationClue`. The result is None if the cell's value
    does not depend on the notation.
    """
    if not readings or None in readings:
        return None
    shown = next(iter(readings)) if len(readings) == 1 else None
    return shown, "," in text
