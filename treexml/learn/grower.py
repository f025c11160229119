"""Working on one node of a tree: its candidate splits, and growth below it.

`fit`, `gains` and `steering` all go through a `Grower`:

    grower = Grower(training, settings)
    best = grower.candidates(grower.root)[0]
    subtree = grower.draft(grower.grow(GrowingNode(rows, depth=1)))
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.data.roles import Training
from treexml.learn.c45 import C45Splitter, features_in_mean
from treexml.learn.draft import Draft, decode_split, decode_thresholds, make_draft
from treexml.learn.engine.arrays import Ragged
from treexml.learn.engine.grow import Task, grow_tree, rate_node, stopping_rule
from treexml.learn.engine.nodes import Nodes
from treexml.learn.engine.splitter import (
    NO_FEATURE,
    NO_SPLIT,
    Candidates,
    Constraints,
    Splitter,
    make_candidates,
    threshold_code,
)
from treexml.learn.engine.table import (
    features_of,
    growth_steps,
    known_features,
    make_table,
    select_entries,
    sort_entries,
)
from treexml.learn.engine.targets import NumberTarget, Target, make_target
from treexml.learn.settings import Settings
from treexml.tree import ROOT, KnownSplit, Split
from treexml.tree.routing import Rows, select_rows


@dataclass(frozen=True, eq=False)
class GrowingNode:
    """A node's rows. They can be any subset of the table, such as the training rows of a fold."""

    rows: Rows
    depth: int = 0


class Candidate(NamedTuple):
    """One attribute's best split of a node. The numbers are as in the engine's `Candidates`."""

    attribute: int
    split: Split | None  # None if the status is NO_SPLIT.
    status: int  # NO_SPLIT, NO_NET_GAIN, BELOW_MEAN_GAIN or ELIGIBLE.
    is_chosen: bool  # Whether growth takes this split, unless the stopping rule makes a leaf.
    gain: float = 0.0
    penalty: float = 0.0
    score: float = 0.0


class Grower:
    """Training rows that are laid out once, so that many nodes can be rated and grown.

    Rows without weight are dropped, so `Rows` index `self.training.data`. With costs, the weights
    of `table` and of all nodes are multiplied by the class weights.
    """

    def __init__(self, training: Training, settings: Settings) -> None:
        if not training.data.weights.all():
            training = training.take(np.flatnonzero(training.data.weights))
        self.training, has_min_leaf = training, settings.min_leaf is not None
        self.settings = settings = settings.for_target(training.data.attributes[training.target])
        self.costs = None
        if settings.has_costs:
            from treexml.learn.costs import costs_for

            self.costs = costs_for(training, settings)
        known = known_features(training, settings.algorithm == "compact")
        self.attributes = features_of(training) + known  # The attribute of each feature.
        self.table = table = make_table(training, known)
        if self.costs is not None:
            class_weights = self.costs.class_weights[table.target.values]
            self.table = table._replace(weights=table.weights * class_weights)
        self.stopping = stopping_rule(
            self.table, settings.leaf_weight, settings.max_depth, self._make_constraints()
        )
        self.root = GrowingNode(select_rows(self.table.weights))
        self._splitter = _make_splitter(self, has_min_leaf)

    def rate(self, node: GrowingNode) -> tuple[Candidates, int]:
        """Run the splitter on a node. Return its candidates, and the feature that it chooses."""
        if not node.rows.weights.any():
            return make_candidates(self.table, self._splitter), NO_FEATURE
        index = self._sorted_index
        if node is not self.root:
            index = select_entries(self.table, index, node.rows)
        task = self._make_task(node, index)
        rated, choice = rate_node(self.table, self._splitter, self.stopping, task)
        return rated, int(choice.feature)

    def candidates(self, node: GrowingNode) -> list[Candidate]:
        """Return one candidate for each attribute that may be tested, best first."""
        rated, chosen = self.rate(node)
        candidates = []
        for feature, attribute in enumerate(self.attributes):
            if (status := int(rated.status[feature])) == NO_SPLIT:
                candidates.append(Candidate(attribute, None, status, is_chosen=False))
                continue
            split, is_chosen = self._decode(rated, feature), feature == chosen
            gain, penalty = float(rated.gain[feature]), float(rated.penalty[feature])
            score = float(rated.score[feature])
            candidates.append(Candidate(attribute, split, status, is_chosen, gain, penalty, score))
        best: dict[int, Candidate] = {}  # An attribute may have a second feature, for its blanks.
        for candidate in sorted(candidates, key=lambda c: (not c.is_chosen, -c.status, -c.score)):
            best.setdefault(candidate.attribute, candidate)
        return list(best.values())

    def grow(self, node: GrowingNode, n_trees: int = 1, is_last: bool = False) -> Nodes:
        """Grow the unpruned subtree whose root is `node`.

        `n_trees` is how many such trees the caller will grow, which decides whether to compile.
        `is_last` lets growth from the root overwrite the sorted index, which saves copying it.
        """
        if is_last and node is self.root:
            index = self._sorted_index
            del self._sorted_index  # It would be sorted again if it were needed after all.
        elif node is self.root:
            index = self._sorted_index._replace(items=self._sorted_index.items.copy())
        else:
            index = select_entries(self.table, self._sorted_index, node.rows)
        task, steps = self._make_task(node, index), growth_steps(self.table) * n_trees
        source = self.training.data.source
        return grow_tree(self.table, self._splitter, self.stopping, task, steps, source)

    def grow_alone(self, rows: Rows) -> Nodes:
        """Grow c45's or id3's tree with the limits that it would have if `rows` were all rows."""
        settings, splitter = self.settings, self._splitter
        alone = self.table._replace(weights=rows.weights)  # The limits read no other row data.
        stopping = stopping_rule(
            alone, settings.leaf_weight, settings.max_depth, self.stopping.constraints
        )
        if isinstance(splitter, C45Splitter):
            splitter = splitter._replace(in_mean=features_in_mean(alone))
        index = select_entries(self.table, self._sorted_index, rows)
        task, source = self._make_task(GrowingNode(rows), index), self.training.data.source
        return grow_tree(self.table, splitter, stopping, task, growth_steps(self.table), source)

    def draft(self, nodes: Nodes) -> Draft:
        """Return grown nodes with the splits of a finished tree."""
        return make_draft(nodes, self.table, self.attributes)

    @cached_property
    def groups(self) -> Array | None:
        """For each row, a number that it shares with its subject's other rows, or its copies."""
        return self.training.find_groups()

    @cached_property
    def repetition(self) -> float:
        """How many rows compact counts as one, if it prunes: k for rows that are given k times."""
        if not self.settings.prune or self.groups is None:
            return 1.0
        from treexml.data.groups import design_effect, times_given

        measure = times_given if self.training.groups is None else design_effect
        target = self.table.target
        return measure(self.groups, target.values, not isinstance(target, NumberTarget))

    @cached_property
    def observed_target(self) -> Target:
        """The target for the figures that people see, in which wild values count in full."""
        data, index = self.training.data, self.training.target
        return make_target(data.array(index), data.weights, len(data.attributes[index].values))

    def _make_constraints(self) -> Constraints:
        directions = np.zeros(len(self.attributes), np.int64)
        if self.settings.monotone:
            from treexml.learn.steering.wishes import Wishes

            for attribute, sign in Wishes.of(self.training, self.settings).signs.items():
                directions[self.attributes.index(attribute)] = sign
        min_rows = self.settings.least_rows(float(self.training.data.weights.sum()))
        ones = np.ones(self.table.target.n_statistics)
        return Constraints(
            min_rows, 1 / self.costs.class_weights if self.costs else ones, directions
        )

    @cached_property
    def _sorted_index(self) -> Ragged:
        return sort_entries(self.table)

    def _make_task(self, node: GrowingNode, index: Ragged) -> Task:
        # These are copies, since growth reorders the rows.
        rows = Rows(node.rows.indices.astype(np.int32), node.rows.weights.astype(np.float64))
        nothing = np.zeros((0, self.table.target.n_statistics))
        return Task(ROOT, node.depth, rows, index, nothing, NO_FEATURE, nothing, False)

    def _decode(self, rated: Candidates, feature: int) -> Split:
        if self.table.features.asks_known[feature]:
            return KnownSplit(self.attributes[feature])
        n_values, threshold = int(self.table.features.n_values[feature]), 0.0
        if not n_values:
            code = threshold_code(self.table, feature, *rated.cut[feature].tolist())
            threshold = decode_thresholds(self.table, np.array([feature]), np.array([code])).item()
        route = rated.routes.at(feature).tobytes()
        missing_branch = int(rated.missing_branch[feature])
        return decode_split(self.attributes[feature], n_values, threshold, route, missing_branch)


def sum_groups(target: Target, rows: Rows, groups: Array, n_groups: int) -> Array:
    """Return float64 [n_groups, n_statistics], where `groups` has the group of each row."""
    values, n_statistics = target.values.take(rows.indices), target.n_statistics
    if isinstance(target, NumberTarget):
        terms = rows.weights, rows.weights * values, rows.weights * values * values
        sums = [np.bincount(groups, term, n_groups) for term in terms]
        return np.column_stack(sums).astype(np.float64)
    cells = np.bincount(groups * n_statistics + values, rows.weights, n_groups * n_statistics)
    return cells.reshape(n_groups, n_statistics).astype(np.float64)


def _make_splitter(grower: Grower, has_min_leaf: bool) -> Splitter:
    table, settings = grower.table, grower.settings
    if settings.algorithm == "c45":
        options, in_mean = settings.c45, features_in_mean(table)
        return C45Splitter(options.min_leaf, options.binary, options.mdl_correction, in_mean)
    if settings.algorithm == "id3":
        from treexml.learn.id3 import Id3Splitter

        return Id3Splitter(settings.leaf_weight)
    from treexml.learn.compact.classes import CompactSplitter, make_prior_bins
    from treexml.learn.compact.numbers import VarianceSplitter

    repetition = grower.repetition
    min_leaf = settings.leaf_weight * (1 if has_min_leaf else repetition)
    if isinstance(table.target, NumberTarget):
        return VarianceSplitter(min_leaf, repetition)
    bins = make_prior_bins(table)
    limits.COUNTS.check(len(bins.tops) * table.target.n_statistics, grower.training.data.source, 1)
    return CompactSplitter(min_leaf, repetition, bins)
