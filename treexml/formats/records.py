"""Reading records to classify, part by part, so that memory does not grow with their number."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import DataError, counted, listing
from treexml.formats import arff
from treexml.formats.arff.header import read_header
from treexml.formats.dicts import from_dicts
from treexml.formats.options import ReadOptions
from treexml.formats.source import Source, Text, opened
from treexml.formats.whole import as_numeric, is_arff, is_frame, is_parquet, with_progress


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
    if isinstance(file, str | PathLike) or (hasattr(file, "read") and not is_frame(file)):
        with opened(file) as source:
            parts = _file_records(source, attributes, target, options, echo)
            yield from with_progress(parts, source, "Predicting")
        return
    if isinstance(file, Dataset):
        data = file
    elif is_frame(file):
        from treexml.formats.table import frames

        data = frames.as_it_is(frames.frame_table(file), frames.FRAME, exact=True)
    else:
        data = from_dicts([file] if isinstance(file, Mapping) else file)
    yield Records(data, data)


def _file_records(
    source: Source, attributes: Sequence[Attribute], target: int, options: ReadOptions, echo: bool
) -> Iterator[Records]:
    if is_parquet(source):
        from treexml.formats.table.frames import parquet_parts

        return (Records(part, part) for part in parquet_parts(source))
    text = Text(source, options.encoding)
    if is_arff(source, text):
        return _arff_records(text, echo)

    from treexml.formats.table.columns import unique_names
    from treexml.formats.table.layout import read_layout
    from treexml.formats.table.text import typed_parts

    expected = [attribute.name for attribute in attributes]
    layout = read_layout(text, options, expected)
    if options.header:
        names = unique_names(layout.names, text.name, layout.line)
    else:
        names = _positional_names(expected, target, len(layout.names), text.name, layout.line)
    return (Records(p, p, layout.delimiter == ";") for p in typed_parts(text, layout, names))


def _arff_records(text: Text, echo: bool) -> Iterator[Records]:
    header = read_header(text)
    numeric = [i for i, a in enumerate(header.attributes) if echo and a.kind == "numeric"]
    declared = list(header.attributes)
    for index in numeric:  # A sparse row omits the first value.
        declared[index] = replace(declared[index], kind="string", values=("0",))
    for typed in arff.read_body(text, header._replace(attributes=tuple(declared))):
        yield Records(typed.with_columns({i: as_numeric(typed, i) for i in numeric}), typed)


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
