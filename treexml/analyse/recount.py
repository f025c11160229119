"""Refreshing a tree's counts, answers and header from data, while its splits stay as they are."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Dataset
from treexml.data.summary import summarise_all
from treexml.errors import DataError, counted, first_lines
from treexml.learn.engine.targets import make_target
from treexml.learn.finish import add_leaves
from treexml.tree import FORMAT_VERSION, NO_NODE, ROOT, Classes, Tree, TreeBuilder, rules
from treexml.tree.outcomes import drop_invalid_label_type, extend_costs
from treexml.tree.routing import node_statistics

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
        lines += _indent_some([f"{c.rule}: {c.before} -> {c.after}" for c in self.relabelled])
        lines += [f"{counted(len(self.unreached), 'leaf', 'leaves')} had no rows"]
        lines += _indent_some([f"{c.rule}: {c.after}" for c in self.unreached])
        return "\n".join(lines)


def _indent_some(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in first_lines(lines, _MOST_LISTED)]


def recount(old: Tree, data: Dataset) -> tuple[Tree, Changes]:
    """Return the recounted tree, and what changed.

    `data` must have the tree's attributes, but its target may have further classes.
    """
    data = data.take(np.flatnonzero(data.known(old.target) & (data.weights > 0)))
    if not len(data):
        raise DataError("no row has a known target to count", data.source, data.header_line)
    attributes = list(old.attributes)
    attributes[old.target] = drop_invalid_label_type(data.attributes[old.target])
    costs = extend_costs(old.outcome, len(attributes[old.target].values))
    builder = TreeBuilder(attributes, old.target, costs=costs, missing=old.missing)

    nodes, parents = [ROOT], [NO_NODE]  # By the builder's number of a node.
    for place, node in enumerate(nodes):
        if node in old.splits:
            builder.split(place, old.splits[node])
            nodes += old.children[node]
            parents += [place] * len(old.children[node])
        if node in old.notes:
            builder.note(place, old.notes[node])
    n_classes = len(data.attributes[old.target].values)
    target = make_target(data.array(old.target), data.weights, n_classes)
    statistics = node_statistics(old, data, target.values)
    add_leaves(builder, np.array(parents), statistics[nodes], target, old.about.settings, costs)

    recounted = builder.build()
    for place, node in enumerate(nodes):
        if node not in old.splits and recounted.decisions[node] != old.decisions[node]:
            _keep_if_unopposed(builder, place, old, recounted, node)
    summaries = summarise_all(data, old.tested)
    new = builder.build(replace(old.about, summaries=summaries, version=FORMAT_VERSION))
    return new, _find_changes(old, new)


def _keep_if_unopposed(builder: TreeBuilder, place: int, old: Tree, new: Tree, leaf: int) -> None:
    """Let a leaf keep its old answer if the new rows tie on it, or if none of them reaches it."""
    label = int(old.decisions[leaf]) if old.classes else None
    if isinstance(new.outcome, Classes) and new.outcome.allowed(new.answers[[leaf]])[0, label]:
        builder.leaf(place, label=label)
    elif not new.weights[leaf] and _has_own_answer(old, leaf):
        answer = np.zeros(new.outcome.n_outputs)
        answer[: old.outcome.n_outputs] = old.answers[leaf]
        builder.leaf(place, answer=answer, label=label)


def _has_own_answer(tree: Tree, leaf: int) -> bool:
    """Return False for a leaf with neither rows nor a stated answer, which repeats its parent's."""
    return bool(tree.weights[leaf]) or not np.isnan(tree.leaf_answers[leaf, 0])


def _find_changes(old: Tree, new: Tree) -> Changes:
    def describe(leaf: int) -> ChangedLeaf:
        before, after = rules.format_decision(old, leaf), rules.format_decision(new, leaf)
        return ChangedLeaf(int(new.leaf_numbers[leaf]), rules.format_rule(new, leaf), before, after)

    relabelled = (n for n in new.leaves if new.weights[n] and new.decisions[n] != old.decisions[n])
    unreached = (leaf for leaf in new.leaves if not new.weights[leaf])
    return Changes(tuple(map(describe, relabelled)), tuple(map(describe, unreached)))
