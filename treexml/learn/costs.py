"""What errors cost, and the class weights through which that steers growing and pruning."""

import os
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array
from treexml.data.labels import LabelMatcher
from treexml.data.roles import Training
from treexml.errors import OptionError, listing, option, quoted, suggestion, warn
from treexml.learn.cost_files import read_cost_matrix
from treexml.learn.losses import log_losses
from treexml.learn.settings import Cost, CostMatrix, Settings, not_for_numbers
from treexml.tree.outcomes import default_costs

_MOST_COST = 1e15
_BALANCED_DIGITS = 4
_LEAST_WEIGHT = 1e-4  # Of the dearest class. The rows of a cheaper one would vanish from the sums.


class Costs(NamedTuple):
    matrix: Array  # float64 [actual class, predicted class]: as the model holds it.
    class_weights: Array  # float64 [n_classes]: what one row weighs while the tree is learnt.
    regrets: Array  # As `matrix`, but above the best decision's cost, and per unit of such weight.


def costs_for(training: Training, settings: Settings) -> Costs | None:
    """The costs that the settings ask for, if any."""
    data, target = training.data, training.data.attributes[training.target]
    if settings.cost is None and settings.cost_matrix is None:
        return None
    if settings.cost is not None and settings.cost_matrix is not None:
        raise OptionError(f"give {option('cost')} or {option('cost_matrix')}, but not both")
    if target.kind != "nominal":
        name = "cost" if settings.cost_matrix is None else "cost_matrix"
        raise OptionError(f"costs need classes, {not_for_numbers(target, name)}")
    counts = np.bincount(data.array(training.target), data.weights, len(target.values))
    if settings.cost is not None:
        matrix = default_costs(len(counts)) * _costs_of_missing(settings.cost, target, counts)
    elif settings.cost_matrix is not None:
        matrix = _cost_matrix(settings.cost_matrix, target)
    if np.array_equal(matrix, default_costs(len(counts))):
        return None
    regrets = matrix - matrix.min(axis=1, keepdims=True)
    if not regrets.any():
        raise OptionError("with these costs every decision is as good; make some error cost more")
    weights = regrets.sum(axis=1) / (len(counts) - 1)
    weights = np.maximum(weights, _LEAST_WEIGHT * weights.max())
    return Costs(matrix, weights * _scale(weights, counts, settings), regrets / weights[:, None])


def _scale(weights: Array, counts: Array, settings: Settings) -> float:
    """Learners take weight for evidence, so the weighted rows get the information of the true ones.

    If the user has set a least size for leaves, no row may count as more than one instead.
    """
    true, weighted = log_losses(np.array([counts, counts * weights]))
    if settings.min_leaf is not None or weighted <= 0:
        return float(1 / weights[counts > 0].max())
    return float(true / weighted)


def _costs_of_missing(cost: Cost, target: Attribute, counts: Array) -> Array:
    """float64 [n_classes, 1]"""
    costs = np.ones((len(counts), 1))
    if isinstance(cost, Mapping):
        for code, amount in _by_class(cost, target, "cost").items():
            costs[code] = _checked(amount, target.values[code])
    elif isinstance(cost, str) and cost == "balanced":
        for code in np.flatnonzero(counts).tolist():
            costs[code] = float(f"{counts.max() / counts[code]:.{_BALANCED_DIGITS}g}")
    else:
        raise OptionError(f"{option('cost')} takes 'balanced', or a dict of class to cost")
    return costs


def _cost_matrix(given: CostMatrix, target: Attribute) -> Array:
    if isinstance(given, Mapping) and all(isinstance(row, Mapping) for row in given.values()):
        matrix = default_costs(len(target.values))
        for actual, row in _by_class(given, target, "cost_matrix").items():
            for predicted, amount in _by_class(row, target, "cost_matrix").items():
                matrix[actual, predicted] = _checked(amount, target.values[actual])
        return matrix
    if not isinstance(given, str | os.PathLike):
        raise OptionError(
            f"{option('cost_matrix')} takes a file's path, or {{actual: {{predicted: cost}}}}"
        )
    matrix = read_cost_matrix(given, target.values)
    if matrix.min() < 0:
        warn("a model holds no negative costs, so their rows were raised; no decision changes")
        matrix -= np.minimum(matrix.min(axis=1, keepdims=True), 0)
    _checked(matrix.max(), target.values[matrix.max(axis=1).argmax()])
    return matrix


def _by_class(by_label: Mapping[Any, Any], target: Attribute, name: str) -> dict[int, Any]:
    matcher, found = LabelMatcher(target), {}
    for key, value in by_label.items():
        code = matcher.find(label := str(key))
        if code is None or code == MISSING:
            raise OptionError(
                f"{option(name)} names {quoted(label)}, which is not a class of"
                f" {quoted(target.name)} (classes: {listing(target.values)})"
                + suggestion(label, target.values)
            )
        if code in found:
            raise OptionError(f"{option(name)} names {quoted(target.values[code])} twice; keep one")
        found[code] = value
    return found


def _checked(amount: object, label: str) -> float:
    if not isinstance(amount, Real) or not 0 <= float(amount) <= _MOST_COST:
        raise OptionError(f"a cost for {quoted(label)} must be a number from 0 to {_MOST_COST:g}")
    return float(amount)
