"""What a tree predicts, and how an answer becomes a decision.

An *answer* is a vector: one probability per class, or a single number. Answers blend by their
weighted mean. The *decision* is what the user gets: a class's index, or that number.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array

TIE = 1e-6  # Probabilities this close are equal.


@dataclass(frozen=True, eq=False)
class Classes:
    """The outcome of a classification tree.

    The decision is the most probable class or, with `costs`, the one with the least expected cost.
    """

    labels: tuple[str, ...]
    costs: Array | None = None  # Actual class x predicted class, each 0 or more.

    @property
    def n_outputs(self) -> int:
        return len(self.labels)

    @cached_property
    def tie(self) -> float:
        """How close two probabilities, or two expected costs, must be to count as equal."""
        if self.costs is None or not self.costs.any():
            return TIE
        return TIE * float(self.costs[self.costs > 0].min())

    def allowed(self, answers: Array) -> Array:
        """Return an answers x classes mask of the classes that are best, or tie with the best."""
        scores = self._scores(answers)
        is_best: Array = scores >= scores.max(axis=1, keepdims=True) - self.tie
        return is_best

    def decide(self, answers: Array) -> Array:
        """Return the first allowed class for each row of `answers`."""
        return most_probable(self._scores(answers), self.tie)

    def _scores(self, answers: Array) -> Array:
        """Return answers x classes, higher being better: probability, or minus expected cost."""
        return answers if self.costs is None else -(answers @ self.costs)


@dataclass(frozen=True)
class Number:
    """The outcome of a regression tree. The answer holds one number, which is also the decision."""

    @property
    def n_outputs(self) -> int:
        return 1

    def decide(self, answers: Array) -> Array:
        return answers[:, 0].copy()


Outcome = Classes | Number


def python_labels(target: Attribute) -> tuple[Any, ...]:
    """Return the classes in the type that they had in training, such as int or bool.

    Raise ValueError if a label cannot be converted.
    """
    if target.label_type == "integer":
        return tuple(map(int, target.values))
    if target.label_type == "boolean":
        return tuple(bool(("false", "true").index(label.lower())) for label in target.values)
    return target.values


def drop_invalid_label_type(target: Attribute) -> Attribute:
    """Return the target, without its `label_type` if some label is not of that type."""
    try:
        python_labels(target)
    except ValueError:
        return replace(target, label_type=None)
    return target


def default_costs(n_classes: int) -> Array:
    """Return the cost matrix in which every error costs 1."""
    return 1 - np.eye(n_classes)


def extend_costs(outcome: Outcome, n_classes: int) -> Array | None:
    """Pad an outcome's cost matrix to `n_classes` with default costs, or return None."""
    if not isinstance(outcome, Classes) or outcome.costs is None:
        return None
    costs = default_costs(n_classes)
    costs[: outcome.n_outputs, : outcome.n_outputs] = outcome.costs
    return costs


def most_probable(probabilities: Array, tie: float = TIE) -> Array:
    """Return, for each row, the first class whose probability ties with the highest."""
    by_class = np.ascontiguousarray(probabilities.T)  # NumPy is slow along a short last axis.
    cutoff = by_class.max(axis=0) - tie
    winners = np.zeros(len(probabilities), np.intp)
    for index in reversed(range(len(by_class))):
        winners = np.where(by_class[index] >= cutoff, index, winners)
    return winners
