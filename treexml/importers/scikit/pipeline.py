"""Trace the features of a scikit-learn tree back through its pipeline, to the original columns.

An encoder, imputer or scaler makes each of its outputs from one input column. So every feature that
the tree sees is a function of one original column, which a `TracedFeature` describes, and a split
on that feature can be restated as a split on the column.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from treexml.data.notation import format_number
from treexml.errors import TreeXMLError


class TracedFeature(NamedTuple):
    """What a feature is for each value of an original column."""

    column: int  # Its position among the pipeline's inputs.
    if_missing: Any = math.nan  # An imputer's value, or an encoder's number.
    labels: tuple[str, ...] = ()  # An encoder's categories. Without any, values pass unchanged.
    by_label: Mapping[str, float] = {}  # A label that is not listed gives 0.
    if_unseen: float | None = None  # None if the pipeline refuses an unseen label.
    is_indicator: bool = False  # Whether it is 1 for a missing value, and 0 for all others.
    # Scalers then subtract `offset` from that number, and divide it by `scale`, which is positive.
    offset: float = 0.0
    scale: float = 1.0

    def unscaled(self, number: Any) -> Any:
        return number if (self.offset, self.scale) == (0, 1) else number * self.scale + self.offset


def trace(steps: Sequence[Any], n_columns: int) -> list[TracedFeature]:
    """Return the features that these fitted transformers, one after another, make of columns."""
    return _trace_steps(steps, [TracedFeature(column) for column in range(n_columns)])


def label_of(value: object) -> str:
    """Write a class or a category as a label. The float 2.0 is the label 2."""
    return format_number(float(value)) if isinstance(value, float | np.floating) else str(value)


def _trace_steps(steps: Sequence[Any], features: list[TracedFeature]) -> list[TracedFeature]:
    for step in steps:
        kind = step if isinstance(step, str) else type(step).__name__
        if kind == "Pipeline":
            features = _trace_steps([inner for _, inner in step.steps], features)
        elif kind == "drop":
            features = []
        elif kind in _TRACERS:
            features = list(_TRACERS[kind](step, features))
        elif not _changes_nothing(step):
            raise _cannot_carry(kind)
    return features


def _changes_nothing(step: Any) -> bool:
    # A fitted ColumnTransformer holds "passthrough" as a FunctionTransformer without a function.
    is_identity = type(step).__name__ == "FunctionTransformer" and step.func is None
    return is_identity or step in (None, "passthrough")


def _cannot_carry(what: str) -> TreeXMLError:
    return TreeXMLError(
        f"this pipeline derives the tree's inputs with {what}, which a model cannot carry; fit it"
        f" with only {', '.join(_TRACERS)}, or import its last step and give that transformed"
        " records"
    )


def _trace_column_transformer(step: Any, features: list[TracedFeature]) -> Iterator[TracedFeature]:
    if step.transformer_weights:
        raise _cannot_carry("transformer_weights")
    names = list(getattr(step, "feature_names_in_", ()))
    for _, transformer, columns in step.transformers_:
        if chosen := [features[position] for position in _positions(columns, names, len(features))]:
            yield from _trace_steps([transformer], chosen)


def _positions(columns: Any, names: list[str], n_columns: int) -> list[int]:
    """Return the positions that a ColumnTransformer's names, positions, mask or slice select."""
    if isinstance(columns, slice):
        start, stop = columns.start, columns.stop
        start = names.index(start) if isinstance(start, str) else start
        stop = names.index(stop) + 1 if isinstance(stop, str) else stop  # A name is inclusive.
        return list(range(n_columns)[start : stop : columns.step])
    keys = np.atleast_1d(columns)
    if keys.dtype == bool:
        return np.flatnonzero(keys).tolist()
    return [names.index(key) if isinstance(key, str) else key for key in keys.tolist()]


def _trace_imputer(step: Any, features: list[TracedFeature]) -> Iterator[TracedFeature]:
    if not _is_missing(step.missing_values):
        raise _cannot_carry(f"SimpleImputer(missing_values={step.missing_values!r})")
    for feature, value in zip(features, step.statistics_.tolist(), strict=True):
        if not _is_missing(value):  # The imputer drops a column that had no value in training.
            filled = feature._replace(if_missing=feature.unscaled(value))
            yield filled if _is_missing(feature.if_missing) else feature
    if step.add_indicator:
        for position in step.indicator_.features_:
            yield TracedFeature(features[position].column, if_missing=1.0, is_indicator=True)


def _trace_scaler(step: Any, features: list[TracedFeature]) -> Iterator[TracedFeature]:
    if type(step).__name__ == "StandardScaler":
        offsets = step.mean_ if step.with_mean else np.zeros(len(features))
        scales = step.scale_ if step.with_std else np.ones(len(features))
    else:
        offsets, scales = -step.min_ / step.scale_, 1 / step.scale_
    for feature, offset, scale in zip(features, offsets.tolist(), scales.tolist(), strict=True):
        yield feature._replace(offset=feature.unscaled(offset), scale=feature.scale * scale)


class _Categories(NamedTuple):
    """What an encoder learnt about one column. A missing value is the label None."""

    feature: TracedFeature
    labels: list[str | None]  # As in the encoder's `categories_`.
    groups: list[list[str | None]]  # Each frequent label alone, and then the infrequent ones.
    has_infrequent: bool

    def encode(self, numbers: Mapping[str | None, float], if_unseen: float | None) -> TracedFeature:
        """Make the feature that gives these numbers for these labels, and 0 for the others."""
        imputed = _label_or_none(self.feature.if_missing)
        if_missing = numbers.get(imputed, 0.0) if imputed in self.labels else if_unseen
        return TracedFeature(
            self.feature.column,
            math.nan if if_missing is None else if_missing,
            tuple(label for label in self.labels if label is not None),
            {label: number for label, number in numbers.items() if label is not None},
            if_unseen,
        )


def _read_categories(encoder: Any, features: list[TracedFeature]) -> Iterator[_Categories]:
    infrequent = getattr(encoder, "infrequent_categories_", [None] * len(features))
    for feature, values, rare in zip(features, encoder.categories_, infrequent, strict=True):
        if feature != TracedFeature(feature.column, feature.if_missing):
            raise _cannot_carry(f"{type(encoder).__name__} on a derived column")
        labels = list(map(_label_or_none, values))
        rare_labels = set() if rare is None else set(map(_label_or_none, rare))
        groups = [[label] for label in labels if label not in rare_labels]
        groups += [list(rare_labels)] if rare_labels else []
        yield _Categories(feature, labels, groups, bool(rare_labels))


def _trace_one_hot(step: Any, features: list[TracedFeature]) -> Iterator[TracedFeature]:
    for position, categories in enumerate(_read_categories(step, features)):
        dropped = None if step.drop_idx_ is None else step.drop_idx_[position]
        unseen_is_infrequent = categories.has_infrequent and step.handle_unknown != "ignore"
        for group in categories.groups:
            if dropped is not None and categories.labels[dropped] in group:
                continue
            takes_unseen = unseen_is_infrequent and group is categories.groups[-1]
            if_unseen = None if step.handle_unknown == "error" else float(takes_unseen)
            yield categories.encode(dict.fromkeys(group, 1.0), if_unseen)


def _trace_ordinal(step: Any, features: list[TracedFeature]) -> Iterator[TracedFeature]:
    if_unseen = None if step.handle_unknown == "error" else float(step.unknown_value)
    for values, categories in zip(step.categories_, _read_categories(step, features), strict=True):
        numbers = {
            label: float(code) for code, group in enumerate(categories.groups) for label in group
        }
        if isinstance(values[-1], float | np.floating) and math.isnan(values[-1]):
            numbers[None] = float(step.encoded_missing_value)  # NaN is always the last category.
        yield categories.encode(numbers, if_unseen)


def _label_or_none(value: object) -> str | None:
    return None if _is_missing(value) else label_of(value)


def _is_missing(value: object) -> bool:
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    return is_nan or value is None or type(value).__name__ == "NAType"


_TRACERS = {
    "ColumnTransformer": _trace_column_transformer,
    "MinMaxScaler": _trace_scaler,
    "OneHotEncoder": _trace_one_hot,
    "OrdinalEncoder": _trace_ordinal,
    "SimpleImputer": _trace_imputer,
    "StandardScaler": _trace_scaler,
}
