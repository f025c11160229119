"""Reading a whole data set from any source."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO, Any, Protocol, TypeVar

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Column, Dataset, SparseColumn, concatenate, recode
from treexml.data.labels import Matcher
from treexml.data.notation.canonical import parse_number
from treexml.errors import DataError, quoted
from treexml.formats import arff
from treexml.formats.arff.header import read_header
from treexml.formats.options import ReadOptions
from treexml.formats.source import Source, Text, opened
from treexml.runtime import progress
from treexml.runtime.files import PathLike

_T = TypeVar("_T")


class Frame(Protocol):
    """A pandas, Polars or PyArrow table, or anything else with the Arrow stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


DataSource = PathLike | IO[Any] | Frame | Dataset


def is_frame(source: object) -> bool:
    return hasattr(source, "__arrow_c_stream__")


def read_dataset(file: Any, options: ReadOptions) -> Dataset:
    if isinstance(file, Dataset):
        data = file
    elif is_frame(file):
        from treexml.formats.table import frames

        data = frames.whole_table(frames.frame_table(file), frames.FRAME, options)
    else:
        with opened(file) as source:
            data = _read_file(source, options)
    return _with_chosen_kinds(data, options)


def _read_file(source: Source, options: ReadOptions) -> Dataset:
    if is_parquet(source):
        from treexml.formats.table import frames

        return frames.whole_table(frames.parquet_table(source), source.name, options)
    text = Text(source, options.encoding)
    if is_arff(source, text):
        parts = arff.read_body(text, read_header(text))
        return concatenate(list(with_progress(parts, source, "Reading")))

    from treexml.formats.table.delimited import read_rows
    from treexml.formats.table.layout import read_layout
    from treexml.formats.table.text import whole_table

    layout = read_layout(text, options)
    rows = list(with_progress(read_rows(text, layout), source, "Reading"))
    return whole_table(text, layout, rows, options)


def is_parquet(source: Source) -> bool:
    if source.suffix in (".xlsx", ".xls", ".ods", ".zip"):
        raise DataError("workbooks and archives are not read; save it as CSV", source.name, 1)
    return source.suffix in (".parquet", ".pq")


def is_arff(source: Source, text: Text) -> bool:
    return source.suffix == ".arff" or arff.is_arff(text)


def with_progress(parts: Iterable[_T], source: Source, title: str) -> Iterator[_T]:
    with progress.current().task(title) as update:
        for part in parts:
            yield part
            update(source.fraction_read())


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
