"""treexml's learners as scikit-learn estimators. This needs the ``sklearn`` extra."""

from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Any, Literal, Self, cast

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from treexml.api.learning import BuildOptions, fit_model, prepare_learning
from treexml.api.reading import read
from treexml.data.attribute import Attribute, LabelType
from treexml.data.dataset import Array, Column, Dataset, SparseColumn
from treexml.data.notation import format_number
from treexml.data.roles import Task, scale_weights
from treexml.formats.registry import is_frame
from treexml.learn.settings import Monotone
from treexml.model import Model
from treexml.predict.predictions import Predictions

# By the `kind` of the target's NumPy dtype. Any other kind gives labels that are text.
_LABEL_TYPES: dict[str, LabelType] = {"b": "boolean", "i": "integer", "u": "integer"}


class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share: turning `X` into a table, and fitting."""

    model_: Model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the entropy, or variance, that the tree's splits remove."""
        check_is_fitted(self)
        importance = self.model_.importance
        return np.array([importance.get(name, 0.0) for name in self._names])

    def apply(self, X: Any) -> Array:
        """Return the number of each row's leaf, from 1.

        A row that a missing value shares among several leaves gets the one with the largest share.
        """
        return np.concatenate([batch.heaviest_leaves for batch in self._predict_batches(X)])

    def _fit(
        self, X: Any, target: Attribute, y: Array, sample_weight: Any, options: dict[str, Any]
    ) -> Self:
        """Add `y` to the table as the column `target`, and learn `model_` from it."""
        kinds = {kind: options.pop(kind) for kind in ("nominal", "numeric")}
        data = read(self._to_table(X, reset=True), **kinds)
        weights = np.ones(len(y)) if sample_weight is None else _check_weights(sample_weight)
        check_consistent_length(data.weights, y, weights)
        while target.name in self._names:  # The target needs a name that no feature has.
            target = replace(target, name=f"{target.name}_")
        data = replace(
            data,
            attributes=(*data.attributes, target),
            columns=(*data.columns, y.astype(target.dtype)),
            weights=weights,
        )
        if sample_weight is not None:
            data = data.take(np.flatnonzero(weights))
            data = replace(data, weights=scale_weights(data.weights))
        task: Task = "classification" if target.is_coded else "regression"
        algorithm, keywords = options.pop("algorithm", None), cast(BuildOptions, options)
        keywords["task"] = task
        self.model_ = fit_model(*prepare_learning(data, target.name, algorithm, keywords))
        return self

    def _predict_batches(self, X: Any) -> list[Predictions]:
        check_is_fitted(self)
        table = self._to_table(X, reset=False)
        return list(self.model_.predict_batches(table, engine="batch", keep_input=False))

    def _to_table(self, X: Any, reset: bool) -> Any:
        """Validate `X`, and return it in a form that treexml reads.

        scikit-learn checks any column names, but then matches columns by position, so they are
        renamed to the names from `fit`. `reset` is true in `fit`, and records those names.
        """
        is_table = is_frame(X) and len(X.shape) == 2 and all(X.shape)
        if is_table:
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            # By default NumPy would turn the numbers of a list into text, if it has any text.
            dtype = object if isinstance(X, list) else None
            X = validate_data(
                self, X, reset=reset, accept_sparse="csc", dtype=dtype, ensure_all_finite=False
            )
        if reset:
            numbered = [f"x{index}" for index in range(X.shape[1])]
            self._names = list(map(str, getattr(self, "feature_names_in_", numbered)))
            types = getattr(X, "dtypes", ())
            self._float32_names = {
                name for name, kind in zip(self._names, types, strict=False) if _is_float32(kind)
            }
        if is_table:
            return _rename_columns(X, self._names)
        return _from_array(X, self._names, self._float32_names)


class TreeClassifier(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    """A decision tree that takes text columns and missing values as they are.

    Args:
        algorithm, max_leaves, max_depth, min_leaf, confidence, prune, nominal, numeric: As for
            `treexml.build`.
        start, first, min_rows, round_thresholds, monotone, positive, group: Likewise. The columns
            of an array are named x0, x1 and so on.
        class_weight: The `cost` of `treexml.build`: a dict, or "balanced". It moves the decisions,
            and leaves the probabilities true.

    Attributes:
        model_: After `fit`, the `treexml.Model`, to save, show or export.
    """

    classes_: Array

    def __init__(
        self,
        algorithm: str = "c45",
        *,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_leaf: float | None = None,
        confidence: float | None = None,
        prune: bool = True,
        class_weight: Any = None,
        start: Any = None,
        first: str | None = None,
        min_rows: float | str | None = None,
        round_thresholds: bool = False,
        monotone: Monotone | None = None,
        positive: object = None,
        group: str | Literal[False] | None = None,
        nominal: Sequence[str] = (),
        numeric: Sequence[str] = (),
    ) -> None:
        self.algorithm = algorithm
        self.max_leaves = max_leaves
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.confidence = confidence
        self.prune = prune
        self.start = start
        self.first = first
        self.min_rows = min_rows
        self.round_thresholds = round_thresholds
        self.monotone = monotone
        self.group = group
        self.nominal = nominal
        self.numeric = numeric
        self.class_weight = class_weight
        self.positive = positive

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a tree. A weight counts as that many rows, but a mean below 1 is scaled up."""
        name = _target_name(y, "class")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels = tuple(map(_format_label, self.classes_.tolist()))
        target = Attribute(name, "nominal", labels, label_type=_LABEL_TYPES.get(y.dtype.kind))
        options = self.get_params()
        options["cost"] = _costs_from_class_weight(
            options.pop("class_weight"), self.classes_.tolist()
        )
        return self._fit(X, target, codes, sample_weight, options)

    def predict_proba(self, X: Any) -> Array:
        return np.concatenate([batch.probabilities for batch in self._predict_batches(X)])

    def predict(self, X: Any) -> Array:
        codes = np.concatenate([batch.decisions for batch in self._predict_batches(X)])
        labels: Array = self.classes_[codes]
        return labels


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """A regression tree that takes text columns and missing values as they are.

    Args:
        max_leaves, max_depth, min_leaf, prune, nominal, numeric: As for `treexml.build`.
        start, first, min_rows, round_thresholds, monotone, group: Likewise. The columns of an array
            are named x0, x1 and so on.

    Attributes:
        model_: After `fit`, the `treexml.Model`, to save, show or export.
    """

    def __init__(
        self,
        *,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_leaf: float | None = None,
        prune: bool = True,
        start: Any = None,
        first: str | None = None,
        min_rows: float | str | None = None,
        round_thresholds: bool = False,
        monotone: Monotone | None = None,
        group: str | Literal[False] | None = None,
        nominal: Sequence[str] = (),
        numeric: Sequence[str] = (),
    ) -> None:
        self.max_leaves = max_leaves
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.prune = prune
        self.start = start
        self.first = first
        self.min_rows = min_rows
        self.round_thresholds = round_thresholds
        self.monotone = monotone
        self.group = group
        self.nominal = nominal
        self.numeric = numeric

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a tree. A weight counts as that many rows, but a mean below 1 is scaled up."""
        target = Attribute(_target_name(y, "target"), "numeric")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y")
        return self._fit(X, target, y, sample_weight, self.get_params())

    def predict(self, X: Any) -> Array:
        return np.concatenate([batch.decisions for batch in self._predict_batches(X)])


def _target_name(y: Any, default: str) -> str:
    name = getattr(y, "name", None)
    return name if name and isinstance(name, str) else default


def _format_label(value: object) -> str:
    return format_number(value) if isinstance(value, float) else str(value)


def _costs_from_class_weight(class_weight: Any, classes: list[Any]) -> Any:
    """Turn `class_weight` into the `cost` argument of `treexml.build`.

    As in scikit-learn, a dict may name a class that `y` lacks only if it names all that `y` has.
    """
    if not isinstance(class_weight, dict):
        return class_weight
    costs = {
        _format_label(label): class_weight[label] for label in classes if label in class_weight
    }
    if len(costs) < min(len(classes), len(class_weight)):
        raise ValueError(f"class_weight names {list(class_weight)}, but the classes are {classes}")
    return costs or None


def _check_weights(sample_weight: Any) -> Array:
    weights: Array = check_array(
        sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"
    )
    if weights.ndim != 1 or weights.min() < 0 or not weights.any():
        raise ValueError("give one sample weight per row, none negative and not all zero")
    return weights


def _rename_columns(frame: Any, names: Sequence[str]) -> Any:
    if hasattr(frame, "set_axis"):  # pandas. Drop the index, which scikit-learn never uses.
        return frame.set_axis(names, axis=1).reset_index(drop=True)
    import pyarrow as pa

    return pa.table(frame).rename_columns(names)


def _is_float32(dtype: object) -> bool:
    return str(dtype).lower() == "float32"


def _from_array(
    X: Any, names: Sequence[str], float32_names: Set[str]
) -> Dataset | list[dict[str, Any]]:
    """Turn a numeric array or CSC matrix into a data set, and any other array into dicts.

    `float32_names` are the columns that had 32 bits in `fit`. An array of mixed types has widened
    them, so they are narrowed again.
    """
    columns: list[Column]
    are_float32 = [name in float32_names for name in names]
    if sparse.issparse(X):
        X = X.copy()
        X.sum_duplicates()
        spans = zip(map(slice, X.indptr, X.indptr[1:]), are_float32, strict=True)
        columns = [
            SparseColumn(X.indices[span], _widen(X.data[span], is_float32), X.shape[0])
            for span, is_float32 in spans
        ]
    elif X.dtype.kind in "biuf":
        columns = list(map(_widen, X.T, are_float32))
    else:
        return [
            dict(zip(names, map(_widen_cell, row, are_float32), strict=True)) for row in X.tolist()
        ]
    attributes, n_rows = tuple(Attribute(name, "numeric") for name in names), X.shape[0]
    return Dataset(attributes, tuple(columns), np.ones(n_rows), np.arange(1, n_rows + 1), "<X>")


def _widen(numbers: Array, is_float32: bool) -> Array:
    """Convert to 64 bits as a frame's column is read: a 32-bit 0.1 is 0.1, not 0.10000000149."""
    if is_float32:
        numbers = numbers.astype(np.float32)
    if numbers.dtype not in (np.float16, np.float32):
        return numbers.astype(np.float64)
    from treexml.formats.arrow_columns import shortest_decimals

    return shortest_decimals(np.ascontiguousarray(numbers))


def _widen_cell(cell: Any, is_float32: bool) -> Any:
    return float(str(np.float32(cell))) if is_float32 and isinstance(cell, float) else cell
