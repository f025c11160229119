"""How well a tree classifies.

How well probabilities put the rows of one class ahead of the others.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treexml.analyse.evaluation import Evaluation, Scored
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.text_table import amount, figure, grid
from treexml.tree.outcomes import default_costs, python_labels, with_fitting_type


class Ranking(NamedTuple):
    """The part of all weight that is in the class, and outside it, at each ascending score."""

    positive: Array
    negative: Array

    @classmethod
    def of(cls, scores: Array, positive: Array, total: Array) -> "Ranking":
        """Each argument is by group of rows."""
        ranks = np.unique(scores, return_inverse=True)[1]
        negative = np.maximum(total - positive, 0)
        return cls(*(np.bincount(ranks, side / total.sum()) for side in (positive, negative)))

    @property
    def roc_area(self) -> float | None:
        """The chance that a row of the class outscores one outside it, with half of the ties."""
        pairs = self.positive.sum() * self.negative.sum()
        wins = self.positive @ (self.negative.cumsum() - self.negative / 2)
        return float(wins / pairs) if pairs else None

    @property
    def average_precision(self) -> float | None:
        """The mean, over the rows of the class, of the precision at that row's score."""
        positive, negative = self.positive[::-1], self.negative[::-1]
        held = positive > 0
        if not held.any():
            return None
        precisions = positive.cumsum()[held] / (positive + negative).cumsum()[held]
        return float(np.average(precisions, weights=positive[held]))


_CERTAIN = 1 - 1e-12
_JSON_FIGURES = (
    *("accuracy", "baseline", "balanced_accuracy", "kappa", "brier_score", "average_precision"),
    *("mean_cost", "baseline_cost", "mae", "rmse"),
)


class ClassScores(NamedTuple):
    """A figure is None where it would divide by zero."""

    precision: float | None
    recall: float | None
    f1: float | None
    roc_area: float | None
    support: float


class ClassEvaluation(Evaluation):
    """Its `classes` are the model's, followed by any that only the rows have."""

    def __init__(self, scored: Scored, method: str, target: Attribute, costs: Array | None) -> None:
        super().__init__(scored, method)
        self.classes, n = python_labels(with_fitting_type(target)), len(target.values)
        self._names = target.values
        pairs = scored.actual.astype(np.intp) * n + scored.decisions
        self.confusion = np.bincount(pairs, scored.weights, n * n).reshape(n, n)
        """Actual class x predicted class."""
        self._supports = self.confusion.sum(axis=1)
        self._has_costs = costs is not None
        self._costs = default_costs(n) if costs is None else costs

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
        held = self._supports > 0
        return float(np.mean(self.confusion.diagonal()[held] / self._supports[held]))

    @property
    def kappa(self) -> float | None:
        shares = self.confusion / self.confusion.sum()
        by_chance = float(shares.sum(axis=0) @ shares.sum(axis=1))
        return (self.accuracy - by_chance) / (1 - by_chance) if by_chance < _CERTAIN else None

    @property
    def mean_cost(self) -> float:
        """At the model's costs. Without any, this is the error rate."""
        return float((self.confusion * self._costs).sum() / self.confusion.sum())

    @property
    def baseline_cost(self) -> float:
        """The mean cost of always giving the one answer that costs least."""
        return float((self._supports @ self._costs).min() / self.confusion.sum())

    @property
    def brier_score(self) -> float:
        """The mean squared error of the probabilities, added up over the classes.

        With two classes it is that of either one, as is usual.
        """
        return self._squared_error / 2 if len(self.classes) == 2 else self._squared_error

    @property
    def mae(self) -> float:
        """Weka's mean absolute error: that of the probabilities, averaged over the classes."""
        return self._scored.mean(2 * (1 - self._chances_of_actual)) / len(self.classes)

    @property
    def rmse(self) -> float:
        """Weka's root mean squared error of the probabilities."""
        return math.sqrt(self._squared_error / len(self.classes))

    @property
    def average_precision(self) -> float | None:
        """For the rarer of two classes."""
        return self._ranking(self._rarer).average_precision if len(self.classes) == 2 else None

    @cached_property
    def per_class(self) -> dict[Any, ClassScores]:
        right, predicted = self.confusion.diagonal().tolist(), self.confusion.sum(axis=0).tolist()
        actual = self._supports.tolist()
        return {
            name: ClassScores(
                precision=_ratio(right[k], predicted[k]),
                recall=_ratio(right[k], actual[k]),
                f1=_ratio(2 * right[k], actual[k] + predicted[k]),
                roc_area=self._ranking(k).roc_area if actual[k] else None,
                support=actual[k],
            )
            for k, name in enumerate(self.classes)
        }

    @property
    def weighted_average(self) -> ClassScores:
        """Of the classes' scores, by their support. It is None where one of those is."""
        *columns, supports = zip(*(s for s in self.per_class.values() if s.support), strict=True)
        precision, recall, f1, roc_area = (
            None if None in column else float(np.average(column, weights=supports))
            for column in columns
        )
        return ClassScores(precision, recall, f1, roc_area, sum(supports))

    @property
    def headline(self) -> str:
        line = f"accuracy {self.accuracy:.2%}, against {self.baseline:.2%} for {self._commonest}"
        if self._has_costs:
            line += f"; mean cost {self.mean_cost:.3f},"
            line += f" against {self.baseline_cost:.3f} for the cheapest constant answer"
        return line

    @property
    def _by_name(self) -> list[tuple[str, ClassScores]]:
        return list(zip(self._names, self.per_class.values(), strict=True))

    @property
    def _commonest(self) -> str:
        return f"always answering {self._names[int(self._supports.argmax())]}"

    @property
    def _rarer(self) -> int:
        return 0 if self._supports[0] < self._supports[1] else 1

    @cached_property
    def _chances_of_actual(self) -> Array:
        answers, groups, _, actual, _ = self._scored
        is_known = actual < answers.shape[1]
        chances = np.zeros(len(actual))
        chances[is_known] = answers[groups[is_known], actual[is_known]]
        return chances

    @cached_property
    def _squared_error(self) -> float:
        answers, groups = self._scored.answers, self._scored.groups
        squares = np.einsum("gk,gk->g", answers, answers)
        return max(0.0, self._scored.mean(squares[groups] - 2 * self._chances_of_actual + 1))

    @cached_property
    def _group_weights(self) -> Array:
        return np.bincount(self._scored.groups, self._scored.weights, len(self._scored.answers))

    def _ranking(self, k: int) -> Ranking:
        answers, groups, _, actual, weights = self._scored
        rows = np.flatnonzero(actual == k)
        scores = answers[:, k] if k < answers.shape[1] else np.zeros(len(answers))
        positive = np.bincount(groups[rows], weights[rows], len(answers))
        return Ranking.of(scores, positive, self._group_weights)

    def _figures(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _JSON_FIGURES} | {
            "classes": list(self._names),
            "per_class": {name: scores._asdict() for name, scores in self._by_name},
            "weighted_average": self.weighted_average._asdict(),
            "confusion": self.confusion.tolist(),
        }

    def _tables(self) -> list[str]:
        right, weight = amount(self.confusion.trace()), amount(self.confusion.sum())
        labels = [
            ["accuracy", f"{self.accuracy:.2%}", f"{right} of {weight} right"],
            ["baseline", f"{self.baseline:.2%}", self._commonest],
            [
                "balanced",
                f"{self.balanced_accuracy:.2%}",
                "accuracy, with every class counted alike",
            ],
            ["kappa", figure(self.kappa), ""],
        ]
        others = [
            ["mean cost", figure(self.mean_cost), f"baseline {figure(self.baseline_cost)}"],
            ["Brier score", figure(self.brier_score, 4), ""],
            ["mean absolute error", figure(self.mae, 4), ""],
            ["root mean squared error", figure(self.rmse, 4), ""],
        ]
        if len(self.classes) == 2:
            of_class = f"for {self._names[self._rarer]}"
            others.append(["average precision", figure(self.average_precision), of_class])
        by_class = [*self._by_name, ("weighted average", self.weighted_average)]
        scores = [["class", "precision", "recall", "F1", "ROC area", "rows"]] + [
            [name, *map(figure, found[:4]), amount(found.support)] for name, found in by_class
        ]
        confusion = [["actual \\ predicted", *self._names]] + [
            [name, *map(amount, row)]
            for name, row in zip(self._names, self.confusion.tolist(), strict=True)
        ]
        return [grid(labels, left=(0, 2)), grid(others, left=(0, 2)), grid(scores), grid(confusion)]


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
