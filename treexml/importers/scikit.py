"""Import a fitted scikit-learn tree.

It is read through its public attributes, so this module does not import scikit-learn.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from treexml.data.attribute import Attribute, LabelType
from treexml.data.dataset import Dataset
from treexml.data.notation import format_number
from treexml.errors import TreeXMLError
from treexml.importers.common import (
    check_attribute_limits,
    feature_names,
    float32_threshold,
    unused_name,
)
from treexml.tree import ROOT, About, ThresholdSplit, Tree, TreeBuilder

_NO_CHILD = -1
_VARIANCE_CRITERIA = ("squared_error", "friedman_mse")  # With these, the impurity is the variance.
_LABEL_TYPE_BY_DTYPE_KIND: dict[str, LabelType] = {"i": "integer", "u": "integer", "b": "boolean"}


def is_estimator(source: object) -> bool:
    return hasattr(source, "fit") and hasattr(source, "get_params")


def import_estimator(estimator: Any, data: Dataset | None, target: str | None) -> Tree:
    estimator = _unwrap_tree(estimator)
    arrays = estimator.tree_
    if hasattr(estimator, "feature_names_in_"):
        names = list(map(str, estimator.feature_names_in_))
    else:
        names = feature_names(arrays.n_features, data, target)
    attributes = [Attribute(name, "numeric") for name in names]
    attributes.append(_target_attribute(estimator, _target_name(names, data, target)))
    check_attribute_limits(attributes, len(names), None)

    builder = TreeBuilder(attributes, len(names))
    lefts, rights = arrays.children_left.tolist(), arrays.children_right.tolist()
    stack = [(ROOT, 0)]  # A node of our tree, and its index in scikit-learn's arrays.
    while stack:
        node, index = stack.pop()
        if lefts[index] == _NO_CHILD:
            _add_leaf(builder, node, estimator, index)
            continue
        split = ThresholdSplit(
            int(arrays.feature[index]),
            float32_threshold(float(arrays.threshold[index])),
            default=0 if arrays.missing_go_to_left[index] else 1,
        )
        stack += zip(builder.split(node, split), (lefts[index], rights[index]), strict=True)
    return builder.build(About(settings={"imported-from": "scikit-learn"}))


def _unwrap_tree(estimator: Any) -> Any:
    """Take the tree out of any parameter search or pipeline, and check that it can be imported."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if hasattr(estimator, "steps"):
        *earlier_steps, (_, estimator) = estimator.steps
        if steps := [step for _, step in earlier_steps if step not in (None, "passthrough")]:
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


def _target_name(features: Sequence[str], data: Dataset | None, target: str | None) -> str:
    """Name the target as the user does, or else after the data's only column that is no feature."""
    taken = set(features)
    columns = () if data is None else data.attributes
    others = [column.name for column in columns if column.name not in taken]
    return unused_name(target or (others[0] if len(others) == 1 else "target"), taken)


def _target_attribute(estimator: Any, name: str) -> Attribute:
    if not hasattr(estimator, "classes_"):
        return Attribute(name, "numeric")
    classes = np.array(estimator.classes_.tolist())  # This infers the type of an object array.
    label_type = _LABEL_TYPE_BY_DTYPE_KIND.get(classes.dtype.kind)
    labels = [format_number(c) if isinstance(c, float) else str(c) for c in classes.tolist()]
    return Attribute(name, "nominal", tuple(labels), label_type=label_type)


def _add_leaf(builder: TreeBuilder, leaf: int, estimator: Any, index: int) -> None:
    arrays = estimator.tree_
    value = arrays.value[index, 0]  # One entry for each class, or the one predicted number.
    weight = arrays.weighted_n_node_samples[index]
    if hasattr(estimator, "classes_"):
        builder.leaf(leaf, counts=value / value.sum() * weight, label=int(value.argmax()))
        return
    deviation = None
    if estimator.criterion in _VARIANCE_CRITERIA:
        deviation = math.sqrt(max(arrays.impurity[index], 0))
    builder.leaf(leaf, counts=[weight], answer=value, deviation=deviation)
