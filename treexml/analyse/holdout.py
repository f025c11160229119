"""Setting some rows aside to judge a tree on: as Weka does, in whole groups, or the latest."""

from dataclasses import fields
from typing import NamedTuple

import numpy as np

from treexml.analyse.cross_validation import (
    check_seed,
    describe_grouping,
    must_keep_groups,
    require_groups,
    set_beside,
)
from treexml.analyse.evaluation import Evaluation, HeldOut, Trial, compute_metrics, score_rows
from treexml.analyse.periods import Timeline, add_periods, note_on_returning_groups
from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Column, Dataset, recode
from treexml.data.roles import Training
from treexml.errors import DataError, OptionError, counted, phrased
from treexml.learn.fit import fit
from treexml.learn.folds import grouped_holdout, weka_holdout
from treexml.learn.settings import Settings
from treexml.tree import Tree

_N_PERIODS = 4  # The latest rows are also scored in this many parts, to show any decline.


class Split(NamedTuple):
    """Training rows, divided into those to learn from and those that are held out."""

    training: Training
    percent: float
    seed: int
    groups: Array | None  # For each row, a number that the rows which belong with it share.
    keeps_groups: bool
    timeline: Timeline | None
    learnt: Array  # The indexes of the rows to learn from.
    held_out: Array

    @classmethod
    def choose(
        cls, training: Training, percent: float, seed: int, groups: Array | None, keeps_groups: bool
    ) -> "Split":
        """Hold out `percent` of the rows: the latest if they have times, or else random ones."""
        if timeline := Timeline.of(training):
            positions, boundary = timeline.positions(), 1 - percent / 100
            is_learnt, is_held_out = positions <= boundary, positions > boundary
        else:
            if keeps_groups and groups is not None:
                require_groups(training, groups)
                is_held_out = grouped_holdout(groups, percent, seed)
            else:
                is_labelled = training.is_labelled
                is_held_out = weka_holdout(len(is_labelled), percent, seed)[is_labelled]
            is_learnt = ~is_held_out
        rows = np.flatnonzero(is_learnt), np.flatnonzero(is_held_out)
        return cls(training, percent, seed, groups, keeps_groups, timeline, *rows)

    @property
    def has_both_parts(self) -> bool:
        weights = self.training.data.weights
        return bool(weights[self.learnt].any() and weights[self.held_out].any())

    @property
    def held_out_groups(self) -> Array | None:
        return None if self.groups is None else self.groups[self.held_out]

    @property
    def method(self) -> str:
        if self.timeline:
            return f"Held out: the latest {self.percent:g}% by {self.timeline.attribute.name}"
        method = f"Held out: {self.percent:g}% (seed {self.seed})"
        return f"{method}, {describe_grouping(self.training)}" if self.keeps_groups else method

    def describe(self, result: Evaluation, settings: Settings | None) -> None:
        """Add to an evaluation of the held-out rows what only the split knows.

        `settings` are those of the tree that was judged, unless it was loaded from a file.
        """
        training = self.training
        if settings and settings.monotone:
            from treexml.learn.steering.wishes import order_labels

            training = order_labels(training, settings)
        if settings and settings.start:
            training = _with_labels_of(settings.start, training)
        result.method = self.method
        result.warnings = (*training.warnings, *result.warnings)
        result.options |= {"holdout": self.percent, "seed": self.seed}
        if self.timeline:
            result.options["by_time"] = self.timeline.attribute.name
        result.notes += (
            f"The {phrased('tree', 'saved tree')} saw only {len(self.learnt):,} of the"
            f" {len(training.data):,} rows. For a tree of them all, build without"
            f" {phrased('a holdout', '--holdout')}.",
        )
        if settings:
            rest = training.take(self.learnt)
            result.trial = result.trial._replace(training=rest, settings=settings, seed=self.seed)
        if self.timeline:
            latest = self.timeline.take(self.held_out)
            add_periods(result, latest, latest.cut(_N_PERIODS))
            result.notes += self.timeline.notes()
            if (groups := training.groups) is not None:
                is_new = ~np.isin(groups[self.held_out], groups[self.learnt])
                result.notes += note_on_returning_groups(result, training.group_name, is_new)
        if self.keeps_groups and settings:
            plain = Split.choose(training, self.percent, self.seed, None, keeps_groups=False)
            if plain.has_both_parts:
                tree = fit(training.take(plain.learnt), settings)
                scored = score_rows(tree, training.data.take(plain.held_out))
                score = compute_metrics(scored, "", result.target, Trial([tree])).main_score
                set_beside(result, score, training, "split")


def _with_labels_of(start: Tree, training: Training) -> Training:
    """Code the columns as they were coded for `start`, to which it may have added labels."""
    data = training.data
    changes: dict[int, tuple[Attribute, Column]] = {}
    for index in start.tested:
        if (attribute := start.attributes[index]).is_coded:
            as_read, codes = data.as_nominal(index)
            code_of = {label: code for code, label in enumerate(attribute.values)}
            new_codes = (code_of.get(label, MISSING) for label in as_read.values)
            changes[index] = attribute, recode(attribute, new_codes, codes)
    return training._replace(data=data.with_columns(changes))


def hold_out(training: Training, percent: float, seed: int) -> tuple[Training, Dataset]:
    """Return the rows to learn from, and the `percent` of them that are set aside."""
    if not 0 < percent < 100:
        raise OptionError("the part to hold out must be a percentage above 0 and below 100")
    check_seed(seed)
    data, groups = training.data, training.find_groups()
    split = Split.choose(training, percent, seed, groups, must_keep_groups(training, groups, seed))
    if not split.has_both_parts:
        message = f"holding out {percent:g}% of {counted(len(data), 'row')} leaves one part empty"
        raise DataError(f"{message}; choose another percentage", data.source, data.header_line)
    held_out = data.take(split.held_out)
    columns = {field.name: getattr(held_out, field.name) for field in fields(Dataset)}
    return training.take(split.learnt), HeldOut(**columns, split=split)
