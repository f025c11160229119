"""One SELECT that scores a table.

The tree is a table of steps in the query, and templates/ has each engine's walk along them.
So no expression grows with the tree, and a record costs only the branches that it takes.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from treexml.data.attribute import Attribute
from treexml.errors import OptionError, listing, quoted
from treexml.export import template
from treexml.export.dialects import DIALECTS, Dialect
from treexml.export.spellings import loose_spellings
from treexml.tree import TIE, Tree

_TESTS = {"le": -1, "in": 0, "gt": 1}


class Step(NamedTuple):
    """A way on from a node. From a leaf, the ways lead to the classes: -1, -2 and so on."""

    to: int
    input: int  # 1 for the first tested attribute. Input 0 is always missing.
    test: int
    operand: float
    if_met: float  # The part of a record's weight that goes this way, if it meets the test,
    if_missing: float  # and if it has no value.


def render(tree: Tree, dialect: str = "sqlite", table: str = "records") -> str:
    if dialect not in DIALECTS:
        raise OptionError(f"{quoted(dialect)} is not an SQL dialect; use {listing(DIALECTS)}")
    engine, inputs = DIALECTS[dialect], {a: i for i, a in enumerate(tree.tested, 1)}
    steps = [list(_steps(tree, node, inputs)) for node in range(len(tree))]
    nodes = (
        engine.node.format(", ".join(_written(node, step, engine) for step in own))
        for node, own in enumerate(steps)
    )
    expressions = [_input(tree.attributes[index], engine) for index in tree.tested] or ["NULL"]
    classes = list(enumerate(tree.classes, 1))
    return template.fill(
        f"{dialect}.sql",
        table=_table(table, engine),
        steps=_lines(nodes),
        starts=", ".join(map(str, accumulate(map(len, steps), initial=1))),
        inputs=_lines(
            engine.input.format(number=number, expression=expression)
            for number, expression in enumerate(expressions, 1)
        ),
        n_classes=len(classes),
        n_levels=tree.depth + 1,
        tie=engine.double(TIE),
        labels=" ".join(f"WHEN {k} THEN {engine.string(name)}" for k, name in classes),
        probabilities=_lines(
            f"{engine.probability.format(k)} AS {engine.identifier(f'p_{name}')},"
            for k, name in classes
        ),
    )


def _steps(tree: Tree, node: int, inputs: dict[int, int]) -> Iterator[Step]:
    children = tree.children[node]
    if not children:
        answers = enumerate(tree.answers[node].tolist(), 1)
        yield from (Step(-k, 0, 0, 0, 0, probability) for k, probability in answers if probability)
        return
    index = tree.old_conditions[children[0]].attribute
    taken = {code for child in children for code in tree.old_conditions[child].values}
    unlisted = [code for code in range(len(tree.attributes[index].values)) if code not in taken]
    for child in children:
        condition, share = tree.old_conditions[child], float(tree.shares[child])
        step = Step(child, inputs[index], _TESTS[condition.operator], condition.threshold, 1, 0)
        for position, operand in enumerate(condition.values or [condition.threshold]):
            yield step._replace(operand=operand, if_missing=0 if position else share)
        yield from (step._replace(operand=code, if_met=share) for code in unlisted)


def _written(node: int, step: Step, engine: Dialect) -> str:
    operand = engine.double(float(step.operand)) if step.test else f"{step.operand:.0f}"
    parts = (f"{part:.0f}" if part in (0, 1) else f"{part:.11e}" for part in step[4:])
    return engine.step.format(", ".join([*map(str, (node, *step[:3])), operand, *parts]))


def _input(attribute: Attribute, engine: Dialect) -> str:
    """A column as the number that steps compare: a nominal value's code, or milliseconds."""
    column = f"record.{engine.identifier(attribute.name)}"
    if attribute.kind == "numeric":
        return engine.number.format(column)
    if attribute.kind == "date":
        return f"({engine.microseconds.format(column)}) / 1e3"
    text, loose = engine.text.format(column), loose_spellings(attribute)
    unheld = re.compile(engine.unheld).search
    exact = {engine.string(v): code for code, v in enumerate(attribute.values) if not unheld(v)}
    words = {f"lower({engine.string(w)})": code for w, code in loose.words.items() if not unheld(w)}
    numbers = {engine.double(number): code for number, code in loose.numbers.items()}
    cases = [(text, exact), (f"lower(trim({text}))", words), (engine.number.format(text), numbers)]
    found = "NULL"
    for subject, codes in reversed(cases):
        if whens := " ".join(f"WHEN {value} THEN {code}" for value, code in codes.items()):
            found = f"CASE {subject} {whens} ELSE {found} END"
    return found


def _table(name: str, engine: Dialect) -> str:
    """Dots part a schema from a table, but for those in double quotes."""
    parts = re.findall(r'"((?:[^"]|"")+)"(?=\.|\Z)|([^.]+)', name)
    if not parts:
        raise OptionError("the table needs a name")
    return ".".join(engine.identifier(bare or inner.replace('""', '"')) for inner, bare in parts)


def _lines(items: Iterable[str]) -> str:
    return "\n    ".join(items).removesuffix(",")
