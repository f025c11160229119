"""Any source of data, as parts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from typing import IO, Any, Protocol

from treexml.data.dataset import Dataset
from treexml.data.roles import Training
from treexml.formats import registry
from treexml.formats.parts import Part, Request
from treexml.formats.source import opened
from treexml.runtime import progress


class Frame(Protocol):
    """A pandas, Polars or PyArrow table, or anything else with the Arrow stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


DataSource = str | PathLike[str] | IO[Any] | Frame | Dataset | Iterable[Mapping[str, Any]]
RecordSource = DataSource | Training | Mapping[str, Any]


def is_frame(source: object) -> bool:
    return hasattr(source, "__arrow_c_stream__")


def read_parts(source: Any, request: Request, title: str) -> Iterator[Part]:
    """At least one part. `title` is for the progress bar."""
    if isinstance(source, Dataset):
        yield source
    elif isinstance(source, Training):
        yield source.data
    elif isinstance(source, str | PathLike) and os.path.isdir(source):
        yield from registry.read_folder(os.fspath(source), request)
    elif isinstance(source, str | PathLike) or (hasattr(source, "read") and not is_frame(source)):
        with (
            opened(source, request.options.encoding) as file,
            progress.current().task(title) as update,
        ):
            for part in registry.read_file(file, request):
                yield part
                update(file.fraction_read())
    else:
        yield from registry.read_object(source, request)
