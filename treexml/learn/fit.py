"""The whole of learning: lay out, grow and prune, finish."""

from collections.abc import Iterator

import numpy as np

from treexml.data.dataset import Array
from treexml.data.roles import Training
from treexml.learn.c45.fit import fit_c45
from treexml.learn.compact.fit import fit_compact
from treexml.learn.engine.layout import make_table
from treexml.learn.finish import finish
from treexml.learn.id3 import fit_id3
from treexml.learn.settings import Settings
from treexml.runtime import cores, jit
from treexml.tree import Tree

_LEARNERS = {"c45": fit_c45, "id3": fit_id3, "compact": fit_compact}
# A smaller table is not worth a thread. A larger one keeps the cores busy with one tree.
_CELLS_FOR_PARALLEL_FOLDS = range(10_000, 2_000_000)


def fit(training: Training, settings: Settings) -> Tree:
    settings = settings.for_target(training.data.attributes[training.target])
    table = make_table(training)
    nodes = _LEARNERS[str(settings.algorithm)](table, settings, training.data.source)
    return finish(nodes, table, training, settings)


def fit_folds(training: Training, settings: Settings, fold_of: Array) -> Iterator[Tree]:
    """For each fold in turn, the tree that `fit` gives on the rows of the others."""
    n_folds = int(fold_of.max()) + 1
    n_cells = len(training.data) * len(training.data.attributes)
    at_once = cores.count() if n_cells in _CELLS_FOR_PARALLEL_FOLDS else 1

    def fit_without(fold: int) -> Tree:
        with jit.repeated(n_folds):
            return fit(training.take(np.flatnonzero(fold_of != fold)), settings)

    for first in range(0, n_folds, at_once):
        folds = range(first, min(first + at_once, n_folds))
        yield from cores.mapped(fit_without, folds, in_threads=at_once > 1)
