"""Conditions and counts in words, for the forms that people read."""

from collections.abc import Iterator

from treexml.errors import counted, printable
from treexml.grid import amount
from treexml.tree import Tree
from treexml.tree.old import Condition


def text(value: str) -> str:
    """A name or value on one line, and visible even if it is blank."""
    return printable(value if value and value == value.strip() else f"'{value}'")


def narrowed(tree: Tree, node: int) -> Condition:
    """A node's condition, without the values of its group that a test above it has ruled out."""
    condition: Condition = tree.old_conditions[node]
    values = set(condition.values)
    while len(values) > 1 and (node := tree.parents[node]):
        if tree.old_conditions[node].attribute == condition.attribute:
            values = values.intersection(tree.old_conditions[node].values) or values
    return condition._replace(values=tuple(v for v in condition.values if v in values))


def comparison(tree: Tree, condition: Condition) -> tuple[str, str]:
    """A condition's sign and what follows it."""
    attribute = tree.attributes[condition.attribute]
    if condition.operator != "in":
        limit = attribute.spell(condition.threshold).removesuffix("T00:00:00Z")
        return "<=" if condition.operator == "le" else ">", limit
    values = [text(attribute.values[code]) for code in condition.values]
    return ("=", values[0]) if len(values) == 1 else ("in", "{" + ", ".join(values) + "}")


def phrase(tree: Tree, condition: Condition) -> str:
    return " ".join([text(tree.attributes[condition.attribute].name), *comparison(tree, condition)])


def answer(tree: Tree, node: int) -> str:
    return text(tree.classes[tree.old_labels[node]])


def counts(tree: Tree, node: int) -> str:
    """The training rows at a node, by class; nothing if the file does not give them."""
    if tree.bare or node in tree.uncounted:
        return ""
    pairs = zip(tree.classes, tree.counts[node].tolist(), strict=True)
    return ", ".join(f"{text(name)} {amount(count)}" for name, count in pairs if count) or "no rows"


def size(tree: Tree) -> str:
    return f"{counted(len(tree.leaves), 'leaf', 'leaves')}, depth {tree.depth}"


def shown(tree: Tree, max_depth: int | None) -> Iterator[tuple[int, int]]:
    """The nodes down to a depth, each with the number of leaves that are hidden below it."""
    n_leaves = [int(not children) for children in tree.children]
    for node in range(len(tree) - 1, 0, -1):
        n_leaves[tree.parents[node]] += n_leaves[node]
    for node, depth in enumerate(tree.depths):
        if max_depth is None or depth <= max_depth:
            yield node, n_leaves[node] if depth == max_depth and tree.children[node] else 0
