"""A grown tree with the splits of a finished one, in a form that is easy to reshape.

Two things reshape a draft. `join_runs` turns consecutive splits on one nominal attribute into one
split, and `BestSubtrees` finds the best subtree of each size. `cut_to_sizes` does both.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.nodes import NO_ROUTE, Nodes, generations
from treexml.learn.engine.table import Table
from treexml.learn.losses import Loss, Tuning, safe_divide
from treexml.learn.settings import Settings
from treexml.tree import NO_BRANCH, ROOT, KnownSplit, Split, SubsetSplit, ThresholdSplit

_TIE = 1e-9  # Losses that differ by less than this fraction of the root's differ only by rounding.
_RATE_DECIMALS = 6  # Rates and weights are rounded to these before they are compared.


class InnerNode(NamedTuple):
    split: Split
    children: Sequence[int]


@dataclass(frozen=True)
class Draft:
    """A tree whose root is ROOT. `statistics` may also have rows for nodes that are unreachable."""

    inner_nodes: dict[int, InnerNode]  # By node number. Parents come before their children.
    statistics: Array  # float64 [n_nodes, n_statistics]
    # The inner nodes at the top whose splits the user has chosen. No reshaping touches them.
    kept: frozenset[int] = frozenset()

    @property
    def n_leaves(self) -> int:
        return 1 + sum(len(inner.children) - 1 for inner in self.inner_nodes.values())

    def walk(self, top: int = ROOT) -> Iterator[int]:
        """Yield `top` and the nodes below it, each before its children."""
        waiting = [top]
        while waiting:
            yield (node := waiting.pop())
            if node in self.inner_nodes:
                waiting += self.inner_nodes[node].children

    def regroup(self, inner_nodes: dict[int, InnerNode], pools: list[list[int]]) -> "Draft":
        """Return a draft with other inner nodes, and a new node for each pool of existing nodes.

        The new nodes are numbered in turn after the existing ones, and hold their pools' sums.
        """
        pooled = [self.statistics[nodes].sum(axis=0) for nodes in pools]
        return Draft(inner_nodes, np.vstack([self.statistics, *pooled]), self.kept)


def make_draft(nodes: Nodes, table: Table, attributes: list[int]) -> Draft:
    """Decode the reachable nodes, keeping their numbers. `attributes` is by feature."""
    n_values, decode = table.features.n_values.tolist(), cache(decode_split)
    reached = np.concatenate([[ROOT], *(children for children, _ in generations(nodes))])
    inner = reached[nodes.n_children[reached] > 0]
    columns = [
        inner,
        nodes.feature[inner],
        decode_thresholds(table, nodes.feature[inner], nodes.threshold[inner]),
        nodes.route_start[inner],
        nodes.missing_branch[inner],
        nodes.first_child[inner],
        nodes.n_children[inner],
    ]
    inner_nodes = {}
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for node, feature, threshold, start, missing_branch, first_child, n_children in rows:
        size = n_values[feature]
        route = b"" if start == NO_ROUTE else nodes.routes[start : start + size].tobytes()
        if table.features.asks_known[feature]:
            split: Split = KnownSplit(attributes[feature])
        else:
            split = decode(attributes[feature], size, threshold, route, missing_branch)
        inner_nodes[node] = InnerNode(split, range(first_child, first_child + n_children))
    return Draft(inner_nodes, nodes.statistics)


def decode_split(
    attribute: int, n_values: int, threshold: float, route: bytes, missing_branch: int
) -> Split:
    """Return the finished form of an engine's split. `n_values` is 0 for a number."""
    default = None if missing_branch == NO_BRANCH else missing_branch
    if not n_values:
        return ThresholdSplit(attribute, threshold, False, default)
    if not route:
        return SubsetSplit(attribute, tuple((value,) for value in range(n_values)))
    groups = (tuple(v for v, branch in enumerate(route) if branch == side) for side in (0, 1))
    return SubsetSplit(attribute, tuple(groups), default)


def decode_thresholds(table: Table, features: Array, codes: Array) -> Array:
    """Return the number that each feature's code stands for, or 0 for a nominal feature."""
    levels, is_number = table.indexed.levels, table.features.n_values[features] == 0
    numbers = np.zeros(len(features))
    starts = levels.starts[table.features.column[features[is_number]]]
    numbers[is_number] = levels.items[starts + codes[is_number]]
    return np.maximum(numbers, -sys.float_info.max) + 0.0  # A file can hold neither -inf nor -0.


def cut_to_sizes(
    draft: Draft,
    sizes: Sequence[int | None],
    attributes: tuple[Attribute, ...],
    settings: Settings,
    tuning: Tuning,
) -> list[Draft]:
    """Return the best subtree for each of `sizes`, where None stands for no limit.

    No size may be less than the leaves that the draft's kept splits make.
    """
    loss, penalty, _ = tuning
    full = join_runs(draft, attributes, loss, penalty) if settings.algorithm == "compact" else draft
    drafts, n_leaves = dict.fromkeys(sizes, full), full.n_leaves
    if smaller := [size for size in drafts if size and size < n_leaves]:
        subtrees = BestSubtrees(draft, loss, int(max(smaller)))
        for size in smaller:
            drafts[size] = subtrees.at_most(int(size))
            if not settings.c45.binary:
                drafts[size] = join_runs(drafts[size], attributes, loss, penalty)
    return [drafts[size] for size in sizes]


class _RunBranch(NamedTuple):
    """A branch of the one split that replaces a run."""

    values: tuple[int, ...]
    nodes: list[int]  # Its child, or several leaves that are to be merged into one.
    takes_missing: bool  # Whether rows with a missing value come here, whole or in part.


def join_runs(draft: Draft, attributes: tuple[Attribute, ...], loss: Loss, penalty: float) -> Draft:
    """Replace each run of splits on one nominal attribute with a single split.

    Its leaves are merged where that adds less than `penalty` to the loss, unless the attribute's
    values are ordered.
    """
    inner_nodes = dict(draft.inner_nodes)
    pools: list[list[int]] = []
    for node, inner in draft.inner_nodes.items():
        split = inner.split
        if node not in inner_nodes or node in draft.kept or not isinstance(split, SubsetSplit):
            continue
        branches = _flatten_run(inner_nodes, split, inner.children)
        if penalty and len(branches) > 2 and not attributes[split.attribute].ordered:
            branches = _merge_leaves(draft, branches, loss, penalty)
        branches.sort()
        children = []
        for branch in branches:
            if len(branch.nodes) == 1:
                children += branch.nodes
            else:
                children.append(len(draft.statistics) + len(pools))
                pools.append(branch.nodes)
        default = split.default
        if default is not None:
            default = [branch.takes_missing for branch in branches].index(True)
        groups = tuple(branch.values for branch in branches)
        if groups != split.groups or children != list(inner.children):
            inner_nodes[node] = InnerNode(SubsetSplit(split.attribute, groups, default), children)
    return draft.regroup(inner_nodes, pools)


def _flatten_run(
    inner_nodes: dict[int, InnerNode], top: SubsetSplit, top_children: Sequence[int]
) -> list[_RunBranch]:
    """Return the branches at the end of the run that starts with `top`.

    The run's lower splits are removed from `inner_nodes`. A split continues the run only if it
    treats missing values as `top` does, or gets none.
    """
    ends = []
    waiting = [
        _RunBranch(group, [child], top.default in (None, index))
        for index, (group, child) in enumerate(zip(top.groups, top_children, strict=True))
    ]
    while waiting:
        branch = waiting.pop()
        split, children = inner_nodes.get(branch.nodes[0], (None, ()))
        if isinstance(split, SubsetSplit) and split.attribute == top.attribute:
            groups = [tuple(sorted(set(group) & set(branch.values))) for group in split.groups]
            is_alike = (split.default is None) == (top.default is None) or not branch.takes_missing
            if is_alike and all(groups):
                del inner_nodes[branch.nodes[0]]
                waiting += [
                    _RunBranch(
                        group, [child], branch.takes_missing and split.default in (None, index)
                    )
                    for index, (group, child) in enumerate(zip(groups, children, strict=True))
                ]
                continue
        ends.append(branch)
    return ends


def _merge_leaves(
    draft: Draft, branches: list[_RunBranch], loss: Loss, penalty: float
) -> list[_RunBranch]:
    """Merge each leaf in turn with the earlier one that adds the least loss, if under `penalty`."""
    inner = [branch for branch in branches if branch.nodes[0] in draft.inner_nodes]
    leaves = [branch for branch in branches if branch.nodes[0] not in draft.inner_nodes]
    if len(leaves) < 2:
        return branches
    statistics = draft.statistics[[leaf.nodes[0] for leaf in leaves]]
    losses, merged = loss(statistics), {0: leaves[0]}
    for index, leaf in enumerate(leaves[1:], 1):
        earlier = list(merged)
        together = loss(statistics[earlier] + statistics[index])
        added = together - losses[earlier] - losses[index]
        best = int(np.argmax(added <= added.min() + EQUAL))
        if added[best] >= penalty - EQUAL:
            merged[index] = leaf
            continue
        keeper = earlier[best]
        statistics[keeper] += statistics[index]
        losses[keeper] = together[best]
        values, nodes, takes_missing = merged[keeper]
        merged[keeper] = _RunBranch(
            tuple(sorted(values + leaf.values)),
            nodes + leaf.nodes,
            takes_missing or leaf.takes_missing,
        )
    return [*inner, *merged.values()] if len(inner) + len(merged) > 1 else branches


class BestSubtrees:
    """The subtree of least loss for each size up to `most_leaves`, found by dynamic programming.

    A split with many branches may keep some of them and pool the others.
    """

    def __init__(self, draft: Draft, loss: Loss, most_leaves: int) -> None:
        self._tie = _TIE * float(loss(draft.statistics[:1])[0])
        self._draft = _make_binary(draft, loss, self._tie, most_leaves)
        # By inner node, for each child but the first, at index n - 1: how many of n leaves the
        # children before that one get.
        self._earlier_leaves: dict[int, list[Array]] = {}
        as_leaf = loss(self._draft.statistics)
        least: dict[int, Array] = {}  # By node, at index n - 1: the least loss with n leaves.
        for node in reversed(list(self._draft.walk())):
            least[node] = as_leaf[node : node + 1]
            if inner := self._draft.inner_nodes.get(node):
                losses, *others = (least.pop(child) for child in inner.children)
                self._earlier_leaves[node] = []
                for other in others:
                    losses, earlier = self._combine_siblings(losses, other, most_leaves)
                    self._earlier_leaves[node].append(earlier)
                if node not in draft.kept:
                    losses[0] = as_leaf[node]
                least[node] = losses
        self._least = least[ROOT]

    def at_most(self, n_leaves: int) -> Draft:
        """Return the best subtree of at most `n_leaves` leaves, and the smallest one on a tie."""
        least = self._least[:n_leaves]
        inner_nodes, waiting = {}, [(ROOT, 1 + int(np.argmax(least <= least.min() + self._tie)))]
        while waiting:
            node, size = waiting.pop()
            if size > 1 or node in self._draft.kept:
                inner_nodes[node] = self._draft.inner_nodes[node]
                totals = [size]  # The leaves of all children, of all but the last, and so on.
                for earlier in reversed(self._earlier_leaves[node]):
                    totals.append(int(earlier[totals[-1] - 1]))
                sizes = np.diff([0, *reversed(totals)]).tolist()
                waiting += zip(inner_nodes[node].children, sizes, strict=True)
        return replace(self._draft, inner_nodes=inner_nodes)

    def _combine_siblings(
        self, first: Array, second: Array, most_leaves: int
    ) -> tuple[Array, Array]:
        """Combine two siblings' least losses, which are by number of leaves.

        Return, at index n - 1, their least loss with n leaves in all, and how many the first one
        gets.
        """
        size = min(len(first) + len(second), most_leaves)
        least, of_shorter = np.full(size, np.inf), np.zeros(size, np.int32)
        is_first_shorter = len(first) <= len(second)
        shorter, longer = (first, second) if is_first_shorter else (second, first)
        for n_leaves, loss in enumerate(shorter[: size - 1].tolist(), 1):
            together = loss + longer[: size - n_leaves]
            better = np.flatnonzero(together < least[n_leaves:][: len(together)] - self._tie)
            least[n_leaves + better], of_shorter[n_leaves + better] = together[better], n_leaves
        return least, of_shorter if is_first_shorter else np.arange(1, size + 1) - of_shorter


class _ValueBranch(NamedTuple):
    values: tuple[int, ...]  # With MISSING among them, if this is the default branch.
    child: int


def _make_binary(draft: Draft, loss: Loss, tie: float, most_leaves: int) -> Draft:
    """Replace each wider split with a run of binary ones, as deep as `most_leaves` can reach."""
    inner_nodes: dict[int, InnerNode] = {}
    pools: list[list[int]] = []
    pooled: dict[int, tuple[int, list[_ValueBranch]]] = {}  # By new node: attribute, branches.

    def node_for(attribute: int, branches: list[_ValueBranch]) -> int:
        if len(branches) == 1:
            return branches[0].child
        node = len(draft.statistics) + len(pools)
        pools.append([branch.child for branch in branches])
        pooled[node] = attribute, branches
        return node

    waiting = [(ROOT, 1)]  # Each node comes with the fewest leaves of a subtree that holds it.
    while waiting:
        node, n_leaves = waiting.pop()
        inner = draft.inner_nodes.get(node)
        if inner and node in draft.kept:
            inner_nodes[node] = inner
            waiting += [(child, n_leaves + len(inner.children) - 1) for child in inner.children]
            continue
        if n_leaves >= most_leaves or not (inner or node in pooled):
            continue
        if inner and isinstance(inner.split, SubsetSplit) and len(inner.children) > 2:
            pooled[node] = inner.split.attribute, _sort_branches(draft, inner.split, inner.children)
        if node in pooled:
            attribute, branches = pooled.pop(node)
            if len(branches) < 2:
                continue
            cut = _best_cut(draft.statistics[[branch.child for branch in branches]], loss, tie)
            sides = branches[:cut], branches[cut:]
            values = [{value for branch in side for value in branch.values} for side in sides]
            default = next((side for side in (0, 1) if MISSING in values[side]), None)
            groups = tuple(tuple(sorted(side - {MISSING})) for side in values)
            children = [node_for(attribute, side) for side in sides]
            inner = InnerNode(SubsetSplit(attribute, groups, default), children)
        if inner:
            inner_nodes[node] = inner
            waiting += [(child, n_leaves + 1) for child in inner.children]
    return draft.regroup(inner_nodes, pools)


def _sort_branches(draft: Draft, split: SubsetSplit, children: Sequence[int]) -> list[_ValueBranch]:
    """Sort branches by their commonest class, then by rate. Empty ones join the heaviest branch."""
    counts = draft.statistics[list(children)]
    weights = counts.sum(axis=1)
    rates = safe_divide(counts, weights[:, None]).round(_RATE_DECIMALS)
    groups = list(split.groups)
    if split.default is not None:
        groups[split.default] += (MISSING,)
    unreached = tuple(value for branch in np.flatnonzero(weights <= 0) for value in groups[branch])
    groups[weights.round(_RATE_DECIMALS).argmax()] += unreached
    order = np.lexsort((-rates[:, 0], rates.argmax(axis=1)))
    return [
        _ValueBranch(groups[branch], children[branch]) for branch in order if weights[branch] > 0
    ]


def _best_cut(statistics: Array, loss: Loss, tie: float) -> int:
    """Return how many branches go first. On a tie the middle cut keeps a run shallow."""
    before, after = statistics.cumsum(axis=0)[:-1], statistics[::-1].cumsum(axis=0)[-2::-1]
    losses = loss(before) + loss(after)
    tied = np.flatnonzero(losses <= losses.min() + tie)
    return 1 + int(tied[len(tied) // 2])
