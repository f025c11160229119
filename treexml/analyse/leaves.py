"""The leaf table: what each leaf predicts, beside what its rows really show.

For a numeric target the table compares means. For classes it compares the rate of one class: with
two classes the positive one or else the one that was rarer in training, and with more the one that
the leaf answers. A row that is shared among several leaves counts in each with its share.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treexml.analyse.intervals import Estimate, Interval
from treexml.data.dataset import Array, Dataset
from treexml.export.captions import shown_class
from treexml.predict.batch import BatchPredictor
from treexml.text_table import format_quantity, format_score, format_table
from treexml.tree import Tree, rules

_RATE_DECIMALS = 12  # So that the rate of a pure leaf is exactly 0 or 1.


class LeafScores(NamedTuple):
    """One line of the table."""

    leaf: int | None  # None for an inner node, at which records with a missing value stop.
    rule: str
    answer: str
    rate_of: str | None  # The class whose rates are compared. None for a numeric target.
    rows: float  # The weight of the rows that end here.
    share: float  # That weight as a fraction of all the rows'.
    promised: float  # The rate or mean that the leaf predicts.
    observed: float | None  # The rate or mean of the rows that end here, if any do.
    lift: float | None  # `observed`, divided by the same over all the rows.
    interval: Interval | None  # The 95% interval of `observed`.
    rmse: float | None  # For a numeric target, the error of the leaf's answer on its rows.
    fixed: bool  # Whether a person chose the answer.


class _Arrivals(NamedTuple):
    """Rows, or shares of rows, at the nodes where they end."""

    rows: Array
    nodes: Array
    weights: Array
    errors: Array  # The row's value less the node's promise. For a class the value is 1 or 0.


class _Sums:
    """By node, the sums that a weighted mean and its variance need, over rows or over groups.

    Each row or group brings its weight `w`, and its weighted error `e`.
    """

    def __init__(self, n_nodes: int) -> None:
        self.w, self.e, self.ww, self.we, self.ee = np.zeros((5, n_nodes))

    def add(self, nodes: Array, w: Array, e: Array) -> None:
        totals = (self.w, self.e, self.ww, self.we, self.ee)
        for total, values in zip(totals, (w, e, w * w, w * e, e * e), strict=True):
            total += np.bincount(nodes, values, len(total))

    def count(self, node: int) -> float:
        """Return Kish's effective number of rows or groups."""
        return float(self.w[node] ** 2 / self.ww[node])

    def variance(self, node: int) -> float:
        """Return the variance of the mean error."""
        mean = self.e[node] / self.w[node]
        squares = self.ee[node] - 2 * mean * self.we[node] + mean**2 * self.ww[node]
        return max(0.0, float(squares / self.w[node] ** 2))


class _LeafCounter:
    """Adds up the rows that end at each node, in memory that does not grow as rows x leaves."""

    def __init__(self, tree: Tree, batches: Sequence[Dataset], groups: Array | None) -> None:
        self._tree = tree
        # For each node, the output that is compared: the code of a class, or 0 for a number.
        self._outputs = tree.decisions.astype(np.intp) if tree.classes else np.zeros(len(tree), int)
        if (shown := shown_class(tree)) is not None:
            self._outputs[:] = shown
        self._promised = tree.answers[np.arange(len(tree)), self._outputs]
        # For each output, its weighted sum over all the rows.
        self._totals = np.sum([_output_totals(tree, data) for data in batches], axis=0)

        self._by_row = _Sums(len(tree))
        self._by_group = self._by_row if groups is None else _Sums(len(tree))
        self._squares = np.zeros(len(tree))
        in_groups = []
        for rows, nodes, weights, errors in self._arrivals(batches):
            self._by_row.add(nodes, weights, weights * errors)
            self._squares += np.bincount(nodes, weights * errors**2, len(tree))
            if groups is not None:
                pairs = groups[rows].astype(np.int64) * len(tree) + nodes
                in_groups.append(sum_by_key(pairs, weights, weights * errors))
        if in_groups:
            pairs, weights, errors = sum_by_key(*map(np.concatenate, zip(*in_groups, strict=True)))
            self._by_group.add(pairs % len(tree), weights, errors)

    def _arrivals(self, batches: Sequence[Dataset]) -> Iterator[_Arrivals]:
        tree, predictor, first_row = self._tree, BatchPredictor(self._tree), 0
        for data in batches:
            weights, actual = _weights_and_targets(tree, data)
            for rows, nodes, shares in predictor.arrivals(data):
                values = actual[rows] == self._outputs[nodes] if tree.classes else actual[rows]
                errors = values - self._promised[nodes]
                yield _Arrivals(first_row + rows, nodes, shares * weights[rows], errors)
            first_row += len(data)

    def scores(self) -> Iterator[LeafScores]:
        tree, total_weight = self._tree, float(self._by_row.w.sum())
        for node, requirements in rules.all_requirements(tree):
            weight, output = float(self._by_row.w[node]), self._outputs[node]
            if node in tree.splits and not weight:
                continue
            observed = lift = interval = rmse = None
            if self._by_row.ww[node]:
                estimate = self._estimate(node)
                observed, overall = estimate.value, float(self._totals[output]) / total_weight
                lift = observed / overall if overall > 0 else None
                interval = estimate.as_rate() if tree.classes else estimate.as_mean()
                rmse = None if tree.classes else math.sqrt(self._squares[node] / weight)
            yield LeafScores(
                leaf=int(tree.leaf_numbers[node]) or None,
                rule=rules.format_requirements(tree, requirements),
                answer=rules.format_decision(tree, node),
                rate_of=tree.classes[output] if tree.classes else None,
                rows=weight,
                share=weight / total_weight,
                promised=float(self._promised[node]),
                observed=observed,
                lift=lift,
                interval=interval,
                rmse=rmse,
                fixed=node in tree.fixed,
            )

    def _estimate(self, node: int) -> Estimate:
        rows, groups = self._by_row, self._by_group
        observed = float(self._promised[node] + rows.e[node] / rows.w[node])
        if self._tree.classes:
            observed = abs(round(observed, _RATE_DECIMALS))
        return Estimate(observed, groups.variance(node), rows.count(node), groups.count(node))


def _weights_and_targets(tree: Tree, data: Dataset) -> tuple[Array, Array]:
    """Return each row's weight and target, both of which are 0 if its target is missing."""
    known = data.known(tree.target)
    return data.weights * known, np.where(known, data.array(tree.target), 0)


def _output_totals(tree: Tree, data: Dataset) -> Array:
    weights, actual = _weights_and_targets(tree, data)
    if not tree.classes:
        return np.array([weights @ actual])
    return np.bincount(actual, weights, len(tree.classes))[: len(tree.classes)]


def sum_by_key(keys: Array, *columns: Array) -> tuple[Array, ...]:
    """Return the distinct keys, and for each of them the sum of each column."""
    distinct, positions = np.unique(keys, return_inverse=True)
    return distinct, *(np.bincount(positions, column, len(distinct)) for column in columns)


def score_leaves(
    tree: Tree, batches: Sequence[Dataset], groups: Array | None
) -> tuple[LeafScores, ...]:
    """Return the scores of every leaf, and of each inner node at which some row stopped.

    `groups` has a group number for each row of the batches.
    """
    return tuple(_LeafCounter(tree, batches, groups).scores())


def format_leaf_table(leaves: Sequence[LeafScores]) -> str:
    classes = {leaf.rate_of for leaf in leaves}
    is_numeric = None in classes
    spread = float(np.ptp([leaf.promised for leaf in leaves]))

    def format_rate(rate: float | None) -> str:
        if rate is None:
            return "-"
        return format_quantity(rate, beside=spread) if is_numeric else f"{rate:.1%}"

    if is_numeric:
        title = "Each leaf's number, and the mean of its rows"
    else:
        title = f"Each leaf's rate of {leaves[0].rate_of if len(classes) == 1 else 'its answer'}"
    rows = [["leaf", "rows", "answer", "promised", "observed", "95% interval", "lift", "rule"]]
    for leaf in leaves:
        answer = f"{leaf.answer} (fixed)" if leaf.fixed else leaf.answer
        interval = " to ".join(map(format_rate, leaf.interval or [None]))
        rates = [format_rate(leaf.promised), format_rate(leaf.observed), interval]
        lift = format_score(leaf.lift, 2)
        rows.append([str(leaf.leaf or "-"), f"{leaf.share:.1%}", answer, *rates, lift, leaf.rule])
    return f"{format_table([[title]])}\n{format_table(rows, left=(2, 7))}"
