"""Classifying many records at once, a level of the tree at a time.

A tree's splits as lookup tables, to move many records down at once.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array, Dataset
from treexml.predict.walk import Answers
from treexml.runtime import cores
from treexml.tree import NO_NODE, ROOT, ThresholdSplit, Tree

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


_MOST_PIECES = 2**17  # Missing values multiply records, so they are shared out this many at a time.


class Pieces(NamedTuple):
    """Records, or parts of them, each at a node."""

    records: Array
    nodes: Array
    parts: Array

    def take(self, chosen: Array | slice) -> "Pieces":
        return Pieces(self.records[chosen], self.nodes[chosen], self.parts[chosen])


class BatchPredictor:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._routes = tree, Routes(tree)
        # The children that get a share of an unplaced record, parent by parent.
        parents = np.array(tree.parents)
        sharers = np.flatnonzero(tree.shares)[1:]
        self._sharers = sharers[np.argsort(parents[sharers], kind="stable")]
        self._n_sharers = np.bincount(parents[sharers], minlength=len(tree))
        self._first_sharers = np.cumsum(self._n_sharers) - self._n_sharers

    def answers(self, data: Dataset) -> Answers:
        chunks = self._chunks(data)
        parts = cores.mapped(lambda chunk: self._answers(data, chunk), chunks, len(chunks) > 1)
        return Answers.joined(parts)

    def arrivals(self, data: Dataset) -> Iterator[Pieces]:
        """Every node where a part of a record ends, in no set order."""
        for chunk in self._chunks(data):
            for pieces in self._arrivals(self._routes.cells(data, chunk.start, chunk.stop)):
                yield pieces._replace(records=pieces.records + chunk.start)

    def _chunks(self, data: Dataset) -> list[range]:
        """Runs of rows, of about equal length so that the threads end together."""
        n_chunks = max(1, ceil(len(data) / self._routes.chunk_length))
        bounds = (len(data) * number // n_chunks for number in range(n_chunks + 1))
        return [range(start, stop) for start, stop in pairwise(bounds)]

    def _answers(self, data: Dataset, chunk: range) -> Answers:
        ends = np.full(len(chunk), NO_NODE)
        sums = np.zeros((self._tree.outcome.n_outputs, len(chunk)))
        for pieces in self._arrivals(self._routes.cells(data, chunk.start, chunk.stop)):
            is_whole = pieces.parts == 1
            if is_whole.all():
                ends[pieces.records] = pieces.nodes
                continue
            ends[pieces.records[is_whole]] = pieces.nodes[is_whole]
            for of_output, by_node in zip(sums, self._tree.answers.T, strict=True):
                np.add.at(of_output, pieces.records, pieces.parts * by_node[pieces.nodes])
        return Answers(ends, sums.T[ends == NO_NODE])

    def _arrivals(self, cells: Cells) -> Iterator[Pieces]:
        n_records = cells.n_records
        pieces = Pieces(np.arange(n_records), np.full(n_records, ROOT), np.ones(n_records))
        unplaced: list[Pieces] = []
        while True:
            nodes = self._routes.descend(cells, pieces.records, pieces.nodes)
            pieces, goes_on = pieces._replace(nodes=nodes), self._n_sharers.take(nodes) > 0
            if goes_on.any():
                unplaced.append(pieces.take(np.flatnonzero(goes_on)))
                pieces = pieces.take(np.flatnonzero(~goes_on))
            yield pieces
            if not unplaced:
                return
            pieces = self._share_out(unplaced)

    def _share_out(self, unplaced: list[Pieces]) -> Pieces:
        """Take as many of the latest unplaced pieces as fit, and part them among the branches."""
        pieces = unplaced.pop()
        counts = self._n_sharers[pieces.nodes]
        n_fitting = max(1, int(np.searchsorted(np.cumsum(counts), _MOST_PIECES)))
        if n_fitting < len(counts):
            unplaced.append(pieces.take(slice(n_fitting, None)))
            counts = counts[:n_fitting]
        copies = pieces.take(np.repeat(np.arange(len(counts)), counts))
        ranks = np.arange(len(copies.nodes)) - np.repeat(np.cumsum(counts) - counts, counts)
        children = self._sharers[self._first_sharers[copies.nodes] + ranks]
        return Pieces(copies.records, children, copies.parts * self._tree.shares[children])
