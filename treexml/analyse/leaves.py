"""The table of ``evaluate --leaves``: what each leaf predicts, beside what its rows really show.

For a numeric target the table compares means. For classes it compares the rate of one class: with
two classes the one that was rarer in training, and with more the one that the leaf answers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Dataset
from treexml.predict.batch import BatchPredictor
from treexml.text_table import format_quantity, format_score, format_table
from treexml.tree import ROOT, Tree, rules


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


class LeafCounter:
    """Adds up, batch by batch, the rows that end at each node.

    A row that is shared among several leaves counts in each with its share.
    """

    def __init__(self, tree: Tree, predictor: BatchPredictor) -> None:
        self._tree, self._predictor = tree, predictor
        # For each node, the output that is compared: the code of a class, or 0 for a number.
        self._outputs = tree.decisions.astype(np.intp) if tree.classes else np.zeros(len(tree), int)
        if len(tree.classes) == 2:
            self._outputs[:] = 0 if tree.counts[ROOT, 0] < tree.counts[ROOT, 1] else 1
        # For each node, the weight of its rows, and their weighted sum of that output.
        self._weights, self._sums = np.zeros(len(tree)), np.zeros(len(tree))
        # For each output, its weighted sum over all the rows.
        self._totals = np.zeros(tree.outcome.n_outputs)

    def add(self, data: Dataset) -> None:
        tree = self._tree
        known = data.known(tree.target)
        weights, actual = data.weights * known, np.where(known, data.array(tree.target), 0)
        if tree.classes:
            self._totals += np.bincount(actual, weights, len(tree.classes))[: len(tree.classes)]
        else:
            self._totals += weights @ actual
        for rows, nodes, shares in self._predictor.arrivals(data):
            values = actual[rows] == self._outputs[nodes] if tree.classes else actual[rows]
            self._weights += np.bincount(nodes, shares * weights[rows], len(tree))
            self._sums += np.bincount(nodes, shares * weights[rows] * values, len(tree))

    def scores(self) -> tuple[LeafScores, ...]:
        """Return the scores of every leaf, and of each inner node at which some row stopped."""
        tree, total_weight = self._tree, float(self._weights.sum())
        scores = []
        for node, requirements in rules.all_requirements(tree):
            weight, output = float(self._weights[node]), self._outputs[node]
            if node in tree.splits and not weight:
                continue
            observed = float(self._sums[node]) / weight if weight else None
            overall = float(self._totals[output]) / total_weight
            scores.append(
                LeafScores(
                    leaf=int(tree.leaf_numbers[node]) or None,
                    rule=rules.format_requirements(tree, requirements),
                    answer=rules.format_decision(tree, node),
                    rate_of=tree.classes[output] if tree.classes else None,
                    rows=weight,
                    share=weight / total_weight,
                    promised=float(tree.answers[node, output]),
                    observed=observed,
                    lift=observed / overall if observed is not None and overall > 0 else None,
                )
            )
        return tuple(scores)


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
    rows = [["leaf", "rows", "answer", "promised", "observed", "lift", "rule"]]
    for leaf in leaves:
        rates = [format_rate(leaf.promised), format_rate(leaf.observed), format_score(leaf.lift, 2)]
        rows.append([str(leaf.leaf or "-"), f"{leaf.share:.1%}", leaf.answer, *rates, leaf.rule])
    return f"{format_table([[title]])}\n{format_table(rows, left=(2, 6))}"
