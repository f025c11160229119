"""The files behind an evaluation: what is needed to repeat it, and reading its rows again."""

import hashlib
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from treexml.analyse.evaluation import Evaluation
from treexml.data.dataset import Dataset
from treexml.errors import DataError, TreeXMLWarning, counted, option, phrased
from treexml.formats.records import Records


class FileBatches(Sequence[Dataset]):
    """The rows of a large file, which are read again if a leaf table or a report needs them.

    Most evaluations never do, and so need no memory for the columns.
    """

    def __init__(self, path: str, read: Callable[[], Iterable[Records]]) -> None:
        self._path, self._read, self._stamp = path, read, _stamp(path)

    @cached_property
    def _batches(self) -> list[Dataset]:
        if _stamp(self._path) != self._stamp:
            problem = "this file has changed or moved since it was evaluated"
            raise DataError(f"{problem}; evaluate it again", os.fspath(self._path))
        with warnings.catch_warnings(action="ignore", category=TreeXMLWarning):  # Given already.
            return [records.data for records in self._read()]

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, index: Any) -> Any:
        return self._batches[index]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the rows themselves, since their reader cannot be pickled."""
        return list, (self._batches,)


def _stamp(path: str) -> tuple[int, int] | None:
    """Return a file's size and the time of its last change, or None if it is gone."""
    return (os.path.getsize(path), os.stat(path).st_mtime_ns) if os.path.isfile(path) else None


def list_facts(evaluation: Evaluation) -> dict[str, str]:
    """Return the version, each input's name, size and checksum, and the options, by title."""
    trial = evaluation.trial
    version = import_module("treexml").__version__  # No layer may import the package's front.
    facts = {"Version": f"treexml {version}"}
    if evaluation.model_file and os.path.isfile(evaluation.model_file):
        facts["Model"] = _describe_file(evaluation.model_file)
    if trial.training and trial.is_test_file:
        facts["Training data"] = _describe_rows([trial.training.data])
    facts["Test data" if trial.is_test_file else "Data"] = _describe_rows(trial.batches)
    spelt = (text for name, value in evaluation.options.items() for text in _spell(name, value))
    return facts | {"Options": phrased(", ", " ").join(spelt) or "none"}


def without_folders(text: str, evaluation: Evaluation) -> str:
    """Cut each input's path in a text down to its name, since a folder may name its owner."""
    trial = evaluation.trial
    for data in (trial.batches[-1], *([trial.training.data] if trial.training else [])):
        text = text.replace(data.source, os.path.basename(data.source))
    return text


def _describe_file(path: str) -> str:
    with open(path, "rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return f"{os.path.basename(path)}, {counted(os.path.getsize(path), 'byte')}, SHA-256 {checksum}"


def _describe_rows(batches: Sequence[Dataset]) -> str:
    if os.path.isfile(source := batches[-1].source):
        return _describe_file(source)
    rows = counted(sum(map(len, batches)), "row")
    return f"{os.path.basename(source)}, {rows}, SHA-256 of the values {_hash_values(batches)}"


def _hash_values(batches: Sequence[Dataset]) -> str:
    digest = hashlib.sha256()
    for index, attribute in enumerate(batches[-1].attributes):
        digest.update(repr((attribute.name, attribute.values)).encode())
        for data in batches:
            digest.update(np.ascontiguousarray(data.array(index), "<f8").data)
    for data in batches:
        digest.update(np.ascontiguousarray(data.weights, "<f8").data)
    return digest.hexdigest()


def _spell(name: str, value: Any) -> Iterator[str]:
    """Spell one option. On the command line, one with several values is repeated."""
    if isinstance(value, os.PathLike) or (name in ("start", "cost_matrix") and type(value) is str):
        value = os.path.basename(value)
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    if not phrased("", "repeated"):
        yield option(name, value)
    elif isinstance(value, Mapping):
        yield from (option(name, f"{key}={item}") for key, item in value.items())
    else:
        yield from (option(name, item) for item in (value if type(value) is tuple else [value]))
