"""Reading a cost matrix in the forms that Weka reads. Rows are actual classes, columns predicted.

Weka's Explorer saves the size and then the rows. ``%`` starts a comment::

    2 2
    0 1
    5 0

Its options take ``[0 1; 5 0]``. Its oldest files list single errors as ``actual predicted cost``,
with the classes counted from 0.
"""

import math
import os
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.data.notation.canonical import parse_number
from treexml.errors import DataError, counted, listing, quoted
from treexml.runtime.files import PathLike
from treexml.tree.outcomes import default_costs

_MOST_CHARACTERS = 2**25  # Room for the matrix of the most classes that a tree may have.
_SIZE_FIELDS, _ERROR_FIELDS = 2, 3


class _Row(NamedTuple):
    line: int
    numbers: list[float]


def read_cost_matrix(path: PathLike, classes: tuple[str, ...]) -> Array:
    """float64 [n_classes, n_classes], from a file or from text in square brackets."""
    name = os.fspath(path)
    is_inline = name.startswith("[") and name.endswith("]")
    text = name if is_inline else _read(name)
    lines = [line.partition("%")[0].strip() for line in text.splitlines()]
    rows = _rows(lines, name)
    if not rows:
        raise DataError("there are no costs; write the matrix's size, then its rows", name, 1)
    if "".join(lines).startswith("["):
        return _square(rows, rows[0].line, classes, name)
    first, *others = rows
    if len(first.numbers) == _ERROR_FIELDS:
        return _single_errors(rows, len(classes), name)
    if first.numbers != [len(classes)] * _SIZE_FIELDS:
        raise DataError(
            f"a cost matrix starts with its size, which must be '{len(classes)} {len(classes)}'"
            f" for these classes: {listing(classes)}",
            name,
            first.line,
        )
    return _square(others, first.line, classes, name)


def _read(name: str) -> str:
    try:
        with open(name, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_MOST_CHARACTERS + 1)
    except OSError as error:
        raise DataError(f"cannot read the cost matrix: {error.strerror}", name) from None
    if len(text) > _MOST_CHARACTERS:
        raise DataError("this is too long for a cost matrix; check the file's name", name)
    return text


def _rows(lines: list[str], name: str) -> list[_Row]:
    return [
        _Row(number, [_cost(field, name, number) for field in row.split()])
        for number, line in enumerate(lines, 1)
        for row in line.strip("[]").split(";")
        if row.strip()
    ]


def _cost(field: str, name: str, line: int) -> float:
    try:
        cost = parse_number(field)
    except ValueError:
        cost = math.nan
    if not math.isfinite(cost):
        message = f"{quoted(field)} is not a number; write plain numbers with spaces between them"
        raise DataError(message, name, line)
    return cost


def _square(rows: list[_Row], first_line: int, classes: tuple[str, ...], name: str) -> Array:
    advice = f"give one for each class, in this order: {listing(classes)}"
    for line, numbers in rows:
        if len(numbers) != len(classes):
            raise DataError(f"this row has {counted(len(numbers), 'cost')}; {advice}", name, line)
    if len(rows) != len(classes):
        raise DataError(f"the matrix has {counted(len(rows), 'row')}; {advice}", name, first_line)
    return np.array([row.numbers for row in rows])


def _single_errors(rows: list[_Row], n_classes: int, name: str) -> Array:
    matrix = default_costs(n_classes)
    for line, numbers in rows:
        pair = set(numbers[:2])
        if len(numbers) != _ERROR_FIELDS or len(pair) < 2 or not pair <= set(range(n_classes)):
            raise DataError(
                f"start a matrix with its size, '{n_classes} {n_classes}', or else give on each"
                f" line two different classes, numbered from 0 to {n_classes - 1}, and a cost",
                name,
                line,
            )
        actual, predicted, cost = numbers
        matrix[int(actual), int(predicted)] = cost
    return matrix
