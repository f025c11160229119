"""Reading data, and preparing it to learn from."""

from collections.abc import Sequence
from typing import Unpack

from treexml.data.dataset import Dataset
from treexml.data.roles import Task, Training, assign_roles
from treexml.formats.inputs import DataSource
from treexml.formats.options import Reading, ReadOptions, as_names
from treexml.formats.whole import read_dataset


def read(source: DataSource, *, only: Sequence[str] = (), **reading: Unpack[Reading]) -> Dataset:
    """Read a file, an open file, a frame or a list of dicts."""
    return read_dataset(source, ReadOptions(**reading))


def prepare(
    source: DataSource | Training,
    target: str | None = None,
    *,
    ignore: Sequence[str] = (),
    only: Sequence[str] = (),
    task: Task | None = None,
    **reading: Unpack[Reading],
) -> Training:
    """Read data, and decide what a tree will predict and which columns it may test."""
    if isinstance(source, Training):
        return source
    data = read_dataset(source, ReadOptions(**reading, text=ignore))
    return assign_roles(data, target, as_names(ignore), task)
