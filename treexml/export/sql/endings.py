"""The nodes that a record can end at, and how much of it gets to each."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from treexml.tree import Condition, Interval, Subset, SubsetSplit, Tree


class Passage(NamedTuple):
    """How much of a record all of a path's tests on one attribute let through."""

    whole: Condition | None  # The values that get through whole, if any do.
    if_missing: float
    partial: Mapping[int, float]  # By code: the labels for which some split has no branch.

    @property
    def spreads(self) -> bool:
        return bool(self.partial) or 0 < self.if_missing < 1

    @property
    def passes_whole(self) -> bool:
        return self.whole is not None or self.if_missing == 1

    @property
    def is_closed(self) -> bool:
        return not (self.passes_whole or self.spreads)


Passages = dict[int, Passage]  # By attribute, in the order of their first tests.


class Ending(NamedTuple):
    """A leaf, or an inner node at which unplaced records stop."""

    node: int
    passages: Passages

    @property
    def is_reachable(self) -> bool:
        return not any(passage.is_closed for passage in self.passages.values())


def endings(tree: Tree) -> Iterator[Ending]:
    """Every leaf in order, and after a node's leaves the node itself, if records can stop there."""
    by_depth: list[Passages] = []
    for node, going_in in tree.walk():
        if going_in and node:
            branch = tree.children[tree.parents[node]].index(node)
            by_depth.append(_onward(tree, by_depth[-1], tree.parents[node], branch))
        elif going_in:
            by_depth.append({})
        elif node not in tree.splits:
            yield Ending(node, by_depth.pop())
        else:
            above = by_depth.pop()
            if tree.stops_at(node):
                stop = Ending(node, _onward(tree, above, node, None))
                if stop.is_reachable:
                    yield stop


def _onward(tree: Tree, above: Passages, node: int, branch: int | None) -> Passages:
    """The passages after one more split. A `branch` of None is the way of those that stop."""
    split = tree.splits[node]
    index = split.attribute
    share = 1.0 if branch is None else float(tree.shares[tree.children[node][branch]])
    is_nominal = isinstance(split, SubsetSplit)
    codes = tuple(range(len(tree.attributes[index].values)))
    before = above.get(index) or Passage(
        Subset(index, codes) if is_nominal else Interval(index), 1, {}
    )

    whole: Condition | None = None
    partial: dict[int, float] = {}
    if is_nominal:
        parts = dict(before.partial)
        if isinstance(before.whole, Subset):
            parts |= dict.fromkeys(before.whole.values, 1.0)
        for code in parts:
            taken = split.branch(code)
            parts[code] *= share if taken is None else float(taken == branch)
        whole = Subset(index, tuple(code for code, part in parts.items() if part == 1))
        partial = {code: part for code, part in parts.items() if 0 < part < 1}
    elif before.whole is not None and branch is not None:
        whole = split.conditions[branch].within(before.whole)
    if whole is not None and whole.is_empty:
        whole = None
    return above | {index: Passage(whole, before.if_missing * share, partial)}
