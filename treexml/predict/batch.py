"""The batch predictor, which moves many records down a tree at once, one level per step.

The splits are compiled into a transition table, so that a step is a few NumPy lookups. A record
that is unplaced at a split is divided into weighted pieces, which go on down separately. Large data
sets are cut into chunks of rows, which run in threads.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.dataset import Array, Dataset
from treexml.predict.walk import Answers
from treexml.runtime import jobs
from treexml.tree import NO_NODE, ROOT, KnownSplit, SubsetSplit, ThresholdSplit, Tree

_BYTES_PER_CHUNK = 2**25
# Chunks are large, because with short array operations the threads mostly wait for each other.
MAX_ROWS_PER_CHUNK = 2**17
# Missing values multiply records, so at most this many pieces are made at a time.
MAX_PIECES = 2**17
# Once no more than this share of the records still moves, it pays to set the others aside.
_MIN_MOVING_SHARE = 0.7


class _ValueMatrix(NamedTuple):
    """A chunk's values of the tested attributes of one kind: numbers, or codes."""

    values: Array  # Attributes x records. Row 0 is a filler, for the nodes that test none of them.
    row_starts: Array  # By node: where its attribute's row starts, counted in cells.

    def gather(self, nodes: Array, records: Array) -> Array:
        """Return, for each record, its value of the attribute that its node tests."""
        offsets = self.row_starts.take(nodes)
        offsets += records
        found: Array = self.values.take(offsets)
        return found


class _ChunkValues(NamedTuple):
    numbers: _ValueMatrix
    codes: _ValueMatrix


class _Transitions:
    """A tree's splits as one table. Each node has a run of entries, which hold the next node.

    The entries for a number are: missing, low, high. Those for a code are: unseen, missing, then
    one per value. A node's offset is that of "missing". A record stays where it is if it is at a
    leaf, or has no single branch to take.
    """

    def __init__(self, tree: Tree) -> None:
        self._numeric = [index for index in tree.tested if not tree.attributes[index].is_coded]
        self._nominal = [index for index in tree.tested if tree.attributes[index].is_coded]
        types = (tree.attributes[index].dtype for index in self._nominal)
        self._code_type = max(types, default=np.dtype(np.int8))
        row_bytes = 8 * len(self._numeric) + self._code_type.itemsize * len(self._nominal)
        row_bytes = max(row_bytes, 8 * tree.outcome.n_outputs)
        self.chunk_length = min(MAX_ROWS_PER_CHUNK, _BYTES_PER_CHUNK // row_bytes + 1)

        # Each attribute's row in the value matrix of its kind.
        rows = {a: row for kind in (self._numeric, self._nominal) for row, a in enumerate(kind, 1)}
        # By node:
        self._number_rows = np.zeros(len(tree), np.intp)
        self._code_rows = np.zeros(len(tree), np.intp)
        self._thresholds = np.full(len(tree), np.nan)  # NaN is neither low nor high.
        self._offsets = np.arange(len(tree))
        next_nodes = list(range(len(tree)))  # A leaf's one entry leads back to itself.
        for node, split in tree.splits.items():
            children = tree.children[node]
            unplaced = node if split.default is None else children[split.default]
            attribute = tree.attributes[split.attribute]
            if not attribute.is_coded:
                self._offsets[node] = len(next_nodes)
                self._number_rows[node] = rows[split.attribute]
                # For a known split, every number is low.
                self._thresholds[node] = (
                    split.highest_low if isinstance(split, ThresholdSplit) else np.inf
                )
                next_nodes += [unplaced, *children]
                continue
            self._offsets[node] = len(next_nodes) + 1
            self._code_rows[node] = rows[split.attribute]
            unseen = children[0] if isinstance(split, KnownSplit) else unplaced
            by_value = [unseen] * len(attribute.values)
            if isinstance(split, SubsetSplit):
                for value, branch in split.routes.items():
                    by_value[value] = children[branch]
            next_nodes += [unseen, unplaced, *by_value]
            limits.COUNTS.check(len(next_nodes))
        self._next_nodes = np.array(next_nodes, np.intp)
        if self._nominal:  # The code of a missing value, and of the filler, is -1.
            self._offsets += 1

    def load_chunk(self, data: Dataset, start: int, stop: int) -> _ChunkValues:
        """Copy the tested columns of a range of rows into matrices."""
        length = stop - start
        numbers = np.empty((1 + len(self._numeric), length))
        codes = np.empty((1 + len(self._nominal), length), self._code_type)
        numbers[0], codes[0] = 0, -1
        for matrix, indexes in ((numbers, self._numeric), (codes, self._nominal)):
            for row, index in enumerate(indexes, 1):
                matrix[row] = data.array(index, start, stop)
        return _ChunkValues(
            _ValueMatrix(numbers, self._number_rows * length),
            _ValueMatrix(codes, self._code_rows * length),
        )

    def descend(self, values: _ChunkValues, records: Array, nodes: Array) -> Array:
        """Move each record down from its node, and return the nodes where they stop."""
        final_nodes, positions = np.empty_like(nodes), np.arange(len(nodes))
        while len(positions):
            before, nodes = nodes, self._step(values, records, nodes)
            has_moved = nodes != before
            if np.count_nonzero(has_moved) <= _MIN_MOVING_SHARE * len(nodes):
                final_nodes[positions] = nodes
                moving = np.flatnonzero(has_moved)
                positions, records, nodes = positions[moving], records[moving], nodes[moving]
        return final_nodes

    def _step(self, values: _ChunkValues, records: Array, nodes: Array) -> Array:
        entries = self._offsets.take(nodes)
        if self._nominal:
            entries += values.codes.gather(nodes, records)
        if self._numeric:
            numbers = values.numbers.gather(nodes, records)
            thresholds = self._thresholds.take(nodes)
            is_low, is_high = numbers <= thresholds, numbers > thresholds
            entries += is_low.view(np.int8) + 2 * is_high.view(np.int8)
        next_nodes: Array = self._next_nodes.take(entries)
        return next_nodes


class Pieces(NamedTuple):
    """Records, or fractions of records, each at a node. The arrays have one item per piece."""

    records: Array
    nodes: Array
    fractions: Array  # The fraction of its record that each piece is.

    def take(self, chosen: Array | slice) -> "Pieces":
        return Pieces(self.records[chosen], self.nodes[chosen], self.fractions[chosen])


class BatchPredictor:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._transitions = tree, _Transitions(tree)
        # The children that receive a share of an unplaced record, grouped by parent.
        parents = np.array(tree.parents)
        receivers = np.flatnonzero(tree.shares)[1:]
        self._receivers = receivers[np.argsort(parents[receivers], kind="stable")]
        self._n_receivers = np.bincount(parents[receivers], minlength=len(tree))
        self._first_receivers = np.cumsum(self._n_receivers) - self._n_receivers

    def answers(self, data: Dataset) -> Answers:
        chunks = self._chunks(data)
        results = jobs.map_in_order(
            lambda chunk: self._answers(data, chunk), chunks, len(chunks) > 1
        )
        return Answers.concatenate(results)

    def arrivals(self, data: Dataset) -> Iterator[Pieces]:
        """Yield every piece of every record at the node where it ends, in no particular order."""
        for chunk in self._chunks(data):
            for pieces in self._arrivals(data, chunk):
                yield pieces._replace(records=pieces.records + chunk.start)

    def _chunks(self, data: Dataset) -> list[range]:
        """Cut the rows into ranges of about equal length, so that the threads finish together."""
        n_chunks = max(1, ceil(len(data) / self._transitions.chunk_length))
        bounds = (len(data) * number // n_chunks for number in range(n_chunks + 1))
        return [range(start, stop) for start, stop in pairwise(bounds)]

    def _answers(self, data: Dataset, chunk: range) -> Answers:
        tree, ends = self._tree, np.full(len(chunk), NO_NODE)
        # The answers come first and the votes last. Without fixed leaves they are the same rows.
        averaged = [*tree.answers.T, *(() if tree.votes is tree.answers else tree.votes.T)]
        sums = np.zeros((len(averaged), len(chunk)))
        for pieces in self._arrivals(data, chunk):
            is_undivided = pieces.fractions == 1
            if is_undivided.all():
                ends[pieces.records] = pieces.nodes
                continue
            ends[pieces.records[is_undivided]] = pieces.nodes[is_undivided]
            for output_sums, by_node in zip(sums, averaged, strict=True):
                np.add.at(output_sums, pieces.records, pieces.fractions * by_node[pieces.nodes])
        shared, n_outputs = sums.T[ends == NO_NODE], tree.outcome.n_outputs
        blends = np.ascontiguousarray(shared[:, :n_outputs])
        return Answers(ends, blends, tree.outcome.decide(shared[:, -n_outputs:]))

    def _arrivals(self, data: Dataset, chunk: range) -> Iterator[Pieces]:
        """Like `arrivals`, for one chunk, with the records numbered from its start."""
        values = self._transitions.load_chunk(data, chunk.start, chunk.stop)
        n_records = len(chunk)
        pieces = Pieces(np.arange(n_records), np.full(n_records, ROOT), np.ones(n_records))
        unplaced: list[Pieces] = []
        while True:
            nodes = self._transitions.descend(values, pieces.records, pieces.nodes)
            pieces = pieces._replace(nodes=nodes)
            goes_on = self._n_receivers.take(nodes) > 0
            if goes_on.any():
                unplaced.append(pieces.take(np.flatnonzero(goes_on)))
                pieces = pieces.take(np.flatnonzero(~goes_on))
            yield pieces
            if not unplaced:
                return
            pieces = self._spread(unplaced)

    def _spread(self, unplaced: list[Pieces]) -> Pieces:
        """Divide the newest unplaced pieces among their branches, up to about MAX_PIECES."""
        pieces = unplaced.pop()
        counts = self._n_receivers[pieces.nodes]
        n_fitting = max(1, int(np.searchsorted(np.cumsum(counts), MAX_PIECES)))
        if n_fitting < len(counts):
            unplaced.append(pieces.take(slice(n_fitting, None)))
            counts = counts[:n_fitting]
        copies = pieces.take(np.repeat(np.arange(len(counts)), counts))
        # Each copy's position among the copies of its piece picks the child that it goes to.
        ranks = np.arange(len(copies.nodes)) - np.repeat(np.cumsum(counts) - counts, counts)
        children = self._receivers[self._first_receivers[copies.nodes] + ranks]
        return Pieces(copies.records, children, copies.fractions * self._tree.shares[children])
