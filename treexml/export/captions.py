"""Wording about a node or a whole tree, shared by the outline, rules, pictures and web page.

A rate or mean that is shown is the one observed in the training rows. What the tree predicts can
differ from it, through shrinkage or a person's choice, and is then shown beside it.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from treexml.data.dataset import Array
from treexml.errors import counted, listing, visible
from treexml.text_table import format_weight
from treexml.tree import Classes, MissingRule, Tree, rules

SD_MEANING = "sd is the standard deviation: how far a leaf's rows typically lie from their mean."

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


def has_rows(tree: Tree, node: int) -> bool:
    """Whether the file counts some training rows at a node."""
    return is_counted(tree, node) and bool(tree.weights[node])


def observed(tree: Tree, node: int) -> Array:
    """Return the class rates, or the mean, of a node's rows. Without rows, return its answer."""
    if not tree.classes:
        return tree.means[node : node + 1]
    figures: Array = (
        tree.counts[node] / tree.weights[node] if has_rows(tree, node) else tree.answers[node]
    )
    return figures


def shown_class(tree: Tree) -> int | None:
    """Of two classes, return the one whose rate is shown: the positive one, or else the rarer."""
    if len(tree.classes) != 2:
        return None
    if tree.about.positive is not None:
        return tree.about.positive
    first, second = observed(tree, 0)
    return 0 if first < second else 1


def rated_class(tree: Tree, node: int) -> int:
    """Return the class whose rate a node shows: the `shown_class`, or else the node's answer."""
    index = shown_class(tree)
    return int(tree.decisions[node]) if index is None else index


def rate(tree: Tree, node: int, format_rate: Callable[[float], str]) -> list[str]:
    """Describe the rate of the `rated_class`, as in ``29% bad``.

    A second phrase gives a leaf's predicted probability, if that differs.
    """
    index = rated_class(tree, node)
    label = visible(tree.classes[index])
    if not label[0].isalpha():  # A label such as 1 would run into the percentage before it.
        label = class_name(tree, index)
    seen, predicted = map(format_rate, (observed(tree, node)[index], tree.answers[node, index]))
    if not states_answer(tree, node):
        return [f"{seen} {label}"] if has_rows(tree, node) else []
    if not has_rows(tree, node):
        return [f"predicted {predicted} {label}"]
    return [f"{seen} {label}", *([f"predicted {predicted}"] if predicted != seen else [])]


def mean(tree: Tree, node: int) -> str:
    return f"mean {rules.format_prediction(tree, float(tree.means[node]))}"


def mean_if_different(tree: Tree, node: int) -> str:
    """Describe the mean of a node's rows, or return "" if it reads the same as the answer."""
    text = mean(tree, node)
    return "" if text == f"mean {rules.format_decision(tree, node)}" else text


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
    return f"sd {rules.format_threshold(tree.attributes[tree.target], tree.leaf_deviations[node])}"


def size(tree: Tree) -> str:
    """Describe the tree's leaves and depth, and its training rows if they are known."""
    if not tree.has_counts:
        return rules.format_size(tree)
    return f"{rules.format_size(tree)}, from {rows(tree.weights[0])}"


def policies(tree: Tree) -> list[str]:
    """Return sentences on what the branches do not show: costs, fixed answers, order and stops."""
    sentences = []
    if isinstance(tree.outcome, Classes) and tree.outcome.costs is not None:
        costs = list(islice(_unusual_costs(tree, tree.outcome.costs.tolist()), _MOST_COSTS + 1))
        if len(costs) > _MOST_COSTS:
            costs[-1] = "and so on"
        if costs:
            sentences.append(f"Answers have the least expected cost: {', '.join(costs)}.")
    if tree.fixed:
        sentences.append("An answer that is marked fixed was chosen by a person.")
    for direction, wrong_way in (("up", "falls"), ("down", "rises")):
        columns = [tree.attributes[i] for i, way in tree.about.monotone.items() if way == direction]
        if columns:
            names, what = listing(visible(column.name) for column in columns), "answer"
            if tree.classes:
                what = f"chance of {visible(tree.classes[tree.about.positive or 0])}"
            sentences.append(f"With all else equal, the {what} never {wrong_way} with {names}.")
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


def visible_nodes(
    tree: Tree, max_depth: int | None, folded: Collection[int] = ()
) -> Iterator[tuple[int, int]]:
    """Yield each node down to `max_depth` or a `folded` node, with the leaves hidden below it."""
    n_leaves, unfolded = tree.n_leaves_below.tolist(), set()
    for node, depth in enumerate(tree.depths):
        if node and tree.parents[node] not in unfolded:
            continue
        is_cut = node in tree.splits and (depth == max_depth or node in folded)
        if not is_cut:
            unfolded.add(node)
        yield node, n_leaves[node] if is_cut else 0


def hidden_leaves(hidden: int) -> str:
    """Describe the leaves that are cut off below a node."""
    return f"{counted(hidden, 'leaf', 'leaves')} below"
