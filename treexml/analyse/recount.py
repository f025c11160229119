"""Refreshing a tree's counts, answers and header from data, with its splits as they are."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from treexml.analyse.statistics import node_counts, node_moments
from treexml.data.dataset import Dataset
from treexml.data.summary import summarise_all
from treexml.errors import DataError, counted
from treexml.tree import FORMAT_VERSION, ROOT, Classes, Tree, TreeBuilder, words
from treexml.tree.outcomes import default_costs

_MOST_LISTED = 20


class ChangedLeaf(NamedTuple):
    leaf: int
    rule: str
    before: str
    after: str


@dataclass(frozen=True, repr=False)
class Changes:
    """What a recount did to the leaves."""

    relabelled: tuple[ChangedLeaf, ...]
    unreached: tuple[ChangedLeaf, ...]  # These keep their answers.

    def __repr__(self) -> str:
        lines = [f"{counted(len(self.relabelled), 'leaf', 'leaves')} changed answer"]
        lines += _listed([f"{c.rule}: {c.before} -> {c.after}" for c in self.relabelled])
        lines += [f"{counted(len(self.unreached), 'leaf', 'leaves')} had no rows"]
        lines += _listed([f"{c.rule}: {c.after}" for c in self.unreached])
        return "\n".join(lines)


def _listed(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_LISTED:,} more"] if len(lines) > _MOST_LISTED else []
    return [f"  {line}" for line in lines[:_MOST_LISTED] + more]


def recount(old: Tree, data: Dataset) -> tuple[Tree, Changes]:
    """`data` has the tree's attributes, and its target may have further classes."""
    data = data.take(np.flatnonzero(data.known(old.target)))
    if not data.weights.any():
        raise DataError("no row has a known target to count", data.source, data.header_line)
    attributes = list(old.attributes)
    attributes[old.target] = data.attributes[old.target]
    if isinstance(old.outcome, Classes):
        outcome = _with_classes(old.outcome, attributes[old.target].values)
        costs, leaves = outcome.costs, _class_leaves(old, data, outcome)
    else:
        costs, leaves = None, _number_leaves(old, data)

    builder, nodes = (
        TreeBuilder(attributes, old.target, costs=costs, missing=old.missing),
        {ROOT: ROOT},
    )
    for node in range(len(old)):
        if node in old.splits:
            children = builder.split(nodes[node], old.splits[node])
            nodes.update(zip(old.children[node], children, strict=True))
        else:
            builder.leaf(nodes[node], **leaves[node])
        if node in old.notes:
            builder.note(nodes[node], old.notes[node])
    summaries = summarise_all(data, old.tested)
    new = builder.build(replace(old.about, summaries=summaries, version=FORMAT_VERSION))
    return new, _changes(old, new)


def _with_classes(outcome: Classes, labels: tuple[str, ...]) -> Classes:
    if outcome.costs is None:
        return Classes(labels)
    costs = default_costs(len(labels))
    costs[: outcome.n_outputs, : outcome.n_outputs] = outcome.costs
    return Classes(labels, costs)


def _class_leaves(old: Tree, data: Dataset, outcome: Classes) -> dict[int, dict[str, Any]]:
    counts = node_counts(old, data)
    leaves: dict[int, dict[str, Any]] = {}
    for leaf in old.leaves:
        source = leaf
        while not counts[source].any():
            source = old.parents[source]
        allowed = outcome.allowed(counts[[source]] / counts[source].sum())[0]
        label = int(old.decisions[leaf])
        leaves[leaf] = {"counts": counts[leaf], "label": label if allowed[label] else None}
    return leaves


def _number_leaves(old: Tree, data: Dataset) -> dict[int, dict[str, Any]]:
    weights, means, deviations = node_moments(old, data)
    return {
        leaf: {"counts": [weights[leaf]], "answer": [means[leaf]], "deviation": deviations[leaf]}
        for leaf in old.leaves
    }


def _changes(old: Tree, new: Tree) -> Changes:
    def described(leaf: int) -> ChangedLeaf:
        before, after = words.decision(old, leaf), words.decision(new, leaf)
        return ChangedLeaf(int(new.leaf_numbers[leaf]), words.rule(new, leaf), before, after)

    relabelled = (n for n in new.leaves if new.decisions[n] != old.decisions[n] and old.weights[n])
    unreached = (leaf for leaf in new.leaves if not new.weights[leaf])
    return Changes(tuple(map(described, relabelled)), tuple(map(described, unreached)))
