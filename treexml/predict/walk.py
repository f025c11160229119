"""One record's way down the tree.

What either predictor finds for some records.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.tree import NO_NODE, ROOT, Tree


class Answers(NamedTuple):
    """Most records end at one node, and need no vector of their own."""

    ends: Array  # By record: its node, or NO_NODE if it is shared among several.
    blends: Array  # Shared records x outputs, in the records' order.

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def between(self, start: int, stop: int) -> "Answers":
        first, last = (np.count_nonzero(self.ends[:end] == NO_NODE) for end in (start, stop))
        return Answers(self.ends[start:stop], self.blends[first:last])

    def vectors(self, tree: Tree) -> Array:
        """Records x outputs."""
        return self._spread(tree.answers, self.blends)

    def decisions(self, tree: Tree) -> Array:
        """By record: its class's index, or its number."""
        return self._spread(tree.decisions, tree.outcome.decide(self.blends))

    def _spread(self, by_node: Array, of_shared: Array) -> Array:
        found = by_node.take(self.ends, axis=0)
        if len(of_shared):
            found[self.ends == NO_NODE] = of_shared
        return found


Record = Mapping[int, float]  # The stored value of each tested attribute.
Chooser = Callable[[int, float], int | None]  # From a node and a value to the child that it takes.

_ROWS_AT_ONCE = 2**10


class Walk(NamedTuple):
    ends: list[tuple[int, float]]  # Nodes in document order, each with its part of the record.
    unplaced: list[int]  # The attributes for which some split on the way had no branch.

    @property
    def end(self) -> int:
        """The one node where the record ends, or NO_NODE."""
        return self.ends[0][0] if len(self.ends) == 1 else NO_NODE

    def blend(self, tree: Tree) -> Array:
        nodes, parts = zip(*self.ends, strict=True)
        blended: Array = np.dot(parts, tree.answers[list(nodes)])
        return blended

    def decision(self, tree: Tree) -> Any:
        """The class's index, or the number."""
        if self.end == NO_NODE:
            return tree.outcome.decide(self.blend(tree)[None]).item()
        return tree.decisions[self.end].item()


def walk(tree: Tree, record: Record, choose: Chooser | None = None) -> Walk:
    """Each split says which branch a value takes, unless `choose` is there to say so."""
    ends = []
    unplaced: dict[int, None] = {}
    waiting = [(ROOT, 1.0)]
    while waiting:
        node, part = waiting.pop()
        if (split := tree.splits.get(node)) is None:
            ends.append((node, part))
            continue
        value, children = record[split.attribute], tree.children[node]
        if choose:
            child = choose(node, value)
        else:
            child = None if (branch := split.branch(value)) is None else children[branch]
        if child is not None:
            waiting.append((child, part))
            continue
        unplaced[split.attribute] = None
        if tree.stops_at(node):
            ends.append((node, part))
        for child in reversed(children):
            if share := float(tree.shares[child]):
                waiting.append((child, part * share))
    return Walk(ends, list(unplaced))


def records_of(tree: Tree, data: Dataset, rows: Array) -> Iterator[Record]:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        first, stop = int(some[0]), int(some[-1]) + 1  # `rows` ascend.
        columns = {i: data.array(i, first, stop)[some - first].tolist() for i in tree.tested}
        for position in range(len(some)):
            yield {index: column[position] for index, column in columns.items()}


def answers_of(tree: Tree, walks: Iterable[Walk]) -> Answers:
    ends, blends = [], []
    for each in walks:
        ends.append(each.end)
        if each.end == NO_NODE:
            blends.append(each.blend(tree))
    return Answers(np.array(ends, np.intp), np.reshape(blends, (-1, tree.outcome.n_outputs)))
