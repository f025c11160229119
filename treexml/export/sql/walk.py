"""A large tree as a table of steps, which each dialect's template walks.

No expression grows with the tree, and a record costs only the branches that it takes. The steps
join *places*: the leaves under their own numbers, then the stops, then the inner nodes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treexml.export.sql import layout
from treexml.export.sql.answer import Found, base_number
from treexml.export.sql.dialects.base import Dialect, Walk
from treexml.export.sql.layout import Lines
from treexml.export.sql.query import Query
from treexml.tree import Classes, ThresholdSplit, Tree, words

AT_MOST, EQUAL, ABOVE = -1, 0, 1

_REMARK = (
    "The tree is too large for rules, so each row walks a table of steps: (place, next, input,"
    " test, operand, if_met, if_missing). The tests -1, 0 and 1 are <=, = and >. The last two are"
    " the parts of the row that go on. From a leaf, the steps lead to the outputs -1, -2 and so on."
)


class Step(NamedTuple):
    next: int
    input: int = 0  # 1 for the first tested attribute. Input 0 is always missing.
    test: int = EQUAL
    operand: float = 0
    if_met: float = 0  # The part of a record that goes this way, if it meets the test,
    if_missing: float = 0  # and if it has no value.


def add_stages(query: Query) -> Found:
    tree, dialect = query.tree, query.dialect
    numbers = {f"x{number}": index for number, index in enumerate(tree.tested, 1)}
    columns = [layout.named(_number(query, index), x) for x, index in numbers.items()]
    query.add("numbers", "The same as numbers: the code of a label, or milliseconds.", columns)

    places = _Places(tree)
    names = query.probabilities or ["above_base"]
    walk = Walk(
        steps=[
            [_written(place, step, dialect) for step in steps]
            for place, steps in enumerate(places.steps(), 1)
        ],
        root=places.of_node[0],
        depth=tree.depth,
        inputs=list(numbers),
        outputs=names,
        source=query.frame.source,
    )
    query.constants = dialect.constants(walk)
    notes = [f"Note on {words.rule(tree, node)}: {note}" for node, note in tree.notes.items()]
    comments = [line for note in notes for line in layout.comment(note)]
    query.add_whole("walked", _REMARK, comments + dialect.walk(walk))

    columns = [[f"CASE WHEN ending <= {len(tree.leaves)} THEN ending END AS leaf"]]
    if not query.probabilities:
        columns.append([f"{dialect.number(places.base)} + above_base AS mean"])
    query.add(
        "blend", "The leaf, if the row has ended at just one.", columns, kept=query.probabilities
    )
    return Found(_own_choices(query), spreads=True)


def _number(query: Query, index: int) -> Lines:
    dialect, attribute, name = query.dialect, query.tree.attributes[index], query.inputs[index]
    if attribute.kind == "date":
        return [f"({dialect.microseconds(name)}) / 1e3"]
    if attribute.kind == "numeric":
        return [name]
    labels = {code: label for code, label in enumerate(attribute.values) if dialect.holds(label)}
    whens = [f"WHEN {dialect.string(label)} THEN {code}" for code, label in labels.items()]
    return layout.wrapped([f"CASE {name}", *whens, "END"])


class _Places:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._stops = [node for node in tree.splits if tree.stops_at(node)]
        self._of_stop = {node: n for n, node in enumerate(self._stops, len(tree.leaves) + 1)}
        self._inputs = {index: number for number, index in enumerate(tree.tested, 1)}
        self.of_node = {node: n for n, node in enumerate(tree.leaves, 1)}
        first_inner = len(tree.leaves) + len(self._stops) + 1
        self.of_node |= {node: n for n, node in enumerate(tree.splits, first_inner)}
        self.base = base_number(tree)

    def steps(self) -> Iterator[list[Step]]:
        """The ways on from each place, in order."""
        tree = self._tree
        for node in [*tree.leaves, *self._stops]:
            answers = enumerate((tree.answers[node] - self.base).tolist(), 1)
            yield [Step(-k, if_missing=value) for k, value in answers if value] or [Step(-1)]
        for node in tree.splits:
            yield list(self._branches(node))

    def _branches(self, node: int) -> Iterator[Step]:
        tree, split = self._tree, self._tree.splits[node]
        column, children = self._inputs[split.attribute], tree.children[node]
        places = [self.of_node[child] for child in children]
        # Where an unplaced record goes, and how much of it.
        shares = dict(zip(places, tree.shares[list(children)].tolist(), strict=True))
        if node in self._of_stop:
            shares[self._of_stop[node]] = 1
            yield Step(self._of_stop[node], column, if_missing=1)
        if isinstance(split, ThresholdSplit):
            for place, test in zip(places, (AT_MOST, ABOVE), strict=True):
                yield Step(place, column, test, split.highest_low, 1, shares[place])
            return
        for place, (first, *others) in zip(places, split.groups, strict=True):
            yield Step(place, column, EQUAL, first, 1, shares[place])
            yield from (Step(place, column, EQUAL, code, 1) for code in others)
        for code in range(len(tree.attributes[split.attribute].values)):
            if split.branch(code) is None:
                yield from (
                    Step(to, column, EQUAL, code, part) for to, part in shares.items() if part
                )


def _written(place: int, step: Step, dialect: Dialect) -> str:
    numbers = [dialect.step_number(float(number)) for number in step[3:]]
    return ", ".join([*map(str, (place, *step[:3])), *numbers])


def _own_choices(query: Query) -> Lines:
    """The label of each leaf that has chosen another than the first of the classes that tie."""
    tree = query.tree
    if not isinstance(tree.outcome, Classes):
        return []
    by_label: dict[int, list[str]] = {}
    for node in np.flatnonzero(tree.decisions != tree.outcome.decide(tree.answers)):
        by_label.setdefault(int(tree.decisions[node]), []).append(str(tree.leaf_numbers[node]))
    whens = [(layout.one_of("leaf", leaves), query.label(k)) for k, leaves in by_label.items()]
    return layout.case(whens) if whens else []
