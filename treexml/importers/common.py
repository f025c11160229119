"""What the importers share."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import DataError, counted, option, warn
from treexml.tree import Classes, Tree


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def other_label(labels: Collection[str]) -> str:
    """A label to stand for all those that the source does not name."""
    return unused_name("(other)", labels)


def check_size(attributes: Sequence[Attribute], target: int, file: str | None) -> None:
    limits.ATTRIBUTES.check(len(attributes), file, 1)
    limits.CLASSES.check(len(attributes[target].values), file, 1)


def feature_names(n_features: int, data: Dataset | None, target: str | None) -> list[str]:
    """Names for a source that knows its features only by position: the data's, or x0, x1..."""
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


def target_name(features: Sequence[str], data: Dataset | None, target: str | None) -> str:
    """For a source that does not name its target: as given, or the data's one other column."""
    taken = set(features)
    others = [a.name for a in data.attributes if a.name not in taken] if data is not None else []
    return unused_name(target or (others[0] if len(others) == 1 else "target"), taken)


def with_labels_kept(tree: Tree, *, quietly: bool = False) -> Tree:
    """The tree, where each leaf whose counts speak against its label is sure of that label.

    A source may choose labels by costs or priors that it does not state.
    """
    if not isinstance(tree.outcome, Classes):
        return tree
    leaves, labels = np.array(list(tree.leaf_labels.items()), np.intp).reshape(-1, 2).T
    n_changed = 0
    while True:  # A changed leaf moves its parent's answer, which an empty leaf follows.
        is_wrong = ~tree.outcome.allowed(tree.answers[leaves])[np.arange(len(leaves)), labels]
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
