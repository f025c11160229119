"""Information gain and split information, in bits times weight, for every learner of classes."""

from typing import NamedTuple

from treexml.data.dataset import Array
from treexml.data.entropy import information, xlogx
from treexml.learn.engine.arrays import EQUAL, clear, total
from treexml.learn.engine.splitter import OpenNode
from treexml.learn.engine.table import Table
from treexml.learn.engine.tallies import tally_values
from treexml.runtime.jit import inner_kernel

NO_GAIN = -1.0  # The gain of a feature that allows no split.


class Rating(NamedTuple):
    gain: float  # Over the rows whose value is known.
    split_information: float  # With the unknown weight as one more branch.


@inner_kernel
def split_in_two(weight: float, known: float, left: float) -> float:
    """The split information of two branches, with the unknown weight as a third."""
    return xlogx(weight) - xlogx(weight - known) - (xlogx(left) + xlogx(known - left))


@inner_kernel
def rate_values(table: Table, node: OpenNode, feature: int, min_leaf: float) -> Rating:
    """Rate a branch per value of a nominal feature. Two of them must hold `min_leaf`."""
    column = table.features.column[feature]
    if not table.features.is_listed[feature]:
        first_slot = table.tallied.slots[column]
        branches = node.tally[first_slot : first_slot + table.features.n_values[feature]]
    elif node.lists.starts[column] < node.lists.starts[column + 1]:
        branches = node.buffers.tally[: tally_values(table, node, feature)]
    else:
        return Rating(NO_GAIN, 0.0)
    return _rate_branches(branches, node.weight, min_leaf, node.buffers.left)


@inner_kernel
def _rate_branches(branches: Array, weight: float, min_leaf: float, known: Array) -> Rating:
    n_branches, n_classes = branches.shape
    least, n_large = max(min_leaf - EQUAL, EQUAL), 0
    for branch in range(n_branches):
        if total(branches[branch]) > least:
            n_large += 1
    if n_large < 2:
        return Rating(NO_GAIN, 0.0)
    clear(known)
    cell_terms = branch_terms = 0.0
    for branch in range(n_branches):
        size = 0.0
        for k in range(n_classes):
            count = branches[branch, k]
            size += count
            known[k] += count
            cell_terms += xlogx(count)
        branch_terms += xlogx(size)
    gain = information(known) - branch_terms + cell_terms
    split = xlogx(weight) - branch_terms - xlogx(weight - total(known))
    return Rating(gain if gain >= EQUAL else 0.0, split)
