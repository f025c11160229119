"""Cost-complexity pruning for the compact learner, and the tuning of its two parameters.

A subtree stays if it saves more loss than its leaves cost at the leaf penalty. The penalty and the
shrinkage of the answers start as a guess from the number of rows, and cross-validation moves them.
docs/performance.md gives the accuracy on data that played no part in choosing the constants.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.costs import Costs
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.nodes import Generation, Nodes, count_rows, generations
from treexml.learn.engine.table import Table
from treexml.learn.engine.targets import WEIGHT, NumberTarget
from treexml.learn.folds import deal_rows
from treexml.learn.grower import Grower, GrowingNode
from treexml.learn.losses import ClassLoss, Loss, Moments, Tuning, safe_divide, shrink_generations
from treexml.tree import ROOT
from treexml.tree.routing import select_rows

_FOLDS = 5
_LEAST_ROWS_FOR_FOLDS = 50  # On fewer rows, the folds' scores are noise.
_ENOUGH_HELD_OUT = 20_000  # Once this many rows have been held out, further folds add little.

# The first guess, for n rows.
_PENALTY_PER_LOG_N = 0.5  # In nats: the cost of a parameter in the Bayesian information criterion.
_SHRINKAGE_PER_ROOT_N = 0.6  # In rows.
# For a numeric target, the two guesses are multiplied by these and by the noise variance.
_NUMBER_PENALTY, _NUMBER_SHRINKAGE = 4.0, 5.0
_NOISES = 2.0 ** np.arange(-24, 0.5, 0.5)  # Noise variances to try. The target's variance is 1.

# The loss for classes, in nats.
_PER_NAT, _PER_SQUARED_ERROR = 0.9, 0.2  # The weights of the log loss and the Brier score.
_PER_ERROR = 2.0  # About what a split of evenly mixed classes saves with each error that it avoids.
_MOST_ERROR_PART = 0.9  # The errors' share of the loss when the classes are even.

# The values that the folds try, as multiples of the guess.
_PENALTY_FACTORS = 2.0 ** np.arange(-3, 9.5, 0.5)
_SHRINKAGE_FACTORS = 2.0 ** np.arange(-6, 4)

# A pair of values is scored by its root mean squared error, relative to that of a single leaf.
_ERROR_FLOOR = 0.02  # Added under the root, so that the last few errors cannot buy many leaves.
_SIZE_PENALTY = 0.03  # Added for e times as many leaves,
_CHEAP_LEAVES = 15  # though far less is added up to about this many.
# A value that is a factor of e from the guess adds this much, divided by the number of rows.
_PENALTY_DOUBT, _SHRINKAGE_DOUBT = 25.0, 3.0


def fit_compact(grower: Grower) -> tuple[Nodes, Tuning]:
    """Grow and prune a tree. Return it with the loss, penalty and shrinkage that were chosen."""
    n_folds = count_folds(grower)
    grown = grower.grow(grower.root, n_trees=1 + n_folds, is_last=not n_folds)
    tuning = tune(grower, grown)
    return prune(grown, tuning), tuning


def tune(grower: Grower, grown: Nodes | None = None) -> Tuning:
    """Choose the loss, the penalty and the shrinkage.

    `grown` is the unpruned tree of all rows. Without it, that of the first fold serves instead.
    """
    table, costs, n_folds = grower.table, grower.costs, count_folds(grower)
    folds = _grow_folds(grower, n_folds)
    if grown is None and n_folds:
        first = next(folds)
        grown, folds = first.nodes, chain([first], folds)
    elif grown is None:
        grown = grower.grow(grower.root)
    loss = _make_loss(table, grown, costs)
    if not grower.settings.prune:
        return Tuning(loss, penalty=0.0, shrinkage=0.0)
    guess = _first_guess(table, grown, loss, costs, grower.repetition, are_counts=not n_folds)
    if not (n_folds and grown.n_children[ROOT]):
        return guess
    return _cross_validate(guess, table, folds, len(table.weights) / grower.repetition)


def prune(nodes: Nodes, tuning: Tuning) -> Nodes:
    """Return the subtree with the least loss + penalty x leaves, or all of it without a penalty."""
    if not tuning.penalty:
        return nodes
    return _PruningPath(nodes, tuning.loss, np.array([tuning.penalty])).largest


def count_folds(grower: Grower) -> int:
    """Return how many of the folds are to be used, which may be none."""
    n_rows, groups = len(grower.table.weights), grower.training.groups
    has_few_groups = groups is not None and len(np.unique(groups)) < _FOLDS
    if not grower.settings.prune or n_rows < _LEAST_ROWS_FOR_FOLDS or has_few_groups:
        return 0
    return min(_FOLDS, math.ceil(_ENOUGH_HELD_OUT * _FOLDS / n_rows))


class _PruningPath:
    """For each of some ascending penalties, the subtree with the least loss + penalty x leaves.

    The subtrees are nested: what one penalty cuts off, a higher one does too (Breiman and others,
    1984). `largest` is that of the lowest penalty. The tree must be binary.
    """

    def __init__(self, nodes: Nodes, loss: Loss, penalties: Array) -> None:
        by_depth = list(generations(nodes))
        least = loss(nodes.statistics)[:, None] + penalties
        n_penalties = np.zeros(len(least), np.intp)  # By node: at how many penalties it is split.
        # Siblings come in pairs, so [::2] picks first children and [1::2] second ones.
        for children, parents in reversed(by_depth):
            inner = parents[::2]
            as_leaf, as_split = least[inner], least[children[::2]] + least[children[1::2]]
            n_penalties[inner] = (as_split < as_leaf - EQUAL * penalties).sum(axis=1)
            least[inner] = np.minimum(as_leaf, as_split)
        self.by_depth: list[Generation] = []  # Of the largest subtree.
        for children, parents in by_depth:
            n_penalties[children] = np.minimum(n_penalties[children], n_penalties[parents])
            if (is_kept := n_penalties[parents] > 0).any():
                self.by_depth.append(Generation(children[is_kept], parents[is_kept]))
        self.largest = nodes._replace(n_children=np.where(n_penalties > 0, nodes.n_children, 0))
        self._inner = np.flatnonzero(n_penalties)
        self._first_children = nodes.first_child[self._inner]
        self._is_split = np.arange(len(penalties))[:, None] < n_penalties[self._inner]

    @property
    def n_leaves(self) -> Array:
        """The leaves of each subtree, as int64 [n_penalties]."""
        result: Array = 1 + self._is_split.sum(axis=1)
        return result

    def sum_over_leaves(self, by_node: Array) -> Array:
        """Sum an array [n_nodes, ...] over each subtree's leaves, giving [n_penalties, ...]."""
        first = self._first_children
        changes = by_node[first] + by_node[first + 1] - by_node[self._inner]
        result: Array = by_node[ROOT] + self._is_split @ changes
        return result


def _make_loss(table: Table, nodes: Nodes, costs: Costs | None) -> Loss:
    if isinstance(table.target, NumberTarget):
        return lambda statistics: Moments.of(table.target, statistics).squared_errors
    return _class_loss(nodes.statistics[ROOT], costs)


def _class_loss(counts: Array, costs: Costs | None) -> ClassLoss:
    """Return a loss in which errors count the more, the more even the classes are.

    Where one class dominates, few splits change a label, so only the probabilities can rate them.
    """
    evenness = min(1.0, 2 * float(1 - counts.max() / counts.sum()))
    error_part = _MOST_ERROR_PART * evenness**2
    return ClassLoss(
        per_error=error_part * _PER_ERROR,
        per_nat=(1 - error_part) * _PER_NAT,
        per_squared_error=(1 - error_part) * _PER_SQUARED_ERROR,
        regrets=None if costs is None else costs.regrets,
    )


def _first_guess(
    table: Table,
    nodes: Nodes,
    loss: Loss,
    costs: Costs | None,
    repetition: float,
    are_counts: bool,
) -> Tuning:
    """Guess the penalty and the shrinkage from the number of rows.

    If the weights `are_counts`, a weight of w stands for w rows. Otherwise only their ratios
    matter. `repetition` rows count as one.
    """
    weights = table.weights
    if costs is not None:
        weights = weights / costs.class_weights[table.target.values]
    row_weight = repetition * (1.0 if are_counts else float(weights.mean()))
    n = max(float(weights.sum()) / row_weight, math.e)
    penalty = _PENALTY_PER_LOG_N * math.log(n) * row_weight
    shrinkage = _SHRINKAGE_PER_ROOT_N * math.sqrt(n) * row_weight

    if isinstance(table.target, NumberTarget):
        noise = _estimate_noise(nodes, loss, _NUMBER_PENALTY * penalty, row_weight)
        return Tuning(
            loss, penalty * _NUMBER_PENALTY * noise, shrinkage * _NUMBER_SHRINKAGE * noise
        )
    return Tuning(loss, penalty, shrinkage)


def _estimate_noise(nodes: Nodes, squared_errors: Loss, penalty: float, row_weight: float) -> float:
    """Estimate the variance that no tree explains.

    It is the largest of `_NOISES` that is no more than the residual variance after pruning with
    `penalty` times that noise.
    """
    path = _PruningPath(nodes, squared_errors, penalty * _NOISES)
    freedom = np.maximum(nodes.statistics[ROOT, WEIGHT] - row_weight * path.n_leaves, row_weight)
    residual_variance = path.sum_over_leaves(squared_errors(nodes.statistics)) / freedom
    return float(_NOISES[residual_variance >= _NOISES * (1 - EQUAL)].max(initial=_NOISES[0]))


class _Fold(NamedTuple):
    nodes: Nodes  # Grown without the fold's rows.
    held_out: Array  # float64 [n_nodes, n_statistics]: of those rows.


def _grow_folds(grower: Grower, n_folds: int) -> Iterator[_Fold]:
    table, fold_of = grower.table, _assign_folds(grower.table, grower.groups)
    for fold in range(n_folds):
        training = GrowingNode(select_rows(table.weights, fold_of != fold))
        nodes = grower.grow(training, n_trees=1 + n_folds)
        node_weights = Moments.of(table.target, nodes.statistics).weights
        held_out = select_rows(table.weights, fold_of == fold)
        yield _Fold(nodes, count_rows(table, nodes, held_out, node_weights, n_trees=1 + n_folds))


def _assign_folds(table: Table, groups: Array | None) -> Array:
    """Return each row's fold, which the rows of a group share.

    Folds are stratified, and depend on the rows' contents, not on their order.
    """
    indexed, is_indexed = table.indexed, table.features.is_indexed
    factors = np.random.RandomState(0).randint(2**62, size=len(is_indexed), dtype=np.int64)
    hashes = np.einsum("rf,f->r", table.binned.by_row, factors[~is_indexed])
    for column, factor in enumerate(factors[is_indexed]):
        codes, rows = indexed.codes.at(column), indexed.sparse_rows.at(column)
        offsets = (codes - max(0, indexed.zero_codes[column])) * factor
        hashes[slice(None) if len(codes) == len(hashes) else rows] += offsets
    order = np.lexsort((table.weights, hashes, table.target.values))
    if groups is None:
        return deal_rows(order, _FOLDS)
    numbers, first_places = np.unique(groups[order], return_index=True)
    result: Array = deal_rows(first_places.argsort(), _FOLDS)[np.searchsorted(numbers, groups)]
    return result


def _cross_validate(guess: Tuning, table: Table, folds: Iterable[_Fold], n_rows: float) -> Tuning:
    """Return the tuning that best trades off held-out error, size and distance from the guess.

    `n_rows` is the number of independent rows. The more there are, the less the guess counts.
    """
    penalties, shrinkages = guess.penalty * _PENALTY_FACTORS, guess.shrinkage * _SHRINKAGE_FACTORS
    errors, n_leaves, baseline = np.zeros((len(penalties), len(shrinkages))), [], 0.0
    for fold in folds:
        path = _PruningPath(fold.nodes, guess.loss, penalties)
        by_node = _held_out_errors(table, fold, path, shrinkages)
        errors += path.sum_over_leaves(by_node)
        n_leaves.append(path.n_leaves)
        baseline += by_node[ROOT, 0]
    scores = np.sqrt(safe_divide(errors, np.array(baseline)) + _ERROR_FLOOR)
    scores += _SIZE_PENALTY * np.log(np.hypot(np.mean(n_leaves, axis=0), _CHEAP_LEAVES))[:, None]
    scores += _PENALTY_DOUBT * np.log(_PENALTY_FACTORS)[:, None] ** 2 / n_rows
    scores += _SHRINKAGE_DOUBT * np.log(_SHRINKAGE_FACTORS) ** 2 / n_rows
    penalty, shrinkage = np.argwhere(scores <= scores.min() + EQUAL**2)[0]
    return Tuning(guess.loss, float(penalties[penalty]), float(shrinkages[shrinkage]))


def _held_out_errors(table: Table, fold: _Fold, path: _PruningPath, shrinkages: Array) -> Array:
    """Return float64 [n_nodes, n_shrinkages]: the held-out squared error of each node's answer."""
    trained = Moments.of(table.target, fold.nodes.statistics)
    held_out = Moments.of(table.target, fold.held_out)
    errors = held_out.squared_errors[:, None].repeat(len(shrinkages), axis=1)
    means = held_out.means[:, None, :]
    for nodes, answers in shrink_generations(path.by_depth, trained, shrinkages):
        errors[nodes] += held_out.weights[nodes, None] * ((answers - means[nodes]) ** 2).sum(axis=2)
    return errors
