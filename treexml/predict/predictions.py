"""`Predictions`, the result of classifying a batch of records, as users see it.

Beside the labels, it explains each answer as an XPath into the model file, and in words. This
module also warns if the records' numbers are unlike those of training, as after a change of unit.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.errors import OptionError, phrased, quoted, warn
from treexml.formats.records import Records
from treexml.predict.walk import Answers
from treexml.tree import NO_NODE, Tree
from treexml.tree.outcomes import python_labels
from treexml.tree.rules import format_threshold

if TYPE_CHECKING:
    from treexml.predict.explain import Explainer

PROBABILITY_DECIMALS = 10  # In a table of predictions.


class Explanation(NamedTuple):
    """One record's answer, and how it came about."""

    label: Any  # The class or, for a numeric target, the number.
    probabilities: dict[Any, float]  # By class.
    path: str  # An XPath that selects the record's leaves in the model file.
    note: str  # Names any value that the model does not know.
    leaf: int | None  # Counted from 1, in the file's order. None unless it ends at just one leaf.
    reason: str  # The leaf's rule in words, and any missing value that mattered.

    def to_dict(self) -> dict[str, Any]:
        """Return the fields by name, ready for `json.dumps`."""
        return self._asdict() | {"probabilities": dict(self.probabilities)}


class Predictions:
    """The answers for one batch of records. Each member has an item per record.

    Members are worked out when first used. `treexml.write` saves batches as a table.
    """

    def __init__(
        self, tree: Tree, records: Records, answers: Answers, locate: Callable[[int, int], str]
    ) -> None:
        self.records, self.answers = records, answers
        self._tree, self._locate = tree, locate

    def __len__(self) -> int:
        return len(self.answers.ends)

    def __repr__(self) -> str:
        return f"<Predictions of {self.target.name!r} for {len(self):,} records>"

    @property
    def target(self) -> Attribute:
        return self._tree.attributes[self._tree.target]

    @property
    def classes(self) -> tuple[str, ...]:
        """The class labels as text. Empty for a numeric target."""
        return self._tree.classes

    @cached_property
    def decisions(self) -> Array:
        """Indexes into `classes`, or numbers."""
        return self.answers.decisions(self._tree)

    @property
    def labels(self) -> list[Any]:
        """The predicted classes or numbers, as `Model.predict` returns them."""
        found = self.decisions
        if self.classes:
            found = np.array(python_labels(self.target), object).take(found)
        labels: list[Any] = found.tolist()
        return labels

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        """Records x classes."""
        return self.probabilities_between(0, len(self))

    def probabilities_between(self, start: int, stop: int) -> NDArray[np.float64]:
        """Return the probabilities of a range of records, which saves memory with many classes."""
        require_classes(self._tree)
        return self.answers.between(start, stop).vectors(self._tree)

    @property
    def leaves(self) -> Array:
        """The number of each record's leaf, or 0 unless it ends at just one."""
        ends = self.answers.ends
        return np.where(ends == NO_NODE, 0, self._tree.leaf_numbers[ends])

    @property
    def heaviest_leaves(self) -> Array:
        """Like `leaves`, but a record that ends at several gets the one with its largest share."""
        numbers: Array = self._tree.leaf_numbers[self._explainer.heaviest_ends()]
        return numbers

    @cached_property
    def paths(self) -> list[str]:
        return self._explainer.paths(self._locate)

    @cached_property
    def reasons(self) -> list[str]:
        return self._explainer.reasons()

    @cached_property
    def notes(self) -> list[str]:
        return self.records.notes()

    def explanations(self) -> list[Explanation]:
        classes = python_labels(self.target)
        vectors = self.probabilities.tolist() if classes else [()] * len(self)
        by_class = [dict(zip(classes, vector, strict=True)) for vector in vectors]
        leaves = [number or None for number in self.leaves.tolist()]
        columns = (self.labels, by_class, self.paths, self.notes, leaves, self.reasons)
        return list(map(Explanation, *columns))

    @cached_property
    def _explainer(self) -> "Explainer":
        from treexml.predict.explain import Explainer

        return Explainer(self._tree, self.records.data, self.answers.ends)


def require_classes(tree: Tree) -> None:
    """Raise OptionError for a regression tree, which has no probabilities."""
    if not tree.classes:
        target = quoted(tree.attributes[tree.target].name)
        raise OptionError(f"probabilities need classes, and this tree predicts the number {target}")


# Warning of values outside the training range.

_SAMPLE_SIZE = 5_000  # Records per batch. That is enough to tell what most of them do.
_MIN_VALUES = 5  # A few unusual records are no reason to warn.


def warn_if_out_of_range(tree: Tree, batches: Iterable[Records]) -> Iterator[Records]:
    """Yield the batches, then warn of columns that are mostly outside their training range."""
    check = _RangeCheck(tree)
    for records in batches:
        check.add(records.data)
        yield records
    check.warn()


class _RangeCheck:
    """Counts, batch by batch, the values of tested columns that are outside the training range."""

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
        stride = len(data) // _SAMPLE_SIZE + 1
        for index, (lowest, highest) in self._ranges.items():
            values = data.array(index)[::stride]
            self._known[index] += stride * int(np.count_nonzero(~np.isnan(values)))
            is_outside = (values < lowest) | (values > highest)
            self._outside[index] += stride * int(np.count_nonzero(is_outside))

    def warn(self) -> None:
        for index, n_known in self._known.items():
            if n_known < _MIN_VALUES or self._outside[index] <= n_known / 2:
                continue
            attribute = self._attributes[index]
            lowest, highest = (format_threshold(attribute, end) for end in self._ranges[index])
            warn(
                f"{self._outside[index] / n_known:.0%} of the values of {quoted(attribute.name)}"
                f" lie outside its training range ({lowest} to {highest}); check their unit, and"
                f" see {phrased('Model.drift', 'treexml drift')}"
            )
