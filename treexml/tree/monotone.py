"""Which leaves of a monotone tree must be in order. The learner and `validate` share this rule.

Two leaves must be in order if raising one monotone attribute, with all else equal, can move a
record from one to the other. The record's other values may be missing or unseen. Where it is then
shared among branches, every leaf that gets a share counts. That asks a little more than the blended
answers need, so a tree does best to give each split a default branch. An inner node at which
records stop counts as a leaf.

To tell whether one record can reach two leaves, each attribute's values are divided into *cells*
that no split tells apart. A set of cells is an int, with a bit for each.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import chain, permutations
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.errors import quoted
from treexml.tree.builder import ROOT
from treexml.tree.rules import format_decision, format_rule
from treexml.tree.splits import KnownSplit, Split, SubsetSplit, ThresholdSplit
from treexml.tree.tree import Tree

_MISSING, _UNSEEN = 0b01, 0b10
_FIRST_VALUE = 2  # The bit of the lowest value. Higher values have higher bits.
_ANY = -1  # Every bit is set.
_VALUES = _ANY << _FIRST_VALUE
_PROBABILITY_NOISE, _RELATIVE_NOISE = 1e-9, 1e-12

_Region = dict[int, int]  # By attribute: the cells that a record may be in. By default, any.


class OrderedPair(NamedTuple):
    """Two leaves, of which `lesser` must not answer more than `greater`."""

    lesser: int
    greater: int
    attribute: int  # The monotone attribute that moves a record between them.


def ordered_pairs(
    tree: Tree, is_settled: Callable[[int, int], bool] = lambda lesser, greater: False
) -> Iterator[OrderedPair]:
    """Yield the pairs of leaves that `tree.about.monotone` puts in order.

    Only the tree's splits and shares matter, not its answers. If `is_settled` is true of two nodes,
    the pairs below them are left out.
    """
    search = _Search(tree, is_settled)
    waiting: list[tuple[int, _Region]] = [(ROOT, {})]
    while waiting:
        node, region = waiting.pop()
        if node in tree.splits:
            below = [step for step in search.steps(node, region) if step[0] != node]
            waiting += reversed(below)
            if (index := tree.splits[node].attribute) in tree.about.monotone:
                sides = [_Side(child, cells[index] & _VALUES) for child, cells in below]
                for low, high in permutations(sides, 2):
                    yield from search.pairs(low, high, index, region)


def pairs_out_of_order(tree: Tree, scores: Array) -> Iterator[OrderedPair]:
    """Yield the `ordered_pairs` whose `scores`, given by node, are the wrong way round."""
    is_end = np.array([node not in tree.splits or tree.stops_at(node) for node in range(len(tree))])
    # By node: the extremes of its subtree.
    least = np.where(is_end, scores, np.inf).tolist()
    most = np.where(is_end, scores, -np.inf).tolist()
    for node in reversed(range(1, len(tree))):
        parent = tree.parents[node]
        least[parent] = min(least[parent], least[node])
        most[parent] = max(most[parent], most[node])
    noise = _PROBABILITY_NOISE
    if not tree.classes:
        noise = _RELATIVE_NOISE * max(-least[ROOT], most[ROOT])
    for pair in ordered_pairs(tree, lambda lesser, greater: most[lesser] <= least[greater] + noise):
        if scores[pair.lesser] > scores[pair.greater] + noise:
            yield pair


def broken_pair(tree: Tree) -> OrderedPair | None:
    """Return a pair of leaves whose answers or decisions are out of order, if there is one."""
    positive = tree.about.positive or 0
    checks = [pairs_out_of_order(tree, tree.answers[:, positive])]
    if tree.classes:
        checks.append(pairs_out_of_order(tree, (tree.decisions == positive).astype(float)))
    if tree.classes and tree.fixed:
        # Blended with those of other leaves, a smaller vote can tip the decision.
        by_votes = pairs_out_of_order(tree, tree.votes[:, positive])
        checks.append(pair for pair in by_votes if _is_below_sharing(tree, pair))
    return next(chain(*checks), None)


def _is_below_sharing(tree: Tree, pair: OrderedPair) -> bool:
    """Whether a record may be shared among branches before the paths of a pair part."""
    common = set(tree.path(pair.lesser)).intersection(tree.path(pair.greater))
    others = (node for node in common if tree.conditions[node].attribute != pair.attribute)
    return any(0 < tree.shares[node] < 1 for node in others)


def describe_broken_pair(tree: Tree, pair: OrderedPair) -> str:
    """Say which way the answer should move, and name the two leaves between which it does not."""
    rises, what = tree.about.monotone[pair.attribute] == "up", "the answer"
    if tree.classes:
        what = f"the chance of {quoted(tree.classes[tree.about.positive or 0])}"
    start, end = (pair.lesser, pair.greater) if rises else (pair.greater, pair.lesser)
    remark = ""
    if tree.classes and tree.fixed & {start, end} and _is_below_sharing(tree, pair):
        remark = ", and a fixed leaf counts as certain for a record that is shared above it"
    return (
        f"{what} must not {'fall' if rises else 'rise'} as"
        f" {quoted(tree.attributes[pair.attribute].name)} rises, but that can move a record from"
        f" {_describe_end(tree, start)} to {_describe_end(tree, end)}{remark}"
    )


def _describe_end(tree: Tree, node: int) -> str:
    answer = ("fixed at " if node in tree.fixed else "") + format_decision(tree, node)
    if tree.classes:
        answer += f", chance {100 * tree.answers[node, tree.about.positive or 0]:.6g}%"
    name = "a stop" if node in tree.splits else f"leaf {tree.leaf_numbers[node]}"
    return f"{name} ({format_rule(tree, node)}: {answer})"


class _Side(NamedTuple):
    """Where one of the two records is."""

    node: int
    cells: int  # Those of the monotone attribute that it may be in.
    has_stopped: bool = False


class _Search:
    """Follows two records down a tree that are equal but for one attribute."""

    def __init__(self, tree: Tree, is_settled: Callable[[int, int], bool]) -> None:
        self._tree, self._is_settled = tree, is_settled
        cuts: dict[int, set[float]] = {index: set() for index in tree.tested}
        for split in tree.splits.values():
            if isinstance(split, ThresholdSplit):
                cuts[split.attribute].add(split.highest_low)
        self._cuts = {index: sorted(found) for index, found in cuts.items()}
        self._ways = {node: self._ways_on(node, split) for node, split in tree.splits.items()}

    def _ways_on(self, node: int, split: Split) -> list[tuple[int, int]]:
        """Return each child with the cells that reach it, and `node` itself if some stop there."""
        tree, attribute = self._tree, self._tree.attributes[split.attribute]
        cuts = self._cuts[split.attribute]
        n_cells = len(attribute.values) if attribute.is_coded else len(cuts) + 1
        values = ((1 << n_cells) - 1) << _FIRST_VALUE
        every = values | _MISSING | (_UNSEEN if attribute.is_coded else 0)
        if isinstance(split, KnownSplit):
            placed = [every & ~_MISSING, _MISSING]
        elif isinstance(split, SubsetSplit):
            placed = [sum(1 << code for code in group) << _FIRST_VALUE for group in split.groups]
        else:
            low = ((1 << bisect_right(cuts, split.highest_low)) - 1) << _FIRST_VALUE
            placed = [low, values & ~low]
        unplaced = every - sum(placed)
        ways = [
            (child, cells | (unplaced if tree.shares[child] else 0))
            for child, cells in zip(tree.children[node], placed, strict=True)
        ]
        return [*ways, (node, unplaced)] if tree.stops_at(node) else ways

    def steps(self, node: int, region: _Region) -> list[tuple[int, _Region]]:
        """Return where the records of a region go from an inner node, and the region of each."""
        index = self._tree.splits[node].attribute
        allowed = region.get(index, _ANY)
        return [
            (child, region | {index: cells & allowed})
            for child, cells in self._ways[node]
            if cells & allowed
        ]

    def pairs(self, low: _Side, high: _Side, index: int, region: _Region) -> Iterator[OrderedPair]:
        """Yield the pairs that a record moves between as `index` rises and takes it to `high`.

        `low` and `high` are at siblings, and `region` is that of their parent.
        """
        rises, waiting = self._tree.about.monotone[index] == "up", [(low, high, region)]
        while waiting:
            before, after, region = waiting.pop()
            if not before.cells << 1 & after.cells:  # No value here has the next one there.
                continue
            nodes = (before.node, after.node) if rises else (after.node, before.node)
            if self._is_settled(*nodes):
                continue
            if self._goes_on(before):
                waiting += [(s, after, r) for s, r in self._advance(before, index, region)]
            elif self._goes_on(after):
                waiting += [(before, s, r) for s, r in self._advance(after, index, region)]
            else:
                yield OrderedPair(*nodes, index)

    def _goes_on(self, side: _Side) -> bool:
        return side.node in self._tree.splits and not side.has_stopped

    def _advance(self, side: _Side, index: int, region: _Region) -> Iterator[tuple[_Side, _Region]]:
        """Move one of the two records a level down. It has its own cells of attribute `index`."""
        for node, narrowed in reversed(self.steps(side.node, region | {index: side.cells})):
            yield _Side(node, narrowed[index], has_stopped=node == side.node), narrowed
