"""Which leaves of a monotone tree must be in order. The learner and `validate` share this rule.

Two leaves must be in order if raising one monotone attribute, with all else equal, can move a
record straight from one to the other. Longer moves are made of such steps. The record's other
values may be missing or unseen. Where it is then shared among branches, every leaf that gets a
share counts. That asks a little more than the blended answers need, so a tree does best to give
each split a default branch. An inner node at which records stop counts as a leaf.

To tell whether one record can reach two leaves, each attribute's values are divided into *cells*
that no split tells apart. A set of cells is an int, with a bit for each.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, permutations
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.errors import listing, quoted
from treexml.tree.builder import ROOT
from treexml.tree.rules import format_decision, format_rule
from treexml.tree.splits import KnownSplit, SubsetSplit, ThresholdSplit
from treexml.tree.tree import Tree

_MISSING, _UNSEEN = 0b01, 0b10
_FIRST_VALUE = 2  # The bit of the lowest value. Higher values have higher bits.
_ANY = -1  # Every bit is set.
_VALUES = _ANY << _FIRST_VALUE
_PROBABILITY_NOISE, _RELATIVE_NOISE = 1e-9, 1e-12
_PAIRS_AT_ONCE = 20_000  # This bounds the memory of a search.


class OrderedPair(NamedTuple):
    """Two leaves, of which `lesser` must not answer more than `greater`."""

    lesser: int
    greater: int
    attribute: int  # The monotone attribute that moves a record between them.


def broken_pair(tree: Tree) -> OrderedPair | None:
    """Return a pair of leaves whose answers or decisions are out of order, if there is one."""
    order, positive = LeafOrder(tree), tree.about.positive or 0

    def out_of_order(scores: Array) -> Iterator[OrderedPair]:
        return (OrderedPair(*pair) for batch in order.pairs(scores) for pair in batch.T.tolist())

    checks = [out_of_order(tree.answers[:, positive])]
    if tree.classes:
        checks.append(out_of_order((tree.decisions == positive).astype(float)))
    if tree.classes and tree.fixed:
        # Blended with those of other leaves, a smaller vote can tip the decision.
        by_votes = out_of_order(tree.votes[:, positive])
        checks.append(pair for pair in by_votes if _sharing_above(tree, pair))
    return next(chain(*checks), None)


def _sharing_above(tree: Tree, pair: OrderedPair) -> list[str]:
    """Name the attributes whose splits may share a record before the paths of a pair part."""
    common = sorted(set(tree.path(pair.lesser)).intersection(tree.path(pair.greater)))
    sharing = (tree.conditions[node].attribute for node in common if 0 < tree.shares[node] < 1)
    return [tree.attributes[i].name for i in dict.fromkeys(sharing) if i != pair.attribute]


def describe_broken_pair(tree: Tree, pair: OrderedPair) -> str:
    """Say which way the answer should move, and name the two leaves between which it does not."""
    rises, what = tree.about.monotone[pair.attribute] == "up", "the answer"
    if tree.classes:
        what = f"the chance of {quoted(tree.classes[tree.about.positive or 0])}"
    start, end = (pair.lesser, pair.greater) if rises else (pair.greater, pair.lesser)
    remark = ""
    is_by_votes = tree.decisions[start] == tree.decisions[end] and tree.fixed & {start, end}
    if tree.classes and is_by_votes and (names := _sharing_above(tree, pair)):
        remark = (
            ", and a fixed leaf counts as certain for a record that is shared above it; send"
            f" missing values of {listing(map(quoted, names))} down one branch there"
        )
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


class LeafOrder:
    """Finds the pairs of leaves that `tree.about.monotone` puts in order.

    It follows two records down the tree that are equal but for one step of one attribute. A large
    tree has millions of such pairs, so NumPy moves many at once. A record is at a *place*: twice
    the number of a node, or one more if it has stopped there.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree, self._n_places = tree, 2 * len(tree)
        self._attributes = np.zeros(self._n_places, np.intp)  # By place: the one tested there.
        self._attributes[2 * np.array([*tree.splits], np.intp)] = [
            split.attribute for split in tree.splits.values()
        ]
        self._onward: list[list[int]] = [[] for _ in range(self._n_places)]
        self._keys, self._cells = self._map_cells()
        self._n_onward = np.array([len(places) for places in self._onward])
        self._all_onward = np.array([*chain(*self._onward)], np.intp)
        self._onward_ends = self._n_onward.cumsum()

    def pairs(self, scores: Array | None = None) -> Iterator[Array]:
        """Yield the pairs in batches, each of which has a row for each field of `OrderedPair`.

        With `scores`, which are by node, yield only those that are the wrong way round.
        """
        monotone = self._tree.about.monotone
        rises = np.array([monotone.get(i) == "up" for i in range(len(self._tree.attributes))])
        least, most = self._score_ranges(scores)
        siblings = [
            (low, high, split.attribute, split.attribute)
            for node, split in self._tree.splits.items()
            if split.attribute in monotone
            for low, high in permutations(self._onward[2 * node], 2)
        ]
        # Each column has the places before and after the step, the attribute that takes the step,
        # and the attribute that was tested last.
        waiting = [np.array(siblings, np.intp).reshape(-1, 4).T]
        while waiting:
            if (batch := waiting.pop()).shape[1] > _PAIRS_AT_ONCE:
                waiting += np.array_split(batch, 2, axis=1)
                continue
            lesser, greater = np.where(rises[batch[2]], batch[:2], batch[1::-1])
            is_kept = most[lesser] > least[greater]
            # `compress` is several times as quick as indexing columns with a mask.
            is_kept[is_kept] = self._are_possible(*batch.compress(is_kept, axis=1))
            goes_on = self._n_onward[lesser] + self._n_onward[greater] > 0
            if (is_found := is_kept & ~goes_on).any():
                yield np.array([lesser // 2, greater // 2, batch[2]]).compress(is_found, axis=1)
            if (is_kept := is_kept & goes_on).any():
                waiting.append(self._advance(batch.compress(is_kept, axis=1)))

    def _are_possible(self, before: Array, after: Array, stepping: Array, tested: Array) -> Array:
        """Whether the two records can have such values of the attribute that was tested last."""
        first, second = (
            self._cells[self._keys.searchsorted(tested * self._n_places + places, "right") - 1]
            for places in (before, after)
        )
        is_stepping = tested == stepping
        first[is_stepping] = (first[is_stepping] & _VALUES) << 1
        result: Array = (first & second).astype(bool)
        return result

    def _advance(self, batch: Array) -> Array:
        """Send one record of each pair down every branch: the first, unless it has arrived."""
        movers = (self._n_onward[batch[0]] == 0).astype(np.intp)
        places = np.where(movers, batch[1], batch[0])
        counts = self._n_onward[places]
        moved, columns = batch.repeat(counts, axis=1), np.arange(counts.sum())
        positions = (self._onward_ends[places] - counts.cumsum()).repeat(counts) + columns
        moved[movers.repeat(counts), columns] = self._all_onward[positions]
        moved[3] = self._attributes[places].repeat(counts)
        return moved

    def _score_ranges(self, scores: Array | None) -> tuple[Array, Array]:
        """Return, by place, the least and the most score below it, less any rounding error."""
        if scores is None:
            return np.zeros(self._n_places), np.ones(self._n_places)
        least, most = scores.repeat(2).tolist(), scores.repeat(2).tolist()
        for place in np.flatnonzero(self._n_onward)[::-1].tolist():
            least[place] = min(least[below] for below in self._onward[place])
            most[place] = max(most[below] for below in self._onward[place])
        noise = _PROBABILITY_NOISE
        if not self._tree.classes:
            noise = _RELATIVE_NOISE * max(-least[ROOT], most[ROOT])
        return np.array(least), np.array(most) - noise

    def _map_cells(self) -> tuple[Array, Array]:
        """Fill in the places that records can go on to, and return the cells that reach each.

        The places of a subtree are adjacent, so the cells of an attribute are listed only where
        they change. The key of such a change is attribute x number of places + place.
        """
        tree, cuts = self._tree, _cuts_by_attribute(self._tree)
        changes = {index * self._n_places: _ANY for index in tree.tested}
        current, next_place = dict.fromkeys(tree.tested, _ANY), 0
        # Each entry has a place, its attribute and its cells. None for the place ends a subtree.
        waiting: list[tuple[int | None, int, int]] = [(ROOT, tree.target, _ANY)]
        while waiting:
            place, index, cells = waiting.pop()
            if place is not None:
                waiting.append((None, index, current.get(index, _ANY)))
            start = next_place if place is None else place
            changes[index * self._n_places + start] = current[index] = cells
            if place is None:
                continue
            next_place, (node, has_stopped) = place + 1, divmod(place, 2)
            if node in tree.splits and not has_stopped:
                index = tree.splits[node].attribute
                ways = [(to, by & current[index]) for to, by in _ways_on(tree, node, cuts[index])]
                self._onward[place] = [to for to, cells in ways if cells]
                waiting += [(to, index, cells) for to, cells in reversed(ways) if cells]
        keys = sorted(changes)
        return np.array(keys, np.int64), np.array([changes[key] for key in keys], object)


def _cuts_by_attribute(tree: Tree) -> dict[int, list[float]]:
    cuts: dict[int, set[float]] = {index: set() for index in tree.tested}
    for split in tree.splits.values():
        if isinstance(split, ThresholdSplit):
            cuts[split.attribute].add(split.highest_low)
    return {index: sorted(found) for index, found in cuts.items()}


def _ways_on(tree: Tree, node: int, cuts: list[float]) -> list[tuple[int, int]]:
    """Return each place that a split sends records to, in order, with the cells that go there."""
    split = tree.splits[node]
    attribute = tree.attributes[split.attribute]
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
        (2 * child, cells | (unplaced if tree.shares[child] else 0))
        for child, cells in zip(tree.children[node], placed, strict=True)
    ]
    return [(2 * node + 1, unplaced), *ways] if tree.stops_at(node) else ways
