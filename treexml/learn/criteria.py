"""Information gain and split information, in bits times weight."""

import math

from treexml.data.dataset import Array
from treexml.learn.nodes import total
from treexml.learn.settings import EQUAL
from treexml.runtime.jit import inner_kernel

BITS_PER_NAT = 1 / math.log(2)


@inner_kernel
def fill_logs(logs: Array) -> None:
    logs[0] = 0
    for n in range(1, len(logs)):
        logs[n] = n * math.log(n) * BITS_PER_NAT


@inner_kernel
def xlogx(x: float, logs: Array) -> float:
    if x < len(logs) and x == int(x) and x >= 0:
        looked_up: float = logs[int(x)]
        return looked_up
    return x * math.log(x) * BITS_PER_NAT if x >= EQUAL else 0.0


@inner_kernel
def information(counts: Array, logs: Array) -> float:
    """The entropy of `counts`, times their sum."""
    weight = terms = 0.0
    for count in counts:
        weight += count
        terms += xlogx(count, logs)
    return xlogx(weight, logs) - terms


@inner_kernel
def split_in_two(weight: float, known: float, left: float, logs: Array) -> float:
    """The split information of two branches, with the unknown weight as a third."""
    split = xlogx(weight, logs) - xlogx(weight - known, logs)
    return split - (xlogx(left, logs) + xlogx(known - left, logs))


@inner_kernel
def rate_branches(
    branches: Array, weight: float, min_leaf: float, known: Array, logs: Array
) -> tuple[float, float]:
    """The gain and split information of a branches x classes table, at a node of `weight`.

    The gain is -1 unless two branches hold `min_leaf`. `known` is room for one row of the table.
    """
    n_branches, n_classes = branches.shape
    n_large = 0
    for branch in range(n_branches):
        n_large += total(branches[branch]) > max(min_leaf - EQUAL, EQUAL)
    if n_large < 2:
        return -1.0, 0.0
    for k in range(n_classes):
        known[k] = 0
    cell_terms = branch_terms = 0.0
    for branch in range(n_branches):
        size = 0.0
        for k in range(n_classes):
            size += branches[branch, k]
            known[k] += branches[branch, k]
            cell_terms += xlogx(branches[branch, k], logs)
        branch_terms += xlogx(size, logs)
    gain = information(known, logs) - branch_terms + cell_terms
    split = xlogx(weight, logs) - branch_terms - xlogx(weight - total(known), logs)
    return gain if gain >= EQUAL else 0.0, split
