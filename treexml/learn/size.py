"""The best subtree for each number of leaves, by dynamic programming."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.draft import Draft, Fork
from treexml.learn.losses import Loss, shares
from treexml.tree import ROOT, SubsetSplit

_TIE = 1e-9  # Of the root's loss. What differs by less differs by rounding.
_RATE_DECIMALS = 6  # Likewise for rates and weights.


class BestSubtrees:
    """The subtrees of least loss, of up to `most` leaves.

    A split with many branches may keep some of them and pool the others.
    """

    def __init__(self, draft: Draft, loss: Loss, most: int) -> None:
        self._tie = _TIE * float(loss(draft.statistics[:1])[0])
        self._draft = _in_twos(draft, loss, self._tie, most)
        # By inner node, at index n - 1: how many of n leaves its first child gets.
        self._first_shares: dict[int, Array] = {}
        as_leaf = loss(self._draft.statistics)
        least: dict[int, Array] = {}  # By node, at index n - 1: the least loss with n leaves.
        for node in reversed(list(self._draft.walk())):
            least[node] = as_leaf[node : node + 1]
            if node in self._draft.forks:
                first, second = (least.pop(child) for child in self._draft.forks[node].children)
                found, self._first_shares[node] = self._shared_out(first, second, most)
                found[0] = as_leaf[node]
                least[node] = found
        self._least = least[ROOT]

    def at_most(self, n_leaves: int) -> Draft:
        """Of the subtrees that tie, the smallest."""
        least = self._least[:n_leaves]
        forks, waiting = {}, [(ROOT, 1 + int(np.argmax(least <= least.min() + self._tie)))]
        while waiting:
            node, size = waiting.pop()
            if size > 1:
                forks[node] = self._draft.forks[node]
                share = int(self._first_shares[node][size - 1])
                waiting += zip(forks[node].children, (share, size - share), strict=True)
        return replace(self._draft, forks=forks)

    def _shared_out(self, first: Array, second: Array, most: int) -> tuple[Array, Array]:
        """For each number of leaves: the least loss of two siblings, and the first one's leaves."""
        size = min(len(first) + len(second), most)
        least, of_shorter = np.full(size, np.inf), np.zeros(size, np.int32)
        is_first_shorter = len(first) <= len(second)
        shorter, longer = (first, second) if is_first_shorter else (second, first)
        for n_leaves, loss in enumerate(shorter[: size - 1].tolist(), 1):
            together = loss + longer[: size - n_leaves]
            better = np.flatnonzero(together < least[n_leaves:][: len(together)] - self._tie)
            least[n_leaves + better], of_shorter[n_leaves + better] = together[better], n_leaves
        return least, of_shorter if is_first_shorter else np.arange(1, size + 1) - of_shorter


class _Branch(NamedTuple):
    values: tuple[int, ...]
    child: int


def _in_twos(draft: Draft, loss: Loss, tie: float, most: int) -> Draft:
    """With a run of splits in two for each wider one, as deep as `most` leaves can reach."""
    forks: dict[int, Fork] = {}
    pools: list[list[int]] = []
    pooled: dict[int, tuple[int, list[_Branch]]] = {}  # A new node's attribute and branches.

    def node_for(attribute: int, branches: list[_Branch]) -> int:
        if len(branches) == 1:
            return branches[0].child
        node = len(draft.statistics) + len(pools)
        pools.append([branch.child for branch in branches])
        pooled[node] = attribute, branches
        return node

    waiting = [(ROOT, 1)]  # Each with the fewest leaves of a subtree that holds it.
    while waiting:
        node, n_leaves = waiting.pop()
        fork = draft.forks.get(node)
        if n_leaves >= most or not (fork or node in pooled):
            continue
        if fork and isinstance(fork.split, SubsetSplit) and len(fork.children) > 2:
            pooled[node] = fork.split.attribute, _lined_up(draft, fork.split, fork.children)
        if node in pooled:
            attribute, branches = pooled.pop(node)
            if len(branches) < 2:
                continue
            cut = _best_cut(draft.statistics[[branch.child for branch in branches]], loss, tie)
            halves = branches[:cut], branches[cut:]
            groups = tuple(tuple(sorted(v for b in half for v in b.values)) for half in halves)
            fork = Fork(SubsetSplit(attribute, groups), [node_for(attribute, h) for h in halves])
        if fork:
            forks[node] = fork
            waiting += [(child, n_leaves + 1) for child in fork.children]
    return draft.regrouped(forks, pools)


def _lined_up(draft: Draft, split: SubsetSplit, children: Sequence[int]) -> list[_Branch]:
    """By their commonest class, then by their rate. Those without rows join the heaviest."""
    counts = draft.statistics[list(children)]
    weights = counts.sum(axis=1)
    rates = shares(counts, weights[:, None]).round(_RATE_DECIMALS)
    groups = list(split.groups)
    unreached = tuple(value for branch in np.flatnonzero(weights <= 0) for value in groups[branch])
    groups[weights.round(_RATE_DECIMALS).argmax()] += unreached
    order = np.lexsort((-rates[:, 0], rates.argmax(axis=1)))
    return [_Branch(groups[branch], children[branch]) for branch in order if weights[branch] > 0]


def _best_cut(statistics: Array, loss: Loss, tie: float) -> int:
    """How many branches go first. The middle one of tied cuts keeps a long run shallow."""
    before, after = statistics.cumsum(axis=0)[:-1], statistics[::-1].cumsum(axis=0)[-2::-1]
    losses = loss(before) + loss(after)
    tied = np.flatnonzero(losses <= losses.min() + tie)
    return 1 + int(tied[len(tied) // 2])
