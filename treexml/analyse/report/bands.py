"""Scored rows pooled into bands, and the curves and cut-offs that follow from those.

Every point on a report's charts is a band. That bounds the size of the file, and no point or step
of a curve shows a single row.
"""

from decimal import ROUND_FLOOR, Context
from typing import NamedTuple

import numpy as np

from treexml.analyse.evaluation import Evaluation
from treexml.analyse.intervals import Interval, Sample
from treexml.data.dataset import Array

MIN_ROWS = 5  # In a band.
_MOST_CURVE_POINTS = 400
# The shares of the rows that the cut-offs aim to flag, and the digits that a cut-off has.
_FLAGGED_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75)
_ROUND_DOWN = Context(prec=2, rounding=ROUND_FLOOR)


def n_repeats(evaluation: Evaluation) -> int:
    """Return how often each row was scored."""
    return len(evaluation.scored.weights) // evaluation.n_rows


def count_rows(evaluation: Evaluation, is_chosen: Array | bool = True) -> float:
    """Count some scored rows, whatever they weigh. A row without weight does not count."""
    return np.count_nonzero(is_chosen & (evaluation.scored.weights > 0)) / n_repeats(evaluation)


class Bands:
    """The scored rows in at most `most` bands of about equal size, from the highest score down.

    Rows with the same score share a band, and a band has at least MIN_ROWS rows.
    """

    def __init__(self, evaluation: Evaluation, scores: Array, most: int) -> None:
        self._evaluation, self._weights = evaluation, evaluation.scored.weights
        levels, level_of = np.unique(-scores, return_inverse=True)
        rows_so_far = np.bincount(level_of, self._weights > 0).cumsum()
        least = MIN_ROWS * n_repeats(evaluation)
        size = least if len(levels) <= most else max(least, rows_so_far[-1] / most)
        last_levels: list[int] = []  # Of each band but the last, which takes the remaining rows.
        while True:
            taken = rows_so_far[last_levels[-1]] if last_levels else 0
            level = int(np.searchsorted(rows_so_far, taken + size))
            if level >= len(levels) or rows_so_far[-1] - rows_so_far[level] < least:
                break
            last_levels.append(level)
        self.band_of: Array = np.searchsorted(last_levels, level_of)

    def sums(self, values: Array | float) -> Array:
        """Return each band's weighted sum of one value for each row."""
        return np.bincount(self.band_of, self._weights * values)

    def means(self, values: Array) -> Array:
        means: Array = self.sums(values) / self.sums(1)
        return means

    def root_mean_squares(self, values: Array) -> Array:
        largest = float(abs(values).max()) or 1.0  # Scale by it, or the squares might overflow.
        roots: Array = largest * np.sqrt(self.means((values / largest) ** 2))
        return roots

    def rate_intervals(self, is_hit: Array) -> list[Interval]:
        """Return the 95% interval of each band's rate, allowing for weights and groups."""
        by_group = self._evaluation.sample
        by_row = Sample(self._weights, None, n_repeats(self._evaluation))
        shares = self.sums(1) / self._weights.sum()
        intervals = []
        for band, rate in enumerate(self.means(is_hit).tolist()):
            is_in = self.band_of == band
            estimate = by_group.estimate(min(rate, 1), is_in * (is_hit - rate) / shares[band])
            n_rows, n_groups = by_row.n_groups_among(is_in), by_group.n_groups_among(is_in)
            intervals.append(estimate._replace(n_rows=n_rows, n_groups=n_groups).as_rate())
        return intervals


class Flagged(NamedTuple):
    """What comes of flagging some rows in a search for the positive ones.

    The fields are weights. For a curve, the first two are arrays with an item for each cut-off.
    """

    hits: Array  # Positive and flagged.
    false_alarms: Array  # Negative and flagged.
    positives: float
    negatives: float

    @classmethod
    def among(cls, evaluation: Evaluation, is_flagged: Array, is_positive: Array) -> "Flagged":
        weights = evaluation.scored.weights
        positive, negative = weights * is_positive, weights * ~is_positive
        return cls(positive @ is_flagged, negative @ is_flagged, positive.sum(), negative.sum())

    @property
    def rows(self) -> Array:
        rows: Array = self.hits + self.false_alarms
        return rows

    @property
    def share(self) -> Array:
        return self.rows / (self.positives + self.negatives)

    @property
    def recall(self) -> Array:
        return self.hits / self.positives

    @property
    def false_alarm_rate(self) -> Array:
        return self.false_alarms / self.negatives

    @property
    def precision(self) -> Array:
        precision: Array = self.hits / self.rows
        return precision


def curve(evaluation: Evaluation, scores: Array, is_positive: Array) -> Flagged:
    """Flag the first band, then the first two, and so on."""
    bands = Bands(evaluation, scores, _MOST_CURVE_POINTS)
    hits, false_alarms = bands.sums(is_positive).cumsum(), bands.sums(~is_positive).cumsum()
    return Flagged(hits, false_alarms, hits[-1], false_alarms[-1])


def cut_offs(evaluation: Evaluation, scores: Array) -> list[float]:
    """Choose round cut-offs, from the highest down. A row is flagged if its score reaches one.

    Each flags at least MIN_ROWS more rows than the one before, and leaves at least as many.
    """
    order = np.argsort(-scores)
    weight_so_far = evaluation.scored.weights[order].cumsum()
    positions = np.searchsorted(weight_so_far / weight_so_far[-1], _FLAGGED_SHARES)
    chosen, n_before, n_rows = [], 0.0, count_rows(evaluation)
    for score in scores[order[positions]].tolist():
        cut_off = float(_ROUND_DOWN.create_decimal(repr(score)))
        n_flagged = count_rows(evaluation, scores >= cut_off)
        if min(n_flagged - n_before, n_rows - n_flagged) >= MIN_ROWS:
            chosen.append(cut_off)
            n_before = n_flagged
    return chosen
