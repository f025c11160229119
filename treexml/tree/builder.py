"""Putting a `Tree` together, for the learners, the loader and the importers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.summary import rounded_weight
from treexml.tree.outcomes import Classes, Number, Outcome
from treexml.tree.splits import Missing, Split
from treexml.tree.tree import NO_NODE, About, Tree

ROOT = 0
_EXACT_BELOW = 1e10  # A smaller whole number has no digits to round away.

Numbers = Sequence[float] | Array


class _Leaf(NamedTuple):
    counts: Numbers | None
    answer: Numbers | None
    label: int | None
    deviation: float | None


class TreeBuilder:
    """Start from `ROOT`, and make each node a split or a leaf, in any order.

        builder = TreeBuilder(attributes, target)
        low, high = builder.split(ROOT, ThresholdSplit(attribute=0, threshold=75))
        builder.leaf(low, counts=[2, 0])
        builder.leaf(high, counts=[0, 3])
        tree = builder.build()

    The target's kind decides between classes and a number. `costs` are actual x predicted class.
    `source` is the file that a refusal names.
    """

    def __init__(
        self,
        attributes: Sequence[Attribute],
        target: int,
        *,
        costs: Array | None = None,
        missing: Missing = Missing.SPREAD,
        source: str | None = None,
    ) -> None:
        self._attributes, self._target = tuple(attributes), target
        self._missing, self._source = missing, source
        self._outcome: Outcome = Number()
        if attributes[target].kind == "nominal":
            self._outcome = Classes(attributes[target].values, costs)
        self._n_nodes = 1
        self._splits: dict[int, tuple[Split, range]] = {}
        self._leaves: dict[int, _Leaf] = {}
        self._notes: dict[int, str] = {}

    def split(self, node: int, split: Split) -> range:
        """Give a node its branches. The result holds the node that each leads to."""
        children = range(self._n_nodes, self._n_nodes + len(split.conditions))
        self._n_nodes = children.stop
        limits.NODES.check(self._n_nodes, self._source, 1)
        self._splits[node] = split, children
        return children

    def leaf(
        self,
        node: int,
        *,
        counts: Numbers | None = None,
        answer: Numbers | None = None,
        label: int | None = None,
        deviation: float | None = None,
    ) -> None:
        """Make a node a leaf. It needs at least one of the first three.

        Args:
            counts: The training weight per class, or the one weight of a numeric target.
                Without them the leaf weighs one row.
            answer: The probabilities, if they are not the counts over their sum; or the number.
            label: The class, which must be one that the answer and the costs allow.
            deviation: The standard deviation of a numeric target in this leaf.
        """
        self._leaves[node] = _Leaf(counts, answer, label, deviation)

    def note(self, node: int, text: str) -> None:
        """Attach a person's remark to the branch that leads to a node."""
        self._notes[node] = text

    def build(self, about: About | None = None, *, as_given: bool = False) -> Tree:
        """The tree, with its nodes numbered anew in document order.

        Counts are rounded as a file holds them, and attributes that no split tests lose their
        values, which may be private. `as_given` does neither, for a tree that comes from a file.
        """
        order, parents = self._document_order()
        limits.COUNTS.check(len(order) * self._outcome.n_outputs, self._source, 1)
        splits = {new: self._splits[old][0] for new, old in enumerate(order) if old in self._splits}
        leaves = {new: self._leaves[old] for new, old in enumerate(order) if new not in splits}
        counts, answers = self._arrays(leaves, len(order))
        return Tree(
            attributes=self._attributes if as_given else self._without_untested_values(),
            target=self._target,
            outcome=self._outcome,
            missing=self._missing,
            parents=tuple(parents),
            splits=splits,
            leaf_counts=counts if as_given else _rounded(counts),
            leaf_answers=answers,
            leaf_labels={n: leaf.label for n, leaf in leaves.items() if leaf.label is not None},
            leaf_deviations={
                n: leaf.deviation for n, leaf in leaves.items() if leaf.deviation is not None
            },
            uncounted=frozenset(n for n, leaf in leaves.items() if leaf.counts is None),
            notes={new: self._notes[old] for new, old in enumerate(order) if old in self._notes},
            about=about or About(),
        )

    def _document_order(self) -> tuple[list[int], list[int]]:
        """The builder's number of each node, and the new number of its parent."""
        order: list[int] = []
        parents: list[int] = []
        waiting = [(ROOT, NO_NODE, 0)]
        while waiting:
            node, parent, depth = waiting.pop()
            if node in self._splits:
                limits.DEPTH.check(depth + 1, self._source, 1)
                children = reversed(self._splits[node][1])
                waiting += [(child, len(order), depth + 1) for child in children]
            order.append(node)
            parents.append(parent)
        return order, parents

    def _arrays(self, leaves: dict[int, _Leaf], n_nodes: int) -> tuple[Array, Array]:
        counts = np.zeros((n_nodes, self._outcome.n_outputs))
        answers = np.full(counts.shape, np.nan)
        for node, leaf in leaves.items():
            if leaf.answer is not None:
                answers[node] = leaf.answer
            if leaf.counts is not None:
                counts[node] = leaf.counts
            elif leaf.label is not None:
                counts[node, leaf.label] = 1
            else:
                counts[node, self._lone_row_class(answers[node])] = 1
        return counts, answers

    def _lone_row_class(self, answer: Array) -> int:
        if isinstance(self._outcome, Number):
            return 0
        return int(self._outcome.decide(answer[None])[0])

    def _without_untested_values(self) -> tuple[Attribute, ...]:
        used = {split.attribute for split, _ in self._splits.values()} | {self._target}
        return tuple(
            replace(attribute, values=()) if attribute.values and index not in used else attribute
            for index, attribute in enumerate(self._attributes)
        )


def _rounded(counts: Array) -> Array:
    inexact = (counts != np.floor(counts)) | (counts >= _EXACT_BELOW)
    counts[inexact] = [rounded_weight(count) for count in counts[inexact].tolist()]
    return counts
