"""What someone needs to repeat an evaluation: the version, the data and the options."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from treexml.analyse.evaluation import Evaluation
from treexml.data.dataset import Dataset
from treexml.errors import counted, option, phrased


def list_facts(evaluation: Evaluation) -> dict[str, str]:
    """Return the facts of a run, by their titles. No folder is named, as it may name its owner."""
    batches = evaluation.trial.batches
    source = batches[-1].source
    version = import_module("treexml").__version__  # No layer may import the package's front.
    facts = {"Version": f"treexml {version}", "Data": os.path.basename(source)}
    if os.path.isfile(source):
        facts["Size"] = counted(os.path.getsize(source), "byte")
        with open(source, "rb") as file:
            facts["SHA-256 of the file"] = hashlib.file_digest(file, "sha256").hexdigest()
    else:
        facts["Size"] = counted(sum(map(len, batches)), "row")
        facts["SHA-256 of the values"] = _hash_values(batches)
    spelt = (text for name, value in evaluation.options.items() for text in _spell(name, value))
    return facts | {"Options": phrased(", ", " ").join(spelt) or "none"}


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
