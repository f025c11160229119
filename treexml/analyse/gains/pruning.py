"""The tree as grown, and what pruning then does to it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from treexml.analyse.gains.report import Decision
from treexml.learn.c45.fit import grow_c45, prune_c45
from treexml.learn.c45.prune import Verdict, collapse, training_errors
from treexml.learn.compact.fit import fit_compact
from treexml.learn.engine.nodes import Nodes, generations
from treexml.learn.engine.table import Table
from treexml.learn.id3 import fit_id3
from treexml.learn.settings import Settings
from treexml.text_table import figure

_ACTIONS = ("kept", "made a leaf", "replaced by its heaviest branch")  # By `Verdict.action`.
_KEPT, _MADE_LEAF, _ = _ACTIONS


def grown(table: Table, settings: Settings, source: str) -> Nodes:
    if settings.algorithm == "compact":
        return fit_compact(table, replace(settings, prune=False), None, source)[0]
    return (grow_c45 if settings.algorithm == "c45" else fit_id3)(table, settings, source)


def pruning_decisions(
    table: Table, nodes: Nodes, settings: Settings, numbers: Mapping[int, int], source: str
) -> tuple[Decision, ...]:
    """In the order in which they are made. This may prune `nodes`."""
    decisions: list[Decision] = []
    if settings.algorithm == "compact" and settings.prune:
        decisions += _compared(nodes, fit_compact(table, settings, None, source)[0])
    if settings.algorithm == "c45" and settings.c45.collapse:
        decisions += _collapsed(nodes)
    if settings.algorithm == "c45" and settings.c45.prune:
        decisions += map(_judged, prune_c45(table, nodes, settings.c45, explains=True))
    return tuple(decision._replace(node=numbers[decision.node]) for decision in decisions)


def _collapsed(nodes: Nodes) -> Iterator[Decision]:
    was_split = nodes.n_children > 0
    as_leaf, as_grown = training_errors(nodes)
    collapse(nodes)
    for node in [0, *(child for children, _ in generations(nodes) for child in children.tolist())]:
        if was_split[node] and not nodes.n_children[node]:
            errors = {"subtree": float(as_grown[node]), "leaf": float(as_leaf[node])}
            yield Decision(node, _MADE_LEAF, f"training errors are {_listed(errors)}", errors)


def _judged(verdict: Verdict) -> Decision:
    errors = {"subtree": verdict.as_subtree, "leaf": verdict.as_leaf}
    if verdict.as_branch < math.inf:
        errors["branch"] = verdict.as_branch
    reason = f"estimated errors are {_listed(errors)}"
    return Decision(verdict.node, _ACTIONS[verdict.action], reason, errors)


def _listed(errors: Mapping[str, float]) -> str:
    return ", ".join(f"{figure(value, 2)} as a {form}" for form, value in errors.items())


def _compared(whole: Nodes, pruned: Nodes) -> Iterator[Decision]:
    """The two have the same splits, but may number their nodes differently."""
    waiting = [(0, 0)]
    while waiting:
        node, twin = waiting.pop()
        if pruned.n_children[twin]:
            yield Decision(node, _KEPT, "its subtree saves more loss than its leaves cost", {})
            first, first_twin = int(whole.first_child[node]), int(pruned.first_child[twin])
            waiting += [
                (first + b, first_twin + b) for b in reversed(range(whole.n_children[node]))
            ]
        elif whole.n_children[node]:
            yield Decision(node, _MADE_LEAF, "its subtree saves less loss than its leaves cost", {})
