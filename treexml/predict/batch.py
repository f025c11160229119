"""Classifying many records at once, a level of the tree at a time."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.predict.answers import Answers
from treexml.predict.routes import Cells, Routes
from treexml.runtime import cores
from treexml.tree import NO_NODE, ROOT, Tree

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
