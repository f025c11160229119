"""Giving each column its role: the target, a feature that a tree may test, or left out.

`assign_roles` turns a `Dataset` as it was read into the `Training` that learners take. It decides
whether the target holds classes or a number, and leaves out identifiers and the column of
groups, which a tree would only memorise. The rules for row weights are here too.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal, NamedTuple, get_args

import numpy as np

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Column, Dataset, are_whole, missing_column, to_dense
from treexml.data.labels import loose_key
from treexml.errors import DataError, OptionError, counted, listing, option, quoted

Task = Literal["classification", "regression"]

_MAX_GRADES = 11  # As in a rating from 0 to 10.
_MAX_CODES = 50  # A target with more distinct integers is a quantity.
# Codes are used evenly if the rarest has this many rows, and this share of the mean. A quantity
# thins out toward its ends.
_MIN_CODE_ROWS, _MIN_CODE_SHARE = 3, 0.25
_MIN_SCREENED_ROWS = 20  # A shorter table cannot show groups, leaks or wild values.
_MAX_TARGET = 1e100  # Its square, times any weight, still fits a float.
_MAX_TOTAL_WEIGHT = 1e100  # Its square still fits a float.
_MAX_SIMILAR_LABEL_WARNINGS = 5


class ColumnSelection(NamedTuple):
    """The user's choice of target, features, weight column and group column."""

    target: str | int | None = None
    ignore: Sequence[str] = ()
    only: Sequence[str] = ()
    weight: str | None = None
    group: str | bool | None = None  # A column's name; False for no groups; None to look for them.
    by_time: str | None = None  # The column that orders the rows. It may be a feature too.

    def resolve(self, data: Dataset) -> tuple[int, set[int]]:
        """Return the index of the target and those of the unused columns, from the names alone."""
        if not data.attributes:
            raise _no_rows_error(data)
        unused = data.indexes(self.ignore)
        if self.weight is not None:
            unused.add(data.index(self.weight))
        if isinstance(self.group, str):
            unused.add(data.index(self.group))
        target = _target_index(data, self.target, unused)
        if only := data.indexes(self.only):
            unused |= set(range(len(data.attributes))) - only - {target}
        return target, unused

    def possible_groups(self, data: Dataset) -> list[int]:
        """Return the columns that may hold the groups, from the names alone, likeliest first.

        A reader must keep their cells even if they are unused, as it must those of `by_time`.
        Ignoring the patients' numbers does not make their visits independent.
        """
        if isinstance(self.group, str):
            return [data.index(self.group)]
        if self.group is False:
            return []
        from treexml.data.groups import named_as_subjects

        return named_as_subjects(data)


class Training(NamedTuple):
    """Rows to learn from. Make them with `treexml.prepare`.

    Every row has a value of the target, which is nominal for classes and numeric for a regression.
    A column that is left out has become a string attribute without values.
    """

    data: Dataset
    target: int
    is_labelled: Array  # For each row as it was read: whether it has a target, and so is in `data`.
    ignored: tuple[str, ...] = ()  # The columns that the user has left out.
    warnings: tuple[str, ...] = ()  # For example, about columns left out automatically.
    groups: Array | None = None  # For each row of `data`, a number that its group shares.
    group_name: str = ""  # The column that the groups come from.
    is_plain: bool = False  # Whether the user wants plain folds, whatever the data.
    times: Dataset | None = None  # The `by_time` column alone, as it was read, for the same rows.

    def take(self, rows: Array) -> "Training":
        data = self.data.take(rows)
        return self._replace(
            data=data,
            is_labelled=np.ones(len(data), bool),
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times.take(rows),
        )

    def copies(self) -> Array | None:
        """Return a number for each row that its copies share, or None if folds need not mind them.

        They need not if there are few, if `groups` holds them together, or if the user says so.
        """
        if self.is_plain or self.groups is not None:
            return None
        from treexml.data.groups import find_copies

        return find_copies(self.data, self.target)

    def find_groups(self) -> Array | None:
        """Return a group number for each row: by its subject or, failing that, by its copies."""
        return self.copies() if self.groups is None else self.groups

    def report(self) -> list[str]:
        """Return lines that say what was read, and what will be predicted."""
        target = self.data.attributes[self.target]
        about = listing(target.values) if target.is_coded else "a number, so this is a regression"
        if target.label_type == "integer" and 2 < len(target.values) <= _MAX_GRADES:
            about += f" as classes; for a number, pass {option('task', 'regression')}"
        lines = [
            f"Read {counted(len(self.data), 'row')} from {self.data.source}",
            f"Target: {target.name} ({about})",
        ]
        if self.ignored:
            lines.append(f"Left out: {listing(self.ignored)} (ignored)")
        if self.groups is not None:
            n_groups = counted(len(np.unique(self.groups)), "group")
            lines.append(f"Groups: {self.group_name} ({n_groups}, each kept in one fold)")
        return lines


def assign_roles(data: Dataset, selection: ColumnSelection, task: Task | None = None) -> Training:
    """Give every column its role, and drop the rows that lack the target."""
    target, unused = selection.resolve(data)
    if len(data.attributes) == 1 and data.attributes[0].exclusion_reason:
        raise data.error(
            f"there is only one column ({quoted(data.attributes[0].name)}), so nothing to learn"
            " from; add more or, if this is a text file that has more, name their separator with"
            f" {option('delimiter')}",
            0,
        )
    group = _group_index(data, selection, target)
    features = [
        i for i in range(len(data.attributes)) if i not in unused and i not in (target, group)
    ]
    excluded = {
        i: reason for i in features if (reason := _exclusion_reason(data, i, len(features) == 1))
    }
    left_out = (unused | excluded.keys()).union(() if group is None else [group])
    changes: dict[int, tuple[Attribute, Column]] = {target: _as_target(data, target, task)}
    changes |= {index: _as_feature(data, index) for index in features if index not in excluded}
    typed = data.with_columns(changes)
    kept = typed.with_columns({index: leave_out(data, index) for index in left_out})

    warnings = list(_left_out_warnings(data, excluded))
    if group is not None and selection.group is None:
        warnings.append(
            f"rows with the same {quoted(data.attributes[group].name)} are taken for one subject's,"
            " so it is not tested, and they stay together in every fold; if they are unrelated,"
            f" pass {option('group', False)}"
        )
    warnings += islice(_similar_label_warnings(kept), _MAX_SIMILAR_LABEL_WARNINGS)
    warnings += _task_warnings(data, target, kept.attributes[target]) if task is None else ()
    warnings += _target_warnings(kept, target)
    if len(data) >= _MIN_SCREENED_ROWS:
        from treexml.data.leaks import leak_warnings

        may_group = group is None and selection.group is None
        # Texts that seldom repeat are left out, and may still be the names of subjects.
        screened = [i for i in features if i not in excluded or data.attributes[i].is_coded]
        warnings += leak_warnings(typed, target, screened, may_group)

    names = (data.attributes[index].name for index in sorted(unused - {group}))
    training = Training(
        kept,
        target,
        is_labelled=kept.known(target),
        ignored=tuple(name for name in names if name != selection.weight),
        warnings=tuple(warnings),
        is_plain=selection.group is False,
        times=None if selection.by_time is None else _one_column(data, selection.by_time),
    )
    if group is not None:
        from treexml.data.groups import group_numbers

        name = data.attributes[group].name
        training = training._replace(groups=group_numbers(data, group), group_name=name)
    if (labelled := training.is_labelled).all():
        return training
    return training.take(np.flatnonzero(labelled))._replace(is_labelled=labelled)


def _one_column(data: Dataset, name: str) -> Dataset:
    index = data.index(name)
    return replace(data, attributes=(data.attributes[index],), columns=(data.columns[index],))


def _group_index(data: Dataset, selection: ColumnSelection, target: int) -> int | None:
    """Return the column of groups: the user's or, in a table, one that looks like subjects."""
    if isinstance(selection.group, str):
        return data.index(selection.group)
    # With only two columns, the other one is what the user means to learn from.
    if not data.is_inferred or len(data) < _MIN_SCREENED_ROWS or len(data.attributes) <= 2:
        return None
    from treexml.data.groups import may_hold_subjects

    named = selection.possible_groups(data)
    return next((i for i in named if i != target and may_hold_subjects(data, i)), None)


def require_rows(data: Dataset) -> None:
    """Raise DataError unless there are rows to learn from, with a usable total weight."""
    if not len(data):
        raise _no_rows_error(data)
    if not 0 < (total := data.weights.sum()) < _MAX_TOTAL_WEIGHT:
        message = f"the row weights add up to {total:g}; give them a sum above 0 and below 1e100"
        raise DataError(message, data.source, int(data.lines[0]))


def _no_rows_error(data: Dataset) -> DataError:
    return DataError("there are no rows to learn from; add some", data.source, data.header_line)


# The target.


def _target_index(data: Dataset, target: str | int | None, ignored: Collection[int] = ()) -> int:
    """Return the index of the column that `target` names, or else of the one at that position.

    The default is the target that the file declares, or else the last column that is not ignored.
    """
    kept = [index for index in range(len(data.attributes)) if index not in ignored]
    if not kept:
        raise OptionError("every column is ignored; keep at least the target")
    if target is None and data.declared_target is None:
        return kept[-1]
    name = str(data.declared_target if target is None else target)
    index = data.find(name)
    if index is None:
        index = index_at(name, len(data.attributes))
    if index is None:
        index = data.index(name)
    if index in ignored:
        problem = "so it cannot be ignored or be the weight or the group"
        raise OptionError(f"{quoted(name)} is the target, {problem}")
    return index


def index_at(name: str, n_columns: int) -> int | None:
    """Convert ``first``, ``last`` or a position from 1, as in Weka, to an index, or else None."""
    positions = {str(index + 1): index for index in range(n_columns)}
    return {**positions, "first": 0, "last": n_columns - 1}.get(name.lower()) if positions else None


def _as_target(data: Dataset, index: int, task: Task | None) -> tuple[Attribute, Array]:
    """Convert the target column: to nominal for classification, or to numeric for regression."""
    if task not in (None, *get_args(Task)):
        raise OptionError(f"{quoted(str(task))} is not a task; use classification or regression")
    attribute, known = data.attributes[index], data.known_values(index)
    if len(data) and not len(known):
        raise _target_error(data, index, "has no values")
    if task is None and attribute.kind == "numeric":
        if attribute.exclusion_reason or _is_row_number(known):
            remedy = f"pass {option('task', 'regression')} to predict it all the same"
            raise _target_error(
                data, index, f"is {attribute.exclusion_reason or 'a row number'}", remedy
            )
        task = "classification" if _are_classes(attribute, known) else "regression"
    if task == "regression":
        return _as_number(data, index)
    if attribute.kind == "string" or (attribute.kind == "date" and task is None):
        n_distinct = len(np.unique(known))
        remedy = f"pass {option('nominal', attribute.name)} if its values are classes"
        if attribute.kind == "date":
            raise _target_error(data, index, "holds dates", remedy)
        if mostly_distinct(n_distinct, len(known)):
            amounts = f"{counted(n_distinct, 'value')} in {counted(len(known), 'row')}"
            raise _target_error(data, index, f"differs in too many rows ({amounts})", remedy)
    nominal, codes = data.as_nominal(index)
    limits.CLASSES.check(len(nominal.values), data.source, attribute.line)
    return nominal, codes


def _are_classes(attribute: Attribute, numbers: Array) -> bool:
    """Whether a numeric target holds classes.

    It does if its values repeat, and are zero-padded codes such as 007, or else whole numbers that
    are a few grades or evenly used codes.
    """
    distinct, counts = np.unique(numbers, return_counts=True)
    if not len(numbers) or attribute.unit or mostly_distinct(len(distinct), len(numbers)):
        return False
    are_even = counts.min() >= max(_MIN_CODE_ROWS, _MIN_CODE_SHARE * counts.mean())
    most = _MAX_CODES if are_even else _MAX_GRADES
    return bool(attribute.padding) or (len(distinct) <= most and are_whole(distinct))


def _task_warnings(data: Dataset, index: int, chosen: Attribute) -> Iterator[str]:
    """Say how a target was taken if it has many whole values for classes, and few for a number."""
    attribute, known = data.attributes[index], data.known_values(index)
    if attribute.kind != "numeric" or attribute.unit or attribute.padding or not are_whole(known):
        return
    n_distinct = len(np.unique(known))
    if _MAX_GRADES < n_distinct <= _MAX_CODES and not mostly_distinct(n_distinct, len(known)):
        found = f"the target {quoted(attribute.name)} has {n_distinct} whole values"
        if chosen.is_coded:
            remedy = f"if they measure something, pass {option('task', 'regression')}"
            yield f"{found}, used about evenly, so they are taken for classes; {remedy}"
        else:
            remedy = f"if they are codes, pass {option('task', 'classification')}"
            yield f"{found}, so it is taken for a number; {remedy}"


def _as_number(data: Dataset, index: int) -> tuple[Attribute, Array]:
    attribute, numbers = data.attributes[index], data.array(index)
    if attribute.kind == "date":
        raise _target_error(data, index, "holds dates, and a regression needs numbers")
    if attribute.is_coded:
        try:
            attribute, column = data.as_numeric(index)
        except DataError as error:
            message = f"a regression needs numbers, but {error.message}"
            raise DataError(message, error.file, error.line, error.column) from None
        numbers = to_dense(column)
    if (is_huge := abs(numbers) >= _MAX_TARGET).any():
        problem = "is infinite here, or past 1e100; correct it, or write ?"
        raise data.error(
            f"the target {quoted(attribute.name)} {problem}", index, int(is_huge.argmax())
        )
    return attribute, numbers


def _target_warnings(data: Dataset, index: int) -> Iterator[str]:
    name, classes = quoted(data.attributes[index].name), data.attributes[index].values
    if len(classes) == 1:
        advice = f"if another column is to be predicted, name it with {option('target')}"
        yield f"the target {name} is always {quoted(classes[0])}; {advice}"
    if n_unlabelled := int((~data.known(index)).sum()):
        yield f"left out {counted(n_unlabelled, 'row')} without a value of the target {name}"
    if not classes:
        from treexml.data.outliers import wild_warning

        yield from filter(None, [wild_warning(data, index)])


def _target_error(data: Dataset, index: int, problem: str, remedy: str = "") -> DataError:
    remedies = f"name the column to predict with {option('target')}"
    if remedy:
        remedies += f", or {remedy}"
    name = quoted(data.attributes[index].name)
    return data.error(f"the target {name} {problem}; {remedies}", index)


# Features.


def _exclusion_reason(data: Dataset, index: int, is_only_feature: bool) -> str:
    """Return why a tree should not test a column, or "" if it may."""
    attribute = data.attributes[index]
    if attribute.kind == "string" and attribute.values:
        known = data.known_values(index)
        n_distinct = len(np.unique(known))
        if n_distinct == len(known) or mostly_distinct(n_distinct, len(known)):
            return "an identifier or free text"
    return "" if is_only_feature else attribute.exclusion_reason


def _as_feature(data: Dataset, index: int) -> tuple[Attribute, Column]:
    """Make strings nominal, and drop the label type, which only a target keeps."""
    attribute, column = data.attributes[index], data.columns[index]
    if attribute.kind == "string" and attribute.values:
        attribute, column = data.as_nominal(index)
    if attribute.label_type:
        attribute = replace(attribute, label_type=None)
    return attribute, column


def leave_out(data: Dataset, index: int) -> tuple[Attribute, Array]:
    """Return the replacement for an unused column: the same name, and only missing values."""
    attribute = Attribute(data.attributes[index].name, "string", line=data.attributes[index].line)
    return attribute, missing_column(attribute, len(data))


def _left_out_warnings(data: Dataset, reasons: dict[int, str]) -> Iterator[str]:
    """Yield a warning for each reason, with the option that would keep such a column."""
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for index, reason in reasons.items():
        attribute = data.attributes[index]
        option_name = "numeric" if attribute.kind == "numeric" else "nominal"
        groups[reason, option_name].append(attribute.name)
    for (reason, option_name), names in groups.items():
        which = "it" if len(names) == 1 else "one"
        remedy = f"to keep {which}, pass {option(option_name, names[0])}"
        yield f"left out {listing(names)} ({reason}); {remedy}"


def _similar_label_warnings(data: Dataset) -> Iterator[str]:
    """Yield a warning for each column with labels that differ only in case or the like.

    They are not merged, because they may differ on purpose, as the genotypes AA and Aa do.
    """
    for attribute in data.attributes:
        first_by_key: dict[object, str] = {}
        for value in attribute.values:
            if (first := first_by_key.setdefault(loose_key(value.rstrip(".")), value)) != value:
                pair = f"{quoted(first)} and {quoted(value)} in {quoted(attribute.name)}"
                yield f"{pair} count as two values; if they are one, spell them alike"
                break


# Identifiers.

_MIN_NUMBERED_ROWS = 8  # In a shorter table, 1 to n may well be real measurements.

# The two rules of `mostly_distinct`. Each has the number of distinct values that must be exceeded,
# and the ratio of distinct values to rows.
_NEARLY_ALL_DISTINCT = (5, 0.9)
_HALF_DISTINCT = (30, 0.5)

_IDENTIFIER_NAME = re.compile(
    r".*[a-z]I[dD]|(?i:(?:.*[ _.-])?(?:id|key)|no\.?|nr|#|index|编号|序号"
    r"|row[ _.]?(?:id|names?|number)?"
    r"|column1|unnamed: 0(?:\.[0-9]+)?|\.\.\.1)"  # What we, pandas and R call a nameless column.
)


def mostly_distinct(n_distinct: int, n_rows: int) -> bool:
    """Whether a column's values repeat too seldom to be categories: identifiers or free text."""
    (few, nearly_all), (many, half) = _NEARLY_ALL_DISTINCT, _HALF_DISTINCT
    if n_distinct > few and n_distinct >= nearly_all * n_rows:
        return True
    return n_distinct > many and n_distinct > half * n_rows


def identifier_reason(name: str, numbers: Array) -> str:
    """Return why a numeric column counts as an identifier, or "" if it does not."""
    if _is_row_number(numbers):
        return "a row number"
    if len(numbers) > 2 and _IDENTIFIER_NAME.fullmatch(name) and _are_distinct_and_whole(numbers):
        return "an identifier"
    return ""


def _is_row_number(numbers: Array) -> bool:
    """Whether a column holds each of 1 to n, or of 0 to n - 1, once."""
    if len(numbers) < _MIN_NUMBERED_ROWS or (first := numbers.min()) not in (0, 1):
        return False
    return bool(numbers.max() == first + len(numbers) - 1) and _are_distinct_and_whole(numbers)


def _are_distinct_and_whole(numbers: Array) -> bool:
    return are_whole(numbers) and len(np.unique(numbers)) == len(numbers)


# Row weights.


def check_weights(numbers: Array, name: str, source: str, lines: Array) -> Array:
    """Return the weights, or raise DataError at the first that is negative or not finite."""
    if (faulty := ~(np.isfinite(numbers) & (numbers >= 0))).any():
        message = f"the weight in {quoted(name)} must be a number, 0 or more; correct it"
        raise DataError(message, source, int(lines[faulty.argmax()]), name)
    return numbers


def weight_scale(total: float, n_rows: int) -> float:
    """Return the divisor for the weights.

    A weight counts as that many rows. Weights that average below 1 are scaled up to average 1.
    """
    return total / n_rows if 0 < total < n_rows else 1.0


def scale_weights(weights: Array) -> Array:
    return weights / weight_scale(weights.sum(), len(weights))
