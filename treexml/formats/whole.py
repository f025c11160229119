"""Reading a whole data set from any source."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from treexml.data.attribute import MISSING, Attribute, Kind
from treexml.data.dataset import Column, Dataset, dense, recode
from treexml.data.joining import concatenate
from treexml.data.missing import Marks
from treexml.data.roles import Selection, Task, Training, assign_roles, left_out
from treexml.data.roles.weights import as_rows, checked_weights
from treexml.errors import quoted
from treexml.formats.inputs import RecordSource, read_parts
from treexml.formats.options import ReadOptions
from treexml.formats.parts import Request, Table

# Given the names alone, the columns that will not be used. Their cells need no meaning.
Unused = Callable[[Dataset], Collection[int]]


def read_training(
    source: RecordSource, options: ReadOptions, selection: Selection, task: Task | None
) -> Training:
    """The rows with their columns' roles. There need be none, and nothing is warned of yet."""
    selection = selection._replace(weight=options.weight)
    data = read_dataset(source, options, lambda header: selection.resolve(header)[1])
    return assign_roles(data, selection, task)


def read_dataset(source: RecordSource, options: ReadOptions, unused: Unused) -> Dataset:
    """All the rows. An unused column, and that of the weights, keeps nothing but its name."""
    parts: list[Any] = list(read_parts(source, Request(options), "Reading"))
    if isinstance(parts[0], Table):
        from treexml.formats.columns.whole import typed_table

        data = typed_table(parts, options, unused)
    else:
        data = _as_chosen(concatenate(parts), options)
    if options.weight is None:
        return data
    index = data.index(options.weight)
    name = data.attributes[index].name
    if data.attributes[index].kind == "date":
        raise data.error(
            f"{quoted(name)} holds dates; take weights from a column of numbers", index
        )
    weights = as_rows(checked_weights(data.array(index), name, data.source, data.lines))
    return replace(
        data.with_columns({index: left_out(data, index)}), weights=data.weights * weights
    )


def _as_chosen(data: Dataset, options: ReadOptions) -> Dataset:
    """Declared data, with the user's missing marks and kinds."""
    if marks := options.missing_marks:
        indexes = range(len(data.attributes))
        data = data.with_columns({index: _without_marks(data, index, marks) for index in indexes})
    kinds = options.kinds(data).items()
    return data.with_columns({index: _as_kind(data, index, kind) for index, kind in kinds})


def _without_marks(data: Dataset, index: int, texts: Sequence[str]) -> tuple[Attribute, Column]:
    attribute, column, marks = data.attributes[index], data.columns[index], Marks(texts)
    marked = replace(attribute, missing_marks=tuple(sorted({*attribute.missing_marks, *texts})))
    if not attribute.is_coded and marks.figures(attribute.measure):
        return marked, marks.removed_from(dense(column), attribute.measure)
    kept = {value: None for value in attribute.values if value.strip() not in marks}
    if len(kept) == len(attribute.values):
        return marked, column
    marked = replace(marked, values=tuple(kept))
    codes = {value: code for code, value in enumerate(kept)}
    return marked, recode(marked, (codes.get(v, MISSING) for v in attribute.values), dense(column))


def _as_kind(data: Dataset, index: int, kind: Kind) -> tuple[Attribute, Column]:
    attribute, column = data.attributes[index], data.columns[index]
    if kind == "nominal":
        attribute, column = data.as_nominal(index)
    elif attribute.is_coded:
        attribute, column = data.as_numeric(index)
    return replace(attribute, unfit=""), column
