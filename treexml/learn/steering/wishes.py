"""The settings that steer a tree, matched to the data, and the ways in which they can clash."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, recode
from treexml.data.labels import LabelMatcher
from treexml.data.roles import Training
from treexml.errors import OptionError, counted, listing, option, phrased, quoted, suggestion
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.settings import Settings, not_for_numbers
from treexml.text_table import format_weight
from treexml.tree import Direction, Tree, rules


class Wishes(NamedTuple):
    """What the settings ask of one set of training rows. Columns and classes are indexes here."""

    first: int | None
    min_rows: float
    monotone: Mapping[int, Direction]
    positive: int | None

    @classmethod
    def of(cls, training: Training, settings: Settings) -> "Wishes":
        monotone: dict[int, Direction] = {}
        for name, wish in (settings.monotone or {}).items():
            index = _find_monotone(training, str(name))
            direction: Direction = "down" if wish == "down" else "up"
            if monotone.setdefault(index, direction) != direction:
                raise OptionError(f"{option('monotone')} has {quoted(str(name))} both up and down")
        first = settings.first
        return cls(
            first=find_feature(training, first, option("first")) if first else None,
            min_rows=settings.least_rows(float(training.data.weights.sum())),
            monotone=dict(sorted(monotone.items())),
            positive=_find_positive(training, settings),
        )

    @property
    def signs(self) -> dict[int, int]:
        """By monotone attribute: its direction as the engine's `Constraints` have it."""
        rising = "down" if self.positive == 0 else "up"
        return {index: 1 if way == rising else -1 for index, way in self.monotone.items()}

    def small_leaves(self, tree: Tree, weights: Array) -> list[int]:
        """Return the leaves that hold less than `min_rows`. `weights` is by node."""
        return [leaf for leaf in tree.leaves if weights[leaf] < self.min_rows * (1 - EQUAL)]


def order_labels(training: Training, settings: Settings) -> Training:
    """Make ordered columns of those whose labels `monotone` lists."""
    data = training.data
    for name, labels in (settings.monotone or {}).items():
        if not isinstance(labels, str):
            index = find_feature(training, str(name), option("monotone"))
            old = data.attributes[index]
            new = replace(old, values=_in_listed_order(old, labels), ordered=True)
            new_codes = {label: code for code, label in enumerate(new.values)}
            codes = recode(new, map(new_codes.__getitem__, old.values), data.array(index))
            data = data.with_columns({index: (new, codes)})
    return training._replace(data=data)


def _in_listed_order(attribute: Attribute, labels: Sequence[object]) -> tuple[str, ...]:
    """Return the labels as the data spell them. One that the data lack may come in a record."""
    name, wanted_by = quoted(attribute.name), option("monotone")
    if not attribute.is_coded:
        raise OptionError(f"{name} has an order of its own, so give {wanted_by} up or down for it")
    matcher, values = LabelMatcher(attribute), []
    for text in map(str, labels):
        if (code := matcher.find(text)) != MISSING:
            values.append(text if code is None else attribute.values[code])
    if len(listed := set(values)) < len(values):
        raise OptionError(f"{wanted_by} lists a label of {name} twice")
    if unlisted := [value for value in attribute.values if value not in listed]:
        raise OptionError(f"{wanted_by} must list every label of {name}; add {listing(unlisted)}")
    return tuple(values)


def find_feature(training: Training, name: str, wanted_by: str) -> int:
    """Return the index of a column that a tree may test. `wanted_by` names who asks for it."""
    index = training.data.index(name)
    attribute = training.data.attributes[index]
    if index == training.target:
        raise OptionError(f"{wanted_by} needs {quoted(attribute.name)}, but that is the target")
    if not attribute.is_testable:
        raise OptionError(f"{wanted_by} needs {quoted(attribute.name)}, but that is left out")
    return index


def find_class(target: Attribute, label: object, wanted_by: str) -> int:
    code = LabelMatcher(target).find(text := str(label))
    if code is None or code == MISSING:
        raise OptionError(
            f"{wanted_by} names {quoted(text)}, which is not a class of {quoted(target.name)}"
            f" (classes: {listing(target.values)}){suggestion(text, target.values)}"
        )
    return code


def _find_monotone(training: Training, name: str) -> int:
    index = find_feature(training, name, option("monotone"))
    attribute = training.data.attributes[index]
    if attribute.is_coded and not attribute.ordered:
        example = phrased(f"{{{name!r}: ['A', 'B', 'C']}}", f"{name}=A,B,C")
        raise OptionError(
            f"{option('monotone')} needs an order, and the labels of {quoted(attribute.name)} have"
            f" none ({listing(attribute.values)}); list them from the lowest answer to the highest,"
            f" as in {example}"
        )
    return index


def _find_positive(training: Training, settings: Settings) -> int | None:
    """Return the class that the user names or, for `monotone`, the rarer one."""
    data, target = training.data, training.data.attributes[training.target]
    if not target.is_coded and settings.positive is not None:
        raise OptionError(f"a positive class needs classes, {not_for_numbers(target, 'positive')}")
    if not target.is_coded or (settings.positive is None and not settings.monotone):
        return None
    if len(target.values) != 2:
        raise OptionError(
            f"{option('monotone' if settings.monotone else 'positive')} needs two classes, and"
            f" {quoted(target.name)} has {len(target.values)} ({listing(target.values)})"
        )
    if settings.positive is not None:
        return find_class(target, settings.positive, option("positive"))
    first, second = np.bincount(data.array(training.target), data.weights, 2)
    return int(second <= first)


def check_size(settings: Settings, what: str, n_leaves: int, depth: int) -> None:
    """Refuse splits of the user's own that pass the user's limits. `what` names them."""
    for name, limit, size, need in (
        ("max_leaves", settings.max_leaves, n_leaves, counted(n_leaves, "leaf", "leaves")),
        ("max_depth", settings.max_depth, depth, f"a depth of {depth}"),
    ):
        if limit is not None and size > limit:
            raise OptionError(f"{what} needs {need}, more than {option(name, limit)} allows")


def check_leaves(settings: Settings, wishes: Wishes, what: str, tree: Tree, weights: Array) -> None:
    """Refuse a leaf of the user's own that is too small, unless it needs no rows, being fixed."""
    for leaf in wishes.small_leaves(tree, weights):
        if leaf not in tree.fixed:
            rows = f"{format_weight(float(weights[leaf]))} rows"
            where = f"{what} leaves {rows} where {rules.format_rule(tree, leaf)}"
            raise OptionError(
                f"{where if tree.splits else f'there are {rows}'}, but"
                f" {option('min_rows', settings.min_rows)} asks for"
                f" {format_weight(wishes.min_rows)} in every leaf"
            )
