"""Parquet files."""

from collections.abc import Iterator

from treexml.formats.frames import from_arrow
from treexml.formats.parts import Request, Table
from treexml.formats.source import Source
from treexml.formats.table.frames import parquet_table


def read(source: Source, request: Request) -> Iterator[Table]:
    yield from_arrow(parquet_table(source), source.name)
