"""The report of ``treexml info``: what was read from a table, column by column."""

from treexml.data.dataset import Dataset
from treexml.errors import counted, listing, printable
from treexml.text_table import format_table


def describe(data: Dataset) -> str:
    """Describe a table: its size, and each column's kind, missing cells, and values or range.

    Args:
        data: The result of `treexml.read`.
    """
    title = f"{counted(len(data), 'row')}, {counted(len(data.attributes), 'column')}"
    if data.relation:
        title = printable(f"{data.relation}: {title}")
    rows = [_describe_column(data, index) for index in range(len(data.attributes))]
    table = format_table([["column", "kind", "missing", "values"], *rows], left=(0, 1, 3))
    return f"{title}\n\n{table}"


def _describe_column(data: Dataset, index: int) -> list[str]:
    attribute, known = data.attributes[index], data.known_values(index)
    values = ""
    if attribute.kind == "nominal":
        values = listing(attribute.values)
    elif attribute.kind == "string":
        values = counted(len(attribute.values), "distinct text")
    elif len(known):
        values = f"{attribute.display_value(known.min())} to {attribute.display_value(known.max())}"
    if attribute.exclusion_reason:
        values += f" ({attribute.exclusion_reason}, so left out)"
    return [attribute.name, attribute.kind, f"{len(data) - len(known):,}", values]
