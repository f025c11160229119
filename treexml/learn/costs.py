"""What errors cost, and the class weights through which costs steer growing and pruning.

In a cost matrix, rows are actual classes and columns predicted ones. It is read in the three forms
that Weka reads. Weka's Explorer saves the size and then the rows, and ``%`` starts a comment::

    2 2
    0 1
    5 0

Weka's options take ``[0 1; 5 0]``. Its oldest files list single errors as
``actual predicted cost``, with the classes counted from 0.
"""

import math
import os
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array
from treexml.data.labels import LabelMatcher
from treexml.data.notation import parse_number
from treexml.data.roles import Training
from treexml.errors import (
    DataError,
    OptionError,
    counted,
    listing,
    option,
    quoted,
    suggestion,
    warn,
)
from treexml.learn.losses import Tuning, log_losses
from treexml.learn.settings import Cost, CostMatrix, Settings, not_for_numbers
from treexml.runtime.files import PathLike
from treexml.tree.outcomes import default_costs

_MOST_CHARACTERS = 2**25  # Room for the matrix of the most classes that a tree may have.
_SIZE_FIELDS, _ERROR_FIELDS = 2, 3  # The numbers on a line that gives the size, or a single error.
_MOST_COST = 1e15
_BALANCED_DIGITS = 4
_LEAST_WEIGHT = 1e-4  # Relative to the costliest class. Lighter rows would vanish from the sums.


class Costs(NamedTuple):
    matrix: Array  # float64 [actual class, predicted class]: as the model holds it.
    class_weights: Array  # float64 [n_classes]: what one row weighs during learning.
    regrets: Array  # `matrix` less each row's least cost, and divided by that class's mean regret.

    def for_true_counts(self, tuning: Tuning) -> Tuning:
        """Return a tuning for weighted counts with a loss that takes the true ones instead."""
        return tuning._replace(loss=lambda counts: tuning.loss(counts * self.class_weights))


def costs_for(training: Training, settings: Settings) -> Costs | None:
    """Return the costs that `cost` or `cost_matrix` gives, or None if every error costs 1."""
    data, target = training.data, training.data.attributes[training.target]
    if settings.cost is not None and settings.cost_matrix is not None:
        raise OptionError(f"give {option('cost')} or {option('cost_matrix')}, but not both")
    if target.kind != "nominal":
        name = "cost" if settings.cost_matrix is None else "cost_matrix"
        raise OptionError(f"costs need classes, {not_for_numbers(target, name)}")
    counts = np.bincount(data.array(training.target), data.weights, len(target.values))
    if settings.cost is not None:
        matrix = default_costs(len(counts)) * _costs_by_class(settings.cost, target, counts)
    else:
        assert settings.cost_matrix is not None
        matrix = _cost_matrix(settings.cost_matrix, target)
    if np.array_equal(matrix, default_costs(len(counts))):
        return None
    regrets = matrix - matrix.min(axis=1, keepdims=True)
    if not regrets.any():
        raise OptionError("with these costs every decision is as good; make some error cost more")
    weights = regrets.sum(axis=1) / (len(counts) - 1)
    weights = np.maximum(weights, _LEAST_WEIGHT * weights.max())
    return Costs(
        matrix, weights * _weight_scale(weights, counts, settings), regrets / weights[:, None]
    )


def _weight_scale(weights: Array, counts: Array, settings: Settings) -> float:
    """Return the factor for the class weights.

    Learners take weight for evidence, so the weighted rows are given as much information about the
    class as the true rows have. If the user has set `min_leaf`, no row counts as more than one.
    """
    true, weighted = log_losses(np.array([counts, counts * weights]))
    if settings.min_leaf is not None or weighted <= 0:
        return float(1 / weights[counts > 0].max())
    return float(true / weighted)


def _costs_by_class(cost: Cost, target: Attribute, counts: Array) -> Array:
    """Return float64 [n_classes, 1]: the cost of misclassifying a row of each class."""
    costs = np.ones((len(counts), 1))
    if isinstance(cost, Mapping):
        for code, amount in _key_by_code(cost, target, "cost").items():
            costs[code] = _check_cost(amount, target.values[code])
    elif isinstance(cost, str) and cost == "balanced":
        for code in np.flatnonzero(counts).tolist():
            costs[code] = float(f"{counts.max() / counts[code]:.{_BALANCED_DIGITS}g}")
    else:
        raise OptionError(f"{option('cost')} takes 'balanced', or a dict of class to cost")
    return costs


def _cost_matrix(matrix_option: CostMatrix, target: Attribute) -> Array:
    if isinstance(matrix_option, Mapping) and all(
        isinstance(row, Mapping) for row in matrix_option.values()
    ):
        matrix = default_costs(len(target.values))
        for actual, row in _key_by_code(matrix_option, target, "cost_matrix").items():
            for predicted, amount in _key_by_code(row, target, "cost_matrix").items():
                matrix[actual, predicted] = _check_cost(amount, target.values[actual])
        return matrix
    if not isinstance(matrix_option, str | os.PathLike):
        raise OptionError(
            f"{option('cost_matrix')} takes a file's path, or {{actual: {{predicted: cost}}}}"
        )
    matrix = _read_cost_matrix(matrix_option, target.values)
    if matrix.min() < 0:
        warn("a model holds no negative costs, so their rows were raised; no decision changes")
        matrix -= np.minimum(matrix.min(axis=1, keepdims=True), 0)
    _check_cost(matrix.max(), target.values[matrix.max(axis=1).argmax()])
    return matrix


def _key_by_code(by_label: Mapping[Any, Any], target: Attribute, name: str) -> dict[int, Any]:
    matcher, by_code = LabelMatcher(target), {}
    for key, value in by_label.items():
        code = matcher.find(label := str(key))
        if code is None or code == MISSING:
            raise OptionError(
                f"{option(name)} names {quoted(label)}, which is not a class of"
                f" {quoted(target.name)} (classes: {listing(target.values)})"
                + suggestion(label, target.values)
            )
        if code in by_code:
            raise OptionError(f"{option(name)} names {quoted(target.values[code])} twice; keep one")
        by_code[code] = value
    return by_code


def _check_cost(amount: object, label: str) -> float:
    if not isinstance(amount, Real) or not 0 <= float(amount) <= _MOST_COST:
        raise OptionError(f"a cost for {quoted(label)} must be a number from 0 to {_MOST_COST:g}")
    return float(amount)


class _CostRow(NamedTuple):
    line: int
    numbers: list[float]


def _read_cost_matrix(path: PathLike, classes: tuple[str, ...]) -> Array:
    """Read float64 [n_classes, n_classes] from a file, or from text in square brackets."""
    name = os.fspath(path)
    is_inline = name.startswith("[") and name.endswith("]")
    text = name if is_inline else _read_text(name)
    lines = [line.partition("%")[0].strip() for line in text.splitlines()]
    rows = _parse_rows(lines, name)
    if not rows:
        raise DataError("there are no costs; write the matrix's size, then its rows", name, 1)
    if "".join(lines).startswith("["):
        return _parse_square(rows, rows[0].line, classes, name)
    first, *others = rows
    if len(first.numbers) == _ERROR_FIELDS:
        return _parse_single_errors(rows, len(classes), name)
    if first.numbers != [len(classes)] * _SIZE_FIELDS:
        raise DataError(
            f"a cost matrix starts with its size, which must be '{len(classes)} {len(classes)}'"
            f" for these classes: {listing(classes)}",
            name,
            first.line,
        )
    return _parse_square(others, first.line, classes, name)


def _read_text(name: str) -> str:
    try:
        with open(name, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_MOST_CHARACTERS + 1)
    except OSError as error:
        raise DataError(f"cannot read the cost matrix: {error.strerror}", name) from None
    if len(text) > _MOST_CHARACTERS:
        raise DataError("this is too long for a cost matrix; check the file's name", name)
    return text


def _parse_rows(lines: list[str], name: str) -> list[_CostRow]:
    return [
        _CostRow(number, [_parse_cost(field, name, number) for field in row.split()])
        for number, line in enumerate(lines, 1)
        for row in line.strip("[]").split(";")
        if row.strip()
    ]


def _parse_cost(field: str, name: str, line: int) -> float:
    try:
        cost = parse_number(field)
    except ValueError:
        cost = math.nan
    if not math.isfinite(cost):
        message = f"{quoted(field)} is not a number; write plain numbers with spaces between them"
        raise DataError(message, name, line)
    return cost


def _parse_square(
    rows: list[_CostRow], first_line: int, classes: tuple[str, ...], name: str
) -> Array:
    advice = f"give one for each class, in this order: {listing(classes)}"
    for line, numbers in rows:
        if len(numbers) != len(classes):
            raise DataError(f"this row has {counted(len(numbers), 'cost')}; {advice}", name, line)
    if len(rows) != len(classes):
        raise DataError(f"the matrix has {counted(len(rows), 'row')}; {advice}", name, first_line)
    return np.array([row.numbers for row in rows])


def _parse_single_errors(rows: list[_CostRow], n_classes: int, name: str) -> Array:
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
