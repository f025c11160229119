"""Choosing the rows to hold out: exactly as Weka does for the same seed, or in whole groups."""

import math

import numpy as np

from treexml.data.dataset import Array
from treexml.data.roles import Training


def weka_folds(training: Training, n_folds: int, seed: int) -> Array:
    """Return the fold of each row. Folds differ by at most one row, overall and in each class."""
    n_rows = len(training.data)
    order = _shuffle(n_rows, seed)
    if training.data.attributes[training.target].is_coded:
        _gather_classes(order, training.data.array(training.target))
        return deal_rows(np.array(order), n_folds)
    sizes = n_rows // n_folds + (np.arange(n_folds) < n_rows % n_folds)
    folds = np.empty(n_rows, np.intp)
    folds[order] = np.repeat(np.arange(n_folds), sizes)
    return folds


def weka_holdout(n_rows: int, percent_held_out: float, seed: int) -> Array:
    """Return whether each row is held out. Weka's ``-split-percentage`` is 100 less this one."""
    n_training = math.floor(n_rows * (100 - percent_held_out) / 100 + 0.5)
    is_held_out = np.zeros(n_rows, bool)
    is_held_out[_shuffle(n_rows, seed)[n_training:]] = True
    return is_held_out


def grouped_folds(training: Training, groups: Array, n_folds: int, seed: int) -> Array:
    """Return the fold of each row, such that rows with one number in `groups` share a fold.

    The groups are spread evenly over the folds, overall and by the class of their first row.
    """
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    order = np.random.RandomState(seed).permutation(len(first_rows))
    if training.data.attributes[training.target].is_coded:
        classes = training.data.array(training.target)[first_rows]
        order = order[np.argsort(classes[order], kind="stable")]
    result: Array = deal_rows(order, n_folds)[group_of]
    return result


def grouped_holdout(groups: Array, percent_held_out: float, seed: int) -> Array:
    """Return whether each row is held out: whole groups, with about that share of the rows."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.random.RandomState(seed).permutation(len(sizes))
    middles = np.empty(len(sizes))  # By group: where its middle row stands in that order.
    middles[order] = sizes[order].cumsum() - sizes[order] / 2
    result: Array = middles[group_of] < len(groups) * percent_held_out / 100
    return result


def deal_rows(order: Array, n_folds: int) -> Array:
    """Return the fold of each row, when the rows are dealt out like cards in this `order`."""
    folds = np.empty(len(order), np.intp)
    folds[order] = np.arange(len(order)) % n_folds
    return folds


class _JavaRandom:
    """The linear congruential generator that the Javadoc of java.util.Random specifies."""

    _MULTIPLIER, _INCREMENT, _STATE_BITS, _DRAWN_BITS = 0x5DEECE66D, 0xB, 48, 31

    def __init__(self, seed: int) -> None:
        self._state = int(seed) ^ self._MULTIPLIER

    def below(self, bound: int) -> int:
        """Return what Java's `nextInt(bound)` does."""
        n_possible = 1 << self._DRAWN_BITS
        while True:
            self._state = self._state * self._MULTIPLIER + self._INCREMENT
            self._state %= 1 << self._STATE_BITS
            drawn = self._state >> (self._STATE_BITS - self._DRAWN_BITS)
            if bound.bit_count() == 1:
                return drawn * bound // n_possible
            if drawn < n_possible - n_possible % bound:  # The rest would favour low results.
                return drawn % bound


def _shuffle(n_rows: int, seed: int) -> list[int]:
    order, random = list(range(n_rows)), _JavaRandom(seed)
    for last in range(n_rows - 1, 0, -1):
        other = random.below(last + 1)
        order[last], order[other] = order[other], order[last]
    return order


def _gather_classes(order: list[int], classes: Array) -> None:
    """Bring the first row's class to the front by swaps, then the next row's, and so on."""
    in_order, n_gathered = classes[order], 0
    while n_gathered < len(order):
        alike = n_gathered + np.flatnonzero(in_order[n_gathered:] == in_order[n_gathered])
        for other in alike.tolist():
            order[n_gathered], order[other] = order[other], order[n_gathered]
            in_order[other] = in_order[n_gathered]
            n_gathered += 1
