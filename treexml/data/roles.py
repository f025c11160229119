"""Deciding which column is the class, and which columns a tree may test."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Column, Dataset, mostly_distinct
from treexml.errors import DataError, OptionError, counted, listing, quoted

Task = Literal["classification", "regression"]

_MOST_CODED_CLASSES = 50
_OTHER_TARGET = "name the class column with --target"


class Training(NamedTuple):
    """Rows that all have a class. Columns that are left out have become empty strings."""

    data: Dataset
    target: int
    left_out: dict[str, str]  # The reason, by column name.
    n_unlabelled: int

    def take(self, rows: np.ndarray) -> "Training":
        return self._replace(data=self.data.take(rows))

    def report(self) -> list[str]:
        """What was read, and what will be predicted."""
        target = self.data.attributes[self.target]
        about = listing(target.values) if target.is_coded else "a number, so this is a regression"
        rows = counted(len(self.data), "row")
        return [f"Read {rows} from {self.data.source}", f"Target: {target.name} ({about})"]


def assign_roles(
    data: Dataset, target: str | None = None, ignore: Sequence[str] = (), task: Task | None = None
) -> Training:
    if not len(data) or not data.attributes:
        raise DataError("there are no rows to learn from; add some", data.source, data.header_line)
    ignored = {data.index(name) for name in ignore}
    index = _target_index(data, data.declared_target if target is None else target, ignored)
    changes: dict[int, tuple[Attribute, Column]] = {index: _as_target(data, index, task)}
    left_out = {}
    for other, attribute in enumerate(data.attributes):
        if other == index:
            continue
        if reason := "ignored" if other in ignored else _unfit(data, other):
            left_out[attribute.name] = reason
            nothing = np.broadcast_to(np.int8(MISSING), len(data))
            changes[other] = replace(attribute, kind="string", values=()), nothing
        elif attribute.kind == "string":
            changes[other] = data.as_nominal(other)
    data = data.with_columns(changes)
    labelled = data.known(index)
    if not 0 < (total := data.weights[labelled].sum()) < 1e100:
        message = f"the row weights add up to {total:g}; give them a sum above 0 and below 1e100"
        raise DataError(message, data.source, int(data.lines[0]))
    if not labelled.all():
        data = data.take(np.flatnonzero(labelled))
    return Training(data, index, left_out, len(labelled) - len(data))


def _target_index(data: Dataset, name: str | None, ignored: set[int]) -> int:
    kept = [index for index in range(len(data.attributes)) if index not in ignored]
    if not kept:
        raise OptionError("every column is ignored; keep at least the target")
    index = kept[-1] if name is None else data.index(name)
    if index in ignored:
        raise OptionError(f"{quoted(str(name))} is the target, so it cannot be ignored")
    return index


def _unfit(data: Dataset, index: int) -> str | None:
    attribute = data.attributes[index]
    if attribute.kind != "string":
        return None
    known = data.array(index)[data.known(index)]
    n_distinct = len(np.unique(known))
    if n_distinct == len(known) or mostly_distinct(n_distinct, len(known)):
        return "identifier or free text" if len(known) else "no values"
    return None


def _as_target(data: Dataset, index: int, task: Task | None) -> tuple[Attribute, Column]:
    attribute = data.attributes[index]
    name = quoted(attribute.name)
    known = data.array(index)[data.known(index)]
    if not len(known):
        raise data.error(f"the target {name} has no values; {_OTHER_TARGET}", index)
    if attribute.kind != "nominal":
        distinct = np.unique(known)
        is_measure = attribute.kind == "date" or (
            attribute.kind == "numeric"
            and (len(distinct) > _MOST_CODED_CLASSES or (distinct != np.floor(distinct)).any())
        )
        are_many = is_measure or mostly_distinct(len(distinct), len(known))
        if attribute.kind == "numeric" and (task == "regression" or (are_many and not task)):
            return attribute, data.array(index)
        if are_many and not task:
            problem = "is continuous" if is_measure else "differs in too many rows"
            raise data.error(
                f"the target {name} {problem} ({counted(len(distinct), 'value')} in"
                f" {counted(len(known), 'row')}), and a tree predicts classes; {_OTHER_TARGET},"
                " or pass --nominal with this name if its values are classes",
                index,
            )
    nominal, codes = data.as_nominal(index)
    limits.CLASSES.check(len(nominal.values), data.source, attribute.line)
    return nominal, codes
