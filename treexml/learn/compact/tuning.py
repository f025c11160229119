"""Choosing the price of a leaf and the shrinkage: a first guess, and what folds make of it.

docs/compact.md says on which data the constants were chosen.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.compact.prune import Prunings
from treexml.learn.costs import Costs
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.nodes import Nodes
from treexml.learn.engine.table import Table
from treexml.learn.engine.targets import WEIGHT, NumberTarget
from treexml.learn.losses import ClassLoss, Loss, Moments, shares
from treexml.learn.shrink import shrunk_levels
from treexml.tree import ROOT

# The first guess, for n rows.
_PRICE_PER_LOG_N = 0.5  # Nats: the price of a parameter in the Bayesian information criterion.
_SHRINKAGE_PER_ROOT_N = 0.6  # Rows.
_NUMBER_PRICE, _NUMBER_SHRINKAGE = 4.0, 5.0  # For a number, both are times these and the noise.
_NOISES = 2.0 ** np.arange(-24, 0.5, 0.5)  # The parts of a number's variance that it may be.

# The loss for classes, in nats.
_PER_NAT, _PER_SQUARED_ERROR = 0.9, 0.2  # Together, of the probabilities.
_PER_ERROR = 2.0  # About what a split of evenly mixed classes saves with each error.
_MOST_ERROR_PART = 0.9

# What the folds try, as multiples of the guess.
_PRICE_FACTORS = 2.0 ** np.arange(-3, 9.5, 0.5)
_SHRINKAGE_FACTORS = 2.0 ** np.arange(-6, 4)

# They are scored by the root mean squared error, as a part of that of a single leaf.
_ERROR_FLOOR = 0.02  # Under the root. It keeps the last few errors from buying many leaves.
_SIZE_PENALTY = 0.03  # For e times as many leaves,
_CHEAP_LEAVES = 15  # but far less up to about this many.
_PRICE_DOUBT, _SHRINKAGE_DOUBT = 25.0, 3.0  # Over n, for being a factor of e from the guess.


class Tuning(NamedTuple):
    loss: Loss  # Of a node's statistics, in the table's weights.
    price: float  # Of a leaf, in that loss.
    shrinkage: float  # In weight.


class Fold(NamedTuple):
    nodes: Nodes  # Grown without the fold's rows.
    held_out: Array  # float64 [n_nodes, n_statistics]: of those rows.


def loss_for(table: Table, nodes: Nodes, costs: Costs | None) -> Loss:
    if isinstance(table.target, NumberTarget):
        return lambda statistics: Moments.of(table.target, statistics).squared_errors
    return _class_loss(nodes.statistics[ROOT], costs)


def first_guess(table: Table, nodes: Nodes, costs: Costs | None, are_counts: bool) -> Tuning:
    """Unless the rows' own weights `are_counts`, only their ratios matter."""
    weights = table.weights
    if costs is not None:
        weights = weights / costs.class_weights[table.target.values]
    row = 1.0 if are_counts else float(weights.mean())
    n = max(float(weights.sum()) / row, math.e)
    price = _PRICE_PER_LOG_N * math.log(n) * row
    shrinkage = _SHRINKAGE_PER_ROOT_N * math.sqrt(n) * row
    loss = loss_for(table, nodes, costs)
    if isinstance(table.target, NumberTarget):
        noise = _noise(nodes, loss, _NUMBER_PRICE * price, row)
        return Tuning(loss, price * _NUMBER_PRICE * noise, shrinkage * _NUMBER_SHRINKAGE * noise)
    return Tuning(loss, price, shrinkage)


def _noise(nodes: Nodes, squared_errors: Loss, price: float, row: float) -> float:
    """The variance that no tree explains: the most that pruning at `price` times it bears out."""
    prunings = Prunings(nodes, squared_errors, price * _NOISES)
    freedom = np.maximum(nodes.statistics[ROOT, WEIGHT] - row * prunings.n_leaves, row)
    left_over = prunings.over_leaves(squared_errors(nodes.statistics)) / freedom
    return float(_NOISES[left_over >= _NOISES * (1 - EQUAL)].max(initial=_NOISES[0]))


def _class_loss(counts: Array, costs: Costs | None) -> ClassLoss:
    """Where one class dominates, few splits change a label, and only probabilities can judge them.

    The more even the classes are, the more the errors count.
    """
    evenness = min(1.0, 2 * float(1 - counts.max() / counts.sum()))
    error_part = _MOST_ERROR_PART * evenness**2
    return ClassLoss(
        per_error=error_part * _PER_ERROR,
        per_nat=(1 - error_part) * _PER_NAT,
        per_squared_error=(1 - error_part) * _PER_SQUARED_ERROR,
        regrets=None if costs is None else costs.regrets,
    )


def cross_validated(guess: Tuning, table: Table, folds: Iterable[Fold]) -> Tuning:
    """The best trade of held-out error, size, and distance from the guess."""
    prices, strengths = guess.price * _PRICE_FACTORS, guess.shrinkage * _SHRINKAGE_FACTORS
    errors, n_leaves, baseline = np.zeros((len(prices), len(strengths))), [], 0.0
    for fold in folds:
        prunings = Prunings(fold.nodes, guess.loss, prices)
        by_node = _held_out_errors(table, fold, prunings, strengths)
        errors += prunings.over_leaves(by_node)
        n_leaves.append(prunings.n_leaves)
        baseline += by_node[ROOT, 0]
    scores = np.sqrt(shares(errors, np.array(baseline)) + _ERROR_FLOOR)
    scores += _SIZE_PENALTY * np.log(np.hypot(np.mean(n_leaves, axis=0), _CHEAP_LEAVES))[:, None]
    scores += _PRICE_DOUBT * np.log(_PRICE_FACTORS)[:, None] ** 2 / len(table.weights)
    scores += _SHRINKAGE_DOUBT * np.log(_SHRINKAGE_FACTORS) ** 2 / len(table.weights)
    price, strength = np.argwhere(scores <= scores.min() + EQUAL**2)[0]
    return Tuning(guess.loss, float(prices[price]), float(strengths[strength]))


def _held_out_errors(table: Table, fold: Fold, prunings: Prunings, strengths: Array) -> Array:
    """float64 [n_nodes, n_strengths]: the squared error of each node's shrunk answer."""
    trained = Moments.of(table.target, fold.nodes.statistics)
    held_out = Moments.of(table.target, fold.held_out)
    errors = held_out.squared_errors[:, None].repeat(len(strengths), axis=1)
    means = held_out.means[:, None, :]
    for level, answers in shrunk_levels(prunings.levels, trained, strengths):
        errors[level] += held_out.weights[level, None] * ((answers - means[level]) ** 2).sum(axis=2)
    return errors
