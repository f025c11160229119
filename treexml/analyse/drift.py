"""Whether new records are like those that a tree learnt from, by tested column and by leaf.

Both sets of rows are counted into the same bins, which come from the summaries in the model's
header, and are compared by the population stability index (PSI). A small sample gives a large
index by chance alone, so the limit for "drifted" includes a simulated allowance for that.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.data.summary import ColumnSummary, assign_bins
from treexml.errors import (
    DataError,
    TreeXMLError,
    counted,
    listing,
    phrased,
    printable,
    visible,
    warn,
)
from treexml.predict.batch import BatchPredictor
from treexml.text_table import format_score, format_table
from treexml.tree import Tree
from treexml.tree.rules import (
    all_requirements,
    format_decision,
    format_requirements,
    format_threshold,
)

_STABLE_PSI = 0.1  # In credit scoring, where the index comes from, less than this counts as stable.
_CHANCE_QUANTILE = 0.99
_N_DRAWS, _DRAWS_AT_ONCE = 400, 20
_PRIOR_ROWS = 0.5  # Added to each bin of the training rows, so that none has a share of 0.
_MAX_SIMULATED_ROWS = 10**9
_MAX_LEAVES_SHOWN = 10

# A column's bins: missing or unseen values, numbers outside the training range, then its summary's.
_UNKNOWN_BIN, _OUTSIDE_BIN, _FIRST_SUMMARY_BIN = range(3)


class Stability(NamedTuple):
    psi: float
    limit: float  # `_STABLE_PSI`, plus the index that chance alone exceeds once in a hundred times.

    @property
    def drifted(self) -> bool:
        return self.psi > self.limit


def measure_stability(before: Array, after: Array) -> Stability:
    """Compare two histograms, each of which holds the number of rows in each bin."""
    is_used = (before > 0) | (after > 0)
    before, after = before[is_used], after[is_used]
    sizes = [min(max(1, round(float(rows.sum()))), _MAX_SIMULATED_ROWS) for rows in (before, after)]
    # Draw pairs of samples of these sizes from one population, to see what chance alone gives.
    # NumPy promises the same stream from RandomState in every version.
    random, shares = np.random.RandomState(0), before / before.sum()
    simulated = [
        _psi(*(random.multinomial(size, shares, _DRAWS_AT_ONCE) for size in sizes))
        for _ in range(_N_DRAWS // _DRAWS_AT_ONCE)
    ]
    by_chance = float(np.quantile(simulated, _CHANCE_QUANTILE))
    return Stability(float(_psi(before, after)), _STABLE_PSI + by_chance)


def _psi(before: Array, after: Array) -> Array:
    """Return the PSI of histograms whose bins are along the last axis.

    Both are smoothed, since an empty bin would make the index infinite. `before` gets
    `_PRIOR_ROWS` in each bin. `after` gets as many rows in all, spread as those of `before` are.
    """
    prior = _PRIOR_ROWS * before.shape[-1]
    expected = (before + _PRIOR_ROWS) / (before.sum(axis=-1, keepdims=True) + prior)
    observed = (after + prior * expected) / (after.sum(axis=-1, keepdims=True) + prior)
    psi: Array = ((observed - expected) * np.log(observed / expected)).sum(axis=-1)
    return psi


class Shift(NamedTuple):
    """The fraction of the rows that is in one bin or leaf, in training and now."""

    name: str
    training: float
    now: float


class ColumnDrift(NamedTuple):
    name: str
    psi: float
    limit: float  # The index above which the column has drifted, for this many rows.
    drifted: bool
    largest_shift: Shift


@dataclass(frozen=True, repr=False)
class Drift:
    """How far some records differ from the training rows. It prints as tables."""

    n_rows: int
    columns: tuple[ColumnDrift, ...]  # The tested columns, the highest PSI first.
    over_leaves: ColumnDrift  # The same comparison, with the leaves as its bins.
    leaves: tuple[Shift, ...]  # Each leaf, named by its rule, the largest shift first.

    @property
    def drifted(self) -> list[str]:
        """The names of the columns that have drifted."""
        return [column.name for column in self.columns if column.drifted]

    def to_dict(self) -> dict[str, Any]:
        def column_to_dict(column: ColumnDrift) -> dict[str, Any]:
            return column._asdict() | {"largest_shift": column.largest_shift._asdict()}

        return {
            "rows": self.n_rows,
            "drifted": self.drifted,
            "columns": list(map(column_to_dict, self.columns)),
            "over_leaves": column_to_dict(self.over_leaves),
            "leaves": [leaf._asdict() for leaf in self.leaves],
        }

    def __repr__(self) -> str:
        verdict = f"drifted: {listing(self.drifted)}" if self.drifted else "no column has drifted"
        if self.over_leaves.drifted:
            verdict += "; the shares of the leaves have changed"
        columns = [["column", "PSI", "limit", "", "training", "now", "largest shift"]]
        for name, psi, limit, drifted, shift in (*self.columns, self.over_leaves):
            cells = [format_score(psi), format_score(limit), "DRIFTED" if drifted else ""]
            columns.append([name, *cells, *_shift_cells(shift)])
        leaves = [["training", "now", "the leaves that moved most"]]
        leaves += map(_shift_cells, self.leaves[:_MAX_LEAVES_SHOWN])
        title = printable(f"{counted(self.n_rows, 'record')}; {verdict}")
        return "\n\n".join(
            [title, format_table(columns, left=(0, 3, 6)), format_table(leaves, left=(2,))]
        )


def _shift_cells(shift: Shift) -> list[str]:
    return [f"{shift.training:.1%}", f"{shift.now:.1%}", shift.name]


def measure_drift(tree: Tree, predictor: BatchPredictor, batches: Iterable[Dataset]) -> Drift:
    """Compare batches of records, which have the tree's attributes, with its training rows."""
    summaries = _summaries(tree)
    histograms = {index: np.zeros(len(_training_histogram(s))) for index, s in summaries.items()}
    at_nodes, n_rows = np.zeros(len(tree)), 0
    for data in batches:
        n_rows += int(np.count_nonzero(data.weights))
        for index, summary in summaries.items():
            bins = _assign_bins(data.array(index), summary)
            histograms[index] += np.bincount(bins, data.weights, len(histograms[index]))
        for records, nodes, shares in predictor.arrivals(data):
            at_nodes += np.bincount(nodes, shares * data.weights[records], len(tree))
    if not n_rows:
        raise DataError("there are no records to compare; add some", data.source, 1)

    # Scale the weights to add up to the number of rows, since heavy ones make a sample no larger.
    rows_per_weight = n_rows / at_nodes.sum()
    columns = []
    for index, summary in summaries.items():
        attribute = tree.attributes[index]
        before, after = _training_histogram(summary), rows_per_weight * histograms[index]
        columns.append(
            _compare_histograms(attribute.name, _bin_names(attribute, summary), before, after)
        )
    columns.sort(key=lambda column: -column.psi)
    return Drift(n_rows, tuple(columns), *_leaf_drift(tree, rows_per_weight * at_nodes))


def _training_histogram(summary: ColumnSummary) -> Array:
    """Return the training rows in each bin. None of them is outside their own range."""
    return np.array([summary.missing, 0, *summary.frequencies])


def _assign_bins(cells: Array, summary: ColumnSummary) -> Array:
    """Return the bin of each cell. A summary without quantiles is that of a nominal column."""
    if not summary.quantiles:
        return np.where(cells < 0, _UNKNOWN_BIN, _FIRST_SUMMARY_BIN + cells.astype(np.intp))
    bins = _FIRST_SUMMARY_BIN + assign_bins(cells, summary.quantiles)
    is_outside = (cells < summary.quantiles[0]) | (cells > summary.quantiles[-1])
    bins[is_outside & np.isfinite(cells)] = _OUTSIDE_BIN
    bins[np.isnan(cells)] = _UNKNOWN_BIN
    return bins


def _summaries(tree: Tree) -> dict[int, ColumnSummary]:
    """Return the training summary of each tested attribute, and warn of any that has none."""
    recount = phrased("Model.recount", "treexml recount")
    if not tree.has_counts:
        raise TreeXMLError(f"this tree has no counts to compare with; add them with {recount}")
    summaries = tree.about.summaries
    if lacking := [tree.attributes[i].name for i in tree.tested if i not in summaries]:
        warn(f"the model has no training summary of {listing(lacking)}; {recount} adds one")
    return {index: summaries[index] for index in tree.tested if index in summaries}


def _bin_names(attribute: Attribute, summary: ColumnSummary) -> list[str]:
    if not summary.quantiles:
        return ["missing or unseen", "", *map(visible, attribute.values)]
    edges = [format_threshold(attribute, quantile) for quantile in summary.quantiles]
    between = [f"above {low}, up to {high}" for low, high in pairwise(edges)]
    return ["missing", f"outside {edges[0]} to {edges[-1]}", edges[0], *between]


def _compare_histograms(name: str, bins: list[str], before: Array, after: Array) -> ColumnDrift:
    stability = measure_stability(before, after)
    largest = _shifts(bins, before, after)[0]
    return ColumnDrift(name, stability.psi, stability.limit, stability.drifted, largest)


def _shifts(names: list[str], before: Array, after: Array) -> tuple[Shift, ...]:
    """Return how each bin's share has moved, the largest move first."""
    shares = [(rows / (rows.sum() or 1)).tolist() for rows in (before, after)]
    shifts = map(Shift, names, *shares)
    return tuple(sorted(shifts, key=lambda shift: -abs(shift.now - shift.training)))


def _leaf_drift(tree: Tree, at_nodes: Array) -> tuple[ColumnDrift, tuple[Shift, ...]]:
    """Compare the rows that end at each node, `at_nodes`, with the leaves' training weights."""
    # Share the records that stopped at an inner node among its leaves, as the training rows were.
    for node, parent in enumerate(tree.parents[1:], 1):
        if tree.weights[parent]:
            at_nodes[node] += at_nodes[parent] * tree.weights[node] / tree.weights[parent]
    leaves = list(tree.leaves)
    before, after = tree.weights[leaves], at_nodes[leaves]
    numbers = [f"leaf {number}" for number in range(1, len(leaves) + 1)]
    rules = [
        f"leaf {tree.leaf_numbers[node]} ({format_decision(tree, node)}):"
        f" {format_requirements(tree, requirements)}"
        for node, requirements in all_requirements(tree)
        if node not in tree.splits
    ]
    over_leaves = _compare_histograms("(the leaves)", numbers, before, after)
    return over_leaves, _shifts(rules, before, after)
