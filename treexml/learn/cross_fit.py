"""Learning a tree for each fold of a cross-validation.

A fold's tree is the one that `fit` gives on the rows of the other folds. Calling `fit` always
works, but on everyday tables half of its time goes on laying the rows out and on finishing the
tree. `SharedTable` saves that where the result is the same.
"""

from collections.abc import Iterator

import numpy as np

from treexml.data.dataset import Array
from treexml.data.roles import Training
from treexml.learn.c45 import quinlan_tuning, simplify
from treexml.learn.engine.nodes import Nodes, add_answers
from treexml.learn.engine.table import dense_codes, is_dense, known_features
from treexml.learn.fit import finish_sizes, fit
from treexml.learn.grower import Grower
from treexml.learn.settings import Settings
from treexml.runtime import jit, jobs
from treexml.tree import Tree
from treexml.tree.routing import select_rows

# Folds run in threads only for tables of this many cells. A smaller table is not worth a thread,
# and a larger one keeps the cores busy with one tree.
_CELLS_FOR_PARALLEL_FOLDS = range(50_000, 2_000_000)
_MOST_PROBABILITIES = 2**24  # Rows x classes. A finished tree stores each distinct answer once.


def fit_folds(training: Training, settings: Settings, fold_of: Array) -> Iterator[Tree]:
    """Yield, for each fold in turn, the tree that `fit` gives on the rows of the other folds.

    Every row must have some weight.
    """
    n_folds = int(fold_of.max()) + 1
    n_cells = len(training.data) * len(training.data.attributes)
    at_once = jobs.core_count() if n_cells in _CELLS_FOR_PARALLEL_FOLDS else 1
    shared = SharedTable.of(training, settings, fold_of)

    def fit_without(fold: int) -> Tree:
        with jit.repeated(n_folds):
            return shared.fit(fold) if shared else fit(_without(training, fold_of, fold), settings)

    for first in range(0, n_folds, at_once):
        folds = range(first, min(first + at_once, n_folds))
        yield from jobs.map_in_order(fit_without, folds, in_threads=at_once > 1)


def answer_folds(
    training: Training, settings: Settings, fold_of: Array
) -> tuple[Array, list[int]] | None:
    """Return each row's probabilities by its fold's tree, and the number of leaves of each tree.

    This finishes no tree, so it returns None if finishing could change an answer.
    """
    n_rows, n_classes = len(training.data), len(training.data.attributes[training.target].values)
    if settings.max_leaves or settings.c45.laplace or n_rows * n_classes > _MOST_PROBABILITIES:
        return None
    if not (shared := SharedTable.of(training, settings, fold_of)):
        return None
    n_folds, probabilities = int(fold_of.max()) + 1, np.zeros((n_rows, n_classes))
    with jit.repeated(n_folds):
        return probabilities, [shared.answer(fold, probabilities) for fold in range(n_folds)]


def _without(training: Training, fold_of: Array, fold: int) -> Training:
    return training.take(np.flatnonzero(fold_of != fold))


class SharedTable:
    """All rows, laid out once for the trees of all folds."""

    def __init__(self, grower: Grower, fold_of: Array) -> None:
        self._grower, self._table, self._fold_of = grower, grower.table, fold_of
        self._level_counts = sum(map(self._count_levels, range(fold_of.max() + 1)))

    @classmethod
    def of(cls, training: Training, settings: Settings, fold_of: Array) -> "SharedTable | None":
        """Return None if a layout of all rows would let the held-out ones shape a tree.

        Compact, costs and steering all take figures from the whole table.
        """
        settings = settings.for_target(training.data.attributes[training.target])
        if settings.algorithm == "compact" or settings.has_costs or settings.is_steered:
            return None
        grower = Grower(training, settings)
        if not is_dense(grower.table):
            return None
        if training.data.is_inferred and grower.table.features.has_missing.any():
            # A column can be a tick box without one fold, and not with it.
            folds = range(fold_of.max() + 1)
            rests = (_without(training, fold_of, fold) for fold in folds)
            known = known_features(training, is_compact=False)
            if any(known_features(rest, is_compact=False) != known for rest in rests):
                return None
        return cls(grower, fold_of)

    def fit(self, fold: int) -> Tree:
        """Return the finished tree of a fold."""
        grower, table = self._grower, self._table
        draft, settings = grower.draft(self._grow_and_prune(fold)), grower.settings
        tuning = quinlan_tuning(table._replace(weights=table.weights[self._fold_of != fold]), None)
        sizes = [settings.max_leaves]
        return finish_sizes(draft, sizes, grower.training, table.target, settings, tuning)[0]

    def answer(self, fold: int, probabilities: Array) -> int:
        """Fill in the probabilities of a fold's rows, and return its tree's number of leaves."""
        held_out = select_rows(np.ones(len(self._fold_of)), self._fold_of == fold)
        return add_answers(self._table, self._grow_and_prune(fold), held_out, probabilities)

    def _grow_and_prune(self, fold: int) -> Nodes:
        rows = select_rows(self._table.weights, self._fold_of != fold)
        nodes = self._grower.grow_alone(rows)
        simplify(self._table, nodes, rows, self._grower.settings)
        self._lower_thresholds(nodes, fold)
        return nodes

    def _lower_thresholds(self, nodes: Nodes, fold: int) -> None:
        """Lower each threshold that only the fold's own rows hold to the next that others do."""
        features, levels = self._table.features, self._table.indexed.levels
        inner = np.flatnonzero(nodes.n_children)
        cuts = inner[features.n_values[nodes.feature[inner]] == 0]
        if len(cuts):
            learnt = np.flatnonzero(self._level_counts > self._count_levels(fold))
            starts = levels.starts[features.column[nodes.feature[cuts]]]
            places = learnt.searchsorted(starts + nodes.threshold[cuts], side="right") - 1
            nodes.threshold[cuts] = learnt[places] - starts

    def _count_levels(self, fold: int) -> Array:
        """Return, for every level of every number, how many of a fold's rows hold it."""
        levels, starts = self._table.indexed.levels
        codes = dense_codes(self._table, np.flatnonzero(self._fold_of == fold))
        is_level = (codes >= 0) & (starts[1:] > starts[:-1])[:, None]
        return np.bincount((codes + starts[:-1, None])[is_level], minlength=len(levels))
