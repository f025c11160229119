"""How well a tree's probabilities put the rows of one class ahead of the others."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array


class Ranking(NamedTuple):
    """The rows by their probability of one class.

    Each array has an element for each distinct probability, in ascending order.
    """

    probabilities: Array
    positive: Array  # The fraction of all weight that has this probability and is in the class.
    negative: Array  # The fraction that has this probability and is not in the class.

    @classmethod
    def from_answers(cls, probabilities: Array, positive: Array, total: Array) -> "Ranking":
        """Rank answers, given each one's probability, its weight in the class, and its weight."""
        distinct, ranks = np.unique(probabilities, return_inverse=True)
        negative = np.maximum(total - positive, 0)
        sides = (np.bincount(ranks, side / total.sum()) for side in (positive, negative))
        return cls(distinct, *sides)

    @property
    def has_both_sides(self) -> bool:
        return bool(self.positive.any() and self.negative.any())

    @property
    def negatives_below(self) -> Array:
        """By probability: the fraction of the other rows that rank lower. A tie counts half."""
        below: Array = (self.negative.cumsum() - self.negative / 2) / self.negative.sum()
        return below

    @property
    def positives_above(self) -> Array:
        """By probability: the fraction of the class's rows that rank higher. A tie counts half."""
        above: Array = 1 - (self.positive.cumsum() - self.positive / 2) / self.positive.sum()
        return above

    @property
    def roc_area(self) -> float | None:
        """The chance that a row of the class ranks above a row of another. A tie counts half."""
        if not self.has_both_sides:
            return None
        return min(1.0, float(np.average(self.negatives_below, weights=self.positive)))

    @property
    def ks(self) -> float | None:
        """The Kolmogorov-Smirnov statistic: the widest gap between the two sides' distributions."""
        if not self.has_both_sides:
            return None
        positive, negative = (side.cumsum() / side.sum() for side in (self.positive, self.negative))
        return float(abs(positive - negative).max())

    @property
    def average_precision(self) -> float | None:
        """The mean, over the rows of the class, of the precision with a cutoff at that row."""
        positive, negative = self.positive[::-1], self.negative[::-1]
        has_positive = positive > 0
        if not has_positive.any():
            return None
        precisions = positive.cumsum()[has_positive] / (positive + negative).cumsum()[has_positive]
        return float(np.average(precisions, weights=positive[has_positive]))
