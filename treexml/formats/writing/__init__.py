"""Writing tables, a part at a time. Each format has a module here, which the registry names.

A `Dataset` as a table to write.
"""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO, cast

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import DataError, OptionError, listing, option, quoted, warn
from treexml.formats import registry
from treexml.formats.registry import Format
from treexml.formats.writing.columns import (
    CodedColumn,
    Keep,
    MeasureColumn,
    OutputColumn,
    Rows,
    Unwritable,
    Writer,
    kept_columns,
    measure_column,
    stored_column,
)
from treexml.runtime.files import PathLike, replacing

Destination = PathLike | IO[bytes]

_GZIP = ".gz"
_GZIP_LEVEL = 6  # The gzip program's own default. Python's 9 is far slower, for little gain.
_OTHER_COMPRESSIONS = (".7z", ".br", ".bz2", ".lz4", ".xz", ".zip", ".zst")
_NO_FORMAT = re.compile(r"\.(?:txt|text|out|dat|data|log|tmp|temp|bak|new|part)|[^a-z]*")


def choose_format(destination: Destination, name: str | None) -> registry.Format:
    """The format that is asked for by `name`, or by the destination's extension, or else CSV."""
    writable = {known.name: known for known in registry.FORMATS if known.writer}
    if name is not None and name not in writable:
        raise OptionError(f"{quoted(name)} is not a format to write; choose {listing(writable)}")
    if isinstance(destination, io.TextIOBase):
        raise OptionError("this file is open for text; open it with 'wb', or give its .buffer")
    path = _path(destination)
    extension = os.path.splitext((path or "").lower().removesuffix(_GZIP))[1]
    said = next((known for known in writable.values() if extension in known.extensions), None)
    if extension in _OTHER_COMPRESSIONS:
        raise OptionError(f"only gzip compression is written; end the name with {_GZIP}", path)
    if said and name not in (None, said.name):
        message = f"this name says {said.name}, but {option('format', name)} differs; change one"
        raise OptionError(message, path)
    if name is None and not said and not _NO_FORMAT.fullmatch(extension):
        extensions = listing(known.extensions[0] for known in writable.values())
        raise OptionError(
            f"{extension} files are not written; end the name with one of {extensions}, or choose"
            f" with {option('format')}",
            path,
        )
    return said or writable[name or "csv"]


def write_table(parts: Iterable[Rows], destination: Destination, form: registry.Format) -> None:
    """Write one part or more. A file that exists is replaced only if all goes well."""
    writer: Writer = registry.load(form.writer or "")
    with ExitStack() as stack:
        path = _path(destination)
        if path is None:
            file = cast(IO[bytes], destination)
        else:
            file = stack.enter_context(replacing(path))
        if form.is_binary and file.isatty():
            raise OptionError(f"{form.name} is not text for a terminal; name a file to write")
        if path and path.lower().endswith(_GZIP):
            import gzip

            packed = gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
            file = cast(IO[bytes], stack.enter_context(packed))
        remaining = iter(parts)
        first = next(remaining, None)
        if first is None or not first.attributes:
            raise DataError("there is no table to write; give at least one column", path)
        try:
            writer(first, _slices(first, remaining), file)
        except Unwritable as fault:
            message = f"{fault}, so {form.name} cannot hold it; write another format"
            raise DataError(message, first.source) from None


def _path(destination: Destination) -> str | None:
    return os.fspath(destination) if isinstance(destination, str | os.PathLike) else None


def _slices(first: Rows, later: Iterator[Rows]) -> Iterator[Rows]:
    yield from first.slices()
    for part in later:
        yield from part.aligned_with(first).slices()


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
