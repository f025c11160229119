"""The rules as a table with one row for each leaf, which any of the table writers can save."""

from collections.abc import Iterable

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset, encode
from treexml.export import captions
from treexml.tree import Tree, rules

_SHARE_DECIMALS = 9  # Further ones show only that the stored counts are rounded.

_Column = tuple[Attribute, Array]


def leaf_table(tree: Tree) -> Dataset:
    """Return the table that docs/exports.md describes. A figure that the tree lacks is missing."""
    leaves = list(tree.leaves)
    texts = (
        rules.format_requirements(tree, required)
        for node, required in rules.all_requirements(tree)
        if node not in tree.splits
    )
    rows = np.where([leaf in tree.uncounted for leaf in leaves], np.nan, tree.weights[leaves])
    columns = [
        _numbers("leaf", tree.leaf_numbers[leaves]),
        _texts("rule", texts),
        _texts("answer", (tree.classes[index] for index in tree.decisions[leaves]))
        if tree.classes
        else _numbers("answer", tree.decisions[leaves]),
        _numbers("rows", rows),
        _numbers("share", (rows / (np.nansum(rows) or 1)).round(_SHARE_DECIMALS)),
        *(_class_figures(tree, rows) if tree.classes else _number_figures(tree, rows)),
        _texts("fixed", ("yes" if leaf in tree.fixed else "no" for leaf in leaves)),
        _texts("note", (tree.notes.get(leaf) for leaf in leaves)),
    ]
    attributes, arrays = zip(*columns, strict=True)
    weights, lines = np.ones(len(leaves)), tree.leaf_numbers[leaves]
    return Dataset(attributes, arrays, weights, lines, "<rules>", relation="rules")


def _class_figures(tree: Tree, rows: Array) -> list[_Column]:
    """Return each class's observed rate, and then its probability as `predict` gives it."""
    rates = np.array([captions.observed(tree, leaf) for leaf in tree.leaves])
    rates[~(rows > 0)] = np.nan
    return [
        _numbers(f"{prefix}_{label}", figures[:, index])
        for prefix, figures in (("rate", rates), ("p", tree.answers[list(tree.leaves)]))
        for index, label in enumerate(tree.classes)
    ]


def _number_figures(tree: Tree, rows: Array) -> list[_Column]:
    return [
        _numbers("mean", np.where(rows > 0, tree.means[list(tree.leaves)], np.nan)),
        _numbers("sd", np.array([tree.leaf_deviations.get(leaf, np.nan) for leaf in tree.leaves])),
    ]


def _numbers(name: str, values: Array) -> _Column:
    return Attribute(name, "numeric"), values.astype(float)


def _texts(name: str, cells: Iterable[str | None]) -> _Column:
    return encode(Attribute(name, "string"), cells)
