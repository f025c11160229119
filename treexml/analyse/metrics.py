"""The metrics of a tree on rows whose target is known, such as accuracy, ROC area and RMSE.

`evaluate` scores one tree on some records. `compute_metrics` starts from rows that are scored
already, as in a cross-validation. Both give a `ClassEvaluation` or a `NumberEvaluation`.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treexml.analyse.evaluation import Evaluation, ScoredRows
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.errors import DataError
from treexml.predict.batch import BatchPredictor
from treexml.text_table import format_quantity, format_score, format_table, format_weight
from treexml.tree import Tree
from treexml.tree.outcomes import (
    default_costs,
    drop_invalid_label_type,
    extend_costs,
    python_labels,
)

# A row that is shared among leaves needs a probability for each class. Rows are scored in batches
# small enough to need at most this many.
_MAX_PROBABILITIES = 2**24
_ALMOST_ONE = 1 - 1e-12

_CLASS_METRICS = (
    *("accuracy", "baseline", "balanced_accuracy", "kappa", "brier_score", "average_precision"),
    *("mean_cost", "baseline_cost", "mae", "rmse"),
)
_NUMBER_METRICS = ("r2", "rmse", "mae", "correlation", "mean", "baseline_rmse", "baseline_mae")


def evaluate(
    tree: Tree, predictor: BatchPredictor, batches: Iterable[Dataset], by_leaf: bool
) -> Evaluation:
    """Score a tree on records, and with `by_leaf` each of its leaves too.

    The batches have the tree's attributes, but their target may have further classes.
    """
    leaf_counter = None
    if by_leaf:
        from treexml.analyse.leaves import LeafCounter

        leaf_counter = LeafCounter(tree, predictor)
    scored = []
    for data in batches:
        for batch in _split_rows(data, _MAX_PROBABILITIES // tree.outcome.n_outputs):
            scored.append(ScoredRows.from_answers(tree, batch, predictor.answers(batch)))
        if leaf_counter:
            leaf_counter.add(data)
    if not any(rows.weights.any() for rows in scored):
        raise DataError("no row has a known target to compare with", data.source, data.header_line)
    target = data.attributes[tree.target]  # The last batch knows every class that was met.
    result = compute_metrics(ScoredRows.concatenate(scored), "Evaluation", target, [tree])
    if leaf_counter:
        result.leaves = leaf_counter.scores()
    return result


def _split_rows(data: Dataset, max_rows: int) -> Iterator[Dataset]:
    if len(data) <= max_rows:
        yield data
        return
    for start in range(0, len(data), max_rows):
        yield data.take(np.arange(start, min(start + max_rows, len(data))))


def compute_metrics(
    scored: ScoredRows, method: str, target: Attribute, trees: Sequence[Tree]
) -> Evaluation:
    """Make the evaluation of rows that `trees` have scored.

    The trees' cost matrices are averaged, because balanced costs differ a little between folds.
    """
    if not target.is_coded:
        return NumberEvaluation(scored, method)
    matrices = (extend_costs(tree.outcome, len(target.values)) for tree in trees)
    costs = [matrix for matrix in matrices if matrix is not None]
    return ClassEvaluation(scored, method, target, np.mean(costs, axis=0) if costs else None)


class _Ranking(NamedTuple):
    """How well the probabilities of one class put its rows ahead of the others.

    Both arrays have an element for each distinct probability, in ascending order.
    """

    positive: Array  # The fraction of all weight that has this probability and is in the class.
    negative: Array  # The fraction that has this probability and is not in the class.

    @classmethod
    def from_groups(cls, probabilities: Array, positive: Array, total: Array) -> "_Ranking":
        """Rank groups of rows, given each one's probability, weight in the class, and weight."""
        ranks = np.unique(probabilities, return_inverse=True)[1]
        negative = np.maximum(total - positive, 0)
        return cls(*(np.bincount(ranks, side / total.sum()) for side in (positive, negative)))

    @property
    def roc_area(self) -> float | None:
        """The chance that a row of the class ranks above a row of another. A tie counts half."""
        pairs = self.positive.sum() * self.negative.sum()
        wins = self.positive @ (self.negative.cumsum() - self.negative / 2)
        return float(wins / pairs) if pairs else None

    @property
    def average_precision(self) -> float | None:
        """The mean, over the rows of the class, of the precision with a cutoff at that row."""
        positive, negative = self.positive[::-1], self.negative[::-1]
        has_positive = positive > 0
        if not has_positive.any():
            return None
        precisions = positive.cumsum()[has_positive] / (positive + negative).cumsum()[has_positive]
        return float(np.average(precisions, weights=positive[has_positive]))


class ClassScores(NamedTuple):
    """The metrics of one class. One that would divide by zero is None."""

    precision: float | None
    recall: float | None
    f1: float | None
    roc_area: float | None
    support: float  # The weight of the rows that truly have this class.


class ClassEvaluation(Evaluation):
    """How well a tree classifies.

    Attributes:
        classes: The model's classes, followed by any that only the rows have.
        confusion: The weight of the rows, as actual class x predicted class.
    """

    def __init__(
        self, scored: ScoredRows, method: str, target: Attribute, costs: Array | None
    ) -> None:
        super().__init__(scored, method)
        self.classes = python_labels(drop_invalid_label_type(target))
        n_classes = len(target.values)
        self._labels = target.values
        pairs = scored.actual.astype(np.intp) * n_classes + scored.decisions
        self.confusion = np.bincount(pairs, scored.weights, n_classes**2).reshape(n_classes, -1)
        self._supports = self.confusion.sum(axis=1)
        self._has_costs = costs is not None
        self._costs = default_costs(n_classes) if costs is None else costs

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the commonest class of these rows."""
        return float(self._supports.max() / self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that these rows have."""
        is_present = self._supports > 0
        return float(np.mean(self.confusion.diagonal()[is_present] / self._supports[is_present]))

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: how far accuracy exceeds chance agreement, where 1 is perfect."""
        shares = self.confusion / self.confusion.sum()
        by_chance = float(shares.sum(axis=0) @ shares.sum(axis=1))
        return (self.accuracy - by_chance) / (1 - by_chance) if by_chance < _ALMOST_ONE else None

    @property
    def mean_cost(self) -> float:
        """The mean cost of a row at the model's costs. Without costs it is the error rate."""
        return float((self.confusion * self._costs).sum() / self.confusion.sum())

    @property
    def baseline_cost(self) -> float:
        """The mean cost of always giving the one answer that costs least."""
        return float((self._supports @ self._costs).min() / self.confusion.sum())

    @property
    def brier_score(self) -> float:
        """The mean squared error of the probabilities, added up over the classes.

        With two classes it is, by convention, the error of just one of them, which is half the sum.
        """
        return self._squared_error / 2 if len(self.classes) == 2 else self._squared_error

    @property
    def mae(self) -> float:
        """Weka's mean absolute error: that of the probabilities, averaged over the classes."""
        return self._scored.mean(2 * (1 - self._probabilities_of_actual)) / len(self.classes)

    @property
    def rmse(self) -> float:
        """Weka's root mean squared error of the probabilities."""
        return math.sqrt(self._squared_error / len(self.classes))

    @property
    def average_precision(self) -> float | None:
        """The average precision for the rarer of two classes, or None if there are not two."""
        return (
            self._ranking(self._rarer_class).average_precision if len(self.classes) == 2 else None
        )

    @cached_property
    def per_class(self) -> dict[Any, ClassScores]:
        right, predicted = self.confusion.diagonal().tolist(), self.confusion.sum(axis=0).tolist()
        actual = self._supports.tolist()
        return {
            name: ClassScores(
                precision=_ratio(right[code], predicted[code]),
                recall=_ratio(right[code], actual[code]),
                f1=_ratio(2 * right[code], actual[code] + predicted[code]),
                roc_area=self._ranking(code).roc_area if actual[code] else None,
                support=actual[code],
            )
            for code, name in enumerate(self.classes)
        }

    @property
    def weighted_average(self) -> ClassScores:
        """The mean of the classes' scores, weighted by support. A None among them gives None."""
        present = [scores for scores in self.per_class.values() if scores.support]
        *columns, supports = zip(*present, strict=True)
        precision, recall, f1, roc_area = (
            None if None in column else float(np.average(column, weights=supports))
            for column in columns
        )
        return ClassScores(precision, recall, f1, roc_area, sum(supports))

    @property
    def headline(self) -> str:
        line = f"accuracy {self.accuracy:.2%},"
        line += f" against {self.baseline:.2%} for {self._baseline_in_words}"
        if self._has_costs:
            line += f"; mean cost {self.mean_cost:.3f},"
            line += f" against {self.baseline_cost:.3f} for the cheapest constant answer"
        return line

    @property
    def _scores_by_label(self) -> list[tuple[str, ClassScores]]:
        return list(zip(self._labels, self.per_class.values(), strict=True))

    @property
    def _baseline_in_words(self) -> str:
        return f"always answering {self._labels[int(self._supports.argmax())]}"

    @property
    def _rarer_class(self) -> int:
        return 0 if self._supports[0] < self._supports[1] else 1

    @cached_property
    def _probabilities_of_actual(self) -> Array:
        """For each row, the probability of its true class, or 0 if the model lacks that class."""
        answers, groups, _, actual, _ = self._scored
        is_known = actual < answers.shape[1]
        probabilities = np.zeros(len(actual))
        probabilities[is_known] = answers[groups[is_known], actual[is_known]]
        return probabilities

    @cached_property
    def _squared_error(self) -> float:
        """The mean, over the rows, of the squared errors of all the classes' probabilities."""
        answers, groups = self._scored.answers, self._scored.groups
        # The sum over classes of (p - [is the true class])^2 is sum(p^2) - 2 p_true + 1.
        squares = np.einsum("gk,gk->g", answers, answers)
        return max(0.0, self._scored.mean(squares[groups] - 2 * self._probabilities_of_actual + 1))

    @cached_property
    def _group_weights(self) -> Array:
        return np.bincount(self._scored.groups, self._scored.weights, len(self._scored.answers))

    def _ranking(self, code: int) -> _Ranking:
        answers, groups, _, actual, weights = self._scored
        rows = np.flatnonzero(actual == code)
        probabilities = answers[:, code] if code < answers.shape[1] else np.zeros(len(answers))
        positive = np.bincount(groups[rows], weights[rows], len(answers))
        return _Ranking.from_groups(probabilities, positive, self._group_weights)

    def _metrics(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _CLASS_METRICS} | {
            "classes": list(self._labels),
            "per_class": {name: scores._asdict() for name, scores in self._scores_by_label},
            "weighted_average": self.weighted_average._asdict(),
            "confusion": self.confusion.tolist(),
        }

    def _tables(self) -> list[str]:
        right, weight = format_weight(self.confusion.trace()), format_weight(self.confusion.sum())
        main = [
            ["accuracy", f"{self.accuracy:.2%}", f"{right} of {weight} right"],
            ["baseline", f"{self.baseline:.2%}", self._baseline_in_words],
            [
                "balanced",
                f"{self.balanced_accuracy:.2%}",
                "accuracy, with every class counted alike",
            ],
            ["kappa", format_score(self.kappa), ""],
        ]
        others = [
            [
                "mean cost",
                format_score(self.mean_cost),
                f"baseline {format_score(self.baseline_cost)}",
            ],
            ["Brier score", format_score(self.brier_score, 4), ""],
            ["mean absolute error", format_score(self.mae, 4), ""],
            ["root mean squared error", format_score(self.rmse, 4), ""],
        ]
        if len(self.classes) == 2:
            of_class = f"for {self._labels[self._rarer_class]}"
            others.append(["average precision", format_score(self.average_precision), of_class])
        by_class = [*self._scores_by_label, ("weighted average", self.weighted_average)]
        per_class = [["class", "precision", "recall", "F1", "ROC area", "rows"]] + [
            [name, *map(format_score, metrics), format_weight(support)]
            for name, (*metrics, support) in by_class
        ]
        confusion = [["actual \\ predicted", *self._labels]] + [
            [name, *map(format_weight, row)]
            for name, row in zip(self._labels, self.confusion.tolist(), strict=True)
        ]
        return [
            format_table(main, left=(0, 2)),
            format_table(others, left=(0, 2)),
            format_table(per_class),
            format_table(confusion),
        ]


def _ratio(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None


class NumberEvaluation(Evaluation):
    """How well a tree predicts a number.

    Attributes:
        rmse, mae: The root mean squared error, and the mean absolute error.
        mean: The mean of the true values.
        baseline_rmse, baseline_mae: The errors of always answering that mean.
        r2: The fraction of the variance that the tree explains, or None if there is no variance.
        correlation: Pearson's, between the answers and the truth, or None if either is constant.
    """

    def __init__(self, scored: ScoredRows, method: str) -> None:
        super().__init__(scored, method)
        actual, self.mean = _centre(scored, scored.actual)
        predicted, _ = _centre(scored, scored.decisions)
        errors = scored.decisions - scored.actual
        self.rmse, self.mae = _root_mean_square(scored, errors), scored.mean(abs(errors))
        self.baseline_rmse = _root_mean_square(scored, actual)
        self.baseline_mae = scored.mean(abs(actual))
        self.r2: float | None = None
        self.correlation: float | None = None
        if self.baseline_rmse:
            self.r2 = 1 - (self.rmse / self.baseline_rmse) ** 2
        if self.baseline_rmse and (spread := _root_mean_square(scored, predicted)):
            self.correlation = scored.mean((actual / self.baseline_rmse) * (predicted / spread))

    @property
    def headline(self) -> str:
        rmse, baseline = format_quantity(self.rmse), format_quantity(self.baseline_rmse)
        r2 = format_score(self.r2)
        return f"R2 {r2}; RMSE {rmse}, against {baseline} for always answering the mean"

    def _metrics(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _NUMBER_METRICS}

    def _tables(self) -> list[str]:
        mean = format_quantity(self.mean, beside=self.baseline_rmse)
        rows = [
            ["", "tree", f"always {mean} (the mean)"],
            ["R2", format_score(self.r2), format_score(None if self.r2 is None else 0)],
            ["RMSE", format_quantity(self.rmse), format_quantity(self.baseline_rmse)],
            ["MAE", format_quantity(self.mae), format_quantity(self.baseline_mae)],
            ["correlation", format_score(self.correlation), format_score(None)],
        ]
        return [format_table(rows)]


def _centre(scored: ScoredRows, numbers: Array) -> tuple[Array, float]:
    """Return the numbers minus their mean, and that mean."""
    # Subtracting the first number first makes equal numbers give exactly 0, however large they are.
    offsets = numbers - numbers[0]
    mean_offset = scored.mean(offsets)
    return offsets - mean_offset, float(numbers[0]) + mean_offset


def _root_mean_square(scored: ScoredRows, numbers: Array) -> float:
    largest = float(abs(numbers).max()) or 1.0  # Scale by it, or the squares might overflow.
    return largest * math.sqrt(scored.mean((numbers / largest) ** 2))
