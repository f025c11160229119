"""Noticing records whose numbers are not like those of training, as after a change of unit."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from treexml.data.dataset import Dataset
from treexml.errors import phrased, quoted, warn
from treexml.formats.records import Records
from treexml.tree import Tree, words

_SAMPLE = 5_000  # Of each part's records; enough to tell what most of them do.
_FEWEST_VALUES = 5  # One unusual record is no sign of anything.


def watched(tree: Tree, parts: Iterable[Records]) -> Iterator[Records]:
    """Pass the parts on, and then warn of each column whose values are mostly out of range."""
    watch = _RangeWatch(tree)
    for records in parts:
        watch.add(records.data)
        yield records
    watch.warn()


class _RangeWatch:
    """Counts, part by part, the values of tested columns that are outside the training range."""

    def __init__(self, tree: Tree) -> None:
        summaries = ((index, tree.about.summaries.get(index)) for index in tree.tested)
        self._attributes = tree.attributes
        self._ranges = {
            index: (summary.quantiles[0], summary.quantiles[-1])
            for index, summary in summaries
            if summary and summary.quantiles
        }
        self._known: Counter[int] = Counter()
        self._outside: Counter[int] = Counter()

    def add(self, data: Dataset) -> None:
        stride = len(data) // _SAMPLE + 1
        for index, (lowest, highest) in self._ranges.items():
            values = data.array(index)[::stride]
            self._known[index] += stride * int(np.count_nonzero(~np.isnan(values)))
            is_outside = (values < lowest) | (values > highest)
            self._outside[index] += stride * int(np.count_nonzero(is_outside))

    def warn(self) -> None:
        for index, n_known in self._known.items():
            if n_known < _FEWEST_VALUES or self._outside[index] <= n_known / 2:
                continue
            attribute = self._attributes[index]
            lowest, highest = (words.threshold(attribute, end) for end in self._ranges[index])
            warn(
                f"{self._outside[index] / n_known:.0%} of the values of {quoted(attribute.name)}"
                f" lie outside its training range ({lowest} to {highest}); check their unit, and"
                f" see {phrased('Model.drift', 'treexml drift')}"
            )
