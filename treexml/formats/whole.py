"""Reading a whole data set from any source."""

from dataclasses import replace
from typing import Any

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Column, Dataset, SparseColumn, concatenate, recode
from treexml.data.labels import Matcher
from treexml.data.notation.canonical import parse_number
from treexml.errors import quoted
from treexml.formats.inputs import DataSource as DataSource
from treexml.formats.inputs import is_frame as is_frame
from treexml.formats.inputs import read_parts
from treexml.formats.options import ReadOptions
from treexml.formats.parts import Request


def read_dataset(file: Any, options: ReadOptions) -> Dataset:
    parts: list[Any] = list(read_parts(file, Request(options), "Reading"))
    if isinstance(parts[0], Dataset):
        return _with_chosen_kinds(concatenate(parts), options)

    from treexml.formats.table.text import whole_table

    return _with_chosen_kinds(whole_table(parts, options), options)


def _with_chosen_kinds(data: Dataset, options: ReadOptions) -> Dataset:
    names = Matcher(attribute.name for attribute in data.attributes)
    changes: dict[int, tuple[Attribute, Column]] = {}
    for index, kind in options.kinds(names, data.source, data.header_line).items():
        if kind == "nominal":
            changes[index] = data.as_nominal(index)
        elif kind == "numeric" and data.attributes[index].is_coded:
            changes[index] = as_numeric(data, index)
    return data.with_columns(changes)


def as_numeric(data: Dataset, index: int) -> tuple[Attribute, Column]:
    """A nominal or string column whose values are all numbers."""
    coded, column = data.attributes[index], data.columns[index]
    numbers = []
    for code, value in enumerate(coded.values):
        try:
            numbers.append(parse_number(value))
        except ValueError as error:
            rows = np.flatnonzero(data.array(index) == code)
            message = f"{quoted(value)} in {quoted(coded.name)} {error}; correct it, or write ?"
            raise data.error(message, index, int(rows[0]) if len(rows) else None) from None
    numeric = replace(coded, kind="numeric", values=())
    if isinstance(column, SparseColumn) and numbers[:1] == [0]:
        return numeric, replace(column, values=recode(numeric, numbers, column.values))
    return numeric, recode(numeric, numbers, data.array(index))
