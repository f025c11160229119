"""What each leaf promises, beside what some rows show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Dataset
from treexml.predict.batch import BatchPredictor
from treexml.text_table import figure, grid, significant
from treexml.tree import ROOT, Tree, words
from treexml.tree.paths import all_requirements


class LeafScores(NamedTuple):
    leaf: int | None  # None for an inner node, at which records with a missing value stop.
    rule: str
    answer: str
    rate_of: str | None  # The class whose rates follow. None for a numeric target's means.
    rows: float
    share: float
    promised: float
    observed: float | None
    lift: float | None  # The observed rate, over that of all the rows.


class LeafTally:
    """Adds up, part by part, the rows that end at each node. A shared row counts in part.

    With two classes the rate is that of the rarer in training; with more, that of the leaf's label.
    """

    def __init__(self, tree: Tree, predictor: BatchPredictor) -> None:
        self._tree, self._predictor = tree, predictor
        self._watched = tree.decisions.astype(np.intp) if tree.classes else np.zeros(len(tree), int)
        if len(tree.classes) == 2:
            self._watched[:] = 0 if tree.counts[ROOT, 0] < tree.counts[ROOT, 1] else 1
        self._weights, self._sums = np.zeros(len(tree)), np.zeros(len(tree))  # By node.
        self._totals = np.zeros(tree.outcome.n_outputs)

    def add(self, data: Dataset) -> None:
        tree, known = self._tree, data.known(self._tree.target)
        weights, actual = data.weights * known, np.where(known, data.array(tree.target), 0)
        if tree.classes:
            self._totals += np.bincount(actual, weights, len(tree.classes))[: len(tree.classes)]
        else:
            self._totals += weights @ actual
        for records, nodes, parts in self._predictor.arrivals(data):
            values = actual[records] == self._watched[nodes] if tree.classes else actual[records]
            self._weights += np.bincount(nodes, parts * weights[records], len(tree))
            self._sums += np.bincount(nodes, parts * weights[records] * values, len(tree))

    def scores(self) -> tuple[LeafScores, ...]:
        tree, total, found = self._tree, float(self._weights.sum()), []
        for node, asked in all_requirements(tree):
            weight, output = float(self._weights[node]), self._watched[node]
            if node in tree.splits and not weight:
                continue
            observed = float(self._sums[node]) / weight if weight else None
            overall = float(self._totals[output]) / total
            found.append(
                LeafScores(
                    leaf=int(tree.leaf_numbers[node]) or None,
                    rule=words.conjunction(tree, asked),
                    answer=words.decision(tree, node),
                    rate_of=tree.classes[output] if tree.classes else None,
                    rows=weight,
                    share=weight / total,
                    promised=float(tree.answers[node, output]),
                    observed=observed,
                    lift=observed / overall if observed is not None and overall > 0 else None,
                )
            )
        return tuple(found)


def leaf_table(leaves: Sequence[LeafScores]) -> str:
    classes = {leaf.rate_of for leaf in leaves}
    spread = float(np.ptp([leaf.promised for leaf in leaves]))

    def spelt(rate: float | None) -> str:
        if rate is None:
            return "-"
        return significant(rate, beside=spread) if None in classes else f"{rate:.1%}"

    if None in classes:
        title = "Each leaf's number, and the mean of its rows"
    else:
        title = f"Each leaf's rate of {classes.copy().pop() if len(classes) == 1 else 'its answer'}"
    rows = [["leaf", "rows", "answer", "promised", "observed", "lift", "rule"]]
    for leaf in leaves:
        rates = [spelt(leaf.promised), spelt(leaf.observed), figure(leaf.lift, 2)]
        rows.append([str(leaf.leaf or "-"), f"{leaf.share:.1%}", leaf.answer, *rates, leaf.rule])
    return f"{grid([[title]])}\n{grid(rows, left=(2, 6))}"
