"""The conditions on a path from the root, merged into one requirement per attribute.

For example, ``x > 1`` followed by ``x <= 5`` becomes ``1 < x <= 5``. Rules, reports and the check
for unreachable branches are built on this.
"""

from collections.abc import Iterator
from typing import NamedTuple

from treexml.tree.splits import Condition, Subset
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


def narrowed(required: Requirements, condition: Condition, or_missing: bool) -> Requirements:
    """Return the requirements with one more condition added."""
    if earlier := required.get(condition.attribute):
        condition = condition.within(earlier.condition)
        or_missing = or_missing and earlier.or_missing
    return required | {condition.attribute: Requirement(condition, or_missing)}


def _after_branch(required: Requirements, tree: Tree, node: int) -> Requirements:
    return narrowed(required, tree.conditions[node], node in tree.defaults)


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
    return condition if remaining.is_empty else remaining


def dead_branches(tree: Tree) -> list[int]:
    """Return the topmost nodes whose requirements no record can satisfy."""
    dead: set[int] = set()
    for node, required in all_requirements(tree):
        if not node:
            continue
        if tree.parents[node] in dead or required[tree.conditions[node].attribute].is_impossible:
            dead.add(node)
    return sorted(node for node in dead if tree.parents[node] not in dead)
