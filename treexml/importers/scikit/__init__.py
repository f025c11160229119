"""Import a fitted scikit-learn tree, alone or at the end of a pipeline.

It is read through its public attributes, so this package does not import scikit-learn. `pipeline`
traces each of the tree's features back to an original column, and the splits are restated on those.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from treexml.data.attribute import Attribute, LabelType
from treexml.data.dataset import Dataset
from treexml.errors import TreeXMLError, listing, option, quoted, warn
from treexml.importers.common import (
    check_attribute_limits,
    feature_names,
    float32_threshold,
    unused_name,
)
from treexml.importers.scikit.pipeline import TracedFeature, label_of, trace
from treexml.tree import (
    ROOT,
    About,
    KnownSplit,
    Split,
    SubsetSplit,
    ThresholdSplit,
    Tree,
    TreeBuilder,
)

_NO_CHILD = -1
_LEFT, _RIGHT = 0, 1
_VARIANCE_CRITERIA = ("squared_error", "friedman_mse")  # With these, the impurity is the variance.
# scikit-learn takes floats as classes only if they are whole.
_LABEL_TYPES: dict[str, LabelType] = {
    "i": "integer",
    "u": "integer",
    "f": "integer",
    "b": "boolean",
}

# scikit-learn sees a date or a duration as NumPy's count of seconds, or of milli-, micro- or
# nanoseconds. We store dates in milliseconds, and durations in seconds.
_TICKS_PER_STORED_UNIT = {"date": (1e-3, 1.0, 1e3, 1e6), "time": (1.0, 1e3, 1e6, 1e9)}
_LEAST_TIMESTAMP = 1e14  # 1973, in microseconds.
_MOST_TIMESTAMP = 1e19  # 2286, in nanoseconds.


def is_estimator(source: object) -> bool:
    return hasattr(source, "fit") and hasattr(source, "get_params")


def import_estimator(source: Any, data: Dataset | None, target: str | None) -> Tree:
    source = getattr(source, "best_estimator_", source)  # From a parameter search.
    *transformers, estimator = [step for _, step in getattr(source, "steps", [("", source)])]
    _check_is_one_tree(estimator)
    first = next(step for step in (*transformers, estimator) if hasattr(step, "n_features_in_"))
    if hasattr(first, "feature_names_in_"):
        names = list(map(str, first.feature_names_in_))
    else:
        names = feature_names(first.n_features_in_, data, target)
    converter = _SplitConverter(estimator.tree_, trace(transformers, len(names)), names, data)
    target_attribute = _target_attribute(estimator, _target_name(names, data, target))
    attributes = [*converter.attributes, target_attribute]
    check_attribute_limits(attributes, len(names), None)

    builder = TreeBuilder(attributes, len(names))
    children = np.c_[estimator.tree_.children_left, estimator.tree_.children_right].tolist()
    stack = [(ROOT, 0)]  # A node of our tree, and its index in scikit-learn's arrays.
    while stack:
        node, index = stack.pop()
        if children[index][_LEFT] == _NO_CHILD:
            _add_leaf(builder, node, estimator, index)
            continue
        split, sides = converter.convert(index)
        branches = zip(builder.split(node, split), sides, strict=True)
        stack += [(branch, children[index][side]) for branch, side in branches]
    converter.warn_of_differences()
    return builder.build(About(settings={"imported-from": "scikit-learn"}))


class _SplitConverter:
    """Restates each split of scikit-learn's `tree_` as a split on an original column."""

    def __init__(
        self, arrays: Any, features: list[TracedFeature], names: list[str], data: Dataset | None
    ) -> None:
        self._arrays, self._features = arrays, features
        self._ticks: dict[int, float] = {}  # For each column of dates or durations.
        self._unseen_differs: set[str] = set()
        self.attributes = [Attribute(name, "numeric") for name in names]

        inner = np.flatnonzero(arrays.children_left != _NO_CHILD)
        self._thresholds = np.zeros(len(arrays.threshold))  # In the original columns' numbers.
        for index in inner:
            rounded = float32_threshold(float(arrays.threshold[index]))
            self._thresholds[index] = features[arrays.feature[index]].unscaled(rounded)
        tested = [features[position] for position in np.unique(arrays.feature[inner])]
        labels: dict[int, tuple[str, ...]] = {}
        for feature in (feature for feature in tested if not feature.is_indicator):
            if labels.setdefault(feature.column, feature.labels) != feature.labels:
                raise TreeXMLError(
                    f"this pipeline gives the tree {quoted(names[feature.column])} in two"
                    " encodings, and a model's column has one; fit it with one of them"
                )
        encoded = {feature.column: feature.labels for feature in features if feature.labels}
        for column, values in (encoded | labels).items():
            if values:
                self.attributes[column] = Attribute(names[column], "nominal", values)
        if data is not None:
            self._find_dates(data, inner)
        elif len(inner) and all(
            _LEAST_TIMESTAMP < t < _MOST_TIMESTAMP for t in self._thresholds[inner]
        ):
            self._assume_dates(inner)

    def _assume_dates(self, inner: Any) -> None:
        """Take the tested columns for dates, in the micro- or nanoseconds that pandas uses."""
        for index in inner:
            column = self._features[self._arrays.feature[index]].column
            are_nanoseconds = self._thresholds[index] > 1000 * _LEAST_TIMESTAMP
            self._ticks[column] = 1e6 if are_nanoseconds else 1e3
            self.attributes[column] = Attribute(self.attributes[column].name, "date")
        warn(
            "the thresholds look like dates, and are imported as such; if the columns held other"
            f" values, give the training rows with {option('data')}"
        )

    def _find_dates(self, data: Dataset, inner: Any) -> None:
        """Give the columns that hold dates or durations that kind, and find their tick."""
        columns = np.array([feature.column for feature in self._features])
        positions = {attribute.name: i for i, attribute in enumerate(data.attributes)}
        for column, attribute in enumerate(self.attributes):
            if attribute.is_coded or (position := positions.get(attribute.name)) is None:
                continue
            if not (ticks := _TICKS_PER_STORED_UNIT.get(data.attributes[position].measure)):
                continue
            own = inner[columns[self._arrays.feature[inner]] == column]
            thresholds = self._thresholds[own[np.isfinite(self._arrays.threshold[own])]]
            # A threshold lies among the values, so the first tick that reaches them all is right.
            highest = np.abs(thresholds).max(initial=0)
            reach = 2 * np.nanmax(np.abs(data.array(position)), initial=0)
            self._ticks[column] = next((t for t in ticks if highest <= reach * t), ticks[-1])
            self.attributes[column] = data.attributes[position]

    def convert(self, index: int) -> tuple[Split, tuple[int, int]]:
        """Return a node's split, and scikit-learn's side for each of its two branches."""
        feature = self._features[self._arrays.feature[index]]
        threshold = float(self._thresholds[index])
        side_of_nan = _LEFT if self._arrays.missing_go_to_left[index] else _RIGHT

        def side_of(number: float) -> int:
            return side_of_nan if math.isnan(number) else _LEFT if number <= threshold else _RIGHT

        default = side_of(float(feature.if_missing))
        if feature.is_indicator:
            return KnownSplit(feature.column), (_LEFT, _RIGHT)
        if not feature.labels:
            cut = threshold / self._ticks.get(feature.column, 1.0)
            if self.attributes[feature.column].kind == "date":
                cut = float(math.floor(cut))
            return ThresholdSplit(feature.column, cut, default=default), (_LEFT, _RIGHT)

        groups: tuple[list[int], list[int]] = [], []
        for code, label in enumerate(feature.labels):
            groups[side_of(feature.by_label.get(label, 0.0))].append(code)
        is_about_missing = not groups[default]  # No label goes where the missing values do.
        side_of_unseen = 1 - default if is_about_missing else default
        if feature.if_unseen is not None and side_of(feature.if_unseen) != side_of_unseen:
            self._unseen_differs.add(self.attributes[feature.column].name)
        if is_about_missing:
            return KnownSplit(feature.column), (1 - default, default)
        return SubsetSplit(feature.column, tuple(map(tuple, groups)), default), (_LEFT, _RIGHT)

    def warn_of_differences(self) -> None:
        if self._unseen_differs:
            warn(
                f"in {listing(sorted(self._unseen_differs))}, a label that training never saw can"
                " get another answer than from the pipeline, which treats it unlike a missing"
                " value; all other records get the same answers"
            )


def _check_is_one_tree(estimator: Any) -> None:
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
    label_type = _LABEL_TYPES.get(classes.dtype.kind)
    labels = map(label_of, classes.tolist())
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
