"""Comparing two models."""

import io
from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np

from treexml.analyse.diff import Answered, Difference, changes_between, on_rows, spelt_like
from treexml.api.models import load
from treexml.document.parse import XmlSource
from treexml.errors import OptionError
from treexml.formats.batches import Reading
from treexml.formats.registry import RecordSource, is_frame
from treexml.model import Model
from treexml.runtime.files import name_of


def diff(
    old: Model | XmlSource,
    new: Model | XmlSource,
    data: RecordSource | None = None,
    **reading: Unpack[Reading],
) -> Difference:
    """What changed in meaning between two trees: tests, thresholds and answers.

    Args:
        old, new: Models, or what `load` takes.
        data: Records on which to count the answers that change, rule by rule. The remaining
            keywords say how to `read` them.
    """
    old, new = (model if isinstance(model, Model) else load(model) for model in (old, new))
    if bool(old.classes) != bool(new.classes):
        raise OptionError(
            "one tree predicts classes and the other a number; they cannot be compared"
        )
    old_tree = spelt_like(old.tree, new.tree)
    changes = tuple(changes_between(old_tree, new.tree))
    if data is None:
        return Difference(changes)
    for_old, for_new = _twice(data)
    before = _answered(old, for_old, reading)._replace(tree=old_tree)
    return on_rows(changes, before, _answered(new, for_new, reading))


def _twice(data: Any) -> tuple[Any, Any]:
    """Each model reads the records its own way, and a stream can be read only once."""
    if hasattr(data, "read") and not is_frame(data):
        content = data.read()
        kind: Any = io.StringIO if isinstance(content, str) else io.BytesIO
        first, second = kind(content), kind(content)
        first.name = second.name = name_of(data)
        return first, second
    if isinstance(data, Iterator):
        data = list(data)
    return data, data


def _answered(model: Model, data: RecordSource, reading: Reading) -> Answered:
    batches = model.predict_batches(data, keep_input=False, **reading)
    ends, decisions = zip(*((b.answers.ends, b.decisions) for b in batches), strict=True)
    return Answered(model.tree, np.concatenate(ends), np.concatenate(decisions))
