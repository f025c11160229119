"""Reading records to classify, part by part, so that memory does not grow with their number."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import DataError, counted, listing
from treexml.formats.inputs import read_parts
from treexml.formats.options import ReadOptions
from treexml.formats.parts import Request


class Records(NamedTuple):
    data: Dataset
    typed: Dataset  # The same cells, but an ARFF file's numbers are strings, spelt as they were.
    has_semicolons: bool = False  # Such files tend to have decimal commas.


def read_records(
    file: Any,
    attributes: Sequence[Attribute],
    target: int,
    options: ReadOptions,
    echo: bool = False,
) -> Iterator[Records]:
    """At least one part. `attributes` are the model's; `echo` asks for the numbers as typed."""
    expected = [attribute.name for attribute in attributes]
    for part in read_parts(file, Request(options, expected, echo), "Predicting"):
        if isinstance(part, Dataset):
            yield Records(part, part)
            continue

        from treexml.formats.table.columns import unique_names
        from treexml.formats.table.text import as_it_is

        place = part.source, part.header_line
        if options.header:
            names = unique_names(part.names, *place)
        else:
            names = _positional_names(expected, target, len(part.names), *place)
        data = as_it_is(part, names)
        yield Records(data, data, part.has_semicolons)


def _positional_names(names: list[str], target: int, width: int, file: str, line: int) -> list[str]:
    if width == len(names):
        return names
    if width == len(names) - 1:
        return names[:target] + names[target + 1 :]
    raise DataError(
        f"this row has {counted(width, 'value')}, but without a header it needs the model's"
        f" {counted(len(names), 'column')} in order, with or without the class ({listing(names)})",
        file,
        line,
    )
