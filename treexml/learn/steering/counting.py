"""Dividing the true rows of a node, and summing them up by branch, label or range."""

import sys
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.learn.engine.targets import Target
from treexml.learn.grower import sum_groups
from treexml.learn.losses import Moments, safe_divide
from treexml.tree import NO_BRANCH, Split, SubsetSplit
from treexml.tree.routing import Rows, divide_by_split

_NO_EDGES = np.empty(0)
_COLUMNS_KEPT = 64  # A sparse column is expanded for use, so not all can be kept.


class Place(NamedTuple):
    """A node's true rows, and the path that they came by."""

    rows: Rows
    depth: int = 0
    tested: frozenset[int] = frozenset()  # The attributes on that path.

    def thinned(self, most_rows: int) -> "Place":
        """Return at most `most_rows` of the rows, evenly spaced, with about the weight of all."""
        (indices, weights), stride = self.rows, 1 + len(self.rows.indices) // most_rows
        return self._replace(rows=Rows(indices[::stride], stride * weights[::stride]))


class RowCounter:
    """Its statistics are those of `target`, and of weights that no costs have changed."""

    def __init__(self, data: Dataset, target: Target) -> None:
        self._data, self.target = data, target
        self.column = lru_cache(_COLUMNS_KEPT)(data.array)

    def children(self, place: Place, split: Split) -> list[Place]:
        tested = place.tested | {split.attribute}
        divided = divide_by_split(place.rows, split, self.column(split.attribute))
        return [Place(rows, place.depth + 1, tested) for rows in divided]

    def statistics(self, place: Place) -> Array:
        no_groups = np.zeros(len(place.rows.indices), np.intp)
        result: Array = sum_groups(self.target, place.rows, no_groups, 1)[0]
        return result

    def by_branch(self, place: Place, split: Split) -> Array:
        """Return the statistics of each branch, with its part of the missing values."""
        return self.with_missing(*self.by_known_branch(place, split), split.default)

    def by_bin(self, place: Place, attribute: int, edges: Array = _NO_EDGES) -> tuple[Array, Array]:
        """Return the statistics of each label or range, and those of the missing values.

        A range ends with each of the ascending `edges`, and one more lies beyond them.
        """
        values = self.values(place, attribute)
        if n_bins := len(self._data.attributes[attribute].values):
            return self._sum_bins(place, values.astype(np.intp), n_bins)
        bins = np.where(np.isnan(values), NO_BRANCH, np.searchsorted(edges, values))
        return self._sum_bins(place, bins, len(edges) + 1)

    def edges(self, place: Place, attribute: int, most: int) -> Array:
        """Return a number's values but the highest or, if they are more than `most`, quantiles."""
        values = self.values(place, attribute)
        ascending = np.sort(values[~np.isnan(values)])
        edges = ascending[:-1][ascending[:-1] < ascending[1:]]
        if len(edges) > most:
            quantiles = ascending[np.arange(1, most + 1) * len(ascending) // (most + 1)]
            edges = np.unique(np.minimum(quantiles, edges[-1]))
        result: Array = np.maximum(edges, -sys.float_info.max) + 0.0  # As `decode_thresholds`.
        return result

    def weights(self, statistics: Array) -> Array:
        return Moments.of(self.target, statistics).weights

    def values(self, place: Place, attribute: int) -> Array:
        column: Array = self.column(attribute)
        return column.take(place.rows.indices)

    def by_known_branch(self, place: Place, split: Split) -> tuple[Array, Array]:
        """Return the statistics of the rows that each branch places, and those of the others."""
        if not isinstance(split, SubsetSplit):
            branches = split.branches(self.values(place, split.attribute))
            return self._sum_bins(place, branches, split.n_branches)
        by_label, missing = self.by_bin(place, split.attribute)  # This needs no sort.
        known = np.zeros((split.n_branches, len(missing)))
        np.add.at(known, list(split.routes.values()), by_label[list(split.routes)])
        return known, missing

    def with_missing(self, known: Array, missing: Array, default: int | None) -> Array:
        """Add the missing values to [..., n_branches, n_statistics], as `routing` would."""
        if not missing.any():
            return known
        if default is None:
            weights = self.weights(known.reshape(-1, len(missing))).reshape(known.shape[:-1])
            totals = weights.sum(axis=-1, keepdims=True)
            shares = np.where(totals > 0, safe_divide(weights, totals), 1 / known.shape[-2])
        else:
            shares = np.arange(known.shape[-2]) == default
        result: Array = known + shares[..., None] * missing
        return result

    def _sum_bins(self, place: Place, bins: Array, n_bins: int) -> tuple[Array, Array]:
        """Return the statistics of each bin, and those of the rows whose bin is NO_BRANCH."""
        statistics = sum_groups(self.target, place.rows, bins - NO_BRANCH, n_bins + 1)
        return statistics[1:], statistics[0]
