"""How well a tree classifies: on given rows, or by cross-validation. Rows count by their weight."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.data.roles import Training
from treexml.errors import DataError, OptionError, counted
from treexml.grid import amount, grid
from treexml.learn.fit import fit
from treexml.learn.folds import stratified_folds
from treexml.learn.settings import Settings
from treexml.predict.batch import BatchPredictor
from treexml.runtime import progress
from treexml.tree import most_probable


class ClassScores(NamedTuple):
    """A figure is None where it would divide by zero."""

    precision: float | None
    recall: float | None
    f1: float | None
    roc_area: float | None
    support: float


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    classes: tuple[str, ...]
    confusion: Array  # Actual class x predicted class.
    roc_areas: tuple[float | None, ...]
    n_rows: int
    method: str

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the commonest class of these rows."""
        return float(self.confusion.sum(axis=1).max() / self.confusion.sum())

    @property
    def kappa(self) -> float | None:
        shares = self.confusion / self.confusion.sum()
        by_chance = float(shares.sum(axis=0) @ shares.sum(axis=1))
        return (self.accuracy - by_chance) / (1 - by_chance) if by_chance < 1 - 1e-12 else None

    @property
    def per_class(self) -> dict[str, ClassScores]:
        right, actual, predicted = (
            figures.tolist()
            for figures in (self.confusion.diagonal(), *map(self.confusion.sum, (1, 0)))
        )
        return {
            name: ClassScores(
                precision=_ratio(right[k], predicted[k]),
                recall=_ratio(right[k], actual[k]),
                f1=_ratio(2 * right[k], actual[k] + predicted[k]),
                roc_area=self.roc_areas[k],
                support=actual[k],
            )
            for k, name in enumerate(self.classes)
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "rows": self.n_rows,
            "accuracy": self.accuracy,
            "baseline": self.baseline,
            "kappa": self.kappa,
            "classes": list(self.classes),
            "per_class": {name: scores._asdict() for name, scores in self.per_class.items()},
            "confusion": self.confusion.tolist(),
        }

    def __repr__(self) -> str:
        commonest = self.classes[int(self.confusion.sum(axis=1).argmax())]
        right, weight = amount(self.confusion.trace()), amount(self.confusion.sum())
        summary = [
            ["accuracy", f"{self.accuracy:.2%}", f"{right} of {weight} right"],
            ["baseline", f"{self.baseline:.2%}", f"always answering {commonest}"],
            ["kappa", _figure(self.kappa), ""],
        ]
        scores = [["class", "precision", "recall", "F1", "ROC area", "rows"]] + [
            [name, *map(_figure, found[:4]), amount(found.support)]
            for name, found in self.per_class.items()
        ]
        confusion = [["actual \\ predicted", *self.classes]] + [
            [name, *map(amount, row)]
            for name, row in zip(self.classes, self.confusion.tolist(), strict=True)
        ]
        title = f"{self.method}, {counted(self.n_rows, 'row')}"
        return "\n\n".join([title, grid(summary, left=(0, 2)), grid(scores), grid(confusion)])


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def score(
    classes: Sequence[str], actual: Array, probabilities: Array, weights: Array, method: str
) -> Evaluation:
    """`classes` may go on past the columns of `probabilities`, with those that a tree lacks."""
    n_classes, n_known = len(classes), probabilities.shape[1]
    pairs = actual.astype(np.intp) * n_classes + most_probable(probabilities)
    confusion = np.bincount(pairs, weights, n_classes**2).reshape(n_classes, n_classes)
    areas = [_roc_area(actual == k, probabilities[:, k], weights) for k in range(n_known)]
    areas += [None] * (n_classes - n_known)
    return Evaluation(tuple(classes), confusion, tuple(areas), len(actual), method)


def _roc_area(is_positive: Array, scores: Array, weights: Array) -> float | None:
    """The chance that a positive row outscores a negative one, with half of the ties."""
    ranks = np.unique(scores, return_inverse=True)[1]
    weights = weights / weights.sum()
    positive, negative = (
        np.bincount(ranks, weights * side) for side in (is_positive, ~is_positive)
    )
    wins = positive @ (negative.cumsum() - negative / 2)
    return _ratio(float(wins), float(positive.sum() * negative.sum()))


def cross_validate(training: Training, settings: Settings, folds: int, seed: int) -> Evaluation:
    """Score each row with a tree that did not learn from it."""
    if folds < 2 or not 0 <= seed < 2**32:
        raise OptionError("cross-validation needs 2 folds or more, and a seed from 0 to 2^32 - 1")
    training = training.take(np.flatnonzero(training.data.weights))
    data = training.data
    if folds > len(data):
        message = f"{counted(len(data), 'row')} cannot fill {folds} folds; ask for fewer folds"
        raise DataError(message, data.source, data.header_line)
    classes, actual = data.attributes[training.target].values, data.array(training.target)
    fold_of = stratified_folds(actual, folds, seed)
    probabilities = np.empty((len(data), len(classes)))
    with progress.current().task("Cross-validating") as update:
        for fold in range(folds):
            tree = fit(training.take(np.flatnonzero(fold_of != fold)), settings)
            held_out = np.flatnonzero(fold_of == fold)
            probabilities[held_out] = BatchPredictor(tree).probabilities(data.take(held_out))
            update((fold + 1) / folds)
    method = f"Stratified {folds}-fold cross-validation (seed {seed})"
    return score(classes, actual, probabilities, data.weights, method)
