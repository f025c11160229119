"""Refreshing a tree's counts, answers and header from data, while its splits stay as they are.

A fixed leaf keeps its answer. So does a leaf with a note and an answer that a person wrote, which
becomes fixed if the rows oppose it.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.data.outliers import wild_warning
from treexml.data.summary import summarise_all
from treexml.errors import DataError, counted, first_lines, listing, warn
from treexml.learn.engine.targets import target_to_learn
from treexml.learn.finish import add_leaves, with_observed_means
from treexml.tree import FORMAT_VERSION, NO_NODE, ROOT, Classes, Tree, TreeBuilder, rules
from treexml.tree.outcomes import drop_invalid_label_type, extend_costs
from treexml.tree.routing import mark_absent_members, node_statistics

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
    places = _copy_and_count(old, data, builder, costs)

    recounted = builder.build()
    changed = [leaf for leaf in old.leaves if recounted.decisions[leaf] != old.decisions[leaf]]
    opposed = [
        leaf
        for leaf in changed
        if not _keep_if_unopposed(builder, places[leaf], old, recounted, leaf)
    ]
    overrides = [leaf for leaf in opposed if _is_noted_override(old, leaf)]
    for leaf in (*old.fixed, *overrides):
        if old.classes:
            builder.leaf(places[leaf], label=int(old.decisions[leaf]), fixed=True)
        else:
            builder.leaf(places[leaf], answer=old.answers[leaf], fixed=True)
    about = replace(old.about, summaries=summarise_all(data, old.tested), version=FORMAT_VERSION)
    new = with_observed_means(builder.build(about), data)
    new = mark_absent_members(_restore_order(new, data), data)
    _warn_of_notes(old, new, overrides)
    if not new.classes and (message := wild_warning(data, new.target)):
        warn(message)
    return new, _find_changes(old, new)


def _copy_and_count(
    old: Tree, data: Dataset, builder: TreeBuilder, costs: Array | None
) -> dict[int, int]:
    """Give the builder the tree's splits and notes, with the leaves that `data` calls for.

    Return the builder's number of each node.
    """
    nodes, parents = [ROOT], [NO_NODE]  # By the builder's number of a node.
    for place, node in enumerate(nodes):
        if node in old.splits:
            builder.split(place, old.splits[node])
            nodes += old.children[node]
            parents += [place] * len(old.children[node])
        if node in old.notes:
            builder.note(place, old.notes[node])
    target = target_to_learn(data, old.target)
    statistics = node_statistics(old, data, target.values)
    add_leaves(builder, np.array(parents), statistics[nodes], target, old.about.settings, costs)
    return {node: place for place, node in enumerate(nodes)}


def _keep_if_unopposed(builder: TreeBuilder, place: int, old: Tree, new: Tree, leaf: int) -> bool:
    """Let a leaf keep its old answer if the new rows tie on it, or if none of them reaches it.

    Return whether it does.
    """
    label = int(old.decisions[leaf]) if old.classes else None
    if isinstance(new.outcome, Classes) and new.outcome.allowed(new.answers[[leaf]])[0, label]:
        builder.leaf(place, label=label)
    elif not new.weights[leaf] and _has_own_answer(old, leaf):
        answer = np.zeros(new.outcome.n_outputs)
        answer[: old.outcome.n_outputs] = old.answers[leaf]
        builder.leaf(place, answer=answer, label=label)
    else:
        return False
    return True


def _has_own_answer(tree: Tree, leaf: int) -> bool:
    """Return False for a leaf with neither rows nor a stated answer, which repeats its parent's."""
    return bool(tree.weights[leaf]) or not np.isnan(tree.leaf_answers[leaf, 0])


def _is_noted_override(tree: Tree, leaf: int) -> bool:
    """Whether a leaf has a note, and an answer that does not come from its counts."""
    if leaf not in tree.notes or leaf in tree.fixed:
        return False
    if leaf in tree.uncounted:
        return True
    if not isinstance(tree.outcome, Classes) or not tree.weights[leaf]:
        return False
    observed = tree.counts[[leaf]] / tree.weights[leaf]
    return not tree.outcome.allowed(observed)[0, tree.decisions[leaf]]


def _restore_order(tree: Tree, data: Dataset) -> Tree:
    """Return a monotone tree with its new answers in order, and any other tree as it is."""
    if not tree.about.monotone:
        return tree
    if len(tree.classes) > 2:
        message = (
            f"a monotone model has two classes, but these rows add {listing(tree.classes[2:])}"
        )
        raise data.error(f"{message}; correct or remove those rows", tree.target)
    from treexml.learn.steering.monotone import put_in_order

    return put_in_order(tree)


def _warn_of_notes(old: Tree, new: Tree, overrides: list[int]) -> None:
    """Warn where the rows oppose an answer that a person has written a note on."""
    if overrides:
        warn(
            f"the rows oppose the answer that was written by hand, with a note, at"
            f" {_name_leaves(old, overrides)}; it is kept, as fixed. To let the rows decide,"
            " recount without that note"
        )
    noted = np.zeros(len(old), bool)
    for node, parent in enumerate(old.parents[1:], 1):
        noted[node] = node in old.notes or noted[parent]
    if changed := [n for n in old.leaves if noted[n] and new.decisions[n] != old.decisions[n]]:
        warn(
            f"the answer under a note has changed at {_name_leaves(old, changed)}; to keep an"
            ' answer, write fixed="true" on its leaf before the recount'
        )


def _name_leaves(tree: Tree, leaves: list[int]) -> str:
    return listing(
        f"leaf {tree.leaf_numbers[n]} ({rules.format_decision(tree, n)})" for n in leaves
    )


def _find_changes(old: Tree, new: Tree) -> Changes:
    def describe(leaf: int) -> ChangedLeaf:
        before, after = rules.format_decision(old, leaf), rules.format_decision(new, leaf)
        return ChangedLeaf(int(new.leaf_numbers[leaf]), rules.format_rule(new, leaf), before, after)

    relabelled = (n for n in new.leaves if new.weights[n] and new.decisions[n] != old.decisions[n])
    unreached = (leaf for leaf in new.leaves if not new.weights[leaf])
    return Changes(tuple(map(describe, relabelled)), tuple(map(describe, unreached)))
