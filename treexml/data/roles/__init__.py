"""A column's role: the target, an attribute that a tree may test, or left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Column, Dataset, blank
from treexml.data.labels import loose_key
from treexml.data.roles.identifiers import mostly_distinct
from treexml.data.roles.target import Task as Task
from treexml.data.roles.target import as_target, target_index
from treexml.errors import DataError, counted, listing, option, quoted

_MOST_WEIGHT = 1e100  # Its square still fits a float.
_MOST_LOOKALIKES = 5


class Selection(NamedTuple):
    """What the user has said about the columns' roles."""

    target: str | int | None = None
    ignore: Sequence[str] = ()
    only: Sequence[str] = ()
    weight: str | None = None

    def resolve(self, data: Dataset) -> tuple[int, set[int]]:
        """The target, and the columns that are not to be used. This looks at names alone."""
        if not data.attributes:
            raise _no_rows(data)
        unused = data.indexes(self.ignore)
        if self.weight is not None:
            unused.add(data.index(self.weight))
        target = target_index(data, self.target, unused)
        if only := data.indexes(self.only):
            unused |= set(range(len(data.attributes))) - only - {target}
        return target, unused


class Training(NamedTuple):
    """Rows to learn from. Make them with `treexml.prepare`.

    Every row has a value of the target, which is nominal for classes and numeric for a regression.
    A column that is left out has become a string attribute without values.
    """

    data: Dataset
    target: int
    is_labelled: Array  # For each row as it was read: whether it has a target, and so is in `data`.
    ignored: tuple[str, ...] = ()  # The columns that the user has left out.
    warnings: tuple[str, ...] = ()  # What may change the meaning, such as another column left out.

    def take(self, rows: Array) -> "Training":
        data = self.data.take(rows)
        return self._replace(data=data, is_labelled=np.ones(len(data), bool))

    def report(self) -> list[str]:
        """Lines that say what was read, and what will be predicted."""
        target = self.data.attributes[self.target]
        about = listing(target.values) if target.is_coded else "a number, so this is a regression"
        lines = [
            f"Read {counted(len(self.data), 'row')} from {self.data.source}",
            f"Target: {target.name} ({about})",
        ]
        if self.ignored:
            lines.append(f"Left out: {listing(self.ignored)} (ignored)")
        return lines


def assign_roles(data: Dataset, selection: Selection, task: Task | None = None) -> Training:
    """Give every column its role, and drop the rows that lack the target."""
    target, unused = selection.resolve(data)
    if len(data.attributes) == 1 and data.attributes[0].unfit:
        raise data.error(
            f"there is only one column ({quoted(data.attributes[0].name)}), so nothing to learn"
            f" from; if there should be more, name their separator with {option('delimiter')}",
            0,
        )
    features = [i for i in range(len(data.attributes)) if i != target and i not in unused]
    unfit = {i: reason for i in features if (reason := _unfit(data, i, len(features) == 1))}
    changes: dict[int, tuple[Attribute, Column]] = {target: as_target(data, target, task)}
    changes |= {index: left_out(data, index) for index in unused | unfit.keys()}
    changes |= {index: _as_feature(data, index) for index in features if index not in unfit}
    warnings = list(_left_out_warnings(data, unfit))
    data = data.with_columns(changes)
    warnings += islice(_lookalikes(data), _MOST_LOOKALIKES)

    name, classes = quoted(data.attributes[target].name), data.attributes[target].values
    if len(classes) == 1:
        advice = f"if another column is to be predicted, name it with {option('target')}"
        warnings.append(f"the target {name} is always {quoted(classes[0])}; {advice}")

    labelled = data.known(target)
    if not labelled.all():
        rows = counted(int((~labelled).sum()), "row")
        warnings.append(f"left out {rows} without a value of the target {name}")
        data = data.take(np.flatnonzero(labelled))
    names = (data.attributes[index].name for index in sorted(unused))
    ignored = tuple(name for name in names if name != selection.weight)
    return Training(data, target, labelled, ignored, tuple(warnings))


def require_rows(data: Dataset) -> None:
    if not len(data):
        raise _no_rows(data)
    if not 0 < (total := data.weights.sum()) < _MOST_WEIGHT:
        message = f"the row weights add up to {total:g}; give them a sum above 0 and below 1e100"
        raise DataError(message, data.source, int(data.lines[0]))


def left_out(data: Dataset, index: int) -> tuple[Attribute, Array]:
    """A column with nothing left of it but its name."""
    attribute = Attribute(data.attributes[index].name, "string", line=data.attributes[index].line)
    return attribute, blank(attribute, len(data))


def _no_rows(data: Dataset) -> DataError:
    return DataError("there are no rows to learn from; add some", data.source, data.header_line)


def _unfit(data: Dataset, index: int, is_only_feature: bool) -> str:
    """Why a tree should not test a column, or "" if it may."""
    attribute = data.attributes[index]
    if attribute.kind == "string" and attribute.values:
        known = data.array(index)[data.known(index)]
        n_distinct = len(np.unique(known))
        if n_distinct == len(known) or mostly_distinct(n_distinct, len(known)):
            return "an identifier or free text"
    return "" if is_only_feature else attribute.unfit


def _as_feature(data: Dataset, index: int) -> tuple[Attribute, Column]:
    attribute, column = data.attributes[index], data.columns[index]
    if attribute.kind == "string" and attribute.values:
        attribute, column = data.as_nominal(index)
    if attribute.label_type:
        attribute = replace(attribute, label_type=None)
    return attribute, column


def _left_out_warnings(data: Dataset, reasons: dict[int, str]) -> Iterator[str]:
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for index, reason in reasons.items():
        attribute = data.attributes[index]
        keeper = "numeric" if attribute.kind == "numeric" else "nominal"
        groups[reason, keeper].append(attribute.name)
    for (reason, keeper), names in groups.items():
        which = "it" if len(names) == 1 else "one"
        remedy = f"to keep {which}, pass {option(keeper, names[0])}"
        yield f"left out {listing(names)} ({reason}); {remedy}"


def _lookalikes(data: Dataset) -> Iterator[str]:
    """They may be a slip, or differ on purpose, as the genotypes AA and Aa do."""
    for attribute in data.attributes:
        firsts: dict[object, str] = {}
        for value in attribute.values:
            if (first := firsts.setdefault(loose_key(value.rstrip(".")), value)) != value:
                pair = f"{quoted(first)} and {quoted(value)} in {quoted(attribute.name)}"
                yield f"{pair} count as two values; if they are one, spell them alike"
                break
