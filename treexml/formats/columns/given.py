"""One column of any part, in the form that is quickest to read."""

from typing import Any

from treexml.data.dataset import dense
from treexml.data.missing import Marks
from treexml.formats.columns.cells import Cells, Measures, Origin, from_values
from treexml.formats.columns.figures import Figures


def given(column: Any) -> Cells | Measures:
    """A list of Python values, an Arrow array, or an attribute with its stored column."""
    if isinstance(column, list):
        return from_values(column)
    if isinstance(column, tuple):
        attribute, stored = column
        if attribute.is_coded:
            return Cells(attribute.values, dense(stored), attribute.kind == "nominal")
        return Measures(attribute, stored)

    from treexml.formats.columns.arrow import from_arrow

    return from_arrow(column)


def given_cells(column: Any) -> Cells:
    found = given(column)
    return found if isinstance(found, Cells) else found.cells()


def plain_numbers(column: Any, origin: Origin, marks: Marks) -> Figures | None:
    """The column's figures, if it is Arrow text that the fast reader can take."""
    if isinstance(column, list | tuple) or not len(column):
        return None

    import pyarrow as pa

    from treexml.formats.columns.plain import read_plain_numbers

    is_text = column.type in (pa.string(), pa.large_string())
    return read_plain_numbers(column, origin, marks.texts) if is_text else None
