"""A `Dataset` as a table to write."""

import os

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import option, quoted, warn
from treexml.formats.registry import Format
from treexml.formats.writers.columns import (
    CodedColumn,
    MeasureColumn,
    OutputColumn,
    measure_column,
    stored_column,
)
from treexml.formats.writers.rows import Keep, Rows, kept_columns


def dataset_table(data: Dataset, keep: Keep, form: Format) -> Rows:
    """Where the format cannot declare the rows' weights or the class, a warning says what to do."""
    positions = kept_columns(data.attributes, keep, data.source)
    columns = [_column(data, position, form) for position in positions]
    if not form.is_declared and (data.weights != 1).any():
        name = "weight"
        while data.find(name) is not None:
            name = f"row_{name}"
        columns.insert(0, (Attribute(name, "numeric"), MeasureColumn(data.weights)))
        warn(f"the rows' weights are now a column; read the file with {option('weight', name)}")
    attributes, cells = zip(*columns, strict=True) if columns else ((), ())
    target = data.declared_target
    if not form.marks_target and target in [attribute.name for attribute in attributes[:-1]]:
        advice = f"read the file with {option('target', target)}"
        warn(f"{form.name} cannot mark {quoted(target or '')} as the class; {advice}")
    relation = data.relation or os.path.basename(data.source).partition(".")[0].strip("<>")
    return Rows(attributes, cells, data.weights, data.lines, data.source, relation, target)


def _column(data: Dataset, index: int, form: Format) -> tuple[Attribute, OutputColumn]:
    attribute, column = data.attributes[index], data.columns[index]
    if attribute.kind == "date":
        return attribute, measure_column(attribute, column)
    is_more_than_a_number = attribute.padding or attribute.notation == "clock"  # 007 or 13:45.
    if attribute.kind == "numeric" and is_more_than_a_number and not form.is_declared:
        numbers = MeasureColumn(data.array(index)).distinct()
        texts = [None if number is None else attribute.show(number) for number in numbers.values]
        return Attribute(attribute.name, "string"), CodedColumn(texts, numbers.codes)
    return attribute, stored_column(attribute, column)
