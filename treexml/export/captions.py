"""What the forms that people read say about a node, and about a tree as a whole."""

import math
import re
from collections.abc import Iterator
from itertools import islice

from treexml.data.notation import format_number
from treexml.errors import counted
from treexml.text_table import amount
from treexml.tree import Classes, Missing, Tree, words

_MOST_COSTS = 6
_SAYS_LITTLE = re.compile(r"(?i)[-+]?[0-9.]+|yes|no|true|false|\w")


def target(tree: Tree) -> str:
    return words.text(tree.attributes[tree.target].name)


def class_name(tree: Tree, index: int) -> str:
    """Labels such as 0 and 1, or yes and no, get the target's name."""
    label = words.text(tree.classes[index])
    return f"{target(tree)} = {label}" if _SAYS_LITTLE.fullmatch(label) else label


def is_counted(tree: Tree, node: int) -> bool:
    """Whether the file gives the training rows at a node."""
    return tree.has_counts and node not in tree.uncounted


def states_answer(tree: Tree, node: int) -> bool:
    """Whether a node is a leaf whose answer does not follow from its counts."""
    return not math.isnan(tree.leaf_answers[node, 0])


def probability(tree: Tree, node: int) -> float:
    """That of the class that a node decides on."""
    return float(tree.answers[node, tree.decisions[node]])


def rows(weight: float) -> str:
    return counted(float(amount(weight)), "row")


def counts(tree: Tree, node: int) -> str:
    """The training rows at a node, by class if there are classes."""
    if not is_counted(tree, node):
        return ""
    if not tree.weights[node]:
        return "no rows"
    if not tree.classes:
        return rows(tree.weights[node])
    pairs = zip(tree.classes, tree.counts[node].tolist(), strict=True)
    return ", ".join(f"{words.text(name)} {amount(count)}" for name, count in pairs if count)


def deviation(tree: Tree, node: int) -> str:
    """The spread of a numeric target in a leaf that states it."""
    if node not in tree.leaf_deviations:
        return ""
    return f"sd {format_number(tree.leaf_deviations[node])}"


def size(tree: Tree) -> str:
    if not tree.has_counts:
        return words.size(tree)
    return f"{words.size(tree)}, from {rows(tree.weights[0])}"


def policies(tree: Tree) -> list[str]:
    """A sentence for each way in which a tree decides that its branches do not show."""
    sentences = []
    if isinstance(tree.outcome, Classes) and tree.outcome.costs is not None:
        costs = list(islice(_unusual_costs(tree, tree.outcome.costs.tolist()), _MOST_COSTS + 1))
        if len(costs) > _MOST_COSTS:
            costs[-1] = "and so on"
        if costs:
            sentences.append(f"Answers have the least expected cost: {', '.join(costs)}.")
    if tree.missing is Missing.STOP:
        sentences.append("A record stops where a missing value has no branch to take.")
    return sentences


def _unusual_costs(tree: Tree, matrix: list[list[float]]) -> Iterator[str]:
    """Those that differ from 1 for an error and 0 for a right answer."""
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


def shown(tree: Tree, max_depth: int | None) -> Iterator[tuple[int, int]]:
    """The nodes down to a depth, each with the number of leaves that are hidden below it."""
    n_leaves = tree.n_leaves_below.tolist()
    for node, depth in enumerate(tree.depths):
        if max_depth is None or depth <= max_depth:
            yield node, n_leaves[node] if depth == max_depth and tree.children[node] else 0


def below(hidden: int) -> str:
    return f"{counted(hidden, 'leaf', 'leaves')} below"
