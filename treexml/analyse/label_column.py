"""Finding the column that holds a bare model's true classes, since the model does not name it.

It is the untested column that holds some of the model's classes. Where several do, it is the one
called "class", or the only one that holds nothing else. Otherwise the user must say.
"""

import io
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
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
    columns, target = _Columns(attributes, source, options), attributes[-1]
    # The model's own spelling comes first, so that TRUE in another column is no rival to "yes".
    candidates = columns.holding(TextMatcher(target.values).find) or columns.holding(
        LabelMatcher(target).find
    )
    if may_be_number and all(map(is_number, target.values)):
        candidates = [name for name, cells in columns.cells.items() if any(map(is_number, cells))]
    if columns.declared_target in candidates:
        return str(columns.declared_target)
    if len(candidates) == 1:
        return candidates[0]

    remedy, matcher = f"name the class column with {option('target')}", LabelMatcher(target)
    codes = {name: set(map(matcher.find, columns.cells[name])) - {MISSING} for name in candidates}
    likeliest = [name for name in candidates if name.casefold() == target.name]
    likeliest = likeliest or [name for name in candidates if None not in codes[name]]
    if len(likeliest) == 1 and len(codes[likeliest[0]]) >= len(target.values):
        warn(f"taking {quoted(likeliest[0])} for the true classes; if that is wrong, {remedy}")
        return likeliest[0]
    problem = f"no column holds the model's classes ({listing(target.values)})"
    if candidates:
        rivals = listing(map(quoted, candidates))
        problem = f"a bare model does not name its target, and it could be any of {rivals}"
    raise DataError(f"{problem}; {remedy}", columns.source, columns.header_line)


class _Columns:
    """The distinct cells, as text, of each column that could be the target."""

    def __init__(
        self, attributes: Sequence[Attribute], source: RecordSource, options: ReadOptions
    ) -> None:
        *features, target = attributes
        taken = TextMatcher([*(a.name for a in features), *filter(None, [options.weight])])
        most = len(target.values) + _MOST_OTHERS
        self.cells: dict[str, set[str]] = defaultdict(set)
        self.declared_target: str | None = None
        self.source: str | None = None
        self.header_line = 1
        for batch in read_batches(source, ReadRequest(options), "Reading"):
            self.source, self.header_line = batch.source, batch.header_line
            if isinstance(batch, Dataset):
                names = [attribute.name for attribute in batch.attributes]
                self.declared_target = batch.declared_target
            else:
                names = list(batch.column_names())
            for position, name in enumerate(names):
                if taken.find(name) is None and len(self.cells[name]) <= most:
                    self.cells[name] |= _distinct_cells(batch, position)

    def holding(self, find_class: Callable[[str], int | None]) -> list[str]:
        """Return the columns in which some cell is a class."""
        return [
            name
            for name, cells in self.cells.items()
            if any(find_class(cell) not in (None, MISSING) for cell in cells)
        ]


def _distinct_cells(batch: Batch, position: int) -> set[str]:
    if isinstance(batch, Dataset):
        stored = np.unique(batch.known_values(position))
        return set(map(batch.attributes[position].format_value, stored.tolist()))
    column = batch.columns[position]
    values = column if isinstance(column, list) else column.to_pylist()
    return {str(value) for value in values if value is not None}
