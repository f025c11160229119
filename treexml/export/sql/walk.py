"""A large tree as a table of steps, which each dialect's template walks.

No expression grows with the tree, and a record costs only the branches that it takes. A step leads
from one *place* to another. Places are numbered from 1: first the leaves, under their own numbers,
then the stops at inner nodes, then the inner nodes. The outputs are -1, -2 and so on.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.export.sql import layout
from treexml.export.sql.layout import Lines
from treexml.export.sql.query import Query, TreeResult, base_number
from treexml.export.sql.standard import Dialect, WalkPlan
from treexml.tree import Classes, KnownSplit, ThresholdSplit, rules

_AT_MOST, _EQUAL, _ABOVE = -1, 0, 1

_REMARK = (
    "The tree is too large for rules, so each row walks a table of steps: (place, next, input,"
    " test, operand, if_met, if_missing). The tests -1, 0 and 1 are <=, = and >. The last two are"
    " the shares of the row's weight that go on. From a leaf, the steps lead to the outputs -1, -2"
    " and so on."
)


class _WalkStep(NamedTuple):
    """One row of the table of steps, without the place that it starts from."""

    next: int
    input: int = 0  # 1 for the first tested attribute. Input 0 is always missing.
    test: int = _EQUAL
    operand: float = 0
    if_met: float = 0  # The share of a record's weight that goes on if it meets the test.
    if_missing: float = 0  # The share that goes on if its value is missing.


def add_stages(query: Query) -> TreeResult:
    """Add the stages that turn the inputs into numbers, walk the steps, and sum the outputs."""
    tree, dialect = query.tree, query.dialect
    numbers = {f"x{number}": index for number, index in enumerate(tree.tested, 1)}
    columns = [layout.alias(_as_number(query, index), x) for x, index in numbers.items()]
    query.add("numbers", "The same as numbers: the code of a label, or milliseconds.", columns)

    base, class_sums = base_number(tree), query.class_sums()
    outputs = class_sums or {"above_base": tree.answers[:, 0] - base}
    places = _StepTable(query, np.column_stack(list(outputs.values())))
    walk = WalkPlan(
        steps=[
            [_format_step(place, step, dialect) for step in steps]
            for place, steps in enumerate(places.steps(), 1)
        ],
        root=places.of_node[0],
        depth=tree.depth,
        inputs=list(numbers),
        outputs=list(outputs),
        source=query.outer.source,
    )
    query.constants = dialect.constants(walk)
    notes = [
        f"Note on {rules.format_rule(tree, node)}: {note}" for node, note in tree.notes.items()
    ]
    comments = [line for note in notes for line in layout.comment(note)]
    query.add_select("walked", _REMARK, comments + dialect.walk(walk))

    columns = [[f"CASE WHEN ending <= {len(tree.leaves)} THEN ending END AS leaf"]]
    if not query.probabilities:
        columns.append([f"{dialect.number(base)} + above_base AS mean"])
    query.add(
        "blend", "The leaf, if the row has ended at just one.", columns, kept=list(class_sums)
    )
    return TreeResult(_tie_breaks(query), spreads=True)


def _as_number(query: Query, index: int) -> Lines:
    """Write an input as a number: itself, a label's code, or a date's milliseconds."""
    dialect, attribute, name = query.dialect, query.tree.attributes[index], query.inputs[index]
    if attribute.kind == "date":
        return [f"({dialect.microseconds(name)}) / 1e3"]
    if attribute.kind == "numeric":
        return [name]
    whens = [
        f"WHEN {dialect.string(label)} THEN {code}"
        for code, label in enumerate(query.columns[index].labels)
        if dialect.can_hold(label)
    ]
    return layout.wrap([f"CASE {name}", *whens, "END"])


class _StepTable:
    """Numbers a tree's places, and lists the steps between them."""

    def __init__(self, query: Query, outputs: Array) -> None:
        """`outputs` is nodes x outputs: what a record that ends at each node adds to each."""
        tree = query.tree
        self._query, self._tree, self._outputs = query, tree, outputs
        self._stops = [node for node in tree.splits if tree.stops_at(node)]
        self._of_stop = {node: n for n, node in enumerate(self._stops, len(tree.leaves) + 1)}
        self._inputs = {index: number for number, index in enumerate(tree.tested, 1)}
        self.of_node = {node: n for n, node in enumerate(tree.leaves, 1)}
        first_inner = len(tree.leaves) + len(self._stops) + 1
        self.of_node |= {node: n for n, node in enumerate(tree.splits, first_inner)}

    def steps(self) -> Iterator[list[_WalkStep]]:
        """Yield the steps that leave each place, in the order of the places."""
        tree = self._tree
        for node in [*tree.leaves, *self._stops]:
            answers = enumerate(self._outputs[node].tolist(), 1)
            to_outputs = [_WalkStep(-k, if_missing=value) for k, value in answers if value]
            yield to_outputs or [_WalkStep(-1)]  # An answer of 0 still needs a step to end on.
        for node in tree.splits:
            yield list(self._branches(node))

    def _branches(self, node: int) -> Iterator[_WalkStep]:
        tree, split = self._tree, self._tree.splits[node]
        column, children = self._inputs[split.attribute], tree.children[node]
        places = [self.of_node[child] for child in children]
        # Where a record goes if no branch has its value, and with what share of its weight.
        shares = dict(zip(places, tree.shares[list(children)].tolist(), strict=True))
        if node in self._of_stop:
            shares[self._of_stop[node]] = 1
            yield _WalkStep(self._of_stop[node], column, if_missing=1)
        if isinstance(split, KnownSplit):  # Every number and code is either at most 0 or above it.
            yield from (_WalkStep(places[0], column, test, 0, 1) for test in (_AT_MOST, _ABOVE))
            yield _WalkStep(places[1], column, if_missing=1)
            return
        if isinstance(split, ThresholdSplit):
            for place, test in zip(places, (_AT_MOST, _ABOVE), strict=True):
                yield _WalkStep(place, column, test, split.highest_low, 1, shares[place])
            return
        for place, (first, *others) in zip(places, split.groups, strict=True):
            yield _WalkStep(place, column, _EQUAL, first, 1, shares[place])
            yield from (_WalkStep(place, column, _EQUAL, code, 1) for code in others)
        for code in range(len(self._query.columns[split.attribute].labels)):
            if split.branch(code) is None:
                yield from (
                    _WalkStep(to, column, _EQUAL, code, share)
                    for to, share in shares.items()
                    if share
                )


def _format_step(place: int, step: _WalkStep, dialect: Dialect) -> str:
    integers = map(str, (place, step.next, step.input, step.test))
    doubles = (dialect.step_number(float(n)) for n in (step.operand, step.if_met, step.if_missing))
    return ", ".join([*integers, *doubles])


def _tie_breaks(query: Query) -> Lines:
    """Write the class of each leaf that chose a later one of several tied classes."""
    tree = query.tree
    if not isinstance(tree.outcome, Classes):
        return []
    by_label: dict[int, list[str]] = {}
    for node in np.flatnonzero(tree.decisions != tree.outcome.decide(tree.votes)):
        by_label.setdefault(int(tree.decisions[node]), []).append(str(tree.leaf_numbers[node]))
    whens = [(layout.one_of("leaf", leaves), query.label(k)) for k, leaves in by_label.items()]
    return layout.case(whens) if whens else []
