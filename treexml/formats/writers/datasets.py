"""A `Dataset` as a table to write."""

import os

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import option, quoted, warn
from treexml.formats.registry import Format
from treexml.formats.writers.cells import Cells, Measures, stored_cells
from treexml.formats.writers.rows import Keep, Rows, kept_columns

_MILLISECONDS_PER_DAY = 86_400_000


def dataset_table(data: Dataset, keep: Keep, form: Format) -> Rows:
    """Where the format cannot declare the rows' weights or the class, a warning says what to do."""
    positions = kept_columns(data.attributes, keep, data.source)
    attributes = [data.attributes[position] for position in positions]
    columns = [_cells(data, position) for position in positions]
    if not form.has_weights and (data.weights != 1).any():
        name = "weight"
        while data.find(name) is not None:
            name = f"row_{name}"
        attributes.insert(0, Attribute(name, "numeric"))
        columns.insert(0, Measures(data.weights))
        warn(f"the rows' weights are now a column; read the file with {option('weight', name)}")
    target = data.declared_target
    if not form.has_target and target in [attribute.name for attribute in attributes[:-1]]:
        advice = f"read the file with {option('target', target)}"
        warn(f"{form.name} cannot mark {quoted(target or '')} as the class; {advice}")
    relation = data.relation or os.path.basename(data.source).partition(".")[0].strip("<>")
    return Rows(
        tuple(attributes), tuple(columns), data.weights, data.lines, data.source, relation, target
    )


def _cells(data: Dataset, index: int) -> Cells:
    attribute = data.attributes[index]
    if attribute.kind == "date" and not np.nansum(data.array(index) % _MILLISECONDS_PER_DAY):
        return Measures(data.columns[index], "day")
    return stored_cells(attribute, data.columns[index])
