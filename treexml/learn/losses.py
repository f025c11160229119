"""How badly nodes would do as leaves, judged from their statistics.

Each function takes float64 [n_nodes, n_statistics], and gives a figure for each node.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.targets import SUM, SUM_OF_SQUARES, WEIGHT, NumberTarget, Target

Loss = Callable[[Array], Array]


class Moments(NamedTuple):
    """Statistics in a form that serves both targets: a class is a vector of zeros and a one."""

    weights: Array  # float64 [n_nodes]
    sums: Array  # float64 [n_nodes, n_outputs]
    squares: Array  # float64 [n_nodes]

    @classmethod
    def of(cls, target: Target, statistics: Array) -> "Moments":
        if isinstance(target, NumberTarget):
            return cls(statistics[:, WEIGHT], statistics[:, [SUM]], statistics[:, SUM_OF_SQUARES])
        return cls.of_counts(statistics)

    @classmethod
    def of_counts(cls, counts: Array) -> "Moments":
        weights = counts.sum(axis=1)
        return cls(weights, counts, weights)

    @property
    def means(self) -> Array:
        return shares(self.sums, self.weights[:, None])

    @property
    def squared_errors(self) -> Array:
        """About each node's own mean. For classes, this is the Brier score times the weight."""
        found: Array = np.maximum(self.squares - (self.means * self.sums).sum(axis=1), 0)
        return found


def shares(parts: Array, wholes: Array) -> Array:
    """The quotient, or 0 where the whole is 0."""
    found: Array = parts / np.where(wholes > 0, wholes, np.inf)
    return found


def log_losses(counts: Array) -> Array:
    """In nats, if each node answers its own class shares."""
    chances = shares(counts, counts.sum(axis=1, keepdims=True))
    found: Array = -(counts * np.log(np.where(chances > 0, chances, 1))).sum(axis=1)
    return found


@dataclass(frozen=True)
class ClassLoss:
    """A weighted sum of the errors, or of their costs, the log loss and the squared error."""

    per_error: float
    per_nat: float
    per_squared_error: float
    regrets: Array | None  # As in `Costs`.

    def __call__(self, counts: Array) -> Array:
        if self.regrets is None:
            errors = counts.sum(axis=1) - counts.max(axis=1)
        else:
            errors = (counts @ self.regrets).min(axis=1)
        found: Array = self.per_error * errors + self.per_nat * log_losses(counts)
        found += self.per_squared_error * Moments.of_counts(counts).squared_errors
        return found
