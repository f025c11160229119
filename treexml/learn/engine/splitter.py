"""What passes between the grower and an algorithm's choice of split."""

from typing import NamedTuple, Protocol

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import Ragged
from treexml.learn.engine.table import MOST_TALLIED_VALUES, Table
from treexml.runtime.jit import kernel

NO_FEATURE = -1


class Buffers(NamedTuple):
    """Memory that a splitter may overwrite, so that it need not allocate for each feature."""

    left: Array  # float64 [n_statistics]
    right: Array  # float64 [n_statistics]
    tally: Array  # float64 [most values of a feature, n_statistics]
    codes: Array  # int64 [most values of a feature]: the value that each row of `tally` is for.


class OpenNode(NamedTuple):
    """What a splitter is told of the node to split."""

    weight: float
    statistics: Array  # float64 [n_statistics]
    tally: Array  # float64 [n_slots, n_statistics]: of the tallied features.
    lists: Ragged  # int64: the sorted entries of each listed feature.
    weights: Array  # float64 [n rows here]: by the position that an entry gives.
    targets: Array  # [n rows here]: the class or number, likewise.
    evidence: Array  # float64 [any, n_statistics]: from the parent's `SplitInfo`; none at the root.
    buffers: Buffers


class SplitInfo(NamedTuple):
    """A number is cut in two. A nominal feature gets two groups, or else a branch per value."""

    feature: int  # NO_FEATURE leaves the node a leaf.
    threshold: int  # For a number: the highest code that takes branch 0.
    route: Array  # int8 [n_values], for two groups: the branch of each value. Otherwise empty.
    evidence: Array  # float64 [any, n_statistics]: whatever the splitter wants the children told.
    missing_branch: int  # EVERY_BRANCH or, in a split in two, the one that missing values take.


class Splitter(Protocol):
    """A named tuple of an algorithm's settings. The grower is compiled once for each class."""

    def choose_split(self, table: Table, node: OpenNode) -> SplitInfo:
        """A kernel. It may be running in several threads at once."""


@kernel
def make_buffers(table: Table) -> Buffers:
    most_values, n_statistics = MOST_TALLIED_VALUES, table.target.n_statistics
    for n_values in table.features.n_values:
        most_values = max(most_values, n_values)
    return Buffers(
        left=np.zeros(n_statistics),
        right=np.zeros(n_statistics),
        tally=np.zeros((most_values, n_statistics)),
        codes=np.zeros(most_values, np.int64),
    )
