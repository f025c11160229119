"""What the splitters for classes and for numbers share: prices, and routes for groups of values."""

import math

from treexml.data.dataset import Array
from treexml.data.entropy import BITS_PER_NAT
from treexml.runtime.jit import inner_kernel

MISSING_BRANCH_PRICE = 4.0  # The bits that a branch of their own must gain for missing values.


@inner_kernel
def grouping_price(n_values: int, is_ordered: bool) -> float:
    """The bits that it takes to name one of the ways to part two or more values in two."""
    if is_ordered:
        return math.log(n_values - 1) * BITS_PER_NAT
    return n_values - 1 + math.log(1 - 0.5 ** float(n_values - 1)) * BITS_PER_NAT


@inner_kernel
def write_route(
    route: Array, codes: Array, held: Array, n_left: int, other_branch: int, is_ordered: bool
) -> None:
    """The first `n_left` of the `held` indices into `codes` take branch 0, and the rest branch 1.

    Values that no row holds go by their position if that counts, and else take `other_branch`.
    """
    if is_ordered:
        last_left = (codes[held[n_left - 1]] + codes[held[n_left]]) // 2
        for code in range(len(route)):
            route[code] = code > last_left
        return
    for code in range(len(route)):
        route[code] = other_branch
    for position in range(len(held)):
        route[codes[held[position]]] = position >= n_left
