"""`TreeBuilder`, the one way to make a `Tree`. The learners, loader and importers all use it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.notation import SECONDS
from treexml.data.summary import round_weight
from treexml.tree.outcomes import Classes, Number, Outcome
from treexml.tree.splits import MissingRule, Split
from treexml.tree.tree import NO_NODE, About, Tree

ROOT = 0
_ROUNDED_FROM = 1e10  # A smaller whole number has no digits to round away.

_T = TypeVar("_T")
_Numbers = Sequence[float] | Array


class TreeBuilder:
    """Start from `ROOT`, and make each node a split or a leaf, in any order.

        builder = TreeBuilder(attributes, target)
        low, high = builder.split(ROOT, ThresholdSplit(attribute=0, threshold=75))
        builder.leaf(low, counts=[2, 0])
        builder.leaf(high, counts=[0, 3])
        tree = builder.build()

    The target's kind decides between classes and a number. `costs` are actual x predicted class.
    `source` is the file to name in an error if the tree exceeds a limit.
    """

    def __init__(
        self,
        attributes: Sequence[Attribute],
        target: int,
        *,
        costs: Array | None = None,
        missing: MissingRule = MissingRule.SPREAD,
        source: str | None = None,
    ) -> None:
        self._attributes, self._target = tuple(attributes), target
        self._missing, self._source = missing, source
        self._outcome: Outcome = Number()
        if attributes[target].kind == "nominal":
            self._outcome = Classes(attributes[target].values, costs)
        self._n_nodes = 1
        # These are keyed by node, numbered in order of creation.
        self._splits: dict[int, Split] = {}
        self._children: dict[int, range] = {}
        self._counts: dict[int, _Numbers] = {}
        self._answers: dict[int, _Numbers] = {}
        self._labels: dict[int, int] = {}
        self._deviations: dict[int, float] = {}
        self._means: dict[int, float] = {}
        self._fixed: set[int] = set()
        self._notes: dict[int, str] = {}

    def split(self, node: int, split: Split) -> range:
        """Make a node a split, and return its new children, one for each branch."""
        children = range(self._n_nodes, self._n_nodes + split.n_branches)
        self._n_nodes = children.stop
        limits.NODES.check(self._n_nodes, self._source, 1)
        self._splits[node], self._children[node] = split, children
        return children

    def leaf(
        self,
        node: int,
        *,
        counts: _Numbers | None = None,
        answer: _Numbers | None = None,
        label: int | None = None,
        deviation: float | None = None,
        mean: float | None = None,
        fixed: bool = False,
    ) -> None:
        """Make a node a leaf. It needs `counts`, `answer` or `label`. A later call adds to it.

        Args:
            counts: The training weight per class, or the one weight of a numeric target.
                Without them the leaf weighs one row.
            answer: The probabilities, if they are not the counts over their sum; or the number.
            label: The class, which must be one that the answer and the costs allow, unless `fixed`.
            deviation: The standard deviation of a numeric target in this leaf.
            mean: The mean of a numeric target in this leaf, if `answer` is another number.
            fixed: Whether a person chose the `label`, or the number.
        """
        if counts is not None:
            self._counts[node] = counts
        if answer is not None:
            self._answers[node] = answer
        if label is not None:
            self._labels[node] = label
        if deviation is not None:
            self._deviations[node] = deviation
        if mean is not None:
            self._means[node] = mean
        if fixed:
            self._fixed.add(node)

    def leaves(
        self,
        nodes: list[int],
        counts: Array,
        answers: Array | None = None,
        deviations: Mapping[int, float] | None = None,
        means: Mapping[int, float] | None = None,
    ) -> None:
        """Like `leaf`, for many nodes at once. The arrays have one row per node."""
        self._counts.update(zip(nodes, counts, strict=True))
        if answers is not None:
            self._answers.update(zip(nodes, answers, strict=True))
        self._deviations.update(deviations or {})
        self._means.update(means or {})

    def note(self, node: int, text: str) -> None:
        """Attach a person's remark to the branch that leads to a node."""
        self._notes[node] = text

    def build(self, about: About | None = None, *, verbatim: bool = False) -> Tree:
        """Return the tree, with its nodes renumbered in document order.

        Counts are rounded as a file stores them, and attributes that no split tests lose their
        values, which may be private, and their unit, which would need format 3. `verbatim` skips
        both steps, for a tree that is loaded from a file. A mean that equals its leaf's answer is
        dropped.
        """
        limits.COUNTS.check(self._n_nodes * self._outcome.n_outputs, self._source, 1)
        order, parents = self._document_order()

        def renumber(by_node: dict[int, _T]) -> dict[int, _T]:
            if not by_node:
                return {}
            return {new: by_node[old] for new, old in enumerate(order) if old in by_node}

        answers, counts = self._to_array(self._answers, np.nan), self._to_array(self._counts, 0)
        uncounted = set(order) - self._splits.keys() - self._counts.keys()
        for node in uncounted:
            counts[node, self._uncounted_output(node, answers)] = 1
        means = {node: mean for node, mean in self._means.items() if mean != answers[node, 0]}
        return Tree(
            attributes=self._attributes if verbatim else self._without_untested_details(),
            target=self._target,
            outcome=self._outcome,
            missing=self._missing,
            parents=tuple(parents),
            splits=renumber(self._splits),
            leaf_counts=counts[order] if verbatim else round_counts(counts[order]),
            leaf_answers=answers[order],
            leaf_labels=renumber(self._labels),
            leaf_deviations=renumber(self._deviations),
            leaf_means=renumber(means),
            fixed=frozenset(renumber(dict.fromkeys(self._fixed))),
            uncounted=frozenset(renumber(dict.fromkeys(uncounted))),
            notes=renumber(self._notes),
            about=about or About(),
        )

    def _document_order(self) -> tuple[list[int], list[int]]:
        """Return two lists in document order: each node's old number, and its parent's new one."""
        order, parents = [ROOT], [NO_NODE]
        # A stack of inner nodes: the new number of each, and its children not yet visited.
        open_nodes = [(ROOT, iter(self._children.get(ROOT, ())))]
        while open_nodes:
            parent, children = open_nodes[-1]
            for node in children:
                order.append(node)
                parents.append(parent)
                if node in self._children:
                    open_nodes.append((len(order) - 1, iter(self._children[node])))
                    limits.DEPTH.check(len(open_nodes), self._source, 1)
                    break
            else:
                open_nodes.pop()
        return order, parents

    def _to_array(self, by_node: dict[int, _Numbers], fill_value: float) -> Array:
        """Return a nodes x outputs array, with `fill_value` for the nodes that have no entry."""
        table = np.full((self._n_nodes, self._outcome.n_outputs), fill_value, float)
        if by_node:
            table[list(by_node)] = np.array(list(by_node.values()), float)
        return table

    def _uncounted_output(self, node: int, answers: Array) -> int:
        """Return the output that gets the weight of a leaf without counts, which is one row."""
        if isinstance(self._outcome, Number):
            return 0
        if node in self._labels:
            return self._labels[node]
        assert node in self._answers, "a node was made neither a split nor a leaf"
        return int(self._outcome.decide(answers[[node]])[0])

    def _without_untested_details(self) -> tuple[Attribute, ...]:
        used = {split.attribute for split in self._splits.values()} | {self._target}
        attributes = list(self._attributes)
        for index, attribute in enumerate(attributes):
            if index not in used and (attribute.values or attribute.unit not in (None, SECONDS)):
                attributes[index] = replace(attribute, values=(), unit=None)
        return tuple(attributes)


def round_counts(exact: Array) -> Array:
    """Round counts as a model file stores them."""
    counts = exact.copy()
    inexact = (counts != np.floor(counts)) | (counts >= _ROUNDED_FROM)
    counts[inexact] = [round_weight(count) for count in counts[inexact].tolist()]
    return counts
