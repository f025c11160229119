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
    """The decision is the most probable class or, with `costs`, that of least expected cost."""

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
        """Answers x classes: whether the class is the best, or ties with it."""
        merits = self._merits(answers)
        found: Array = merits >= merits.max(axis=1, keepdims=True) - self.tie
        return found

    def decide(self, answers: Array) -> Array:
        """For each answer, the first class that it allows."""
        return most_probable(self._merits(answers), self.tie)

    def _merits(self, answers: Array) -> Array:
        return answers if self.costs is None else -(answers @ self.costs)


@dataclass(frozen=True)
class Number:
    """The answer holds one number, which is also the decision."""

    @property
    def n_outputs(self) -> int:
        return 1

    def decide(self, answers: Array) -> Array:
        return answers[:, 0].copy()


Outcome = Classes | Number


def python_labels(target: Attribute) -> tuple[Any, ...]:
    """The classes in the type that they had in training. Raise ValueError if one cannot be."""
    if target.label_type == "integer":
        return tuple(map(int, target.values))
    if target.label_type == "boolean":
        return tuple(bool(("false", "true").index(label.lower())) for label in target.values)
    return target.values


def with_fitting_type(target: Attribute) -> Attribute:
    """The target, with its labels as text if they do not all have the type that it states."""
    try:
        python_labels(target)
    except ValueError:
        return replace(target, label_type=None)
    return target


def default_costs(n_classes: int) -> Array:
    """Every error costs 1."""
    return 1 - np.eye(n_classes)


def costs_over(outcome: Outcome, n_classes: int) -> Array | None:
    """An outcome's costs, if it has any, for its classes and some that follow them."""
    if not isinstance(outcome, Classes) or outcome.costs is None:
        return None
    costs = default_costs(n_classes)
    costs[: outcome.n_outputs, : outcome.n_outputs] = outcome.costs
    return costs


def most_probable(probabilities: Array, tie: float = TIE) -> Array:
    """For each row, the first class whose probability ties with the highest."""
    by_class = np.ascontiguousarray(probabilities.T)  # NumPy is slow along a short last axis.
    least = by_class.max(axis=0) - tie
    winners = np.zeros(len(probabilities), np.intp)
    for index in reversed(range(len(by_class))):
        winners = np.where(by_class[index] >= least, index, winners)
    return winners
