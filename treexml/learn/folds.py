"""Dealing rows into folds."""

import numpy as np

from treexml.dataset import Array


def stratified_folds(classes: Array, n_folds: int, seed: int) -> Array:
    """The fold of each row. Folds differ by at most one row, in all and in each class."""
    # NumPy promises the same stream from RandomState in every version, and not from Generator.
    shuffled = np.random.RandomState(seed).permutation(len(classes))
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    folds = np.empty(len(classes), np.intp)
    folds[by_class] = np.arange(len(classes)) % n_folds
    return folds
