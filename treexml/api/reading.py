"""Reading data, and preparing it to learn from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from treexml.data.dataset import Dataset
from treexml.data.labels import as_names
from treexml.data.roles import ColumnSelection, Task, Training, require_rows
from treexml.errors import OptionError, record_warnings, warn
from treexml.formats.batches import ReadKeywords, ReadOptions
from treexml.formats.registry import DataSource
from treexml.formats.tables import ColumnUse, read_dataset, read_training


def read(
    source: DataSource, *, only: Sequence[str] = (), **reading: Unpack[ReadKeywords]
) -> Dataset:
    """Read a table, and find the kind of each column. docs/input.md has the rules.

    Args:
        source: A path, an open file, a pandas, Polars or PyArrow frame, or a list of dicts.
        only: Keep just these columns.
        reading: What cannot be found from the data, such as ``encoding="gbk"``, ``header=False``,
            ``nominal=["zip"]``, ``missing=["-999"]`` or ``weight="count"``.
    """
    return read_columns(source, ReadOptions(**reading), only)


def read_columns(
    source: DataSource, options: ReadOptions, only: Sequence[str] = (), verbatim: bool = False
) -> Dataset:
    """Do the work of `read`. With `verbatim`, the text of the numbers is kept too."""

    def find_unwanted(data: Dataset) -> set[int]:
        chosen = data.indexes(only)
        indexes = set(range(len(data.attributes))) - chosen if chosen else set()
        return indexes if options.weight is None else indexes | {data.index(options.weight)}

    data = read_dataset(source, options, lambda header: ColumnUse(find_unwanted(header)), verbatim)
    if not (unwanted := find_unwanted(data)):
        return data
    kept = [index for index in range(len(data.attributes)) if index not in unwanted]
    attributes = tuple(data.attributes[index] for index in kept)
    has_target = any(attribute.name == data.declared_target for attribute in attributes)
    return replace(
        data,
        attributes=attributes,
        columns=tuple(data.columns[index] for index in kept),
        declared_target=data.declared_target if has_target else None,
    )


def prepare(
    source: DataSource | Training,
    target: str | int | None = None,
    *,
    ignore: Sequence[str] = (),
    only: Sequence[str] = (),
    task: Task | None = None,
    group: str | bool | None = None,
    by_time: str | None = None,
    **reading: Unpack[ReadKeywords],
) -> Training:
    """Read a table, and decide what a tree will predict and which columns it may test.

    Every function that learns does this first, and also takes the result in place of its data.

    Args:
        source, reading: As for `read`.
        target: The column to predict: a name, "first", "last" or a position from 1. By default
            it is the one that the file declares, or else the last.
        ignore: Leave these columns out.
        only: Leave out all columns but these and the target.
        task: "classification" or "regression". By default whole numbers are classes if they are a
            few grades, or codes that are used about evenly.
        group: The column whose values mark rows that belong together, such as a patient's visits.
            False keeps no rows together.
        by_time: The column that orders the rows, for a test on later ones.
    """
    if isinstance(source, Training):
        are_named = as_names(ignore) or as_names(only)
        have_roles = (target, task, group, by_time) != (None,) * 4
        if have_roles or are_named or ReadOptions(**reading) != ReadOptions():
            raise OptionError("these rows are prepared already; give such options to prepare")
        return source
    selection = ColumnSelection(target, ignore, only, group=group, by_time=by_time)
    with record_warnings() as given:
        training = read_training(source, ReadOptions(**reading), selection, task)
        require_rows(training.data)
        for message in training.warnings:
            warn(message)
    return training._replace(warnings=tuple(given))


def read_attributes(
    source: DataSource,
    target: str | int | None = None,
    *,
    ignore: Sequence[str] = (),
    only: Sequence[str] = (),
    task: Task | None = None,
    group: str | bool | None = None,
    by_time: str | None = None,
    **reading: Unpack[ReadKeywords],
) -> Training:
    """Work as `prepare` does, but accept a table without rows: only the attributes are needed."""
    selection = ColumnSelection(target, ignore, only, group=group, by_time=by_time)
    return read_training(source, ReadOptions(**reading), selection, task)
