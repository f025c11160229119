"""Warnings about a column that tells the target too well: a leak, or subjects that repeat.

Both are found by sorting the rows by the column, and comparing each row's target with the next
one's. That is the error of a nearest-neighbour rule, so a column gains nothing by memorising rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset, SparseColumn
from treexml.data.groups import find_copies, may_hold_subjects
from treexml.errors import listing, option, quoted

_FIRST_LOOK = 2_000  # This many rows rule out nearly every column, at little cost.
_FEWEST_CHANGES = 20  # Unless chance would change the target this often, few changes mean nothing.
# A leak leaves at most this share of the differences that chance would, for classes and a number.
_LEAK_OF_CLASSES, _LEAK_OF_NUMBER = 0.1, 0.005
_MOST_CHANGES = 0.025  # Of all neighbours. Each wrong class makes two, so about 99% are right.
_MOST_VALUES_PER_ORIGINAL = 0.8  # Per row that is no copy, in a column of subjects.


class _Neighbours(NamedTuple):
    """For each row but the last, in the order of one column: how it compares with the next row."""

    repeats: Array  # bool: whether the column has the same value.
    differences: Array  # For classes, 1 if they differ. For a number, the squared step in rank.


class _Target:
    """The known values of the target, in an order that owes nothing to that of the file."""

    def __init__(self, data: Dataset, index: int) -> None:
        self.rows = np.random.RandomState(0).permutation(np.flatnonzero(data.known(index)))
        self._data, self.is_coded = data, data.attributes[index].is_coded
        _, codes, counts = np.unique(
            data.array(index)[self.rows], return_inverse=True, return_counts=True
        )
        self._values = codes if self.is_coded else (counts.cumsum() - counts / 2)[codes]
        self._n_values = len(counts)
        self.change_rate = 1 - float(((counts / len(codes)) ** 2).sum())  # Between random rows.

    def neighbours(self, column: int, n_rows: int | None = None) -> _Neighbours:
        cells = self._data.array(column)[self.rows[:n_rows]]
        if self._data.attributes[column].kind == "nominal":
            # Labels may be listed class by class, and a tree cannot use their order.
            cells = np.random.RandomState(0).permutation(int(cells.max(initial=0)) + 2)[cells]
        order = np.argsort(cells, kind="stable")
        steps = np.diff(self._values[order])
        repeats = cells[order][1:] == cells[order][:-1]
        return _Neighbours(repeats, steps != 0 if self.is_coded else steps**2)

    def is_given_away(self, neighbours: _Neighbours) -> bool:
        differences = neighbours.differences
        if not self.is_coded:
            by_chance = 2 * self._values[: len(differences) + 1].var()
            return bool(differences.mean() <= _LEAK_OF_NUMBER * by_chance)
        n_changes = differences.sum() - (self._n_values - 1)  # Even a copy changes once per class.
        most = min(_LEAK_OF_CLASSES * self.change_rate, _MOST_CHANGES)
        return bool(n_changes <= most * len(differences))


def leak_warnings(
    data: Dataset, target_index: int, features: list[int], may_group: bool
) -> Iterator[str]:
    """Yield a warning if some of `features` may be leaks and, if `may_group`, may hold subjects."""
    target, name = _Target(data, target_index), quoted(data.attributes[target_index].name)
    if target.change_rate * len(target.rows) < _FEWEST_CHANGES or len(features) < 2:
        return
    leaks, subjects = [], []
    for index in features:
        if isinstance(data.columns[index], SparseColumn):
            continue
        first, attribute = target.neighbours(index, _FIRST_LOOK), data.attributes[index]
        is_steady = may_group and not first.differences[first.repeats].any()
        if is_steady and _holds_subjects(data, index, target):
            subjects.append(index)
        elif target.is_given_away(first) and target.is_given_away(target.neighbours(index)):
            leaks += [attribute.name] if attribute.is_testable else []
    if leaks:
        which = quoted(leaks[0]) if len(leaks) == 1 else f"each of {listing(leaks)}"
        yield (
            f"{which} all but gives away the target {name}, so it may be a leak; if it is not known"
            f" before the target is, pass {option('ignore', leaks[0])}"
        )
    if subjects and (copies := find_copies(data, target_index)) is not None:
        # A column whose values repeat only in copies tells of no subjects.
        most = _MOST_VALUES_PER_ORIGINAL * len(np.unique(copies))
        subjects = [index for index in subjects if len(np.unique(data.array(index))) < most]
    if subjects:
        column = max((data.attributes[i] for i in subjects), key=lambda a: a.is_coded).name
        yield (
            f"the target {name} never changes among rows with the same {quoted(column)}; if such"
            f" rows are one subject's, scores flatter unless you pass {option('group', column)}"
        )


def _holds_subjects(data: Dataset, index: int, target: _Target) -> bool:
    """Whether a column has the shape of subjects, and the target never changes within a value."""
    if not may_hold_subjects(data, index):
        return False
    repeats, differences = neighbours = target.neighbours(index)
    # A number that the target follows, in a few long runs or smoothly, is no subject's number.
    is_cause = not data.attributes[index].is_coded and (
        differences.sum() < _FEWEST_CHANGES if target.is_coded else target.is_given_away(neighbours)
    )
    by_chance = target.change_rate * repeats.sum()
    return bool(by_chance >= _FEWEST_CHANGES and not is_cause and not differences[repeats].any())
