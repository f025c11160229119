"""Dividing rows by time, so that a tree learns from earlier rows and is judged on later ones."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treexml.analyse.evaluation import Evaluation
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, as_nominal
from treexml.data.roles import Training
from treexml.errors import counted, option, quoted
from treexml.tree.rules import format_threshold

_STARTS_WITH_A_YEAR = re.compile(r"[0-9]{4}\D")


class Timeline(NamedTuple):
    """The time of each row."""

    attribute: Attribute
    times: Array  # Numbers that ascend with time, or NaN.

    @classmethod
    def of(cls, training: Training) -> "Timeline | None":
        """Return the times of rows that are to be divided by time, or else None."""
        if (column := training.times) is None:
            return None
        attribute, times = column.attributes[0], column.array(0)
        if attribute.name == training.data.attributes[training.target].name:
            problem = f"{quoted(attribute.name)} is the target"
            raise column.error(f"{problem}; give {option('by_time')} another column", 0)
        if attribute.is_coded:
            # Labels such as 2024-Q1 sort by time, but the names of months do not.
            if not (attribute.ordered or all(map(_STARTS_WITH_A_YEAR.match, attribute.values))):
                problem = f"the labels of {quoted(attribute.name)} have no order in time"
                advice = f"give {option('by_time')} a column of dates or numbers"
                raise column.error(f"{problem}; {advice}", 0)
            if not attribute.ordered:
                attribute, times = as_nominal(replace(attribute, kind="string"), times)
        timeline = cls(attribute, np.where(column.known(0), times, np.nan))
        if len(np.unique(timeline.times[timeline.is_known & (column.weights > 0)])) < 2:
            problem = f"no row has a later {quoted(attribute.name)} than another"
            raise column.error(f"{problem}; give {option('by_time')} another column", 0)
        return timeline

    @property
    def is_known(self) -> Array:
        return ~np.isnan(self.times)

    def take(self, rows: Array) -> "Timeline":
        return self._replace(times=self.times[rows])

    def positions(self) -> Array:
        """Return where each row stands in time, from 0 to 1, or NaN. Rows of one time are tied."""
        known, positions = self.is_known, np.full(len(self.times), np.nan)
        _, time_of, sizes = np.unique(self.times[known], return_inverse=True, return_counts=True)
        positions[known] = ((sizes.cumsum() - sizes / 2) / sizes.sum())[time_of]
        return positions

    def cut(self, n_periods: int) -> Array:
        """Number the rows by period, from 0. A row without a time gets `n_periods`.

        The periods have about equally many rows, but the rows of one time are never parted, so
        there may be fewer periods than were asked for.
        """
        known, period_of = self.is_known, np.full(len(self.times), n_periods)
        keys = self.positions()[known]
        if len(np.unique(keys)) > n_periods:
            keys = np.floor(keys * n_periods)
        period_of[known] = np.unique(keys, return_inverse=True)[1]
        return period_of

    def span(self) -> tuple[str, str]:
        """Return the first time and the last, as text."""
        first, last = float(np.nanmin(self.times)), float(np.nanmax(self.times))
        return format_threshold(self.attribute, first), format_threshold(self.attribute, last)

    def notes(self) -> tuple[str, ...]:
        """Say what became of the rows without a time, if there are any."""
        if self.is_known.all():
            return ()
        rows = counted(int((~self.is_known).sum()), "row")
        return (f"No tree saw, or was judged on, the {rows} without {self.attribute.name}.",)


def add_periods(result: Evaluation, timeline: Timeline, period_of: Array) -> None:
    """Give an evaluation its scores by period. The other arguments cover its scored rows."""
    has_weight = result.scored.weights > 0
    for period in np.unique(period_of[has_weight]):
        rows = np.flatnonzero(period_of == period)
        result.periods += (result.period(rows, *timeline.take(rows).span()),)


def note_on_returning_groups(result: Evaluation, name: str, is_new: Array) -> tuple[str, ...]:
    """Say how much of a score on later rows comes from groups that the tree had met.

    `is_new` says, for each scored row, whether no earlier row was of its group.
    """
    is_new = is_new & (result.scored.weights > 0)
    if not (n_returning := int(np.count_nonzero(result.scored.weights)) - int(is_new.sum())):
        return ()
    note = f"{n_returning:,} of these rows share their {name} with a row that the tree learnt from."
    if is_new.any():
        score = result.among(np.flatnonzero(is_new)).main_score
        note += f" On the other {is_new.sum():,}, {result.describe_score(score)}."
    return (note,)
