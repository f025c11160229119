"""`Tree`, the finished model, and the importance of its attributes.

A tree is immutable. It is stored flat, as arrays and maps by node, so nothing needs recursion.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.entropy import weighted_entropy
from treexml.data.notation import format_number
from treexml.data.summary import ColumnSummary
from treexml.tree.outcomes import Classes, Number, Outcome
from treexml.tree.splits import Condition, KnownSplit, MissingRule, Split, SubsetSplit

FORMAT_VERSION = 2  # That of a new model, unless it has something that needs a later one.
NO_NODE = -1

Direction = Literal["up", "down"]


@dataclass(frozen=True)
class About:
    """The metadata of a model file. None of it affects the tree's answers."""

    relation: str = ""
    settings: Mapping[str, str] = field(default_factory=dict)
    note: str = ""
    summaries: Mapping[int, ColumnSummary] = field(default_factory=dict)  # By tested attribute.
    schema_location: str | None = None
    version: int = FORMAT_VERSION
    bare: bool = False  # If so, the file has no header, and domains hold only the values in use.
    # By attribute: the only way that the answer may move as the attribute's value rises.
    monotone: Mapping[int, Direction] = field(default_factory=dict)
    positive: int | None = None  # The class whose probability `monotone` speaks of.


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A decision tree. Make one with a `TreeBuilder`.

    Nodes are numbered in document order: the root is 0, and a parent precedes its children. The
    fields hold what a model file states, and the properties derive the rest for every node. In
    array shapes, "outputs" are the classes, or the one number of a regression.
    """

    attributes: tuple[Attribute, ...]
    target: int
    outcome: Outcome
    missing: MissingRule
    parents: tuple[int, ...]  # NO_NODE for the root.
    splits: Mapping[int, Split]  # Of each inner node. Its children are its branches, in order.
    leaf_counts: Array  # Nodes x outputs: training weight. Zero at inner nodes.
    leaf_answers: Array  # Nodes x outputs. NaN where the answer follows from the counts.
    leaf_labels: Mapping[int, int]  # The class that a leaf states, which settles ties.
    leaf_deviations: Mapping[int, float]  # The standard deviation of a numeric target.
    leaf_means: Mapping[int, float]  # The mean of a numeric target, where it is not the answer.
    fixed: frozenset[int]  # Leaves whose class or number a person chose.
    uncounted: frozenset[int]  # Leaves that state no counts, and so weigh one row.
    notes: Mapping[int, str]  # By the node that the branch leads to.
    about: About

    def __post_init__(self) -> None:
        _freeze(self.leaf_counts)
        _freeze(self.leaf_answers)

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def classes(self) -> tuple[str, ...]:
        """The class labels. Empty for a numeric target."""
        return self.attributes[self.target].values

    @property
    def bare(self) -> bool:
        return self.about.bare

    @property
    def has_counts(self) -> bool:
        """Whether any leaf states its training weight. If none does, each weighs one row."""
        return len(self.uncounted) < len(self.leaves)

    # The structure.

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        children: list[list[int]] = [[] for _ in self.parents]
        for node in range(1, len(self)):
            children[self.parents[node]].append(node)
        return tuple(map(tuple, children))

    @cached_property
    def leaves(self) -> tuple[int, ...]:
        """The leaves in document order. Users know a leaf by its position here, counted from 1."""
        return tuple(node for node in range(len(self)) if node not in self.splits)

    @cached_property
    def leaf_numbers(self) -> Array:
        """By node: the number that users know a leaf by, or 0 for an inner node."""
        numbers = np.zeros(len(self), np.intp)
        numbers[list(self.leaves)] = np.arange(1, len(self.leaves) + 1)
        return _freeze(numbers)

    @cached_property
    def n_leaves_below(self) -> Array:
        """By node: the number of leaves in its subtree, which is 1 for a leaf."""
        return _freeze(self.sums_below((self.leaf_numbers > 0).astype(np.intp)))

    @cached_property
    def depths(self) -> tuple[int, ...]:
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        return tuple(depths)

    @cached_property
    def depth(self) -> int:
        return max(self.depths)

    def path(self, node: int) -> list[int]:
        """Return the nodes from just below the root down to `node`."""
        nodes = []
        while node:
            nodes.append(node)
            node = self.parents[node]
        return nodes[::-1]

    def walk(self) -> Iterator[tuple[int, bool]]:
        """Yield each node twice, like XML tags: with True on entering it, and False on leaving."""
        open_nodes: list[int] = []
        for node, parent in enumerate(self.parents):
            while open_nodes and open_nodes[-1] != parent:
                yield open_nodes.pop(), False
            open_nodes.append(node)
            yield node, True
        while open_nodes:
            yield open_nodes.pop(), False

    # How records are routed.

    @cached_property
    def conditions(self) -> dict[int, Condition]:
        """By node, except the root: the condition of the branch that leads to it."""
        return {
            child: condition
            for node, split in self.splits.items()
            for child, condition in zip(self.children[node], split.conditions, strict=True)
        }

    @cached_property
    def defaults(self) -> frozenset[int]:
        """The nodes that a default branch leads to."""
        return frozenset(
            self.children[node][split.default]
            for node, split in self.splits.items()
            if split.default is not None
        )

    @cached_property
    def tested(self) -> tuple[int, ...]:
        """The attributes that some split tests, in declared order."""
        return tuple(sorted({split.attribute for split in self.splits.values()}))

    @cached_property
    def tested_for_presence(self) -> frozenset[int]:
        """The attributes that some known split tests."""
        return frozenset(s.attribute for s in self.splits.values() if isinstance(s, KnownSplit))

    @cached_property
    def has_gaps(self) -> bool:
        """Whether some split has no branch for a known value, as may be so in a bare tree."""
        return any(
            len(split.routes) < len(self.attributes[split.attribute].values)
            for split in self.splits.values()
            if isinstance(split, SubsetSplit)
        )

    @cached_property
    def shares(self) -> Array:
        """By node: the fraction that it receives of a record that is unplaced at its parent.

        This covers every rule for missing values. A default branch gets 1, and its siblings 0. If
        all siblings get 0, the record stops at their parent.
        """
        shares = np.zeros(len(self))
        if self.missing is MissingRule.SPREAD:
            parents = self._parents[1:]
            shares[1:] = 1 / np.bincount(parents)[parents]  # For a parent that no row reached.
            totals = self.weights[parents]
            np.divide(self.weights[1:], totals, out=shares[1:], where=totals > 0)
        for node in self.defaults:
            shares[list(self.children[self.parents[node]])] = 0
            shares[node] = 1
        shares[0] = 1
        return _freeze(shares)

    def stops_at(self, node: int) -> bool:
        """Whether a record that is unplaced at an inner node gets that node's own answer."""
        return self.missing is MissingRule.STOP and self.splits[node].default is None

    # The counts and predictions of each node.

    @cached_property
    def counts(self) -> Array:
        """Nodes x outputs: the training weight at or below each node."""
        return _freeze(self.sums_below(self.leaf_counts))

    @cached_property
    def weights(self) -> Array:
        """By node: the total training weight that reached it."""
        return _freeze(self.counts.sum(axis=1))

    @cached_property
    def answers(self) -> Array:
        """Nodes x outputs: the probabilities, or the number, that each node predicts.

        An inner node has the weighted mean of its leaves. A node that no row reached, and that
        states no answer, takes its parent's.
        """
        has_answer = ~np.isnan(self.leaf_answers[:, 0])
        weights, counts = self._scale * self.weights[:, None], self._scale * self.leaf_counts
        weighted = np.where(has_answer[:, None], self.leaf_answers * weights, counts)
        reached = self.weights > 0
        answers = np.full(self.counts.shape, 1 / self.outcome.n_outputs)
        answers[reached] = self.sums_below(weighted)[reached] / weights[reached]
        answers[has_answer] = self.leaf_answers[has_answer]
        follows_parent = ~reached & ~has_answer
        for level in self._levels:
            followers = level[follows_parent[level]]
            answers[followers] = answers[self._parents[followers]]
        return _freeze(answers)

    @cached_property
    def votes(self) -> Array:
        """Nodes x outputs: like `answers`, but a fixed leaf is certain of its class.

        Decisions come from these, so a fixed leaf also counts for a record that it only shares.
        """
        if not self.fixed or isinstance(self.outcome, Number):
            return self.answers
        votes, fixed = self.answers.copy(), list(self.fixed)
        votes[fixed] = 0
        votes[fixed, [self.leaf_labels[leaf] for leaf in fixed]] = 1
        return self._average_leaves(votes)

    @cached_property
    def means(self) -> Array:
        """By node: the observed mean of a numeric target. A node without rows has its answer."""
        means = self.answers.copy()
        means[list(self.leaf_means), 0] = list(self.leaf_means.values())
        return self._average_leaves(means)[:, 0]

    def _average_leaves(self, by_node: Array) -> Array:
        """Give each inner node that has rows the weighted mean of its leaves' values, in place."""
        is_leaf, weights = self.leaf_numbers > 0, self._scale * self.weights[:, None]
        sums = self.sums_below(np.where(is_leaf[:, None], by_node * weights, 0))
        averaged = ~is_leaf & (self.weights > 0)
        by_node[averaged] = sums[averaged] / weights[averaged]
        return _freeze(by_node)

    @cached_property
    def _scale(self) -> float:
        """A factor for the weights that keeps weighted sums from overflowing.

        It is a power of two, and so changes no digit of a mean.
        """
        return math.ldexp(1, -max(0, math.frexp(self.weights[0])[1]))

    @cached_property
    def decisions(self) -> Array:
        """By node: the class index, or the number, for a record that ends at that node alone.

        For a record that ends at several nodes, `outcome` decides from their blended votes.
        """
        decisions = self.outcome.decide(self.votes)
        if isinstance(self.outcome, Classes):
            decisions[list(self.leaf_labels)] = list(self.leaf_labels.values())
        return _freeze(decisions)

    @cached_property
    def decimals(self) -> int:
        """For a numeric target: the most decimal places that a leaf's number or mean has."""
        numbers = {*self.decisions[list(self.leaves)].tolist(), *self.leaf_means.values()}
        return max(len(format_number(number).partition(".")[2]) for number in numbers)

    def sums_below(self, by_leaf: Array) -> Array:
        """Sum an array over each node's subtree. It is indexed by node, and zero at inner ones."""
        sums = by_leaf.copy()
        for level in reversed(self._levels):
            np.add.at(sums, self._parents[level], sums[level])
        return sums

    @cached_property
    def _parents(self) -> Array:
        return np.array(self.parents)

    @cached_property
    def _levels(self) -> list[Array]:
        """The nodes at each depth below the root."""
        depths = np.array(self.depths)
        return np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths)))[1:-1]


def _freeze(array: Array) -> Array:
    array.flags.writeable = False
    return array


def importance(tree: Tree) -> dict[str, float]:
    """Return each tested attribute's share of the entropy, or variance, that the splits remove.

    The largest comes first.
    """
    removed = (
        _variance_removed(tree) if isinstance(tree.outcome, Number) else _entropy_removed(tree)
    )
    by_attribute = dict.fromkeys(tree.tested, 0.0)
    for node, split in tree.splits.items():
        by_attribute[split.attribute] += max(float(removed[node]), 0.0)
    total = sum(by_attribute.values()) or 1.0
    ranked = sorted(by_attribute, key=lambda index: -by_attribute[index])
    return {tree.attributes[index].name: by_attribute[index] / total for index in ranked}


def _entropy_removed(tree: Tree) -> Array:
    entropies = weighted_entropy(tree.counts)
    removed: Array = entropies - _sum_over_children(tree, entropies[1:])
    return removed


def _variance_removed(tree: Tree) -> Array:
    """By node: the weighted sum of squared differences between its mean and its children's."""
    means = tree.means / (np.abs(tree.means).max() or 1)  # Very large numbers would overflow.
    steps = means[1:] - means[list(tree.parents[1:])]
    return _sum_over_children(tree, tree.weights[1:] * steps**2)


def _sum_over_children(tree: Tree, below_root: Array) -> Array:
    """Sum an array over each node's children. The array has no entry for the root."""
    return np.bincount(np.array(tree.parents[1:], np.intp), below_root, len(tree))
