"""Entropy in bits, times weight. In this form the entropies of a split's branches add up."""

import math

import numpy as np

from treexml.data.dataset import Array
from treexml.runtime.jit import inner_kernel

BITS_PER_NAT = 1 / math.log(2)
# Subtracting weights leaves rounding errors. Anything this small counts as zero.
_NEGLIGIBLE_SHARE = 1e-12
_NEGLIGIBLE_WEIGHT = 1e-6

# Most counts are small whole numbers, and looking them up is quicker than taking logarithms.
_N_TABULATED = 2**12
_XLOGX = np.arange(_N_TABULATED) * np.log2(np.arange(_N_TABULATED).clip(1))


def weighted_entropy(counts: Array) -> Array:
    """Return the entropy of `counts` times their sum, along the last axis."""
    totals = counts.sum(axis=-1, keepdims=True)
    is_present = counts > _NEGLIGIBLE_SHARE * totals
    ratios = np.divide(totals, counts, out=np.ones(counts.shape), where=is_present)
    entropies: Array = (counts * np.log2(ratios)).sum(axis=-1)
    return entropies


@inner_kernel
def information(counts: Array) -> float:
    """Return the `weighted_entropy` of one vector of counts. Kernels call this version."""
    weight = terms = 0.0
    for count in counts:
        weight += count
        terms += xlogx(count)
    return xlogx(weight) - terms


@inner_kernel
def xlogx(x: float) -> float:
    """Return x * log2(x), or 0 for a negligible x."""
    if 0 <= x < _N_TABULATED and x == int(x):  # A test for 0 first would be hard to predict.
        return float(_XLOGX[int(x)])
    return x * math.log(x) * BITS_PER_NAT if x >= _NEGLIGIBLE_WEIGHT else 0.0
