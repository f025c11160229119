"""Columns that name a row rather than describe it. A tree would only learn them by heart."""

import re

import numpy as np

from treexml.data.dataset import Array, are_whole

FEWEST_NUMBERED_ROWS = 8  # In a shorter table, 1 to n may well be a measure.

# Values seldom repeat if more than so many distinct ones make up at least this share of the rows.
_NEARLY_ALL_DISTINCT = (5, 0.9)
_HALF_DISTINCT = (30, 0.5)

_IDENTIFIER_NAME = re.compile(
    r".*[a-z]I[dD]|(?i:(?:.*[ _.-])?(?:id|key)|no\.?|nr|#|index|编号|序号"
    r"|row[ _.]?(?:id|names?|number)?"
    r"|column1|unnamed: 0(?:\.[0-9]+)?|\.\.\.1)"  # What we, pandas and R call a nameless column.
)


def mostly_distinct(n_distinct: int, n_rows: int) -> bool:
    """Whether a column's values repeat too seldom to be categories: identifiers or free text."""
    (few, nearly_all), (many, half) = _NEARLY_ALL_DISTINCT, _HALF_DISTINCT
    if n_distinct > few and n_distinct >= nearly_all * n_rows:
        return True
    return n_distinct > many and n_distinct > half * n_rows


def is_row_number(numbers: Array) -> bool:
    """Whether a column holds each of 1 to n, or of 0 to n - 1, once."""
    if len(numbers) < FEWEST_NUMBERED_ROWS or (first := numbers.min()) not in (0, 1):
        return False
    return bool(numbers.max() == first + len(numbers) - 1) and _are_distinct_and_whole(numbers)


def why_unfit(name: str, numbers: Array) -> str:
    """What makes a table's numeric column an identifier, or "" if nothing does."""
    if is_row_number(numbers):
        return "a row number"
    if len(numbers) > 2 and _IDENTIFIER_NAME.fullmatch(name) and _are_distinct_and_whole(numbers):
        return "an identifier"
    return ""


def _are_distinct_and_whole(numbers: Array) -> bool:
    return are_whole(numbers) and len(np.unique(numbers)) == len(numbers)
