"""Conditions, paths and decisions in words, for all that people read."""

from collections.abc import Callable, Iterable

from treexml.data.attribute import Attribute
from treexml.data.notation import format_number
from treexml.errors import counted, visible
from treexml.tree.outcomes import Number
from treexml.tree.paths import Requirement, Requirements, branch_condition, requirements
from treexml.tree.splits import Condition, Interval
from treexml.tree.tree import Tree

Speller = Callable[[Attribute, float], str]

_EXPONENT_FROM = 1e21
_MIRRORED = {">": "<", ">=": "<="}


text = visible


def threshold(attribute: Attribute, value: float) -> str:
    """In full, but for a date's time if that is midnight, and a run of zeros as an exponent."""
    if attribute.kind == "numeric" and abs(value) >= _EXPONENT_FROM:
        return repr(float(value))
    return attribute.show(value).removesuffix("T00:00:00Z")


def comparison(tree: Tree, condition: Condition, spell: Speller = threshold) -> tuple[str, str]:
    """A condition's sign and what follows it. Of two bounds, this gives the upper one."""
    attribute = tree.attributes[condition.attribute]
    if isinstance(condition, Interval):
        bound = condition.bounds[-1]
        return bound.sign, spell(attribute, bound.threshold)
    values = [text(attribute.values[code]) for code in condition.values]
    if len(values) == 1:
        return "=", values[0]
    return "in", "{" + ", ".join(values) + "}"


def phrase(tree: Tree, condition: Condition, spell: Speller = threshold) -> str:
    """As ``outlook = sunny``, ``outlook in {sunny, rainy}`` or ``70 < humidity <= 90``."""
    attribute = tree.attributes[condition.attribute]
    words = [text(attribute.name), *comparison(tree, condition, spell)]
    if isinstance(condition, Interval) and condition.lower and condition.upper:
        lower = condition.lower
        words = [spell(attribute, lower.threshold), _MIRRORED[lower.sign], *words]
    return " ".join(words)


def branch(tree: Tree, node: int, spell: Speller = threshold) -> str:
    """The test of the branch that leads to a node."""
    test = phrase(tree, branch_condition(tree, node), spell)
    return f"{test} (or missing)" if node in tree.defaults else test


def clauses(tree: Tree, asked: Iterable[Requirement], spell: Speller = threshold) -> list[str]:
    """One phrase for each attribute that a path tests."""
    found = []
    for condition, or_missing in asked:
        name = text(tree.attributes[condition.attribute].name)
        if condition.is_empty:
            found.append(f"{name} is missing" if or_missing else f"no value of {name} fits")
        elif or_missing:
            found.append(f"{phrase(tree, condition, spell)} (or missing)")
        else:
            found.append(phrase(tree, condition, spell))
    return found


def rule(tree: Tree, node: int, spell: Speller = threshold) -> str:
    """The whole path to a node, with its ranges merged."""
    return conjunction(tree, requirements(tree, node), spell)


def conjunction(tree: Tree, asked: Requirements, spell: Speller = threshold) -> str:
    return " and ".join(clauses(tree, asked.values(), spell)) or "any record"


def decision(tree: Tree, node: int) -> str:
    """The class or number of a record that ends at a node."""
    if not isinstance(tree.outcome, Number):
        return text(tree.classes[tree.decisions[node]])
    return number(tree, float(tree.decisions[node]))


def number(tree: Tree, value: float) -> str:
    """A blend of the leaves' numbers, with no more decimals than they have."""
    return format_number(round(value, tree.decimals))


def size(tree: Tree) -> str:
    return f"{counted(len(tree.leaves), 'leaf', 'leaves')}, depth {tree.depth}"
