"""Warnings about a column that tells the target too well: a leak, or subjects that repeat.

Both are found by sorting the rows by the column, and comparing each row's target with the next
one's. That is the error of a nearest-neighbour rule, so a column gains nothing by memorising rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset, SparseColumn
from treexml.data.groups import find_copies, may_hold_subjects, random_bits
from treexml.errors import listing, option, quoted

_FIRST_LOOK = 2_000  # This many rows rule out nearly every column, at little cost.
_FEWEST_CHANGES = 20  # Unless chance would change the target this often, few changes mean nothing.
# A leak leaves at most this share of the differences that chance would, for classes and a number.
_LEAK_OF_CLASSES, _LEAK_OF_NUMBER = 0.1, 0.005
_MOST_CHANGES = 0.025  # Of all neighbours. Each wrong class makes two, so about 99% are right.
_LEAST_REPEATS = 0.85  # Of all neighbours. Labels with fewer rows each are rather names.
_MOST_VALUES_PER_ORIGINAL = 0.8  # Per row that is no copy, in a column of subjects.


class _Neighbours(NamedTuple):
    """For each row but the last, in the order of one column: how it compares with the next row."""

    repeats: Array  # bool: whether the column has the same value.
    differences: Array  # For classes, 1 if they differ. For a number, the squared step in rank.
    are_labels: bool


class _Target:
    """The known values of the target, in an order that owes nothing to that of the file."""

    def __init__(self, data: Dataset, index: int) -> None:
        known = np.flatnonzero(data.known(index))
        self.rows = known[random_bits(len(known)).argsort()]
        self._data, self.is_coded = data, data.attributes[index].is_coded
        _, codes, counts = np.unique(
            data.array(index)[self.rows], return_inverse=True, return_counts=True
        )
        self._values = codes if self.is_coded else (counts.cumsum() - counts / 2)[codes]
        self._n_values = len(counts)
        self.change_rate = 1 - float(((counts / len(codes)) ** 2).sum())  # Between random rows.

    def neighbours(self, column: int, n_rows: int | None = None) -> _Neighbours:
        cells = self._data.array(column)[self.rows[:n_rows]]
        order = np.argsort(cells, kind="stable")
        steps = np.diff(self._values[order])
        repeats = cells[order][1:] == cells[order][:-1]
        differences = steps != 0 if self.is_coded else steps**2
        return _Neighbours(repeats, differences, self._data.attributes[column].is_coded)

    def is_given_away(self, neighbours: _Neighbours) -> bool:
        repeats, differences, are_labels = neighbours
        if are_labels:  # Their order means nothing, so only rows with one label are neighbours.
            if repeats.mean() < _LEAST_REPEATS:
                return False
            differences = differences[repeats]
        if not self.is_coded:
            by_chance = 2 * self._values[: len(repeats) + 1].var()
            return bool(differences.mean() <= _LEAK_OF_NUMBER * by_chance)
        # Even along a numeric copy of the target, each class but the last is followed by another.
        n_changes = differences.sum() - (0 if are_labels else self._n_values - 1)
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
            if attribute.is_coded:  # A number may instead be what the target was worked out from.
                continue
        may_leak = attribute.is_testable and target.is_given_away(first)
        if may_leak and target.is_given_away(target.neighbours(index)):
            leaks.append(attribute.name)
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
    repeats, differences, are_labels = neighbours = target.neighbours(index)
    if not (target.is_coded or are_labels) and target.is_given_away(neighbours):
        return False  # A number that the target follows smoothly is no subject's number.
    by_chance = target.change_rate * repeats.sum()
    return bool(by_chance >= _FEWEST_CHANGES and not differences[repeats].any())
