"""A fitted scikit-learn tree, read through its public attributes."""

import math
from typing import Any

import numpy as np

from treexml.data.attribute import Attribute, LabelType
from treexml.data.dataset import Dataset
from treexml.data.notation import format_number
from treexml.errors import TreeXMLError
from treexml.importers import float32
from treexml.importers.common import check_size, feature_names, target_name
from treexml.tree import ROOT, About, ThresholdSplit, Tree, TreeBuilder

_NO_CHILD = -1
_VARIANCE_CRITERIA = ("squared_error", "friedman_mse")
_LABEL_TYPES: dict[str, LabelType] = {"i": "integer", "u": "integer", "b": "boolean"}


def is_estimator(source: object) -> bool:
    return hasattr(source, "fit") and hasattr(source, "get_params")


def import_estimator(estimator: Any, data: Dataset | None, target: str | None) -> Tree:
    estimator = _single_tree(estimator)
    theirs = estimator.tree_
    if hasattr(estimator, "feature_names_in_"):
        names = list(map(str, estimator.feature_names_in_))
    else:
        names = feature_names(theirs.n_features, data, target)
    attributes = [Attribute(name, "numeric") for name in names]
    attributes.append(_target(estimator, target_name(names, data, target)))
    check_size(attributes, len(names), None)

    builder = TreeBuilder(attributes, len(names))
    lefts, rights = theirs.children_left.tolist(), theirs.children_right.tolist()
    waiting = [(ROOT, 0)]
    while waiting:
        ours, node = waiting.pop()
        if lefts[node] == _NO_CHILD:
            _add_leaf(builder, ours, estimator, node)
            continue
        split = ThresholdSplit(
            int(theirs.feature[node]),
            float32.highest_at_most(float(theirs.threshold[node])),
            default=0 if theirs.missing_go_to_left[node] else 1,
        )
        waiting += zip(builder.split(ours, split), (lefts[node], rights[node]), strict=True)
    return builder.build(About(settings={"imported-from": "scikit-learn"}))


def _single_tree(estimator: Any) -> Any:
    """The tree itself, out of a search for its settings or a pipeline that holds nothing else."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if hasattr(estimator, "steps"):
        *before, (_, estimator) = estimator.steps
        if steps := [step for _, step in before if step not in (None, "passthrough")]:
            raise TreeXMLError(
                f"this pipeline derives the tree's inputs with {type(steps[0]).__name__}, which a"
                " model cannot carry; import its last step, and give that transformed records"
            )
    name = type(estimator).__name__
    if hasattr(estimator, "n_estimators") or ".ensemble." in type(estimator).__module__:
        raise TreeXMLError(f"{name} is an ensemble, and a model is one tree; import a single tree")
    if not hasattr(estimator, "tree_"):
        raise TreeXMLError(
            f"this {name} is not a fitted scikit-learn tree; give a DecisionTreeClassifier or"
            " DecisionTreeRegressor, after its fit"
        )
    if estimator.n_outputs_ > 1:
        raise TreeXMLError(
            f"this tree has {estimator.n_outputs_} targets, and a model has one; fit one for each"
        )
    return estimator


def _target(estimator: Any, name: str) -> Attribute:
    if not hasattr(estimator, "classes_"):
        return Attribute(name, "numeric")
    classes = np.array(estimator.classes_.tolist())  # Finds the type of an array of objects.
    label_type = _LABEL_TYPES.get(classes.dtype.kind)
    labels = [format_number(c) if isinstance(c, float) else str(c) for c in classes.tolist()]
    return Attribute(name, "nominal", tuple(labels), label_type=label_type)


def _add_leaf(builder: TreeBuilder, ours: int, estimator: Any, node: int) -> None:
    theirs = estimator.tree_
    value, weight = theirs.value[node, 0], theirs.weighted_n_node_samples[node]
    if hasattr(estimator, "classes_"):
        builder.leaf(ours, counts=value / value.sum() * weight, label=int(value.argmax()))
        return
    deviation = None
    if estimator.criterion in _VARIANCE_CRITERIA:
        deviation = math.sqrt(max(theirs.impurity[node], 0))
    builder.leaf(ours, counts=[weight], answer=value, deviation=deviation)
