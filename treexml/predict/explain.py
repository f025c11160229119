"""Explaining answers: where each record ended, as an XPath into the model file and in words.

A record with missing values may end at thousands of leaves, of which only the heaviest are named.
So such records go down the tree together, a node at a time, and keep only those.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.document.syntax import count_operators
from treexml.errors import counted, visible
from treexml.tree import NO_BRANCH, NO_NODE, ROOT, Tree
from treexml.tree.rules import format_rule

_MAX_PATHS = 16  # Each takes at least six operators.
_MAX_RULES = 3
_MAX_OPERATORS = 100  # Java refuses an XPath with more, unless jdk.xml.xpathExprOpLimit is raised.
_RECORDS_PER_CHUNK = 2**14


class _Trace(NamedTuple):
    """How one record went down the tree."""

    heaviest: list[tuple[int, float]]  # Its heaviest ends, each with its share, the largest first.
    n_ends: int
    unplaced: list[int]  # The attributes for which some split on the way had no branch.


class Explainer:
    """Explains a batch of records. `ends` has the node of each, as `Answers` gives it."""

    def __init__(self, tree: Tree, data: Dataset, ends: Array) -> None:
        self._tree, self._data, self._ends = tree, data, ends

    def heaviest_ends(self) -> list[int]:
        return [trace.heaviest[0][0] for trace in self._traces(1)]

    def paths(self, locate: Callable[[int, int], str]) -> list[str]:
        """Return each record's XPath. `locate` gives that of a node, within so many operators."""
        locate = cache(locate)
        return [_format_path(trace, locate) for trace in self._traces(_MAX_PATHS)]

    def reasons(self) -> list[str]:
        rule = cache(partial(_format_rule, self._tree))
        return [_format_reason(self._tree, trace, rule) for trace in self._traces(_MAX_RULES)]

    def _traces(self, most: int) -> Iterator[_Trace]:
        """Yield each record's trace, with up to `most` of its ends."""
        others = self._trace_incomplete(most)
        for end, is_complete in zip(self._ends.tolist(), self._is_complete.tolist(), strict=True):
            yield _Trace([(end, 1.0)], 1, []) if is_complete else next(others)

    @cached_property
    def _is_complete(self) -> Array:
        """By record: whether it is sure to have a branch at every split."""
        is_complete = np.full(len(self._data), not self._tree.has_gaps)
        for index in self._tree.tested:
            cells = self._data.array(index)
            is_complete &= cells >= 0 if self._tree.attributes[index].is_coded else ~np.isnan(cells)
        return is_complete

    def _trace_incomplete(self, most: int) -> Iterator[_Trace]:
        rows = np.flatnonzero(~self._is_complete)
        for start in range(0, len(rows), _RECORDS_PER_CHUNK):
            chunk = rows[start : start + _RECORDS_PER_CHUNK]
            first, stop = int(chunk[0]), int(chunk[-1]) + 1
            columns = {
                i: self._data.array(i, first, stop)[chunk - first] for i in self._tree.tested
            }
            tracer = _Tracer(len(chunk), most)
            tracer.descend(self._tree, columns)
            yield from tracer.traces()


class _Tracer:
    """Sends some records down a tree, and collects their traces."""

    def __init__(self, n_records: int, most: int) -> None:
        # Records x `most`: the heaviest ends so far, the largest first.
        self._nodes = np.full((n_records, most), NO_NODE)
        self._shares = np.full((n_records, most), -1.0)
        # By record:
        self._least_shares = np.full(n_records, -1.0)  # What a further end must exceed.
        self._n_ends = np.zeros(n_records, np.intp)
        self._unplaced: list[list[int]] = [[] for _ in range(n_records)]
        # By attribute and record: whether `_unplaced` has it.
        self._is_listed: dict[int, Array] = defaultdict(lambda: np.zeros(n_records, bool))

    def descend(self, tree: Tree, columns: dict[int, Array]) -> None:
        """Visit the nodes that the records reach, in document order."""
        n_records = len(self._n_ends)
        waiting = [(ROOT, np.arange(n_records), np.ones(n_records))]
        while waiting:
            node, records, shares = waiting.pop()
            if (split := tree.splits.get(node)) is None:
                self._add_end(node, records, shares)
                continue
            branches = split.branches(columns[split.attribute][records])
            is_unplaced = branches == NO_BRANCH
            self._add_unplaced(split.attribute, records[is_unplaced])
            if tree.stops_at(node):
                self._add_end(node, records[is_unplaced], shares[is_unplaced])
            for branch, child in reversed(list(enumerate(tree.children[node]))):
                goes, share = branches == branch, tree.shares[child]
                if share:
                    goes |= is_unplaced
                if goes.any():
                    divided = np.where(is_unplaced, shares * share, shares)
                    waiting.append((child, records[goes], divided[goes]))

    def _add_unplaced(self, attribute: int, records: Array) -> None:
        is_listed = self._is_listed[attribute]
        new = records[~is_listed[records]]
        is_listed[new] = True
        for record in new.tolist():
            self._unplaced[record].append(attribute)

    def _add_end(self, node: int, records: Array, shares: Array) -> None:
        self._n_ends[records] += 1
        is_heavier = shares > self._least_shares[records]
        if not is_heavier.any():
            return
        records = records[is_heavier]
        self._nodes[records, -1], self._shares[records, -1] = node, shares[is_heavier]
        order = records[:, None], np.argsort(-self._shares[records], axis=1, kind="stable")
        self._nodes[records], self._shares[records] = self._nodes[order], self._shares[order]
        self._least_shares[records] = self._shares[records, -1]

    def traces(self) -> Iterator[_Trace]:
        for record, n_ends in enumerate(self._n_ends.tolist()):
            nodes, shares = self._nodes[record, :n_ends], self._shares[record, :n_ends]
            heaviest = list(zip(nodes.tolist(), shares.tolist(), strict=True))
            yield _Trace(heaviest, n_ends, self._unplaced[record])


def _format_path(trace: _Trace, locate: Callable[[int, int], str]) -> str:
    """Return one XPath that selects the nodes where a record ends.

    If there are several, each carries its weight in a predicate that is always true. Another such
    predicate says how many lighter leaves were left out.
    """
    if trace.n_ends == 1:
        return locate(trace.heaviest[0][0], _MAX_OPERATORS)
    shown, left_out = sorted(trace.heaviest), ""
    if n_left_out := trace.n_ends - len(shown):
        rest = 1 - sum(share for _, share in shown)
        leaves = counted(n_left_out, "lighter leaf", "lighter leaves")
        left_out = f"['left out: {leaves} with {rest:.1%} of the record']"

    def union(operators_each: int) -> str:
        paths = (f"{locate(node, operators_each)}['weight {share:.6g}']" for node, share in shown)
        return " | ".join(paths) + left_out

    if count_operators(in_full := union(_MAX_OPERATORS)) <= _MAX_OPERATORS:
        return in_full
    return union(_MAX_OPERATORS // len(shown) - count_operators("[] |"))


def _format_reason(tree: Tree, trace: _Trace, rule: Callable[[int], str]) -> str:
    """Describe the rule that gave the answer, and any missing value that mattered."""
    end = trace.heaviest[0][0]
    if not trace.unplaced:
        return rule(end)
    names = [visible(tree.attributes[index].name) for index in trace.unplaced]
    missing = f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'} missing"
    if end == ROOT:
        return f"{missing}, so the record stops at the root"
    if trace.n_ends == 1:
        verb = "stops at" if end in tree.splits else "follows"
        return f"{missing}, so the record {verb}: {rule(end)}"
    rules = [
        f"{share:.0%} leaf {tree.leaf_numbers[node]} ({rule(node)})"
        for node, share in trace.heaviest
    ]
    if n_left_out := trace.n_ends - len(rules):
        rules.append(f"and {n_left_out:,} more")
    return f"{missing}, so {trace.n_ends:,} leaves share the record: {'; '.join(rules)}"


def _format_rule(tree: Tree, node: int) -> str:
    return format_rule(tree, node) + (", where the answer is fixed" if node in tree.fixed else "")
