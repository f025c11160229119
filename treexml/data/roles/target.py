"""Which column is the target, and whether it holds classes or a number."""

from collections.abc import Collection
from typing import Literal, get_args

import numpy as np

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset, are_whole, dense
from treexml.data.roles.identifiers import is_row_number, mostly_distinct
from treexml.errors import DataError, OptionError, counted, option, quoted

Task = Literal["classification", "regression"]

MOST_CODED_CLASSES = 50  # More whole numbers than this are a quantity.
_LARGEST_NUMBER = 1e100  # Its square, times any weight, still fits a float.


def target_index(data: Dataset, target: str | int | None, ignored: Collection[int] = ()) -> int:
    """The column that is named so, else the one at ``first``, ``last`` or a position from 1.

    Without a `target`, it is the one that the file declares, or the last that is not ignored.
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
        raise OptionError(f"{quoted(name)} is the target, so it cannot be ignored or be the weight")
    return index


def index_at(name: str, n_columns: int) -> int | None:
    """The index that ``first``, ``last`` or a position from 1 stands for, as in Weka."""
    places = {str(index + 1): index for index in range(n_columns)}
    return {**places, "first": 0, "last": n_columns - 1}.get(name.lower()) if places else None


def as_target(data: Dataset, index: int, task: Task | None) -> tuple[Attribute, Array]:
    """The column as nominal, for classes, or as numeric, for a regression."""
    if task not in (None, *get_args(Task)):
        raise OptionError(f"{quoted(str(task))} is not a task; use classification or regression")
    attribute, known = data.attributes[index], data.array(index)[data.known(index)]
    if len(data) and not len(known):
        raise _refusal(data, index, "has no values")
    if task is None and attribute.kind == "numeric":
        if attribute.unfit or is_row_number(known):
            remedy = f"pass {option('task', 'regression')} to predict it all the same"
            raise _refusal(data, index, f"is {attribute.unfit or 'a row number'}", remedy)
        task = "classification" if _are_classes(attribute, known) else "regression"
    if task == "regression":
        return _as_number(data, index)
    if attribute.kind == "string" or (attribute.kind == "date" and task is None):
        n_distinct = len(np.unique(known))
        remedy = f"pass {option('nominal', attribute.name)} if its values are classes"
        if attribute.kind == "date":
            raise _refusal(data, index, "holds dates", remedy)
        if mostly_distinct(n_distinct, len(known)):
            amounts = f"{counted(n_distinct, 'value')} in {counted(len(known), 'row')}"
            raise _refusal(data, index, f"differs in too many rows ({amounts})", remedy)
    nominal, codes = data.as_nominal(index)
    limits.CLASSES.check(len(nominal.values), data.source, attribute.line)
    return nominal, codes


def _are_classes(attribute: Attribute, numbers: Array) -> bool:
    """Whether numbers repeat, and are either a few whole ones or codes such as 007."""
    distinct = np.unique(numbers)
    if not len(numbers) or attribute.unit or mostly_distinct(len(distinct), len(numbers)):
        return False
    return bool(attribute.padding) or (len(distinct) <= MOST_CODED_CLASSES and are_whole(distinct))


def _as_number(data: Dataset, index: int) -> tuple[Attribute, Array]:
    attribute, numbers = data.attributes[index], data.array(index)
    if attribute.kind == "date":
        raise _refusal(data, index, "holds dates, and a regression needs numbers")
    if attribute.is_coded:
        try:
            attribute, column = data.as_numeric(index)
        except DataError as error:
            message = f"a regression needs numbers, but {error.message}"
            raise DataError(message, error.file, error.line, error.column) from None
        numbers = dense(column)
    if (is_huge := abs(numbers) >= _LARGEST_NUMBER).any():
        problem = "is infinite here, or past 1e100; correct it, or write ?"
        raise data.error(
            f"the target {quoted(attribute.name)} {problem}", index, int(is_huge.argmax())
        )
    return attribute, numbers


def _refusal(data: Dataset, index: int, problem: str, remedy: str = "") -> DataError:
    remedies = f"name the column to predict with {option('target')}"
    if remedy:
        remedies += f", or {remedy}"
    name = quoted(data.attributes[index].name)
    return data.error(f"the target {name} {problem}; {remedies}", index)
