"""Making one split of a run of splits on one label, and one leaf of its leaves that are alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import Attribute
from treexml.learn.draft import Draft, Fork
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.losses import Loss
from treexml.tree import SubsetSplit


class _Branch(NamedTuple):
    values: tuple[int, ...]
    nodes: list[int]  # Several are leaves that are to become one.
    takes_missing: bool  # Whole, or in part.


def joined(draft: Draft, attributes: tuple[Attribute, ...], loss: Loss, price: float) -> Draft:
    """Leaves merge if that adds less than `price` to the loss. Ranges of ordered values do not."""
    forks = dict(draft.forks)
    pools: list[list[int]] = []
    for node, fork in draft.forks.items():
        split = fork.split
        if node not in forks or not isinstance(split, SubsetSplit):
            continue
        branches = _run(forks, split, fork.children)
        if price and len(branches) > 2 and not attributes[split.attribute].ordered:
            branches = _merged(draft, branches, loss, price)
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
        if groups != split.groups or children != list(fork.children):
            forks[node] = Fork(SubsetSplit(split.attribute, groups, default), children)
    return draft.regrouped(forks, pools)


def _run(forks: dict[int, Fork], top: SubsetSplit, top_children: Sequence[int]) -> list[_Branch]:
    """Where a run ends. Its lower splits leave `forks`; all must treat missing values alike."""
    found = []
    waiting = [
        _Branch(group, [child], top.default in (None, index))
        for index, (group, child) in enumerate(zip(top.groups, top_children, strict=True))
    ]
    while waiting:
        branch = waiting.pop()
        split, children = forks.get(branch.nodes[0], (None, ()))
        if isinstance(split, SubsetSplit) and split.attribute == top.attribute:
            groups = [tuple(sorted(set(group) & set(branch.values))) for group in split.groups]
            is_alike = (split.default is None) == (top.default is None) or not branch.takes_missing
            if is_alike and all(groups):
                del forks[branch.nodes[0]]
                waiting += [
                    _Branch(group, [child], branch.takes_missing and split.default in (None, index))
                    for index, (group, child) in enumerate(zip(groups, children, strict=True))
                ]
                continue
        found.append(branch)
    return found


def _merged(draft: Draft, branches: list[_Branch], loss: Loss, price: float) -> list[_Branch]:
    """Each leaf in turn joins the earlier one that it suits best, if any."""
    inner = [branch for branch in branches if branch.nodes[0] in draft.forks]
    leaves = [branch for branch in branches if branch.nodes[0] not in draft.forks]
    if len(leaves) < 2:
        return branches
    statistics = draft.statistics[[leaf.nodes[0] for leaf in leaves]]
    losses, merged = loss(statistics), {0: leaves[0]}
    for index, leaf in enumerate(leaves[1:], 1):
        earlier = list(merged)
        together = loss(statistics[earlier] + statistics[index])
        added = together - losses[earlier] - losses[index]
        best = int(np.argmax(added <= added.min() + EQUAL))
        if added[best] >= price - EQUAL:
            merged[index] = leaf
            continue
        keeper = earlier[best]
        statistics[keeper] += statistics[index]
        losses[keeper] = together[best]
        values, nodes, takes_missing = merged[keeper]
        merged[keeper] = _Branch(
            tuple(sorted(values + leaf.values)),
            nodes + leaf.nodes,
            takes_missing or leaf.takes_missing,
        )
    return [*inner, *merged.values()] if len(inner) + len(merged) > 1 else branches
