"""Whether new records are like those that a tree learnt from, by tested column and by leaf.

The population stability index (PSI) of two sets of rows over the same bins.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Dataset
from treexml.data.summary import Summary, bins_of
from treexml.errors import DataError, TreeXMLError, counted, listing, phrased, printable, warn
from treexml.predict.batch import BatchPredictor
from treexml.text_table import figure, grid
from treexml.tree import Tree, words
from treexml.tree.paths import all_requirements

SHIFT = 0.1  # In credit scoring, where the index comes from, less than this counts as stable.
_CHANCE_QUANTILE = 0.99
_N_DRAWS, _DRAWS_AT_ONCE = 400, 20
_PRIOR_ROWS = 0.5  # Added to each bin of the training rows, so that none has a share of 0.
_MOST_ROWS = 10**9


class Stability(NamedTuple):
    psi: float
    by_chance: float  # What samples of these sizes from one population exceed once in a hundred.

    @property
    def drifted(self) -> bool:
        return self.psi > SHIFT + self.by_chance


def stability(before: Array, after: Array) -> Stability:
    """Each argument holds the number of rows in each bin."""
    is_used = (before > 0) | (after > 0)
    before, after = before[is_used], after[is_used]
    sizes = [min(max(1, round(float(rows.sum()))), _MOST_ROWS) for rows in (before, after)]
    # NumPy promises the same stream from RandomState in every version.
    chance, shares = np.random.RandomState(0), before / before.sum()
    drawn = [
        _psi(*(chance.multinomial(size, shares, _DRAWS_AT_ONCE) for size in sizes))
        for _ in range(_N_DRAWS // _DRAWS_AT_ONCE)
    ]
    return Stability(float(_psi(before, after)), float(np.quantile(drawn, _CHANCE_QUANTILE)))


def _psi(before: Array, after: Array) -> Array:
    """Along the last axis. The later rows are eased toward the earlier, by as many as those got."""
    prior = _PRIOR_ROWS * before.shape[-1]
    expected = (before + _PRIOR_ROWS) / (before.sum(axis=-1, keepdims=True) + prior)
    observed = (after + prior * expected) / (after.sum(axis=-1, keepdims=True) + prior)
    found: Array = ((observed - expected) * np.log(observed / expected)).sum(axis=-1)
    return found


_MOST_LEAVES_SHOWN = 10
_UNKNOWN_BIN, _OUTSIDE_BIN, _FIRST_OWN_BIN = range(3)


class Shift(NamedTuple):
    """The part of the rows that is in one bin or leaf."""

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
    n_rows: int
    columns: tuple[ColumnDrift, ...]  # The tested ones, the highest index first.
    over_leaves: ColumnDrift  # The same for the leaf that each record ends at.
    leaves: tuple[Shift, ...]  # Each by its rule, the largest shift first.

    @property
    def drifted(self) -> list[str]:
        """The names of the columns that have drifted."""
        return [column.name for column in self.columns if column.drifted]

    def to_dict(self) -> dict[str, Any]:
        def plain(column: ColumnDrift) -> dict[str, Any]:
            return column._asdict() | {"largest_shift": column.largest_shift._asdict()}

        return {
            "rows": self.n_rows,
            "drifted": self.drifted,
            "columns": list(map(plain, self.columns)),
            "over_leaves": plain(self.over_leaves),
            "leaves": [leaf._asdict() for leaf in self.leaves],
        }

    def __repr__(self) -> str:
        verdict = f"drifted: {listing(self.drifted)}" if self.drifted else "no column has drifted"
        if self.over_leaves.drifted:
            verdict += "; the shares of the leaves have changed"
        columns = [["column", "PSI", "limit", "", "training", "now", "largest shift"]]
        for name, psi, limit, drifted, shift in (*self.columns, self.over_leaves):
            figures = [figure(psi), figure(limit), "DRIFTED" if drifted else ""]
            columns.append([name, *figures, *_shift_cells(shift)])
        leaves = [["training", "now", "the leaves that moved most"]]
        leaves += map(_shift_cells, self.leaves[:_MOST_LEAVES_SHOWN])
        title = printable(f"{counted(self.n_rows, 'record')}; {verdict}")
        return "\n\n".join([title, grid(columns, left=(0, 3, 6)), grid(leaves, left=(2,))])


def _shift_cells(shift: Shift) -> list[str]:
    return [f"{shift.training:.1%}", f"{shift.now:.1%}", shift.name]


def drift(tree: Tree, predictor: BatchPredictor, parts: Iterable[Dataset]) -> Drift:
    """`parts` have the tree's attributes."""
    summaries = _summaries(tree)
    binned = {index: np.zeros(len(_training_bins(s))) for index, s in summaries.items()}
    at_nodes, n_rows = np.zeros(len(tree)), 0
    for data in parts:
        n_rows += int(np.count_nonzero(data.weights))
        for index, summary in summaries.items():
            bins = _bins(data.array(index), summary)
            binned[index] += np.bincount(bins, data.weights, len(binned[index]))
        for records, nodes, shares in predictor.arrivals(data):
            at_nodes += np.bincount(nodes, shares * data.weights[records], len(tree))
    if not n_rows:
        raise DataError("there are no records to compare; add some", data.source, 1)

    rows_per_weight = n_rows / at_nodes.sum()  # Heavy weights make a sample no larger.
    columns = []
    for index, summary in summaries.items():
        attribute = tree.attributes[index]
        before, after = _training_bins(summary), rows_per_weight * binned[index]
        columns.append(_compared(attribute.name, _bin_names(attribute, summary), before, after))
    columns.sort(key=lambda column: -column.psi)
    return Drift(n_rows, tuple(columns), *_leaf_drift(tree, rows_per_weight * at_nodes))


def _training_bins(summary: Summary) -> Array:
    """The missing and unseen values, those outside the range, and then the summary's bins."""
    return np.array([summary.missing, 0, *summary.frequencies])


def _bins(cells: Array, summary: Summary) -> Array:
    if not summary.quantiles:
        return np.where(cells == MISSING, _UNKNOWN_BIN, _FIRST_OWN_BIN + cells.astype(np.intp))
    bins = _FIRST_OWN_BIN + bins_of(cells, summary.quantiles)
    is_outside = (cells < summary.quantiles[0]) | (cells > summary.quantiles[-1])
    bins[is_outside & np.isfinite(cells)] = _OUTSIDE_BIN
    bins[np.isnan(cells)] = _UNKNOWN_BIN
    return bins


def _summaries(tree: Tree) -> dict[int, Summary]:
    recount = phrased("Model.recount", "treexml recount")
    if not tree.has_counts:
        raise TreeXMLError(f"this tree has no counts to compare with; add them with {recount}")
    summaries = tree.about.summaries
    if lacking := [tree.attributes[i].name for i in tree.tested if i not in summaries]:
        warn(f"the model has no training summary of {listing(lacking)}; {recount} adds one")
    return {index: summaries[index] for index in tree.tested if index in summaries}


def _bin_names(attribute: Attribute, summary: Summary) -> list[str]:
    if not summary.quantiles:
        return ["missing or unseen", "", *map(words.text, attribute.values)]
    edges = [words.threshold(attribute, quantile) for quantile in summary.quantiles]
    between = [f"above {low}, up to {high}" for low, high in pairwise(edges)]
    return ["missing", f"outside {edges[0]} to {edges[-1]}", edges[0], *between]


def _compared(name: str, bins: list[str], before: Array, after: Array) -> ColumnDrift:
    found = stability(before, after)
    largest = _shifts(bins, before, after)[0]
    return ColumnDrift(name, found.psi, SHIFT + found.by_chance, found.drifted, largest)


def _shifts(names: list[str], before: Array, after: Array) -> tuple[Shift, ...]:
    shares = (before / (before.sum() or 1)).tolist(), (after / (after.sum() or 1)).tolist()
    return tuple(sorted(map(Shift, names, *shares), key=lambda s: -abs(s.now - s.training)))


def _leaf_drift(tree: Tree, at_nodes: Array) -> tuple[ColumnDrift, tuple[Shift, ...]]:
    """A record that stops at an inner node is shared among its leaves, as training rows were."""
    for node, parent in enumerate(tree.parents[1:], 1):
        if tree.weights[parent]:
            at_nodes[node] += at_nodes[parent] * tree.weights[node] / tree.weights[parent]
    leaves = list(tree.leaves)
    before, after = tree.weights[leaves], at_nodes[leaves]
    numbers = [f"leaf {number}" for number in range(1, len(leaves) + 1)]
    rules = [
        f"leaf {tree.leaf_numbers[node]} ({words.decision(tree, node)}):"
        f" {words.conjunction(tree, asked)}"
        for node, asked in all_requirements(tree)
        if node not in tree.splits
    ]
    return _compared("(the leaves)", numbers, before, after), _shifts(rules, before, after)
