"""Parquet files, and folders of them. A row's number stands for its line."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from treexml import limits
from treexml.errors import DataError
from treexml.formats.frames import from_arrow
from treexml.formats.parts import Request, Table
from treexml.formats.source import CELLS_PER_PART, Source

# In nanoseconds, which is PyArrow's default, Spark's INT96 dates wrap around after 2262.
_INT96_UNIT = "us"
_BYTES_PER_CELL = 8


def read(source: Source, request: Request) -> Iterator[Table]:
    with _as_our_error(source.name):
        file = pyarrow.parquet.ParquetFile(
            source.stream,
            pre_buffer=False,
            buffer_size=2**20,
            coerce_int96_timestamp_unit=_INT96_UNIT,
            page_checksum_verification=True,
        )
        if request.expected:
            batches = file.iter_batches(_rows_per_part(file.schema_arrow))
            yield from _parts(batches, file.schema_arrow, source.name)
        else:
            limits.DECOMPRESSED_BYTES.check(_size(file.metadata), source.name, 1)
            yield _checked(file.read(), source.name)


def read_folder(path: str, request: Request) -> Iterator[Table]:
    """As Spark and pandas write them. A folder named like ``year=2024`` gives a column."""
    import pyarrow.dataset

    with _as_our_error(path, "name one data file, or a folder that holds only Parquet files"):
        form = pyarrow.dataset.ParquetFileFormat(
            coerce_int96_timestamp_unit=_INT96_UNIT, page_checksum_verification=True
        )
        folder = pyarrow.dataset.dataset(path, format=form, partitioning="hive")
        files = list(folder.get_fragments())
        if not files:
            raise DataError("this folder holds no Parquet files; name a data file", path)
        for file in files:
            if set(file.physical_schema.names) != set(files[0].physical_schema.names):
                message = f"its columns differ from those of {files[0].path}; move one of them away"
                raise DataError(message, file.path, 1)
        if request.expected:
            length = _rows_per_part(folder.schema)
            batches = folder.to_batches(batch_size=length, batch_readahead=1, fragment_readahead=1)
            yield from _parts(batches, folder.schema, path)
        else:
            limits.DECOMPRESSED_BYTES.check(sum(_size(file.metadata) for file in files), path, 1)
            yield _checked(folder.to_table(), path)


@contextmanager
def _as_our_error(name: str, advice: str = "export it again") -> Iterator[None]:
    try:
        yield
    # The last three come from damage to the JSON that pandas leaves in a file.
    except (pa.ArrowException, OSError, ValueError, TypeError, AttributeError) as error:
        message = f"cannot read this as Parquet ({str(error).strip()}); {advice}"
        raise DataError(message, name, 1) from None


def _size(metadata: Any) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    unpacked = sum(group.total_byte_size for group in groups)
    return int(max(unpacked, _BYTES_PER_CELL * metadata.num_rows * metadata.num_columns))


def _rows_per_part(schema: Any) -> int:
    return CELLS_PER_PART // max(1, len(schema)) + 1


def _parts(batches: Iterable[Any], schema: Any, name: str) -> Iterator[Table]:
    first_row = 1
    for batch in filter(len, batches):
        yield _checked(pa.Table.from_batches([batch]), name, first_row)
        first_row += len(batch)
    if first_row == 1:
        yield _checked(schema.empty_table(), name)


def _checked(table: Any, name: str, first_row: int = 1) -> Table:
    """Damage must show here, and not when a column is first used."""
    table.validate(full=True)
    part = from_arrow(table, name, first_row)
    return replace(part, columns=list(part.columns))
