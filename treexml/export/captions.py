"""Wording about a node or a whole tree, shared by the outline, rules, pictures and web page."""

import math
import re
from collections.abc import Iterator
from itertools import islice

from treexml.data.notation import format_number
from treexml.errors import counted, visible
from treexml.text_table import format_weight
from treexml.tree import Classes, MissingRule, Tree, rules

_MOST_COSTS = 6  # Further costs are summed up as "and so on".
# Class labels that mean little without the target's name.
_GENERIC_LABEL = re.compile(r"(?i)[-+]?[0-9.]+|yes|no|true|false|\w")


def target(tree: Tree) -> str:
    return visible(tree.attributes[tree.target].name)


def class_name(tree: Tree, index: int) -> str:
    """Return a class's label, as ``target = label`` if it is as generic as 0, 1, yes or no."""
    label = visible(tree.classes[index])
    return f"{target(tree)} = {label}" if _GENERIC_LABEL.fullmatch(label) else label


def is_counted(tree: Tree, node: int) -> bool:
    """Whether the file gives the training rows at a node."""
    return tree.has_counts and node not in tree.uncounted


def states_answer(tree: Tree, node: int) -> bool:
    """Whether a node is a leaf whose answer does not follow from its counts."""
    return not math.isnan(tree.leaf_answers[node, 0])


def probability(tree: Tree, node: int) -> float:
    """Return the probability of the class that a node predicts."""
    return float(tree.answers[node, tree.decisions[node]])


def rows(weight: float) -> str:
    """Format a weight as a number of rows, such as ``2.5 rows``."""
    return counted(float(format_weight(weight)), "row")


def counts(tree: Tree, node: int) -> str:
    """Describe the training rows at a node, by class if there are classes."""
    if not is_counted(tree, node):
        return ""
    if not tree.weights[node]:
        return "no rows"
    if not tree.classes:
        return rows(tree.weights[node])
    pairs = zip(tree.classes, tree.counts[node].tolist(), strict=True)
    return ", ".join(f"{visible(name)} {format_weight(count)}" for name, count in pairs if count)


def deviation(tree: Tree, node: int) -> str:
    """Describe a numeric leaf's standard deviation, or return "" if it has none."""
    if node not in tree.leaf_deviations:
        return ""
    return f"sd {format_number(tree.leaf_deviations[node])}"


def size(tree: Tree) -> str:
    """Describe the tree's leaves and depth, and its training rows if they are known."""
    if not tree.has_counts:
        return rules.format_size(tree)
    return f"{rules.format_size(tree)}, from {rows(tree.weights[0])}"


def policies(tree: Tree) -> list[str]:
    """Return sentences on what the branches do not show: costs, and stops at missing values."""
    sentences = []
    if isinstance(tree.outcome, Classes) and tree.outcome.costs is not None:
        costs = list(islice(_unusual_costs(tree, tree.outcome.costs.tolist()), _MOST_COSTS + 1))
        if len(costs) > _MOST_COSTS:
            costs[-1] = "and so on"
        if costs:
            sentences.append(f"Answers have the least expected cost: {', '.join(costs)}.")
    if tree.missing is MissingRule.STOP:
        sentences.append("A record stops where a missing value has no branch to take.")
    return sentences


def _unusual_costs(tree: Tree, matrix: list[list[float]]) -> Iterator[str]:
    """Describe each cost that differs from 1 for an error and 0 for a right answer."""
    for actual, costs in enumerate(matrix):
        name = class_name(tree, actual)
        errors = {cost for predicted, cost in enumerate(costs) if predicted != actual}
        if costs[actual]:
            yield f"finding {name} costs {costs[actual]:g}"
        if len(errors) > 1:
            for predicted, cost in enumerate(costs):
                if predicted != actual and cost != 1:
                    yield f"taking {name} for {class_name(tree, predicted)} costs {cost:g}"
        elif errors - {1}:
            yield f"overlooking {name} costs {errors.pop():g}"


def visible_nodes(tree: Tree, max_depth: int | None) -> Iterator[tuple[int, int]]:
    """Yield each node down to `max_depth`, with the number of leaves cut off below it."""
    n_leaves = tree.n_leaves_below.tolist()
    for node, depth in enumerate(tree.depths):
        if max_depth is None or depth <= max_depth:
            yield node, n_leaves[node] if depth == max_depth and tree.children[node] else 0


def hidden_leaves(hidden: int) -> str:
    """Describe the leaves that are cut off below a node."""
    return f"{counted(hidden, 'leaf', 'leaves')} below"
