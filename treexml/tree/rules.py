"""The rule of a node: the conditions on its path, merged, and put into words for people.

Conditions merge into one requirement per attribute: ``x > 1`` followed by ``x <= 5`` becomes
``1 < x <= 5``. Rules, reports and the check for unreachable branches are built on this.

The `format_` functions make control characters in names and labels visible. A caller can pass its
own `formatter` for thresholds, for example to round them.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from treexml.data.attribute import Attribute
from treexml.errors import counted, visible
from treexml.tree.outcomes import Number
from treexml.tree.splits import Condition, Interval, Known, Subset
from treexml.tree.tree import Tree


class Requirement(NamedTuple):
    """What a path requires of one attribute."""

    condition: Condition  # Empty if the path's tests contradict each other.
    or_missing: bool  # Whether every branch on this attribute is a default one.

    @property
    def is_impossible(self) -> bool:
        return self.condition.is_empty and not self.or_missing


Requirements = dict[int, Requirement]  # By attribute, in the order of their first tests.


def requirements(tree: Tree, node: int) -> Requirements:
    """Return what a record must satisfy to reach a node without being spread over branches."""
    required: Requirements = {}
    for ancestor in tree.path(node):
        required = _after_branch(required, tree, ancestor)
    return required


def all_requirements(tree: Tree) -> Iterator[tuple[int, Requirements]]:
    """Yield every node with its `requirements`, in document order, in a single pass."""
    by_depth: list[Requirements] = [{}]
    yield 0, by_depth[0]
    for node in range(1, len(tree)):
        del by_depth[tree.depths[node] :]
        by_depth.append(_after_branch(by_depth[-1], tree, node))
        yield node, by_depth[-1]


def add_requirement(required: Requirements, condition: Condition, or_missing: bool) -> Requirements:
    """Return the requirements with one more condition added."""
    if earlier := required.get(condition.attribute):
        condition = condition.within(earlier.condition)
        or_missing = or_missing and earlier.or_missing
    return required | {condition.attribute: Requirement(condition, or_missing)}


def _after_branch(required: Requirements, tree: Tree, node: int) -> Requirements:
    condition = tree.conditions[node]
    if isinstance(condition, Known) and not condition.is_known:
        # Earlier tests of the attribute may have passed on a share of the missing values.
        tests = (n for n in tree.path(node) if tree.conditions[n].attribute == condition.attribute)
        is_reached = all(tree.shares[test] for test in tests)
        return required | {condition.attribute: Requirement(condition, is_reached)}
    return add_requirement(required, condition, node in tree.defaults)


def branch_condition(tree: Tree, node: int) -> Condition:
    """Return the condition of the branch that leads to a node, simplified for display.

    A subset loses the values that earlier splits have ruled out, unless that would leave it empty.
    """
    condition = tree.conditions[node]
    if not isinstance(condition, Subset) or len(condition.values) == 1:
        return condition
    required: Requirements = {}
    for ancestor in tree.path(node):
        if tree.conditions[ancestor].attribute == condition.attribute:
            required = _after_branch(required, tree, ancestor)
    remaining = required[condition.attribute].condition
    if not isinstance(remaining, Subset) or remaining.is_empty:
        return condition
    return replace(remaining, unnamed=condition.unnamed.intersection(remaining.values))


def dead_branches(tree: Tree) -> list[int]:
    """Return the topmost nodes whose requirements no record can satisfy."""
    dead: set[int] = set()
    for node, required in all_requirements(tree):
        if not node:
            continue
        if tree.parents[node] in dead or required[tree.conditions[node].attribute].is_impossible:
            dead.add(node)
    return sorted(node for node in dead if tree.parents[node] not in dead)


ThresholdFormatter = Callable[[Attribute, float], str]

_EXPONENT_FROM = 1e21
_MIRRORED = {">": "<", ">=": "<="}


def format_threshold(attribute: Attribute, value: float) -> str:
    """Format a threshold exactly. A date omits midnight, and a huge number gets an exponent."""
    if attribute.kind == "numeric" and abs(value) >= _EXPONENT_FROM:
        return repr(float(value))
    return attribute.display_value(value).removesuffix("T00:00:00Z")


def format_comparison(
    tree: Tree, condition: Condition, formatter: ThresholdFormatter = format_threshold
) -> tuple[str, str]:
    """Return a condition's operator and right-hand side. Of two bounds, use the upper one."""
    attribute = tree.attributes[condition.attribute]
    if isinstance(condition, Interval):
        bound = condition.bounds[-1]
        return bound.sign, formatter(attribute, bound.threshold)
    if isinstance(condition, Known):
        return "is", "known" if condition.is_known else "missing"
    members = format_members(tree, condition)
    return ("=", members) if len(condition.values) == 1 else ("in", f"{{{members}}}")


def format_members(tree: Tree, subset: Subset) -> str:
    """List a group's values, as in ``TX, FL or any other`` if training saw only those two there."""
    labels = tree.attributes[subset.attribute].values
    named = [code for code in subset.values if code not in subset.unnamed] or subset.values
    text = ", ".join(visible(labels[code]) for code in named)
    return f"{text} or any other" if len(named) < len(subset.values) else text


def format_condition(
    tree: Tree, condition: Condition, formatter: ThresholdFormatter = format_threshold
) -> str:
    """Format a condition, as in ``outlook in {sunny, rainy}`` or ``70 < humidity <= 90``."""
    attribute = tree.attributes[condition.attribute]
    words = [visible(attribute.name), *format_comparison(tree, condition, formatter)]
    if isinstance(condition, Interval) and condition.lower and condition.upper:
        lower = condition.lower
        words = [formatter(attribute, lower.threshold), _MIRRORED[lower.sign], *words]
    return " ".join(words)


def format_branch(tree: Tree, node: int, formatter: ThresholdFormatter = format_threshold) -> str:
    """Format the condition of the branch that leads to a node."""
    test = format_condition(tree, branch_condition(tree, node), formatter)
    return test + _or_missing(tree, node)


def format_edge(tree: Tree, node: int, formatter: ThresholdFormatter = format_threshold) -> str:
    """Like `format_branch`, without the attribute's name: ``<= 75``, ``sunny`` or ``known``."""
    condition = branch_condition(tree, node)
    if isinstance(condition, Subset):
        return format_members(tree, condition) + _or_missing(tree, node)
    sign, operand = format_comparison(tree, condition, formatter)
    return operand if isinstance(condition, Known) else f"{sign} {operand}{_or_missing(tree, node)}"


def _or_missing(tree: Tree, node: int) -> str:
    is_said = isinstance(tree.conditions[node], Known)
    return " (or missing)" if node in tree.defaults and not is_said else ""


def format_clauses(
    tree: Tree, required: Iterable[Requirement], formatter: ThresholdFormatter = format_threshold
) -> list[str]:
    """Return one phrase for each requirement of a path."""
    phrases = []
    for condition, or_missing in required:
        name = visible(tree.attributes[condition.attribute].name)
        if condition.is_empty:
            phrases.append(f"{name} is missing" if or_missing else f"no value of {name} fits")
        elif or_missing:
            phrases.append(f"{format_condition(tree, condition, formatter)} (or missing)")
        else:
            phrases.append(format_condition(tree, condition, formatter))
    return phrases


def format_rule(tree: Tree, node: int, formatter: ThresholdFormatter = format_threshold) -> str:
    """Format the whole path to a node, with the conditions on each attribute merged."""
    return format_requirements(tree, requirements(tree, node), formatter)


def format_requirements(
    tree: Tree, required: Requirements, formatter: ThresholdFormatter = format_threshold
) -> str:
    """Format the requirements of a path as one phrase, joined by "and"."""
    return " and ".join(format_clauses(tree, required.values(), formatter)) or "any record"


def format_decision(tree: Tree, node: int) -> str:
    """Format the class or number that a record gets if it ends at a node."""
    if not isinstance(tree.outcome, Number):
        return visible(tree.classes[tree.decisions[node]])
    return format_prediction(tree, float(tree.decisions[node]))


def format_prediction(tree: Tree, value: float) -> str:
    """Format a number of the target, in its unit, with no more decimals than the leaves have."""
    target = replace(tree.attributes[tree.target], padding=0)
    return format_threshold(target, round(value, tree.decimals))


def format_size(tree: Tree) -> str:
    return f"{counted(len(tree.leaves), 'leaf', 'leaves')}, depth {tree.depth}"
