"""The population stability index (PSI) of two sets of rows over the same bins."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array

SHIFT = 0.1  # In credit scoring, where the index comes from, less than this counts as stable.
_CHANCE_QUANTILE = 0.99
_N_DRAWS, _DRAWS_AT_ONCE = 400, 20
_PRIOR_ROWS = 0.5  # Added to each bin of the training rows, so that none has a share of 0.
_MOST_ROWS = 10**9


class Stability(NamedTuple):
    psi: float
    by_chance: float  # What samples of these sizes from one population exceed once in a hundred.

    @property
    def drifted(self) -> bool:
        return self.psi > SHIFT + self.by_chance


def stability(before: Array, after: Array) -> Stability:
    """Each argument holds the number of rows in each bin."""
    is_used = (before > 0) | (after > 0)
    before, after = before[is_used], after[is_used]
    sizes = [min(max(1, round(float(rows.sum()))), _MOST_ROWS) for rows in (before, after)]
    # NumPy promises the same stream from RandomState in every version.
    chance, shares = np.random.RandomState(0), before / before.sum()
    drawn = [
        _psi(*(chance.multinomial(size, shares, _DRAWS_AT_ONCE) for size in sizes))
        for _ in range(_N_DRAWS // _DRAWS_AT_ONCE)
    ]
    return Stability(float(_psi(before, after)), float(np.quantile(drawn, _CHANCE_QUANTILE)))


def _psi(before: Array, after: Array) -> Array:
    """Along the last axis. The later rows are eased toward the earlier, by as many as those got."""
    prior = _PRIOR_ROWS * before.shape[-1]
    expected = (before + _PRIOR_ROWS) / (before.sum(axis=-1, keepdims=True) + prior)
    observed = (after + prior * expected) / (after.sum(axis=-1, keepdims=True) + prior)
    found: Array = ((observed - expected) * np.log(observed / expected)).sum(axis=-1)
    return found
