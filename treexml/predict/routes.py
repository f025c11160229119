"""A tree's splits as lookup tables, to move many records down at once."""

from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array, Dataset
from treexml.tree import ThresholdSplit, Tree

_BYTES_PER_CHUNK = 2**25
_MOST_ROWS_PER_CHUNK = 2**17  # With short steps, threads spend their time waiting for each other.
_STILL_MOVING = 0.7  # Below this part, it pays to set aside the records that have come to rest.


class Table(NamedTuple):
    """A run of records' values of the tested attributes of one kind."""

    values: Array  # Attributes x records. Row 0 is a filler, for the nodes that test none of them.
    row_starts: Array  # By node: where its attribute's row starts, counted in cells.

    def tested_at(self, nodes: Array, records: Array) -> Array:
        places = self.row_starts.take(nodes)
        places += records
        found: Array = self.values.take(places)
        return found


class Cells(NamedTuple):
    numbers: Table
    codes: Table
    n_records: int


class Routes:
    """Each node has a run of slots in one table, and each slot holds the node to go to next.

    A threshold's slots are: missing, low, high. A nominal split's are: missing, then one per value.
    A record that is at a leaf, or has no one branch to take, is sent to the node where it is.
    """

    def __init__(self, tree: Tree) -> None:
        self._numeric = [index for index in tree.tested if not tree.attributes[index].is_coded]
        self._nominal = [index for index in tree.tested if tree.attributes[index].is_coded]
        types = (tree.attributes[index].dtype for index in self._nominal)
        self._code_type = max(types, default=np.dtype(np.int8))
        row_bytes = 8 * len(self._numeric) + self._code_type.itemsize * len(self._nominal)
        row_bytes = max(row_bytes, 8 * tree.outcome.n_outputs)
        self.chunk_length = min(_MOST_ROWS_PER_CHUNK, _BYTES_PER_CHUNK // row_bytes + 1)

        rows = {a: row for kind in (self._numeric, self._nominal) for row, a in enumerate(kind, 1)}
        # By node:
        self._number_rows = np.zeros(len(tree), np.intp)
        self._code_rows = np.zeros(len(tree), np.intp)
        self._thresholds = np.full(len(tree), np.nan)  # NaN is neither low nor high.
        self._first_slots = np.arange(len(tree))
        slots = list(range(len(tree)))  # These serve the leaves.
        for node, split in tree.splits.items():
            children = tree.children[node]
            unplaced = node if split.default is None else children[split.default]
            self._first_slots[node] = len(slots)
            if isinstance(split, ThresholdSplit):
                self._number_rows[node] = rows[split.attribute]
                self._thresholds[node] = split.highest_low
                slots += [unplaced, *children]
                continue
            self._code_rows[node] = rows[split.attribute]
            by_value = [unplaced] * len(tree.attributes[split.attribute].values)
            for value, branch in split.routes.items():
                by_value[value] = children[branch]
            slots += [unplaced, *by_value]
            limits.COUNTS.check(len(slots))
        self._slots = np.array(slots, np.intp)
        if self._nominal:  # A missing value's code is -1, and the filler's too.
            self._first_slots += 1

    def cells(self, data: Dataset, start: int, stop: int) -> Cells:
        length = stop - start
        numbers = np.empty((1 + len(self._numeric), length))
        codes = np.empty((1 + len(self._nominal), length), self._code_type)
        numbers[0], codes[0] = 0, -1
        for table, indexes in ((numbers, self._numeric), (codes, self._nominal)):
            for row, index in enumerate(indexes, 1):
                table[row] = data.array(index, start, stop)
        return Cells(
            Table(numbers, self._number_rows * length),
            Table(codes, self._code_rows * length),
            length,
        )

    def descend(self, cells: Cells, records: Array, nodes: Array) -> Array:
        """Where each record comes to rest, going down from its node."""
        resting, positions = np.empty_like(nodes), np.arange(len(nodes))
        while len(positions):
            before, nodes = nodes, self._step(cells, records, nodes)
            has_moved = nodes != before
            if np.count_nonzero(has_moved) <= _STILL_MOVING * len(nodes):
                resting[positions] = nodes
                moving = np.flatnonzero(has_moved)
                positions, records, nodes = positions[moving], records[moving], nodes[moving]
        return resting

    def _step(self, cells: Cells, records: Array, nodes: Array) -> Array:
        slots = self._first_slots.take(nodes)
        if self._nominal:
            slots += cells.codes.tested_at(nodes, records)
        if self._numeric:
            numbers = cells.numbers.tested_at(nodes, records)
            thresholds = self._thresholds.take(nodes)
            is_low, is_high = numbers <= thresholds, numbers > thresholds
            slots += is_low.view(np.int8) + 2 * is_high.view(np.int8)
        following: Array = self._slots.take(slots)
        return following
