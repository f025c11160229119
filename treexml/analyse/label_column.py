"""Finding the column that holds a bare model's true classes, since the model does not name it.

It is the untested column that holds the most of the model's classes. Where several do, it is the
only one that holds nothing else, or else the user must say.
"""

import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Dataset
from treexml.data.labels import LabelMatcher, TextMatcher, loose_key
from treexml.errors import DataError, listing, option, quoted, warn
from treexml.formats.batches import Batch, ReadOptions, ReadRequest
from treexml.formats.registry import RecordSource, is_frame, read_batches
from treexml.runtime.files import name_of

_MOST_OTHERS = 1000  # A column with more distinct values besides the classes is read no further.


def duplicate_source(source: Any) -> tuple[Any, Any]:
    """Return two sources of the same records, although a stream can be read only once."""
    if hasattr(source, "read") and not is_frame(source):
        content = source.read()
        stream_type: Any = io.StringIO if isinstance(content, str) else io.BytesIO
        first, second = stream_type(content), stream_type(content)
        first.name = second.name = name_of(source)
        return first, second
    if isinstance(source, Iterator):
        source = list(source)
    return source, source


def is_number(text: str) -> bool:
    return isinstance(key := loose_key(text), float) and math.isfinite(key)


def find_label_column(
    attributes: Sequence[Attribute],
    source: RecordSource,
    options: ReadOptions,
    *,
    may_be_number: bool = False,
) -> str:
    """Return the column's name, or raise DataError. `attributes` are the model's, its target last.

    With `may_be_number`, labels that are all numbers may be the answers of a regression tree, so
    any column of numbers could be the one.
    """
    *features, target = attributes
    taken = TextMatcher([*(feature.name for feature in features), *filter(None, [options.weight])])
    cells: dict[str, set[str]] = defaultdict(set)
    declared, place = None, ("", 1)
    for batch in read_batches(source, ReadRequest(options), "Reading"):
        place = batch.source, batch.header_line
        if isinstance(batch, Dataset):
            names, declared = [a.name for a in batch.attributes], batch.declared_target
        else:
            names = list(batch.column_names())
        for position, name in enumerate(names):
            if taken.find(name) is None and len(cells[name]) <= len(target.values) + _MOST_OTHERS:
                cells[name] |= _distinct_cells(batch, position)

    matcher, classes = LabelMatcher(target), set(range(len(target.values)))
    # By column: the codes of the classes that it holds, and None if it holds anything else.
    codes = {name: set(map(matcher.find, texts)) - {MISSING} for name, texts in cells.items()}
    most = max((len(found & classes) for found in codes.values()), default=0)
    candidates = [name for name in codes if most and len(codes[name] & classes) == most]
    if may_be_number and all(map(is_number, target.values)):
        candidates = [name for name in cells if any(map(is_number, cells[name]))]
    if declared in candidates:
        return declared
    if len(candidates) == 1:
        return candidates[0]

    remedy = f"name the class column with {option('target')}"
    likeliest = [name for name in candidates if name.casefold() == target.name]
    likeliest = likeliest or [name for name in candidates if codes[name] == classes]
    if len(likeliest) == 1:
        warn(f"taking {quoted(likeliest[0])} for the true classes; if that is wrong, {remedy}")
        return likeliest[0]
    problem = f"no column holds the model's classes ({listing(target.values)})"
    if candidates:
        rivals = listing(map(quoted, likeliest or candidates))
        problem = f"a bare model does not name its target, and it could be any of {rivals}"
    raise DataError(f"{problem}; {remedy}", *place)


def _distinct_cells(batch: Batch, position: int) -> set[str]:
    if isinstance(batch, Dataset):
        stored = np.unique(batch.array(position)[batch.known(position)])
        return set(map(batch.attributes[position].format_value, stored.tolist()))
    column = batch.columns[position]
    values = column if isinstance(column, list) else column.to_pylist()
    return {str(value) for value in values if value is not None}
