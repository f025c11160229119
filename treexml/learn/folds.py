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


# The linear congruential generator that the Javadoc of java.util.Random specifies.
_MULTIPLIER, _INCREMENT, _STATE_BITS, _DRAWN_BITS = 0x5DEECE66D, 0xB, 48, 31
_DRAWS_AT_ONCE = 4096


def _java_ints(seed: int, bounds: Array) -> Array:
    """Return what Java's `nextInt(bound)` does for each of `bounds` in turn."""
    n_possible = 1 << _DRAWN_BITS
    state = np.uint64((int(seed) ^ _MULTIPLIER) % (1 << _STATE_BITS))
    results, n_done = np.empty(len(bounds), np.int64), 0
    while n_done < len(bounds):
        batch = bounds[n_done : n_done + _DRAWS_AT_ONCE]
        # After n steps the state is m^n x state + (1 + m + ... + m^(n - 1)) x increment.
        powers = np.cumprod(np.array([1, _MULTIPLIER], np.uint64).repeat([1, len(batch)]))
        states = (powers[1:] * state + powers[:-1].cumsum() * _INCREMENT) % (1 << _STATE_BITS)
        drawn = (states >> (_STATE_BITS - _DRAWN_BITS)).astype(np.int64)
        is_power_of_two = batch & (batch - 1) == 0
        values = np.where(is_power_of_two, drawn * batch // n_possible, drawn % batch)
        # A draw that would favour low results is thrown away, and the next batch starts after it.
        is_unfair = drawn >= n_possible - n_possible % batch
        n_fair = int(is_unfair.argmax()) if is_unfair.any() else len(batch)
        results[n_done : n_done + n_fair] = values[:n_fair]
        n_done, state = n_done + n_fair, states[min(n_fair, len(batch) - 1)]
    return results


def _shuffle(n_rows: int, seed: int) -> list[int]:
    order, lasts = list(range(n_rows)), np.arange(n_rows - 1, 0, -1)
    for last, other in zip(lasts.tolist(), _java_ints(seed, lasts + 1).tolist(), strict=True):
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
