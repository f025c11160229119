"""All that the branches on a path ask of a record, taken together."""

from collections.abc import Iterator
from typing import NamedTuple

from treexml.tree.splits import Condition, Subset
from treexml.tree.tree import Tree


class Requirement(NamedTuple):
    """What a path asks of one attribute."""

    condition: Condition  # Empty if the path's tests contradict each other.
    or_missing: bool  # Whether every branch on this attribute is a default one.

    @property
    def is_impossible(self) -> bool:
        return self.condition.is_empty and not self.or_missing


Requirements = dict[int, Requirement]  # By attribute, in the order of their first tests.


def requirements(tree: Tree, node: int) -> Requirements:
    """What a record must meet to get to a node whole."""
    found: Requirements = {}
    for step in tree.path(node):
        found = _after_branch(found, tree, step)
    return found


def all_requirements(tree: Tree) -> Iterator[tuple[int, Requirements]]:
    """The same for every node, in document order, without walking each path from the root."""
    by_depth: list[Requirements] = [{}]
    yield 0, by_depth[0]
    for node in range(1, len(tree)):
        del by_depth[tree.depths[node] :]
        by_depth.append(_after_branch(by_depth[-1], tree, node))
        yield node, by_depth[-1]


def narrowed(asked: Requirements, condition: Condition, or_missing: bool) -> Requirements:
    """The requirements with one more test."""
    if earlier := asked.get(condition.attribute):
        condition = condition.within(earlier.condition)
        or_missing = or_missing and earlier.or_missing
    return asked | {condition.attribute: Requirement(condition, or_missing)}


def _after_branch(asked: Requirements, tree: Tree, node: int) -> Requirements:
    return narrowed(asked, tree.conditions[node], node in tree.defaults)


def branch_condition(tree: Tree, node: int) -> Condition:
    """A branch's own test, as people should read it: a group loses the values that cannot get
    there, unless that is all of them."""
    own = tree.conditions[node]
    if not isinstance(own, Subset) or len(own.values) == 1:
        return own
    asked: Requirements = {}
    for step in tree.path(node):
        if tree.conditions[step].attribute == own.attribute:
            asked = _after_branch(asked, tree, step)
    left = asked[own.attribute].condition
    return own if left.is_empty else left


def dead_branches(tree: Tree) -> list[int]:
    """The topmost nodes that no record can get to whole, because of the tests above them."""
    dead: set[int] = set()
    for node, asked in all_requirements(tree):
        if node and (
            tree.parents[node] in dead or asked[tree.conditions[node].attribute].is_impossible
        ):
            dead.add(node)
    return sorted(node for node in dead if tree.parents[node] not in dead)
