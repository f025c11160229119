"""The metrics of a tree that predicts classes, such as accuracy, kappa and the ROC area."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from treexml.analyse.evaluation import Evaluation, format_percentage
from treexml.data.dataset import Array
from treexml.text_table import format_score, format_table, format_weight
from treexml.tree import ROOT
from treexml.tree.outcomes import (
    default_costs,
    drop_invalid_label_type,
    extend_costs,
    python_labels,
)

if TYPE_CHECKING:
    from treexml.analyse.intervals import Interval
    from treexml.analyse.ranking import Ranking

_ALMOST_ONE = 1 - 1e-12

_METRICS = (
    *("accuracy", "baseline", "balanced_accuracy", "kappa", "mcc", "auc", "gini", "ks"),
    *("brier_score", "average_precision", "mean_cost", "baseline_cost", "mae", "rmse"),
    *("relative_absolute_error", "root_relative_squared_error"),
)


class ClassScores(NamedTuple):
    """The metrics of one class. One that would divide by zero is None."""

    precision: float | None
    recall: float | None
    f1: float | None
    roc_area: float | None
    support: float  # The weight of the rows that truly have this class.
    fp_rate: float | None  # The fraction of the other rows that are given this class.
    mcc: float | None  # Matthews' correlation, for this class against the rest.


class ClassEvaluation(Evaluation):
    """How well a tree classifies.

    Attributes:
        classes: The model's classes, followed by any that only the rows have.
        labels: The same, as text.
        confusion: The weight of the rows, as actual class x predicted class.
        costs: What each cell of `confusion` costs. Unless `has_costs`, every error costs 1.
    """

    main_metric = "accuracy"
    _PERIOD_METRICS: ClassVar = {"accuracy": "accuracy", "baseline": "baseline", "auc": "AUC"}

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.classes = python_labels(drop_invalid_label_type(self.target))
        self.labels = self.target.values
        scored, n_classes = self.scored, len(self.labels)
        pairs = scored.actual.astype(np.intp) * n_classes + scored.decisions
        self.confusion = np.bincount(pairs, scored.weights, n_classes**2).reshape(n_classes, -1)
        self._supports = self.confusion.sum(axis=1)
        # The trees' costs are averaged, because balanced costs differ a little between folds.
        matrices = (extend_costs(tree.outcome, n_classes) for tree in self.trial.trees)
        costs = [matrix for matrix in matrices if matrix is not None]
        self.has_costs = bool(costs)
        self.costs: Array = np.mean(costs, axis=0) if costs else default_costs(n_classes)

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
    def mcc(self) -> float | None:
        """Matthews' correlation between the answers and the truth, for any number of classes."""
        return _matthews(self.confusion)

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve: of more than two classes, their weighted average."""
        return self.weighted_average.roc_area

    @property
    def gini(self) -> float | None:
        """The AUC on a scale where chance is 0, and perfect is 1."""
        return None if self.auc is None else 2 * self.auc - 1

    @property
    def positive(self) -> int | None:
        """Of two classes, the code of the tree's positive class, or else of the rarer in training.

        A tree without counts goes by these rows.
        """
        if len(self.labels) != 2:
            return None
        trees, sizes = self.trial.trees, self._supports
        if trees[0].about.positive is not None:
            return trees[0].about.positive
        if trees[0].has_counts and len(trees[0].classes) == 2:
            sizes = np.sum([tree.counts[ROOT] for tree in trees], axis=0)
        return int(sizes[0] >= sizes[1])

    @property
    def ks(self) -> float | None:
        """The Kolmogorov-Smirnov statistic of two classes, or None if there are not two."""
        return None if self.positive is None else self.ranking(self.positive).ks

    @property
    def mean_cost(self) -> float:
        """The mean cost of a row at the model's costs. Without costs it is the error rate."""
        return float((self.confusion * self.costs).sum() / self.confusion.sum())

    @property
    def baseline_cost(self) -> float:
        """The mean cost of always giving the one answer that costs least."""
        return float((self._supports @ self.costs).min() / self.confusion.sum())

    @property
    def brier_score(self) -> float:
        """The mean squared error of the probabilities, added up over the classes.

        With two classes it is, by convention, the error of just one of them, which is half the sum.
        """
        return self._squared_error / 2 if len(self.classes) == 2 else self._squared_error

    @property
    def mae(self) -> float:
        """Weka's mean absolute error: that of the probabilities, averaged over the classes."""
        return self.scored.mean(2 * (1 - self._probabilities_of_actual)) / len(self.classes)

    @property
    def rmse(self) -> float:
        """Weka's root mean squared error of the probabilities."""
        return math.sqrt(self._squared_error / len(self.classes))

    @property
    def relative_absolute_error(self) -> float | None:
        """Weka's: `mae`, divided by that of always answering the training rows' class shares."""
        return self._relative[0]

    @property
    def root_relative_squared_error(self) -> float | None:
        """Weka's: `rmse`, divided by that of always answering the training rows' class shares."""
        return self._relative[1]

    @property
    def average_precision(self) -> float | None:
        """The average precision for the `positive` class, or None if there are not two."""
        return None if self.positive is None else self.ranking(self.positive).average_precision

    @cached_property
    def per_class(self) -> dict[Any, ClassScores]:
        hits = self.confusion.diagonal()
        misses, false_alarms = self._supports - hits, self.confusion.sum(axis=0) - hits
        rest = self._supports.sum() - self._supports - false_alarms
        cells = np.maximum([hits, misses, false_alarms, rest], 0).T.tolist()
        return {
            name: ClassScores(
                precision=_ratio(tp, tp + fp),
                recall=_ratio(tp, tp + fn),
                f1=_ratio(2 * tp, 2 * tp + fn + fp),
                roc_area=self.ranking(code).roc_area if tp + fn else None,
                support=float(self._supports[code]),
                fp_rate=_ratio(fp, fp + tn),
                mcc=_matthews(np.array([[tp, fn], [fp, tn]])),
            )
            for code, (name, (tp, fn, fp, tn)) in enumerate(zip(self.classes, cells, strict=True))
        }

    @cached_property
    def weighted_average(self) -> ClassScores:
        """The mean of the classes' scores, weighted by support. A None among them gives None."""
        present = [scores for scores in self.per_class.values() if scores.support]
        supports = [scores.support for scores in present]
        means: list[Any] = [
            None if None in column else float(np.average(column, weights=supports))
            for column in zip(*present, strict=True)
        ]
        return ClassScores(*means)._replace(support=sum(supports))

    @cached_property
    def intervals(self) -> "dict[str, Interval | None]":
        auc = None if self.auc is None else self._auc_interval(self.auc)
        return {
            "accuracy": self.sample.rate_interval(self.scored.decisions == self.scored.actual),
            "auc": auc,
            "gini": auc and (2 * auc[0] - 1, 2 * auc[1] - 1),
        }

    @property
    def losses(self) -> Array:
        return np.asarray(self.scored.decisions != self.scored.actual, float)

    def format_metric(self, name: str, value: float | None) -> str:
        is_share = name in ("accuracy", "baseline")
        return format_percentage(value) if is_share else format_score(value)

    def ranking(self, code: int) -> "Ranking":
        """Return the rows by their probability of one class."""
        from treexml.analyse.ranking import Ranking

        scored, rows = self.scored, np.flatnonzero(self.scored.actual == code)
        positive = np.bincount(scored.answer_of[rows], scored.weights[rows], len(scored.answers))
        return Ranking.from_answers(self._probabilities(code), positive, self._answer_weights)

    @property
    def headline(self) -> str:
        line = f"accuracy {self.accuracy:.2%},"
        line += f" against {self.baseline:.2%} for {self._baseline_in_words}"
        if self.has_costs:
            line += f"; mean cost {self.mean_cost:.3f},"
            line += f" against {self.baseline_cost:.3f} for the cheapest constant answer"
        return line

    @property
    def _scores_by_label(self) -> list[tuple[str, ClassScores]]:
        return list(zip(self.labels, self.per_class.values(), strict=True))

    @property
    def _baseline_in_words(self) -> str:
        return f"always answering {self.labels[int(self._supports.argmax())]}"

    @cached_property
    def _relative(self) -> tuple[float | None, float | None]:
        return self._relative_errors(self.mae * len(self.classes), math.sqrt(self._squared_error))

    def _probabilities(self, code: int) -> Array:
        """For each distinct answer, the probability of a class, or 0 if the model lacks it."""
        answers = self.scored.answers
        return answers[:, code] if code < answers.shape[1] else np.zeros(len(answers))

    @cached_property
    def _probabilities_of_actual(self) -> Array:
        """For each row, the probability of its true class, or 0 if the model lacks that class."""
        answers, answer_of, actual = self.scored.answers, self.scored.answer_of, self.scored.actual
        is_known = actual < answers.shape[1]
        probabilities = np.zeros(len(actual))
        probabilities[is_known] = answers[answer_of[is_known], actual[is_known]]
        return probabilities

    @cached_property
    def _squared_error(self) -> float:
        """The mean, over the rows, of the squared errors of all the classes' probabilities."""
        answers = self.scored.answers
        # The sum over classes of (p - [is the true class])^2 is sum(p^2) - 2 p_true + 1.
        squares = np.einsum("ak,ak->a", answers, answers)[self.scored.answer_of]
        return max(0.0, self.scored.mean(squares - 2 * self._probabilities_of_actual + 1))

    @cached_property
    def _answer_weights(self) -> Array:
        return np.bincount(self.scored.answer_of, self.scored.weights, len(self.scored.answers))

    def _auc_interval(self, auc: float) -> "Interval":
        """Return the interval from each row's influence on the AUC, as DeLong defines it.

        A row moves the area of its own class by the negatives that it outranks, and the area of
        every other class by the positives that outrank it.
        """
        answer_of, actual = self.scored.answer_of, self.scored.actual
        influences, as_negative = np.zeros(len(actual)), np.zeros(len(self.scored.answers))
        for code in np.flatnonzero(self._supports).tolist():
            ranking, rows = self.ranking(code), np.flatnonzero(actual == code)
            ranks = np.searchsorted(ranking.probabilities, self._probabilities(code))
            odds = ranking.positive.sum() / ranking.negative.sum()
            on_this_class = odds * (ranking.positives_above[ranks] - ranking.roc_area)
            as_negative += on_this_class
            as_positive = ranking.negatives_below[ranks] - auc
            influences[rows] = (as_positive - on_this_class)[answer_of[rows]]
        influences += as_negative[answer_of]
        n_groups = self.sample.n_groups_among(actual != self._supports.argmax())
        if 0 < auc < 1:
            n_groups = min(n_groups, self.sample.n_groups_in_variance(influences))
        return self.sample.estimate(auc, influences)._replace(n_groups=n_groups).as_area()

    def _metrics(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _METRICS} | {
            "classes": list(self.labels),
            "per_class": {name: scores._asdict() for name, scores in self._scores_by_label},
            "weighted_average": self.weighted_average._asdict(),
            "confusion": self.confusion.tolist(),
        }

    def _tables(self) -> list[str]:
        by_class = [*self._scores_by_label, ("weighted average", self.weighted_average)]
        per_class = [["class", "precision", "recall", "FP rate", "F1", "MCC", "ROC area", "rows"]]
        for name, of in by_class:
            scores = (of.precision, of.recall, of.fp_rate, of.f1, of.mcc, of.roc_area)
            per_class.append([name, *map(format_score, scores), format_weight(of.support)])
        confusion = [["actual \\ predicted", *self.labels]] + [
            [name, *map(format_weight, row)]
            for name, row in zip(self.labels, self.confusion.tolist(), strict=True)
        ]
        return [
            format_table(self._main_lines(), left=(0, 2)),
            format_table(self._other_lines(), left=(0, 2)),
            format_table(per_class),
            format_table(confusion),
        ]

    def _main_lines(self) -> list[list[str]]:
        right, weight = format_weight(self.confusion.trace()), format_weight(self.confusion.sum())
        margins = {
            name: f"95% interval {self.format_interval(name, interval)}" if interval else ""
            for name, interval in self.intervals.items()
        }
        balanced = f"{self.balanced_accuracy:.2%}"
        return [
            [
                "accuracy",
                f"{self.accuracy:.2%}",
                f"{right} of {weight} right; {margins['accuracy']}",
            ],
            ["baseline", f"{self.baseline:.2%}", self._baseline_in_words],
            ["balanced", balanced, "accuracy, with every class counted alike"],
            ["AUC", format_score(self.auc), margins["auc"]],
            ["kappa", format_score(self.kappa), ""],
        ]

    def _other_lines(self) -> list[list[str]]:
        baseline_cost = f"baseline {format_score(self.baseline_cost)}"
        lines = [
            ["mean cost", format_score(self.mean_cost), baseline_cost],
            ["Brier score", format_score(self.brier_score, 4), ""],
            ["mean absolute error", format_score(self.mae, 4), ""],
            ["root mean squared error", format_score(self.rmse, 4), ""],
            ["relative absolute error", format_percentage(self._relative[0]), ""],
            ["root relative squared error", format_percentage(self._relative[1]), ""],
            ["MCC", format_score(self.mcc), ""],
            ["Gini", format_score(self.gini), ""],
        ]
        if self.positive is not None:
            of_class = f"for {self.labels[self.positive]}"
            lines.append(["KS", format_score(self.ks), ""])
            lines.append(["average precision", format_score(self.average_precision), of_class])
        return lines


def _matthews(confusion: Array) -> float | None:
    """Return Matthews' correlation, or None if the answers or the truth are all of one class."""
    shares = confusion / confusion.sum()
    actual, predicted = shares.sum(axis=1), shares.sum(axis=0)
    if max(actual.max(), predicted.max()) > _ALMOST_ONE:
        return None
    covariance = shares.trace() - actual @ predicted
    return float(covariance / math.sqrt((1 - actual @ actual) * (1 - predicted @ predicted)))


def _ratio(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None
