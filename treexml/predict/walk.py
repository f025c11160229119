"""Walking one record down a tree, and `Answers`, which both predictors return."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.tree import NO_NODE, ROOT, Tree

Record = Mapping[int, float]  # The stored value of each tested attribute.
Chooser = Callable[[int, float], int | None]  # Given a node and a value, returns the child.

_ROWS_PER_CHUNK = 2**10


class Walk(NamedTuple):
    """Where one record ends up."""

    ends: list[tuple[int, float]]  # Nodes in document order, each with its share of the record.

    @property
    def end(self) -> int:
        """The node where the record ends, or NO_NODE if it ends at several."""
        return self.ends[0][0] if len(self.ends) == 1 else NO_NODE

    def blend(self, tree: Tree) -> Array:
        """Return the weighted mean of the answers of the nodes where the record ends."""
        return self._average(tree.answers)

    def decision(self, tree: Tree) -> Any:
        """Return the record's class index, or its number."""
        if self.end == NO_NODE:
            return tree.outcome.decide(self._average(tree.votes)[None]).item()
        return tree.decisions[self.end].item()

    def _average(self, by_node: Array) -> Array:
        nodes, fractions = zip(*self.ends, strict=True)
        average: Array = np.dot(fractions, by_node[list(nodes)])
        return average


def walk(tree: Tree, record: Record, choose: Chooser | None = None) -> Walk:
    """Send a record down the tree. `choose`, if given, picks the branch at each split."""
    ends = []
    stack = [(ROOT, 1.0)]
    while stack:
        node, fraction = stack.pop()
        if (split := tree.splits.get(node)) is None:
            ends.append((node, fraction))
            continue
        value, children = record[split.attribute], tree.children[node]
        if choose:
            child = choose(node, value)
        else:
            child = None if (branch := split.branch(value)) is None else children[branch]
        if child is not None:
            stack.append((child, fraction))
            continue
        if tree.stops_at(node):
            ends.append((node, fraction))
        for child in reversed(children):
            if share := float(tree.shares[child]):
                stack.append((child, fraction * share))
    return Walk(ends)


def iter_records(tree: Tree, data: Dataset) -> Iterator[Record]:
    """Yield each row as a record."""
    for start in range(0, len(data), _ROWS_PER_CHUNK):
        stop = min(start + _ROWS_PER_CHUNK, len(data))
        columns = {index: data.array(index, start, stop).tolist() for index in tree.tested}
        for position in range(stop - start):
            yield {index: column[position] for index, column in columns.items()}


class Answers(NamedTuple):
    """A predictor's result for some records.

    Most records end at one node and take its answer. Only those that missing values have spread
    over several nodes need a blended vector of their own.
    """

    ends: Array  # By record: its node, or NO_NODE if it is shared among several.
    blends: Array  # Shared records x outputs, in the records' order.
    shared_decisions: Array  # For the same records. They follow the votes, which `blends` may not.

    @classmethod
    def concatenate(cls, batches: Sequence["Answers"]) -> "Answers":
        return cls(*(np.concatenate(arrays) for arrays in zip(*batches, strict=True)))

    def between(self, start: int, stop: int) -> "Answers":
        """Return the answers for a range of the records."""
        first, last = (np.count_nonzero(self.ends[:end] == NO_NODE) for end in (start, stop))
        return Answers(
            self.ends[start:stop], self.blends[first:last], self.shared_decisions[first:last]
        )

    def vectors(self, tree: Tree) -> Array:
        """Return records x outputs: the probabilities, or the number, of each record."""
        return self._by_record(tree.answers, self.blends)

    def decisions(self, tree: Tree) -> Array:
        """Return the class index, or the number, of each record."""
        return self._by_record(tree.decisions, self.shared_decisions)

    def _by_record(self, by_node: Array, blended: Array) -> Array:
        values = by_node.take(self.ends, axis=0)
        if len(blended):
            values[self.ends == NO_NODE] = blended
        return values


def collect_answers(tree: Tree, walks: Iterable[Walk]) -> Answers:
    ends, blends, decisions = [], [], []
    for record_walk in walks:
        ends.append(record_walk.end)
        if record_walk.end == NO_NODE:
            blends.append(record_walk.blend(tree))
            decisions.append(record_walk.decision(tree))
    return Answers(
        np.array(ends, np.intp),
        np.reshape(blends, (-1, tree.outcome.n_outputs)),
        np.array(decisions, tree.decisions.dtype),
    )
