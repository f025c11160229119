"""Figures: the cells that hold a number, a date or a time."""

import re
from collections.abc import Callable

from treexml.data.notation import Measure, Readings
from treexml.data.notation.canonical import INFINITY
from treexml.data.notation.dates import read_date
from treexml.data.notation.numbers import read_number
from treexml.data.notation.times import read_time

READERS: dict[Measure, Callable[[str], Readings]] = {
    "number": read_number,
    "date": read_date,
    "time": read_time,
}
MISFITS: dict[Measure, str] = {
    "number": "is not a number",
    "date": "is not a date like 2024-01-31",
    "time": "is not a time like 13:45",
}

_FIGURE = re.compile(
    r"[-−+－＋(]?[$€£¥]?\s?[.,．]?\d"
    r"|[A-Za-z]{3,9}\.?[-/ ]\d\d?(?:[-/ ]|, )\d\d"  # As Jan 31, 2024.
    rf"|{INFINITY}$"
)


def looks_like_figure(text: str) -> bool:
    """Whether a trimmed cell starts as a figure does. Any other is a word."""
    return _FIGURE.match(text) is not None
