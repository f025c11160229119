"""What the forms that people read say about a node, and about a tree as a whole."""

import math
from collections.abc import Iterator

import numpy as np

from treexml.data.notation.canonical import format_number
from treexml.errors import counted, listing
from treexml.grid import amount
from treexml.tree import Classes, Missing, Tree, words


def target(tree: Tree) -> str:
    return words.text(tree.attributes[tree.target].name)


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
        costs = listing(_costs(tree, tree.outcome))
        sentences.append(f"The answer is the class of least expected cost ({costs}).")
    if tree.missing is Missing.STOP:
        sentences.append("A missing value that has no branch gets the answer of the node it is at.")
    return sentences


def _costs(tree: Tree, outcome: Classes) -> Iterator[str]:
    """The costs of errors, by the class that is missed where they are all alike."""
    assert outcome.costs is not None
    names = list(map(words.text, tree.classes))
    for actual, costs in enumerate(outcome.costs.tolist()):
        errors = costs[:actual] + costs[actual + 1 :]
        if len(set(errors)) == 1 and not costs[actual]:
            yield f"missing {names[actual]} costs {errors[0]:.4g}"
        else:
            for predicted in np.flatnonzero(costs):
                yield f"{names[actual]} taken for {names[predicted]} costs {costs[predicted]:.4g}"


def shown(tree: Tree, max_depth: int | None) -> Iterator[tuple[int, int]]:
    """The nodes down to a depth, each with the number of leaves that are hidden below it."""
    n_leaves = tree.sums_below((tree.leaf_numbers > 0).astype(int)).tolist()
    for node, depth in enumerate(tree.depths):
        if max_depth is None or depth <= max_depth:
            yield node, n_leaves[node] if depth == max_depth and tree.children[node] else 0


def below(hidden: int) -> str:
    return f"{counted(hidden, 'leaf', 'leaves')} below"
