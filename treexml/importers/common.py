"""What the importers share: names that a source leaves out, leaf labels, and 32-bit thresholds."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import DataError, counted, option, warn
from treexml.tree import Classes, Tree

# A threshold above every float32. All known values go low, so a split here only separates them
# from the missing values, which take its default branch.
ABOVE_FLOAT32 = 1e39


def unused_name(name: str, taken: Collection[str]) -> str:
    """Append underscores to a name until it is not taken."""
    while name in taken:
        name += "_"
    return name


def other_label(labels: Collection[str]) -> str:
    """Return a new label to stand for all those that the source does not name."""
    return unused_name("(other)", labels)


def feature_names(n_features: int, data: Dataset | None, target: str | None) -> list[str]:
    """Name the features of a source that knows only their positions: as in `data`, or x0, x1..."""
    if data is None:
        return [f"x{index}" for index in range(n_features)]
    names = [attribute.name for attribute in data.attributes]
    if len(names) == n_features + 1:
        del names[-1 if target is None else data.index(target)]
    if len(names) != n_features:
        raise DataError(
            f"the tree has {counted(n_features, 'feature')} without names, and this has"
            f" {counted(len(names), 'column')}; give just those, in order, with or without the"
            f" target (the last, or {option('target')})",
            data.source,
            data.header_line,
        )
    return names


def check_attribute_limits(attributes: Sequence[Attribute], target: int, file: str | None) -> None:
    limits.ATTRIBUTES.check(len(attributes), file, 1)
    limits.CLASSES.check(len(attributes[target].values), file, 1)


def keep_leaf_labels(tree: Tree, *, quietly: bool = False) -> Tree:
    """Give a leaf's label a probability of 1 wherever its counts favour another class.

    A source may choose labels by costs or priors that it does not state, but in our trees a label
    must agree with the leaf's probabilities. Unless `quietly`, any change gets a warning.
    """
    if not isinstance(tree.outcome, Classes):
        return tree
    leaves, labels = np.array(list(tree.leaf_labels.items()), np.intp).reshape(-1, 2).T
    n_changed = 0
    # Changing a leaf changes its parent's answer, which an empty leaf inherits, so check again.
    while True:
        is_allowed = tree.outcome.allowed(tree.votes[leaves])  # Shape: (leaves, classes).
        is_wrong = ~is_allowed[np.arange(len(leaves)), labels]
        if not is_wrong.any():
            break
        answers = tree.leaf_answers.copy()
        answers[leaves[is_wrong]] = 0
        answers[leaves[is_wrong], labels[is_wrong]] = 1
        n_changed += int(np.count_nonzero(tree.weights[leaves[is_wrong]]))
        tree = replace(tree, leaf_answers=answers)
    if n_changed and not quietly:
        warn(
            f"at {counted(n_changed, 'leaf', 'leaves')} the source does not answer the most"
            " frequent class; its answer is kept there, with a probability of 1"
        )
    return tree


def round_to_float32(number: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(number))


def float32_threshold(threshold: float) -> float:
    """Return the highest number that is at most `threshold` after rounding to 32 bits.

    scikit-learn, and PMML for a float field, round a value before they compare it. Comparing the
    unrounded value with this result gives the same branch.
    """
    with np.errstate(over="ignore"):
        below = np.float32(threshold)
        if float(below) > threshold:
            below = np.nextafter(below, np.float32(-np.inf))
        above = np.nextafter(below, np.float32(np.inf))
    halfway = (float(below) + float(above)) / 2
    if math.isinf(halfway):
        return math.copysign(ABOVE_FLOAT32, halfway)
    rounds_down = round_to_float32(halfway) == float(below)  # A tie rounds to the even neighbour.
    return halfway if rounds_down else math.nextafter(halfway, -math.inf)
