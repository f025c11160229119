"""Formatting a tree's conditions, rules and decisions as text for people.

Names and labels have their control characters made visible. A caller can pass its own `formatter`
for thresholds, for example to round them.
"""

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
    """Format a threshold exactly. A date omits midnight, and a huge number gets an exponent."""
    if attribute.kind == "numeric" and abs(value) >= _EXPONENT_FROM:
        return repr(float(value))
    return attribute.show(value).removesuffix("T00:00:00Z")


def comparison(tree: Tree, condition: Condition, formatter: Speller = threshold) -> tuple[str, str]:
    """Return a condition's operator and right-hand side. Of two bounds, use the upper one."""
    attribute = tree.attributes[condition.attribute]
    if isinstance(condition, Interval):
        bound = condition.bounds[-1]
        return bound.sign, formatter(attribute, bound.threshold)
    values = [visible(attribute.values[code]) for code in condition.values]
    if len(values) == 1:
        return "=", values[0]
    return "in", "{" + ", ".join(values) + "}"


def phrase(tree: Tree, condition: Condition, formatter: Speller = threshold) -> str:
    """Format a condition, as in ``outlook in {sunny, rainy}`` or ``70 < humidity <= 90``."""
    attribute = tree.attributes[condition.attribute]
    words = [visible(attribute.name), *comparison(tree, condition, formatter)]
    if isinstance(condition, Interval) and condition.lower and condition.upper:
        lower = condition.lower
        words = [formatter(attribute, lower.threshold), _MIRRORED[lower.sign], *words]
    return " ".join(words)


def branch(tree: Tree, node: int, formatter: Speller = threshold) -> str:
    """Format the condition of the branch that leads to a node."""
    test = phrase(tree, branch_condition(tree, node), formatter)
    return f"{test} (or missing)" if node in tree.defaults else test


def clauses(
    tree: Tree, required: Iterable[Requirement], formatter: Speller = threshold
) -> list[str]:
    """Return one phrase for each requirement of a path."""
    phrases = []
    for condition, or_missing in required:
        name = visible(tree.attributes[condition.attribute].name)
        if condition.is_empty:
            phrases.append(f"{name} is missing" if or_missing else f"no value of {name} fits")
        elif or_missing:
            phrases.append(f"{phrase(tree, condition, formatter)} (or missing)")
        else:
            phrases.append(phrase(tree, condition, formatter))
    return phrases


def rule(tree: Tree, node: int, formatter: Speller = threshold) -> str:
    """Format the whole path to a node, with the conditions on each attribute merged."""
    return conjunction(tree, requirements(tree, node), formatter)


def conjunction(tree: Tree, required: Requirements, formatter: Speller = threshold) -> str:
    """Format the requirements of a path as one phrase, joined by "and"."""
    return " and ".join(clauses(tree, required.values(), formatter)) or "any record"


def decision(tree: Tree, node: int) -> str:
    """Format the class or number that a record gets if it ends at a node."""
    if not isinstance(tree.outcome, Number):
        return visible(tree.classes[tree.decisions[node]])
    return number(tree, float(tree.decisions[node]))


def number(tree: Tree, value: float) -> str:
    """Format a predicted number, with no more decimals than the leaves' numbers have."""
    return format_number(round(value, tree.decimals))


def size(tree: Tree) -> str:
    return f"{counted(len(tree.leaves), 'leaf', 'leaves')}, depth {tree.depth}"
