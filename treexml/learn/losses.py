"""The loss that nodes would have as leaves, and the shrinkage of their answers.

Both are computed from statistics, as float64 [n_nodes, n_statistics].
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.nodes import Generation
from treexml.learn.engine.targets import SUM, SUM_OF_SQUARES, WEIGHT, NumberTarget, Target
from treexml.tree import ROOT

Loss = Callable[[Array], Array]  # From statistics to the loss of each node.

_CHILD_PART = 1 / 8  # How much of the shrinkage is set against a child's weight.


class Tuning(NamedTuple):
    """How a learner has pruned, which is also how its tree is cut to a size and finished."""

    loss: Loss
    penalty: float  # For each leaf, in units of that loss.
    shrinkage: float  # In units of weight.


class Moments(NamedTuple):
    """Statistics in one form for both targets, in which a class is a one-hot vector."""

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
        return safe_divide(self.sums, self.weights[:, None])

    @property
    def squared_errors(self) -> Array:
        """The squared error about each node's mean: for classes, Brier score times weight."""
        result: Array = np.maximum(self.squares - (self.means * self.sums).sum(axis=1), 0)
        return result


def safe_divide(numerators: Array, denominators: Array) -> Array:
    """Return the quotients, with 0 where the denominator is 0."""
    result: Array = numerators / np.where(denominators > 0, denominators, np.inf)
    return result


def log_losses(counts: Array) -> Array:
    """Return each node's log loss in nats, if it answers with its own class shares."""
    probabilities = safe_divide(counts, counts.sum(axis=1, keepdims=True))
    result: Array = -(counts * np.log(np.where(probabilities > 0, probabilities, 1))).sum(axis=1)
    return result


@dataclass(frozen=True)
class ClassLoss:
    """A weighted sum of the errors (or their costs), the log loss and the squared error."""

    per_error: float
    per_nat: float
    per_squared_error: float
    regrets: Array | None  # As in `Costs`.

    def __call__(self, counts: Array) -> Array:
        if self.regrets is None:
            errors = counts.sum(axis=1) - counts.max(axis=1)
        else:
            errors = (counts @ self.regrets).min(axis=1)
        result: Array = self.per_error * errors + self.per_nat * log_losses(counts)
        result += self.per_squared_error * Moments.of_counts(counts).squared_errors
        return result


def shrink_answers(parents: Array, moments: Moments, shrinkage: float) -> Array:
    """Return the shrunk answers, as float64 [n_nodes, n_outputs]. Parents must come first."""
    depths = [0]
    for parent in parents[1:].tolist():
        depths.append(depths[parent] + 1)
    by_depth = np.split(np.argsort(depths, kind="stable"), np.bincount(depths).cumsum())[1:-1]
    by_generation = [Generation(nodes, parents[nodes]) for nodes in by_depth]
    result = np.empty(moments.sums.shape)
    for nodes, answers in shrink_generations(by_generation, moments, np.array([shrinkage])):
        result[nodes] = answers[:, 0]
    return result


def shrink_generations(
    by_generation: list[Generation], moments: Moments, shrinkages: Array
) -> Iterator[tuple[Array, Array]]:
    """Yield, from the root down, nodes and their answers as float64 [n, n_shrinkages, n_outputs].

    A node answers as its parent does, plus a part of the step between their means. With a shrinkage
    of s rows, that part is P / (P + s) x C / (C + s / 8), where P and C are the weights of parent
    and child. A split that was chosen on few rows is doubtful, and so is a child that holds few.
    """
    means, weights = moments.means[:, None, :], moments.weights[:, None, None]
    rows = shrinkages[:, None]
    answers = means[[ROOT]].repeat(len(shrinkages), axis=1)
    yield np.array([ROOT]), answers
    places = np.zeros(len(means), np.intp)  # By node: its position in its generation.
    for nodes, parents in by_generation:
        parent, child = weights[parents], weights[nodes]
        part = safe_divide(parent * child, (parent + rows) * (child + _CHILD_PART * rows))
        answers = answers[places[parents]] + part * (means[nodes] - means[parents])
        places[nodes] = np.arange(len(nodes))
        yield nodes, answers
