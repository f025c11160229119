"""Entropy in bits, times weight. In that form the entropies of a split's branches add up."""

import numpy as np

from treexml.data.dataset import Array

_NEGLIGIBLE_SHARE = 1e-12  # Subtracting weights leaves such crumbs behind.


def weighted_entropy(counts: Array) -> Array:
    """The entropy of `counts` times their sum, along the last axis."""
    totals = counts.sum(axis=-1, keepdims=True)
    is_held = counts > _NEGLIGIBLE_SHARE * totals
    ratios = np.divide(totals, counts, out=np.ones(counts.shape), where=is_held)
    found: Array = (counts * np.log2(ratios)).sum(axis=-1)
    return found
