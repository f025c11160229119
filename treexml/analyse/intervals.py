"""95% confidence intervals that allow for weights and groups.

The rows are taken as a survey's sample: a weight says how much a row matters, and not how many
times it was observed, and only rows of different groups are independent. The variance of a score
is that of the sums, group by group, of each row's weighted influence on it (Taylor linearisation).
With equal weights and no groups, the results are Wilson's interval and Student's.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array

Interval = tuple[float, float]

# Under cross-validation a row is judged once and also shapes the other folds' trees, so the errors
# are not independent, and a variance is multiplied by this. Nadeau and Bengio's correction (2003)
# is 2.1 for ten folds. benchmarks/intervals.py measures the coverage.
_FOLD_INFLATION = 2.0
_Z = 1.959963984540054  # The 97.5th percentile of the normal distribution.
_T_FROM_ONE_DEGREE = (12.706205, 4.302653, 3.182446, 2.776445, 2.570582)  # The same of Student's t.
# With fewer effective groups than this, one holds nearly all the weight, and no spread shows.
_MIN_GROUPS = 1.5
_ROUNDING = 1e-12


def t_percentile(degrees_of_freedom: float) -> float:
    """Return the 97.5th percentile of Student's t, for at least one degree of freedom."""
    table = _T_FROM_ONE_DEGREE
    if degrees_of_freedom <= len(table):
        return float(np.interp(degrees_of_freedom, range(1, len(table) + 1), table))
    # The series of Abramowitz and Stegun, 26.7.5.
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return sum(term / degrees_of_freedom**power for power, term in enumerate(terms))


def wilson(rate: float, n_rows: float) -> Interval:
    """Return Wilson's score interval for a rate among independent rows."""
    pull = _Z**2 / n_rows
    centre = (rate + pull / 2) / (1 + pull)
    margin = math.sqrt(max(0.0, pull * rate * (1 - rate)) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin))


class Estimate(NamedTuple):
    """A weighted mean, with what its interval needs.

    Rows and groups are counted in Kish's way: their number if they weigh the same, and else fewer.
    """

    value: float
    variance: float
    n_rows: float
    n_groups: float

    def as_rate(self) -> Interval:
        """Wilson's interval, for the number of independent rows that would have this variance.

        As Korn and Graubard advise, that number is lowered where there are few groups.
        """
        spread = self.value * (1 - self.value)
        if spread < _ROUNDING or self.n_groups < _MIN_GROUPS:
            return wilson(self.value, self.n_groups)
        n_independent = spread / max(self.variance, spread / self.n_rows)
        widening = max(1.0, _standard_errors(self.n_groups) / _standard_errors(self.n_rows))
        return wilson(self.value, n_independent / widening**2)

    def as_area(self) -> Interval:
        """Wilson's interval for an AUC, whose `n_groups` counts those of the rarer classes."""
        spread = self.value * (1 - self.value)
        if spread < _ROUNDING or self.n_groups < _MIN_GROUPS:
            return wilson(self.value, self.n_groups)
        if self.variance < _ROUNDING**2:  # Every row has the same probability.
            return self.value, self.value
        widening = _standard_errors(self.n_groups) / _Z
        return wilson(self.value, spread / self.variance / widening**2)

    def as_mean(self) -> Interval | None:
        """Student's interval, or None if there is only one group."""
        if self.n_groups < _MIN_GROUPS:
            return None
        margin = _standard_errors(self.n_groups) * math.sqrt(self.variance)
        return self.value - margin, self.value + margin


def _standard_errors(n_groups: float) -> float:
    """Return the half width of Student's interval in standard errors, with Bessel's correction."""
    n_groups = max(n_groups, 2.0)
    return t_percentile(n_groups - 1) * math.sqrt(n_groups / (n_groups - 1))


class Sample:
    """Weighted rows, perhaps in groups, which are numbered from 0.

    The rows may stand `repeats` times, one run after another, as a repeated cross-validation scores
    them. That adds no evidence, so an interval is as wide as that of a typical single run.
    `are_folds` says that each row was judged by a tree that had learnt from most of the others.
    """

    def __init__(
        self, weights: Array, groups: Array | None = None, repeats: int = 1, are_folds: bool = False
    ) -> None:
        self._shares = weights / weights.sum()
        self._inflation = _FOLD_INFLATION if are_folds else 1.0
        self._groups, self._repeats = groups, repeats
        if groups is not None and repeats > 1:
            run_of_row = np.arange(repeats).repeat(len(groups) // repeats)
            self._groups = groups + run_of_row * (int(groups.max()) + 1)

    def rate_interval(self, is_hit: Array) -> Interval:
        rate = float(self._shares @ is_hit)
        influences = is_hit - rate
        estimate = self.estimate(min(rate, 1.0), influences)
        if self._groups is not None:
            estimate = estimate._replace(n_groups=self.n_groups_in_variance(influences))
        return estimate.as_rate()

    def mean_interval(self, values: Array) -> Interval | None:
        mean = float(self._shares @ values)
        return self.estimate(mean, values - mean).as_mean()

    def estimate(self, value: float, influences: Array) -> Estimate:
        """Describe a score, given each row's influence on it. For a mean, that is its deviation."""
        sums = self._by_group(self._shares * influences)
        n_rows = _effective_count(self._shares) / self._repeats
        variance = float(sums @ sums) * self._repeats * self._inflation
        return Estimate(value, variance, n_rows, self.n_groups)

    @cached_property
    def n_groups(self) -> float:
        return _effective_count(self._by_group(self._shares)) / self._repeats

    def n_groups_among(self, is_chosen: Array) -> float:
        """Count the groups, in Kish's way, by the weight that some of the rows have in them."""
        return _effective_count(self._by_group(self._shares * is_chosen)) / self._repeats

    def n_groups_in_variance(self, influences: Array) -> float:
        """Count the groups that a variance really rests on, which heavy tails make few.

        This is Satterthwaite's number of degrees of freedom, plus one.
        """
        squares = self._by_group(self._shares * influences) ** 2
        if not squares.any():
            return self.n_groups
        return min(self.n_groups, 1 + 2 * _effective_count(squares) / self._repeats)

    def _by_group(self, values: Array) -> Array:
        return values if self._groups is None else np.bincount(self._groups, values)


def _effective_count(weights: Array) -> float:
    shares = weights / weights.sum()
    return float(1 / (shares @ shares))
