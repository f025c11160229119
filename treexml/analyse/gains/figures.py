"""The figures of a given split, over weighted rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treexml.analyse.gains.report import AttributeGain, Branch
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.entropy import weighted_entropy
from treexml.data.roles import Training
from treexml.errors import listing
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.nodes import EVERY_BRANCH
from treexml.learn.engine.table import Table, features_of
from treexml.learn.engine.targets import SUM, WEIGHT, NumberTarget, squared_error
from treexml.tree import words


class Way(NamedTuple):
    """A way to split one feature, as in the engine's `SplitInfo`."""

    feature: int
    threshold: int | None = None  # None for a number leaves all its rows together.
    route: tuple[int, ...] = ()
    missing_branch: int = EVERY_BRANCH

    def branches_of(self, codes: Array, is_number: bool) -> Array:
        if is_number:
            return (codes > (np.inf if self.threshold is None else self.threshold)).astype(int)
        return np.array(self.route)[codes] if self.route else codes


class Values(NamedTuple):
    """What some rows hold in one feature."""

    codes: Array  # int [n]: ascending, without the missing value.
    statistics: Array  # float64 [n, n_statistics]


@dataclass(frozen=True)
class Subject:
    """The training rows as the learner has them, and the words for what they hold."""

    training: Training
    table: Table

    @cached_property
    def attributes(self) -> list[Attribute]:
        """By feature."""
        return [self.training.data.attributes[i] for i in features_of(self.training)]

    def way(self, feature: int, threshold: int, route: Array, missing_branch: int) -> Way:
        """A split as the engine gives it."""
        if self.attributes[feature].is_coded:
            return Way(int(feature), None, tuple(route.tolist()), int(missing_branch))
        return Way(int(feature), int(threshold), (), int(missing_branch))

    def stored_codes(self, feature: int) -> tuple[Array, Array]:
        """The rows that have a cell, which in a sparse column are not all, and their codes."""
        column, listed = self.table.features.column[feature], self.table.listed
        if not self.table.features.is_listed[feature]:
            codes = self.table.tallied.by_column[column]
        elif len(codes := listed.codes.at(column)) < len(self.table.weights):
            return listed.sparse_rows.at(column), codes
        return np.arange(len(codes)), codes

    def statistics(self, rows: Array, weights: Array, groups: Array, n_groups: int) -> Array:
        """float64 [n_groups, n_statistics], where `groups` has the group of each of `rows`."""
        target, weights = self.table.target, weights[rows]
        values = target.values[rows]
        if isinstance(target, NumberTarget):
            sums = [np.bincount(groups, weights * values**power, n_groups) for power in range(3)]
            return np.column_stack(sums).astype(np.float64)
        cells = np.bincount(
            groups * target.n_statistics + values, weights, n_groups * target.n_statistics
        )
        return cells.reshape(n_groups, target.n_statistics).astype(np.float64)

    def weight(self, statistics: Array) -> Array:
        is_number = isinstance(self.table.target, NumberTarget)
        return statistics[..., WEIGHT] if is_number else statistics.sum(axis=-1)

    def described(self, test: str, statistics: Array) -> Branch:
        target, weight = self.table.target, float(self.weight(statistics))
        if isinstance(target, NumberTarget):
            mean = target.centre + target.scale * float(statistics[SUM]) / weight
            variance = target.scale * target.scale * max(squared_error(statistics), 0) / weight
            return Branch(test, weight, mean=mean, variance=variance)
        classes = self.training.data.attributes[self.training.target].values
        counts = dict(zip(classes, statistics.tolist(), strict=True))
        return Branch(test, weight, counts, float(weighted_entropy(statistics)) / (weight or 1))

    def threshold(self, way: Way) -> str | None:
        attribute = self.attributes[way.feature]
        if attribute.is_coded or way.threshold is None:
            return None
        levels = self.table.listed.levels.at(self.table.features.column[way.feature])
        return words.threshold(attribute, float(levels[way.threshold]))

    def test(self, way: Way, branch: int) -> str:
        """One branch in words."""
        name, values = self.attributes[way.feature].name, self.attributes[way.feature].values
        if not values:
            test = f"{name} {'>' if branch else '<='} {self.threshold(way)}"
        else:
            codes = [code for code, side in enumerate(way.route) if side == branch] or [branch]
            group = listing(values[code] for code in codes)
            test = f"{name} = {group}" if len(codes) == 1 else f"{name} in {{{group}}}"
        return f"{test} (or missing)" if branch == way.missing_branch else test


@dataclass(frozen=True)
class Node:
    subject: Subject
    weights: Array  # float64 [n_rows]: how much of each row is here.

    @cached_property
    def statistics(self) -> Array:
        rows = np.flatnonzero(self.weights)
        found: Array = self.subject.statistics(rows, self.weights, np.zeros_like(rows), 1)[0]
        return found

    @cached_property
    def weight(self) -> float:
        return float(self.weights.sum())

    def values(self, feature: int) -> Values:
        subject, table = self.subject, self.subject.table
        rows, codes = subject.stored_codes(feature)
        is_here = self.weights[rows] > 0
        held, groups = np.unique(codes[is_here], return_inverse=True)
        statistics = subject.statistics(rows[is_here], self.weights, groups, len(held))
        omitted = self.statistics - statistics.sum(axis=0)
        if len(rows) < len(self.weights) and subject.weight(omitted) > EQUAL:
            zero_code = table.listed.zero_codes[table.features.column[feature]]
            place = int(held.searchsorted(zero_code))
            if zero_code not in held:
                held = np.insert(held, place, zero_code)
                statistics = np.insert(statistics, place, 0, axis=0)
            statistics[place] += omitted
        return Values(held[held >= 0], statistics[held >= 0])

    def rated(self, way: Way, values: Values, price: float = 0, remark: str = "") -> AttributeGain:
        """`price` is in bits times weight."""
        subject, attribute = self.subject, self.subject.attributes[way.feature]
        sides = way.branches_of(values.codes, is_number=not attribute.is_coded)
        held, groups = np.unique(sides, return_inverse=True)
        statistics = np.zeros((len(held), len(self.statistics)))
        np.add.at(statistics, groups, values.statistics)
        statistics[held == way.missing_branch] += self.statistics - statistics.sum(axis=0)
        sizes = subject.weight(statistics)
        known, threshold = float(sizes.sum()), subject.threshold(way)
        is_in_two = bool(threshold or way.route)
        branches = tuple(
            subject.described(subject.test(way, side), own)
            for side, own in zip(held.tolist(), statistics, strict=True)
            if threshold or attribute.is_coded
        )
        conditional = split_information = ratio = None
        if isinstance(target := subject.table.target, NumberTarget):
            removed = squared_error(statistics.sum(axis=0)) - sum(map(squared_error, statistics))
            gain = max(0.0, removed) * target.scale * target.scale
        else:
            remaining = float(weighted_entropy(statistics).sum())
            gain = max(0.0, float(weighted_entropy(statistics.sum(axis=0))) - remaining)
            bits = float(weighted_entropy(np.append(sizes, self.weight - known)))
            conditional, split_information = remaining / (known or 1), bits / self.weight
            ratio = max(0.0, gain - price) / bits if bits > EQUAL else 0.0
        return AttributeGain(
            name=attribute.name,
            conditional_entropy=conditional,
            gain=gain / self.weight,
            split_information=split_information,
            gain_ratio=ratio,
            threshold=threshold,
            known=1.0 if self.weight - known < EQUAL else known / self.weight,
            price=price / self.weight,
            remark=remark,
            split=subject.test(way, 0) if is_in_two else attribute.name,
            branches=branches,
        )
