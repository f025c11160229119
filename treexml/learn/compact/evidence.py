"""A node's counts for one feature, blended with what its ancestors' rows would predict."""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.compact.bins import Bins
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.splitter import OpenNode
from treexml.runtime.jit import inner_kernel, kernel

_BORROWED_ROWS = 100.0  # What the ancestors' evidence weighs against a node's own rows,
_INHERITED_ROWS = 3.0  # and against its rows of one class, in what it hands down.
NOTHING_TO_BORROW = -1.0  # In a feature's first bin of `handed_down`.


class Evidence(NamedTuple):
    """For one node. The arrays after `handed_down` are overwritten for each feature."""

    present: Array  # int64 [n_present]: the classes that the node holds.
    borrowed: float  # The ancestors' part of `counts`.
    handed_down: Array  # float64 [n_bins, n_classes]: P(bin given class), for the children.
    counts: Array  # float64 [most values, n_present]
    missing: Array  # float64 [n_present]: the node's own rows that have no value.
    sizes: Array  # float64 [most values]: the node's own weight.
    order: Array  # int64 [most values]: the values that some row holds.
    positions: Array  # float64 [most values]: the keys by which to sort those.
    sides: Array  # float64 [2, n_present]


@kernel
def make_evidence(bins: Bins, node: OpenNode) -> Evidence:
    n_classes, most_values = len(node.statistics), len(node.buffers.codes)
    present, n_present = np.empty(n_classes, np.int64), 0
    for k in range(n_classes):
        if node.statistics[k] > 0:
            present[n_present] = k
            n_present += 1
    return Evidence(
        present=present[:n_present],
        borrowed=_BORROWED_ROWS / (_BORROWED_ROWS + node.weight),
        handed_down=np.empty((len(bins.tops), n_classes)),
        counts=np.empty((most_values, n_present)),
        missing=np.empty(n_present),
        sizes=np.empty(most_values),
        order=np.empty(most_values, np.int64),
        positions=np.empty(most_values),
        sides=np.empty((2, n_present)),
    )


@inner_kernel
def list_held(tally: Array, evidence: Evidence) -> int:
    """Fill in `sizes` and `order`, and say how many values some row holds."""
    n_held = 0
    for value in range(len(tally)):
        size = 0.0
        for k in evidence.present:
            size += tally[value, k]
        evidence.sizes[value] = size
        if size > EQUAL:
            evidence.order[n_held] = value
            n_held += 1
    return n_held


@inner_kernel
def blend(node: OpenNode, tally: Array, first_bin: int, end_bin: int, evidence: Evidence) -> None:
    """Fill in `counts` and `missing`, and the feature's bins of `handed_down`."""
    inherited, handed_down = (
        node.evidence[first_bin:end_bin],
        evidence.handed_down[first_bin:end_bin],
    )
    for column, k in enumerate(evidence.present):
        known = 0.0
        for value in range(len(tally)):
            known += tally[value, k]
        evidence.missing[column] = max(node.statistics[k] - known, 0.0)
        borrows = len(inherited) > 0 and inherited[0, k] != NOTHING_TO_BORROW
        for value in range(len(tally)):
            count = tally[value, k]
            if borrows:
                frequency = inherited[value, k]
            else:
                frequency = (count + EQUAL / len(tally)) / (known + EQUAL)
            evidence.counts[value, column] = count + evidence.borrowed * (frequency * known - count)
            if len(handed_down):
                handed_down[value, k] = (count + _INHERITED_ROWS * frequency) / (
                    known + _INHERITED_ROWS
                )
