"""Explaining one node, or every node of a build."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treexml import limits
from treexml.analyse.gains.choices import c45_choice, compact_choice, id3_choice
from treexml.analyse.gains.conditions import narrowed, weights_where
from treexml.analyse.gains.figures import Node, Subject, Way
from treexml.analyse.gains.pruning import grown, pruning_decisions
from treexml.analyse.gains.report import Gains
from treexml.data.roles import Training
from treexml.errors import OptionError, option
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.grow import stopping_rule
from treexml.learn.engine.nodes import EVERY_BRANCH, NO_ROUTE, Nodes
from treexml.learn.engine.table import make_table
from treexml.learn.settings import Settings
from treexml.text_table import amount

_CHOICES = {"c45": c45_choice, "id3": id3_choice, "compact": compact_choice}
_TRACED_SPLITS = limits.Limit(1_000, "splits in a trace", "trace the top with {max_depth}")


@dataclass(frozen=True)
class _Place:
    node: Node
    path: tuple[str, ...]
    tested: frozenset[str]  # The attributes on the path.


def explain(training: Training, settings: Settings, where: Sequence[str], trace: bool) -> Gains:
    for name in ("cost", "cost_matrix", "max_leaves"):
        if getattr(settings, name) is not None:
            raise OptionError(f"gains explains a tree built without {option(name)}; leave it out")
    if where and trace:
        raise OptionError(f"a trace has every node, so leave out {option('where')}")
    if not training.data.weights.all():
        training = training.take(np.flatnonzero(training.data.weights))
    data = training.data
    settings = settings.for_target(data.attributes[training.target])
    weights, tested = weights_where(data, where)
    node = Node(Subject(training, make_table(training)), weights)
    top = _Place(node, tuple(where), frozenset(data.attributes[i].name for i in tested))
    return _traced(top, settings) if trace else _explained(top, settings)


def _explained(place: _Place, settings: Settings, nodes: Nodes | None = None, at: int = 0) -> Gains:
    """In a trace, the split is that of `nodes` at `at`, and a node that must stop is not rated."""
    node, subject = place.node, place.node.subject
    data, algorithm = subject.training.data, str(settings.algorithm)
    rows = subject.described(" and ".join(place.path), node.statistics)
    target, stop = data.attributes[subject.training.target].name, _reason_to_stop(place, settings)
    if stop and nodes:
        return Gains(target, algorithm, rows, (), None, None, f"{algorithm} makes a leaf: {stop}.")
    rated, way, reason, mean = _CHOICES[algorithm](node, settings)
    if stop:
        way, reason = None, stop
    elif nodes and (grown_way := _way_at(subject, nodes, at)) != way:
        way, reason = grown_way, "the evidence of the nodes above decides"
        if way:
            rated[way.feature] = node.rated(way, node.values(way.feature))
    chosen, verdict = None, f"{algorithm} makes a leaf: {reason}."
    if way:
        winner = rated[way.feature] = rated[way.feature]._replace(remark="chosen")
        chosen, verdict = winner.name, f"{algorithm} splits on {winner.split}: {reason}."
    shown = tuple(
        rating
        for rating, attribute in zip(rated, subject.attributes, strict=True)
        if not (attribute.is_coded and attribute.name in place.tested and len(rating.branches) < 2)
    )
    return Gains(target, algorithm, rows, shown, mean, chosen, verdict)


def _reason_to_stop(place: _Place, settings: Settings) -> str:
    table = place.node.subject.table
    stopping = stopping_rule(table, settings.leaf_weight, settings.max_depth)
    if not place.node.weight:
        return "no row comes here"
    if not table.target.is_impure(place.node.statistics):
        return "all rows agree"
    if place.node.weight < stopping.min_weight - EQUAL:
        return f"a split needs a weight of {amount(stopping.min_weight)}"
    if len(place.path) >= stopping.max_depth:
        return "the tree may be no deeper"
    return ""


def _way_at(subject: Subject, nodes: Nodes, at: int) -> Way | None:
    if not nodes.n_children[at]:
        return None
    feature, start = nodes.feature[at], nodes.route_start[at]
    n_routed = 0 if start == NO_ROUTE else subject.table.features.n_values[feature]
    route = nodes.routes[start : start + n_routed]
    return subject.way(feature, nodes.threshold[at], route, nodes.missing_branch[at])


def _traced(top: _Place, settings: Settings) -> Gains:
    subject = top.node.subject
    source = subject.training.data.source
    nodes = grown(subject.table, settings, source)
    _TRACED_SPLITS.check(int(np.count_nonzero(nodes.n_children)), source)
    explained: list[Gains] = []
    numbers: dict[int, int] = {}  # What the reader knows each of `nodes` by.
    waiting = [(0, top)]
    while waiting:
        at, place = waiting.pop()
        explained.append(_explained(place, settings, nodes, at))
        numbers[at] = len(explained)
        if way := _way_at(subject, nodes, at):
            children = _children(place, way, nodes.n_children[at])
            waiting += reversed(list(enumerate(children, nodes.first_child[at])))
    pruning = pruning_decisions(subject.table, nodes, settings, numbers, source)
    return replace(explained[0], is_trace=True, below=tuple(explained[1:]), pruning=pruning)


def _children(place: _Place, way: Way, n_children: int) -> list[_Place]:
    subject, weights = place.node.subject, place.node.weights
    table, attribute = subject.table, subject.attributes[way.feature]
    rows, stored = subject.stored_codes(way.feature)
    codes = np.zeros(len(weights), np.int64)
    if len(rows) < len(weights):
        codes[:] = table.listed.zero_codes[table.features.column[way.feature]]
    codes[rows] = stored
    branches = way.branches_of(codes, is_number=not attribute.is_coded)
    branches = np.where(codes < 0, way.missing_branch, branches)
    return [
        _Place(
            Node(subject, narrowed(weights, branches == branch, branches != EVERY_BRANCH)),
            (*place.path, subject.test(way, branch)),
            place.tested | {attribute.name},
        )
        for branch in range(n_children)
    ]
