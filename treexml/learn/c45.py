"""Quinlan's C4.5, release 8, with the choices and options that give the trees of Weka's J48.

`C45Splitter` takes the highest gain ratio among the features of at least mean gain. The grown tree
is then collapsed where it saves no training errors, and pruned by its estimated errors.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.data.entropy import information
from treexml.learn.engine.arrays import EQUAL, clear, copy, total
from treexml.learn.engine.information import (
    NO_GAIN,
    best_cut,
    binary_split_information,
    cut_penalty,
    known_weight,
    multiway_gain,
)
from treexml.learn.engine.nodes import (
    Nodes,
    Visit,
    copy_split,
    find_branches,
    generations,
    visit_children,
)
from treexml.learn.engine.splitter import (
    BELOW_MEAN_GAIN,
    ELIGIBLE,
    NO_FEATURE,
    NO_NET_GAIN,
    Candidates,
    Choice,
    OpenNode,
    fill_value_histogram,
    has_enough_rows,
    record,
)
from treexml.learn.engine.table import Table, growth_steps
from treexml.learn.engine.targets import add_rows, errors
from treexml.learn.losses import ClassLoss, Tuning
from treexml.learn.settings import C45Options, Settings
from treexml.runtime import jit
from treexml.runtime.jit import BUDGET, CANCELLED, STEPS, Meter, inner_kernel, kernel
from treexml.tree.routing import Rows

if TYPE_CHECKING:
    from treexml.learn.costs import Costs

# These are C4.5's own constants.
_MANY_VALUES = 0.3  # With this many values per training row, a feature's gain is inflated.
_MEAN_LEEWAY = 0.001  # How far below the mean a gain may be.
_SIDE_FRACTION = 0.1  # Each side of a cut needs this fraction of the mean class weight,
_SIDE_CAP = 25.0  # but no more than this weight.
_LEAST_SAVING = 0.001  # A subtree is collapsed unless it saves this many training errors.
_LEEWAY = 0.1 + EQUAL  # The simpler tree wins unless it makes this many more estimated errors.
_CONTINUITY = 0.5  # The usual correction, where a normal curve stands in for a binomial.

# When a tree of c45 or id3 is cut to a size, the log loss breaks ties between equal errors. One nat
# in every row counts as this many errors.
_TIE_BREAKER = 0.01

KEPT, MADE_LEAF, RAISED = range(3)  # What pruning can do with a node.


class C45Splitter(NamedTuple):
    min_leaf: float
    binary: bool  # Whether a nominal feature is split into one value and all the others.
    penalises_cuts: bool  # Whether a number pays for having many cuts to choose from.
    in_mean: Array  # bool [n_features]: see `features_in_mean`.

    @kernel
    def choose_split(self, table: Table, node: OpenNode, candidates: Candidates) -> Choice:
        _rate_features(self, table, node, candidates)
        return Choice(_highest_gain_ratio(candidates, self.in_mean), node.priors)


def features_in_mean(table: Table) -> Array:
    """Return which features count in the mean gain: those of few values, or else all."""
    n_values, n_rows = table.features.n_values, max(len(table.weights), table.weights.sum())
    has_few: Array = (n_values == 0) | (n_values < _MANY_VALUES * n_rows - EQUAL)
    return has_few if has_few.any() else ~has_few


@inner_kernel
def min_side(min_leaf: float, known: float, n_classes: int) -> float:
    """Return the weight that a cut must leave on each side, given the node's `known` weight."""
    return max(min_leaf, min(_SIDE_FRACTION * known / n_classes, _SIDE_CAP))


@inner_kernel
def _rate_features(
    splitter: C45Splitter, table: Table, node: OpenNode, candidates: Candidates
) -> None:
    """Record each feature's best split. Its score is the gain ratio."""
    routes, route_starts = candidates.routes
    for feature in range(len(candidates.status)):
        column, is_number = table.features.column[feature], table.features.n_values[feature] == 0
        gain, penalty, split_information = NO_GAIN, 0.0, 0.0
        if not is_number and splitter.binary:
            gain, split_information, value = _best_single_value(
                table, node, feature, splitter.min_leaf
            )
            for code in range(table.features.n_values[feature] if gain != NO_GAIN else 0):
                routes[route_starts[feature] + code] = code != value
        elif not is_number:
            gain, split_information = multiway_gain(table, node, feature, splitter.min_leaf)
        elif node.sorted_index.starts[column] < node.sorted_index.starts[column + 1]:
            least = min_side(splitter.min_leaf, known_weight(node, column), len(node.statistics))
            cut = best_cut(table, node, feature, least)
            candidates.cut[feature, 0], candidates.cut[feature, 1] = cut.below, cut.above
            gain = cut.gain
            if splitter.penalises_cuts and cut.n_cuts:
                penalty = cut_penalty(cut.n_cuts)
            if gain - penalty > EQUAL * node.weight:
                split_information = binary_split_information(
                    node.weight, cut.known_weight, cut.left_weight
                )
        if gain == NO_GAIN:
            continue
        net_gain = (gain - penalty) / node.weight
        ratio = net_gain / (split_information / node.weight) if split_information > 0 else 0.0
        record(candidates, feature, net_gain, penalty / node.weight, ratio)
        if is_number and gain - penalty <= EQUAL * node.weight:
            candidates.status[feature] = NO_NET_GAIN


@inner_kernel
def _best_single_value(
    table: Table, node: OpenNode, feature: int, min_leaf: float
) -> tuple[float, float, int]:
    """Find the value to split from all the others: the first with the highest gain ratio.

    Return the gain or NO_GAIN, the split information, and the value's code.
    """
    known_counts, others, histogram, codes = node.buffers
    n_values = fill_value_histogram(table, node, feature)
    clear(known_counts)
    for i in range(n_values):
        for k in range(len(known_counts)):
            known_counts[k] += histogram[i, k]
    before, known = information(known_counts), total(known_counts)
    best, best_ratio = (NO_GAIN, 0.0, 0), -1.0
    for i in range(n_values):
        size = total(histogram[i])
        if min(size, known - size) <= max(min_leaf - EQUAL, EQUAL):
            continue
        for k in range(len(others)):
            others[k] = known_counts[k] - histogram[i, k]
        constraints = node.constraints
        if not (
            has_enough_rows(constraints, histogram[i]) and has_enough_rows(constraints, others)
        ):
            continue
        gain = max(before - information(histogram[i]) - information(others), 0.0)
        split = binary_split_information(node.weight, known, size)
        if gain / split > best_ratio + EQUAL:
            best, best_ratio = (gain, split, codes[i]), gain / split
    return best


@inner_kernel
def mean_gain(status: Array, gains: Array, in_mean: Array) -> float:
    """Return the mean gain of the candidates that count, or infinity if there are none."""
    gain_sum, n_gains = 0.0, 0
    for feature in range(len(gains)):
        if in_mean[feature] and status[feature] > NO_NET_GAIN:
            gain_sum += gains[feature]
            n_gains += 1
    return gain_sum / n_gains if n_gains else np.inf


@inner_kernel
def _highest_gain_ratio(candidates: Candidates, in_mean: Array) -> int:
    """Rule out the candidates below the mean gain, and return the first best of the others."""
    least_gain = mean_gain(candidates.status, candidates.gain, in_mean) - _MEAN_LEEWAY
    chosen, best = NO_FEATURE, 0.0
    for feature in range(len(in_mean)):
        if candidates.status[feature] != ELIGIBLE:
            continue
        if candidates.gain[feature] < least_gain:
            candidates.status[feature] = BELOW_MEAN_GAIN
        elif candidates.score[feature] > best + EQUAL:
            chosen, best = feature, candidates.score[feature]
    return chosen


def simplify(table: Table, nodes: Nodes, rows: Rows, settings: Settings) -> None:
    """Collapse and prune `nodes` in place, as far as the settings ask. id3 does neither."""
    if settings.algorithm == "c45" and settings.c45.collapse:
        collapse(nodes)
    if settings.algorithm == "c45" and settings.c45.prune:
        prune(table, nodes, rows, settings.c45)


def quinlan_tuning(table: Table, costs: "Costs | None") -> Tuning:
    """Return the tuning of c45 and id3. Neither has a leaf penalty or shrinks its answers."""
    loss = ClassLoss(
        per_error=1.0,
        per_nat=_TIE_BREAKER / table.weights.sum(),
        per_squared_error=0.0,
        regrets=None if costs is None else costs.regrets,
    )
    return Tuning(loss, penalty=0.0, shrinkage=0.0)


def training_errors(nodes: Nodes) -> tuple[Array, Array]:
    """Return, by node, the errors that it would make as a leaf and those that its subtree makes."""
    as_leaf = nodes.statistics.sum(axis=1) - nodes.statistics.max(axis=1)
    as_grown = np.where(nodes.n_children, 0, as_leaf)
    for children, parents in reversed(list(generations(nodes))):
        np.add.at(as_grown, parents, as_grown[children])
    return as_leaf, as_grown


def collapse(nodes: Nodes) -> None:
    """Make a leaf of each subtree that makes no fewer training errors than a leaf would."""
    as_leaf, as_grown = training_errors(nodes)
    nodes.n_children[as_grown >= as_leaf - _LEAST_SAVING] = 0


class _Confidence(NamedTuple):
    level: float
    z: float  # The normal quantile of 1 - level.


@inner_kernel
def _estimated_errors(counts: Array, confidence: _Confidence) -> float:
    """Return C4.5's pessimistic estimate of a leaf's errors: their upper confidence limit.

    The limit is exact for no errors, Wilson's from one error on, and interpolated in between.
    """
    weight, wrong = total(counts), errors(counts)
    if weight < EQUAL:
        return 0.0
    if wrong >= 1:
        return wrong + _added_errors(weight, wrong, confidence.z)
    at_zero: float = weight * (1 - confidence.level ** (1 / weight))
    return wrong + at_zero + wrong * (_added_errors(weight, 1.0, confidence.z) - at_zero)


@inner_kernel
def _added_errors(n: float, wrong: float, z: float) -> float:
    """Return by how much Wilson's upper limit exceeds the `wrong` of `n` rows."""
    if wrong + _CONTINUITY >= n:
        return max(n - wrong, 0.0)
    rate = (wrong + _CONTINUITY) / n
    spread = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
    return n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n) - wrong


class _PruningOptions(NamedTuple):
    confidence: _Confidence
    raises: bool  # Whether a node's heaviest branch may take its place.
    explains: bool  # Whether to return a `PruningStep` for each decision.


class PruningStep(NamedTuple):
    """What pruning did with one node, and the estimated errors that decided it."""

    node: int
    action: int  # KEPT, MADE_LEAF or RAISED.
    as_subtree: float
    as_leaf: float
    as_branch: float  # Infinite if raising was not tried, or was abandoned as clearly worse.


class _Subtrees(NamedTuple):
    """What is known of each subtree that has been pruned."""

    errors: Array  # float64 [n_nodes]: estimated.
    shares_rows: Array  # int64 [n_nodes]: 1 if it tests a feature that has missing values.


def prune(
    table: Table, nodes: Nodes, rows: Rows, options: C45Options, explains: bool = False
) -> list[PruningStep]:
    """Prune `nodes`, which were grown on `rows`, in place.

    Return what was decided at each node if `explains`, or else [].
    """
    from statistics import NormalDist

    confidence = _Confidence(options.confidence, NormalDist().inv_cdf(1 - options.confidence))
    pruning = _PruningOptions(confidence, options.subtree_raising, explains)
    reorderable = Rows(rows.indices.astype(np.int32), rows.weights.copy())
    return jit.run("Pruning", growth_steps(table), _prune, table, nodes, reorderable, pruning)


@kernel
def _prune(
    table: Table, nodes: Nodes, all_rows: Rows, pruning: _PruningOptions, meter: Meter
) -> list[PruningStep]:
    """Prune from the bottom up.

    Each inner node is visited twice. The first visit counts its rows and hands them to its
    children. The second keeps the subtree, makes it a leaf, or raises its heaviest branch into its
    place.
    """
    confidence, raises, explains = pruning
    decisions = [PruningStep(0, KEPT, 0.0, 0.0, 0.0)]
    decisions.pop()  # The item was there only to tell Numba the list's type.
    n_nodes, by_known_weight = len(nodes.feature), np.zeros(0)
    subtrees = _Subtrees(np.zeros(n_nodes), np.zeros(n_nodes, np.int64))
    is_counted = np.zeros(n_nodes, np.int8)
    visits = [Visit(0, all_rows)]
    while visits and meter[BUDGET] != CANCELLED:
        visit = visits.pop()
        node, rows = visit
        meter[STEPS] += len(rows.indices)
        if not is_counted[node]:
            clear(nodes.statistics[node])
            add_rows(table.target, rows, nodes.statistics, node)
            subtrees.errors[node] = _estimated_errors(nodes.statistics[node], confidence)
            if nodes.n_children[node]:
                is_counted[node] = 1
                visits.append(visit)
                visit_children(table, nodes, visit, by_known_weight, visits)
            continue

        is_counted[node] = 0  # If a subtree is raised, all of it is counted again.
        as_leaf = subtrees.errors[node]
        _sum_children(table, nodes, subtrees, node)
        as_subtree, as_branch = subtrees.errors[node], math.inf
        heaviest = _heaviest_child(nodes, node)
        if raises and nodes.n_children[heaviest]:
            as_branch = _errors_if_raised(
                table, nodes, subtrees, visit, heaviest, confidence, meter
            )
        action = KEPT
        if as_leaf < min(as_subtree, as_branch) + _LEEWAY:
            action, subtrees.errors[node] = MADE_LEAF, as_leaf
            nodes.n_children[node] = subtrees.shares_rows[node] = 0
        elif as_branch < as_subtree + _LEEWAY:
            action = RAISED
            copy_split(nodes, heaviest, nodes, node)
            visits.append(visit)
        if explains:
            decisions.append(
                PruningStep(node, action, float(as_subtree), float(as_leaf), float(as_branch))
            )
    return decisions


@inner_kernel
def _sum_children(table: Table, nodes: Nodes, subtrees: _Subtrees, node: int) -> None:
    """Fill in a node's items of `subtrees` from those of its children."""
    subtrees.errors[node] = 0
    subtrees.shares_rows[node] = table.features.has_missing[nodes.feature[node]]
    for child in range(nodes.first_child[node], nodes.first_child[node] + nodes.n_children[node]):
        subtrees.errors[node] += subtrees.errors[child]
        subtrees.shares_rows[node] |= subtrees.shares_rows[child]


@inner_kernel
def _heaviest_child(nodes: Nodes, node: int) -> int:
    """Return the child with the most weight, and the last one on a tie."""
    heaviest, most = 0, 0.0
    for child in range(nodes.first_child[node], nodes.first_child[node] + nodes.n_children[node]):
        weight = total(nodes.statistics[child])
        if weight > most - EQUAL:
            heaviest, most = child, weight
    return heaviest


@kernel
def _errors_if_raised(
    table: Table,
    nodes: Nodes,
    subtrees: _Subtrees,
    parent: Visit,
    child: int,
    confidence: _Confidence,
    meter: Meter,
) -> float:
    """Return the estimated errors of a child's subtree if it got all the rows of its parent.

    The sum only grows, so this returns infinity once the parent's subtree is clearly better.
    If no row is shared between branches, the child's own rows would land where they did before.
    Then only its siblings' rows are sent down, which keeps long thin trees quick to prune.
    """
    rows, estimate, adds_only = parent.rows, 0.0, not subtrees.shares_rows[parent.node]
    if adds_only:
        branches = find_branches(table, nodes, parent.node, rows)
        rows = _rows_outside(rows, branches, child - nodes.first_child[parent.node])
        estimate = subtrees.errors[child]
    counts, by_known_weight = np.zeros((1, table.target.n_statistics)), np.zeros(0)
    visits = [Visit(child, rows)]
    while visits:
        if estimate >= subtrees.errors[parent.node] + _LEEWAY or meter[BUDGET] == CANCELLED:
            return math.inf
        visit = visits.pop()
        node, rows = visit
        meter[STEPS] += len(rows.indices)
        if not len(rows.indices):
            continue
        if nodes.n_children[node]:
            visit_children(table, nodes, visit, by_known_weight, visits)
            continue
        clear(counts[0])
        if adds_only:
            copy(nodes.statistics[node], counts[0])
            estimate -= subtrees.errors[node]
        add_rows(table.target, rows, counts, 0)
        estimate += _estimated_errors(counts[0], confidence)
    return estimate


@kernel
def _rows_outside(rows: Rows, branches: Array, branch: int) -> Rows:
    """Return the rows that do not take `branch`."""
    indices, weights, n = np.empty(len(branches), np.int32), np.empty(len(branches)), 0
    for i in range(len(branches)):
        if branches[i] != branch:
            indices[n], weights[n] = rows.indices[i], rows.weights[i]
            n += 1
    return Rows(indices[:n], weights[:n])
