"""What either predictor finds for some records."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.tree import NO_NODE, Tree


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
