"""The fast reader of text that holds only plain numbers, by PyArrow.

It never reports an error: a column with anything else in it is left to be read cell by cell.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treexml.data.dataset import Array
from treexml.data.labels import NO_LABEL
from treexml.data.notation import EXACT_BELOW, UNCLEAR_NUMBER, Clue, Notation, read_number
from treexml.formats.columns.arrow import floats, is_null, lengths, strings, text_bytes
from treexml.formats.columns.cells import Origin
from treexml.formats.columns.parsing import Figures

_PROBE_ROWS = 5
_USUAL_GAPS = NO_LABEL | {"NaN", "nan", "null", "NULL"}


def read_plain_numbers(array: Any, origin: Origin, marks: frozenset[str]) -> Figures | None:
    """The figures of a column whose numbers have no groups, and all the same decimal mark."""
    probe = [text for text in array.slice(0, _PROBE_ROWS).to_pylist() if text]
    if not all(text in _USUAL_GAPS or text in marks or read_number(text) for text in probe):
        return None  # A cast that fails is slow, so it is not tried on what is surely text.
    content = text_bytes(array)
    has_points, has_commas = b"." in content, b"," in content
    if has_points and has_commas:
        return None
    if marks or content.translate(None, b"0123456789.,-") or not lengths(array).all():
        array = _without_gaps(array, marks)
    try:
        values = floats(pc.replace_substring(array, ",", ".") if has_commas else array)
    except pa.ArrowInvalid:
        return None
    if not ((abs(values) < EXACT_BELOW) | is_null(array)).all():
        return None
    if has_points or has_commas:
        return _with_clues(array, values, "," if has_commas else ".", origin)
    return Figures({None: values})


def may_be_padded(array: Any, values: Array) -> bool:
    """Whether a column's numbers might all be written to one length with zeros in front."""
    if b"." in text_bytes(array):
        return False
    known = ~np.isnan(values)
    widths = lengths(array)[known]
    if not len(widths) or widths.min() != widths.max() or widths[0] == 1:
        return False
    return len(str(int(values[known].min()))) < int(widths[0])


@lru_cache
def _gaps(marks: frozenset[str], kind: Any) -> Any:
    return strings(sorted(_USUAL_GAPS | marks)).cast(kind)


def _without_gaps(array: Any, marks: frozenset[str]) -> Any:
    is_gap = pc.is_in(array, _gaps(marks, array.type))
    return pc.if_else(is_gap, pa.nulls(1, array.type)[0], array)


def _with_clues(array: Any, values: Array, mark: str, origin: Origin) -> Figures:
    own: Notation = "decimal-point" if mark == "." else "decimal-comma"
    other: Notation = "decimal-comma" if mark == "." else "decimal-point"

    def clue(row: int, is_clear: bool) -> list[Clue]:
        shows = own if is_clear else None
        return [Clue(shows, mark == ",", array[row].as_py(), int(origin.lines[row]))]

    for row in range(min(len(array), _PROBE_ROWS)):
        if (text := array[row].as_py()) and list(read_number(text)) == [own]:
            return Figures({None: values}, clue(row, True))
    is_marked = floats(pc.match_substring(array, mark)) == 1
    is_unclear = floats(pc.match_substring_regex(array, f"^{UNCLEAR_NUMBER}$")) == 1
    if (is_clear := is_marked & ~is_unclear).any():
        return Figures({None: values}, clue(int(is_clear.argmax()), True))
    if not is_unclear.any():
        return Figures({None: values})
    thousands = np.where(is_unclear, np.rint(values * 1000), values)
    return Figures({None: values, other: thousands}, clue(int(is_unclear.argmax()), False))
