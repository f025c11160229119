"""Choosing the price of a leaf and the shrinkage: a first guess, and what folds make of it.

docs/compact.md says on which data the constants were chosen.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.compact.prune import Prunings
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.nodes import Nodes
from treexml.learn.engine.table import Table
from treexml.learn.engine.targets import WEIGHT, NumberTarget
from treexml.learn.losses import ClassLoss, Loss, Moments, shares
from treexml.learn.shrink import shrunk_levels
from treexml.tree import ROOT

_NATS_PER_LOG_ROWS = 0.5  # The price of one parameter in the Bayesian information criterion.
_NATS_PER_ERROR = 2.0  # About what a split of evenly mixed classes saves with each error.
_MOST_ERROR_PART = 0.9
_GUESSED_SHRINKAGE = 4.0  # Rows.
# For a number, both are multiplied by the noise, and by these.
_NUMBER_PRICE, _NUMBER_SHRINKAGE = 4.0, 4.0
_NOISES = 2.0 ** np.arange(-24, 0.5, 0.5)  # Parts of the target's variance.

# What the folds try, as multiples of the guess.
_PRICE_FACTORS = 2.0 ** np.arange(-3, 9.5, 0.5)
_SHRINKAGE_FACTORS = 2.0 ** np.arange(-3, 5)
# How many rows' worth of error it costs to depart from the guess by a factor of e.
_PRICE_DOUBT, _SHRINKAGE_DOUBT = 10.0, 0.5
_SIZE_PENALTY = 0.03  # The relative root mean squared error that is worth e times fewer leaves.
_CHEAP_LEAVES = 30
_ERROR_FLOOR = 0.02  # Keeps the last few errors from buying any number of leaves.


class Tuning(NamedTuple):
    loss: Loss  # Of a node's statistics, in the table's weights.
    price: float  # Of a leaf, in that loss.
    shrinkage: float  # In weight.


class Fold(NamedTuple):
    nodes: Nodes  # Grown without the fold's rows.
    held_out: Array  # float64 [n_nodes, n_statistics]: of those rows.


def first_guess(table: Table, nodes: Nodes, regrets: Array | None, are_counts: bool) -> Tuning:
    """Unless the weights `are_counts`, only their ratios matter."""
    weight = float(table.weights.sum())
    row = 1.0 if are_counts else weight / len(table.weights)
    price = _NATS_PER_LOG_ROWS * math.log(max(weight / row, math.e)) * row
    shrinkage = _GUESSED_SHRINKAGE * row
    if not isinstance(table.target, NumberTarget):
        return Tuning(_class_loss(nodes.statistics[ROOT], regrets), price, shrinkage)

    def squared_errors(statistics: Array) -> Array:
        return Moments.of(table.target, statistics).squared_errors

    noise = _noise(nodes, squared_errors, _NUMBER_PRICE * price, row)
    return Tuning(
        squared_errors, _NUMBER_PRICE * price * noise, _NUMBER_SHRINKAGE * shrinkage * noise
    )


def _noise(nodes: Nodes, squared_errors: Loss, price: float, row: float) -> float:
    """The variance that no tree explains: the most that pruning at `price` times it bears out."""
    prunings = Prunings(nodes, squared_errors, price * _NOISES)
    freedom = np.maximum(nodes.statistics[ROOT, WEIGHT] - row * prunings.n_leaves, row)
    left_over = prunings.over_leaves(squared_errors(nodes.statistics)) / freedom
    return float(_NOISES[left_over >= _NOISES * (1 - EQUAL)].max(initial=_NOISES[0]))


def _class_loss(counts: Array, regrets: Array | None) -> ClassLoss:
    """Where one class dominates, few splits change a label, and only the log loss can judge them.

    The more even the classes are, the more the errors count.
    """
    evenness = min(1.0, 2 * float(1 - counts.max() / counts.sum()))
    error_part = _MOST_ERROR_PART * evenness**2
    return ClassLoss(_NATS_PER_ERROR * error_part, 1 - error_part, regrets)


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
    scores += _SIZE_PENALTY * np.log(np.mean(n_leaves, axis=0) + _CHEAP_LEAVES)[:, None]
    scores += _PRICE_DOUBT * np.log(_PRICE_FACTORS)[:, None] ** 2 / len(table.weights)
    scores += _SHRINKAGE_DOUBT * np.log(_SHRINKAGE_FACTORS) ** 2 / len(table.weights)
    price, strength = np.argwhere(scores <= scores.min() + EQUAL**2)[0]
    return Tuning(guess.loss, float(prices[price]), float(strengths[strength]))


def _held_out_errors(table: Table, fold: Fold, prunings: Prunings, strengths: Array) -> Array:
    """float64 [n_nodes, n_strengths]: the squared error of each node's shrunk answer."""
    trained, held_out = (
        Moments.of(table.target, s) for s in (fold.nodes.statistics, fold.held_out)
    )
    errors = held_out.squared_errors[:, None].repeat(len(strengths), axis=1)
    means = held_out.means[:, None, :]
    for level, answers in shrunk_levels(prunings.levels, trained, strengths):
        errors[level] += held_out.weights[level, None] * ((answers - means[level]) ** 2).sum(axis=2)
    return errors
