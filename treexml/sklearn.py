"""A treexml learner as a scikit-learn classifier. This needs the ``sklearn`` extra."""

from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from treexml.api.functions import build
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Column, Dataset, SparseColumn, encode
from treexml.formats.dicts import spell
from treexml.formats.table import frames
from treexml.formats.whole import is_frame
from treexml.model import Model
from treexml.tree import most_probable


class TreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A decision tree that takes text columns and missing values as they are.

    The parameters are those of `treexml.build`. After `fit`, `model_` is the `treexml.Model`, to
    save, show or export.
    """

    model_: Model
    classes_: Array

    def __init__(
        self,
        algorithm: str = "c45",
        *,
        max_depth: int | None = None,
        min_leaf: float | None = None,
        confidence: float | None = None,
        prune: bool = True,
    ) -> None:
        self.algorithm = algorithm
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.confidence = confidence
        self.prune = prune

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A weight counts as that many rows, so weights far below 1 give a smaller tree."""
        columns = self._columns(X, reset=True)
        name = y.name if isinstance(getattr(y, "name", None), str) and y.name else "class"
        while name in {attribute.name for attribute, _ in columns}:
            name += "_"
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        weights = np.ones(len(y)) if sample_weight is None else _weights(sample_weight)
        check_consistent_length(range(_length(columns[0][1])), y, weights)
        self.classes_, codes = np.unique(y, return_inverse=True)
        target = Attribute(name, "nominal", tuple(str(spell(c)) for c in self.classes_.tolist()))
        data = replace(_dataset([*columns, (target, codes.astype(target.dtype))]), weights=weights)
        kept = data if weights.all() else data.take(np.flatnonzero(weights))
        self.model_ = build(kept, **self.get_params())
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        # scikit-learn matches columns by position, once it has checked any names.
        pairs = zip(self._columns(X, reset=False), self.model_.attributes[:-1], strict=True)
        named = [(replace(a, name=trained.name), column) for (a, column), trained in pairs]
        return self.model_.predict_proba(_dataset(named), engine="batch")

    def predict(self, X: Any) -> Array:
        winners = most_probable(self.predict_proba(X))
        labels: Array = self.classes_[winners]
        return labels

    def _columns(self, X: Any, reset: bool) -> list[tuple[Attribute, Column]]:
        if is_frame(X) and len(X.shape) == 2 and all(X.shape):
            validate_data(self, X, reset=reset, skip_check_array=True)
            data = frames.as_it_is(frames.frame_table(X), frames.FRAME)
            return list(zip(data.attributes, data.columns, strict=True))[-X.shape[1] :]  # No index.
        kinds = object if isinstance(X, list) else None  # NumPy would make text of the numbers.
        X = validate_data(
            self, X, reset=reset, accept_sparse="csc", dtype=kinds, ensure_all_finite=False
        )
        if not sparse.issparse(X):
            return [_typed(f"x{index}", column) for index, column in enumerate(X.T)]
        X = X.astype(np.float64)
        X.sum_duplicates()
        spans = map(slice, X.indptr, X.indptr[1:])
        return [
            (Attribute(f"x{index}", "numeric"), SparseColumn(X.indices[s], X.data[s], X.shape[0]))
            for index, s in enumerate(spans)
        ]


def _weights(given: Any) -> Array:
    weights: Array = check_array(
        given, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.ndim != 1 or weights.min() < 0 or not weights.any():
        raise ValueError("give one sample weight per row, none negative and not all zero")
    return weights


def _typed(name: str, cells: Array) -> tuple[Attribute, Column]:
    if cells.dtype.kind in "biuf":
        return Attribute(name, "numeric"), cells.astype(np.float64)
    texts = list(map(spell, cells))
    if all(text is None or isinstance(cell, Real) for cell, text in zip(cells, texts, strict=True)):
        known = np.array([text is not None for text in texts])
        return Attribute(name, "numeric"), np.where(known, cells, np.nan).astype(np.float64)
    return encode(Attribute(name, "string"), texts)


def _length(column: Column) -> int:
    return column.length if isinstance(column, SparseColumn) else len(column)


def _dataset(columns: list[tuple[Attribute, Column]]) -> Dataset:
    attributes, arrays = zip(*columns, strict=True)
    n_rows = _length(arrays[0])
    return Dataset(attributes, arrays, np.ones(n_rows), np.arange(1, n_rows + 1), "<X>")
