"""Dealing rows into folds."""

import numpy as np

from treexml.data.dataset import Array


def stratified_folds(classes: Array, n_folds: int, seed: int) -> Array:
    """The fold of each row. Folds differ by at most one row, in all and in each class."""
    # NumPy promises the same stream from RandomState in every version, and not from Generator.
    shuffled = np.random.RandomState(seed).permutation(len(classes))
    return dealt(shuffled[np.argsort(classes[shuffled], kind="stable")], n_folds)


def dealt(order: Array, n_folds: int) -> Array:
    """The fold of each row, when the rows are dealt out in turn in this `order`."""
    folds = np.empty(len(order), np.intp)
    folds[order] = np.arange(len(order)) % n_folds
    return folds
