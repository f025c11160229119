"""How well probabilities put the rows of one class ahead of the others."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array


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
