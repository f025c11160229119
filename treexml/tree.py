"""The finished tree: immutable, and flat so that no walk needs recursion."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from treexml.dataset import Array, Attribute

TIE = 1e-6  # Probabilities this close are equal, and the class declared first wins.


class Condition(NamedTuple):
    """What a record must meet to take a branch."""

    attribute: int
    operator: Literal["in", "le", "gt"]
    values: tuple[int, ...] = ()  # For "in": indexes into the attribute's domain.
    threshold: float = 0.0


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Nodes are numbered in document order: the root is 0, and a parent precedes its children.

    Siblings test one attribute: "le" then "gt" on one threshold, or disjoint sets of values.
    A record that meets none of their conditions goes down every branch, in `shares`. That is so
    for a missing or unseen value and, in a bare tree, for a value that has no branch.
    """

    attributes: tuple[Attribute, ...]
    target: int
    parents: tuple[int, ...]  # -1 for the root.
    conditions: Mapping[int, Condition]  # Of every node but the root.
    leaf_counts: Array  # Nodes x classes, zero for inner nodes.
    uncounted: frozenset[int] = frozenset()  # Leaves whose file gives a label but no counts.
    bare: bool = False  # Without a header, domains hold just what the tree mentions.
    relation: str = ""
    settings: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.leaf_counts.flags.writeable = False

    def __len__(self) -> int:
        return len(self.parents)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.attributes[self.target].values

    @cached_property
    def children(self) -> tuple[tuple[int, ...], ...]:
        found: list[list[int]] = [[] for _ in self.parents]
        for node in range(1, len(self)):
            found[self.parents[node]].append(node)
        return tuple(map(tuple, found))

    @cached_property
    def leaves(self) -> tuple[int, ...]:
        inner = set(self.parents)
        return tuple(node for node in range(len(self)) if node not in inner)

    @cached_property
    def depths(self) -> tuple[int, ...]:
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        return tuple(depths)

    @cached_property
    def depth(self) -> int:
        return max(self.depths)

    @cached_property
    def tested(self) -> tuple[int, ...]:
        """The attributes that some branch tests, in declared order."""
        return tuple(sorted({condition.attribute for condition in self.conditions.values()}))

    @cached_property
    def has_gaps(self) -> bool:
        """Whether some test has no branch for a value, as may be so in a bare tree."""
        splits = ([self.conditions[c] for c in children] for children in self.children if children)
        return any(
            sum(len(c.values) for c in split) < len(self.attributes[split[0].attribute].values)
            for split in splits
        )

    @cached_property
    def _parents(self) -> Array:
        return np.array(self.parents)

    @cached_property
    def _levels(self) -> list[Array]:
        """The nodes at each depth below the root."""
        depths = np.array(self.depths)
        return np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths)))[1:-1]

    @cached_property
    def counts(self) -> Array:
        """Nodes x classes: the training weight at or below each node."""
        counts = self.leaf_counts.copy()
        for level in reversed(self._levels):
            np.add.at(counts, self._parents[level], counts[level])
        return _frozen(counts)

    @cached_property
    def weights(self) -> Array:
        return _frozen(self.counts.sum(axis=1))

    @cached_property
    def shares(self) -> Array:
        """Each node's part of its parent's weight; equal parts if the parent has none."""
        parents = self._parents[1:]
        shares = np.ones(len(self))
        shares[1:] /= np.bincount(parents)[parents]
        totals = self.weights[parents]
        np.divide(self.weights[1:], totals, out=shares[1:], where=totals > 0)
        return _frozen(shares)

    @cached_property
    def probabilities(self) -> Array:
        """Nodes x classes: what each node answers. One that no row reached follows its parent."""
        reached = self.weights > 0
        answers = np.full(self.counts.shape, 1 / len(self.classes))
        answers[reached] = self.counts[reached] / self.weights[reached, None]
        for level in self._levels:
            empty = level[~reached[level]]
            answers[empty] = answers[self._parents[empty]]
        return _frozen(answers)

    @cached_property
    def labels(self) -> tuple[int, ...]:
        """Each node's class, as an index into `classes`."""
        return tuple(most_probable(self.probabilities).tolist())

    def path(self, node: int) -> list[int]:
        """The nodes from just below the root down to `node`."""
        nodes = []
        while node:
            nodes.append(node)
            node = self.parents[node]
        return nodes[::-1]

    def walk(self) -> Iterator[tuple[int, bool]]:
        """Each node twice, as its tags stand in the file: with True going in, False coming out."""
        open_nodes: list[int] = []
        for node, parent in enumerate(self.parents):
            while open_nodes and open_nodes[-1] != parent:
                yield open_nodes.pop(), False
            open_nodes.append(node)
            yield node, True
        while open_nodes:
            yield open_nodes.pop(), False


def most_probable(probabilities: Array) -> Array:
    """For each row, the first class whose probability ties with the highest."""
    by_class = probabilities.T  # NumPy is slow to reduce along a short last axis.
    least = np.ascontiguousarray(by_class).max(axis=0) - TIE
    winners = np.zeros(len(probabilities), np.intp)
    for index in reversed(range(len(by_class))):
        winners = np.where(by_class[index] >= least, index, winners)
    return winners


def _frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array
