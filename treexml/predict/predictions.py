"""`Predictions`, the result of classifying a batch of records, as users see it.

Beside the labels, it explains each answer as an XPath into the model file, and in words. This
module also warns if the records' numbers are unlike those of training, as after a change of unit.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.errors import OptionError, counted, phrased, quoted, visible, warn
from treexml.formats.records import Records
from treexml.predict.walk import Answers, Walk, iter_records, walk
from treexml.tree import NO_NODE, ROOT, Tree
from treexml.tree.outcomes import python_labels
from treexml.tree.rules import format_rule, format_threshold

PROBABILITY_DECIMALS = 10  # In a table of predictions.


class Explanation(NamedTuple):
    """One record's answer, and how it came about."""

    label: Any  # The class or, for a numeric target, the number.
    probabilities: dict[Any, float]  # By class.
    path: str  # An XPath that selects the record's leaves in the model file.
    note: str  # Names any value that the model does not know.
    leaf: int | None  # Counted from 1, in the file's order. None unless it ends at just one leaf.
    reason: str  # The leaf's rule in words, and any missing value that mattered.


class Predictions:
    """The answers for one batch of records. Each member has an item per record.

    Members are worked out when first used. `treexml.write` saves batches as a table.
    """

    def __init__(
        self, tree: Tree, records: Records, answers: Answers, locate: Callable[[int], str]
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
        require_classes(self._tree, "probabilities")
        return self.answers.between(start, stop).vectors(self._tree)

    @property
    def leaves(self) -> Array:
        """The number of each record's leaf, or 0 unless it ends at just one."""
        ends = self.answers.ends
        return np.where(ends == NO_NODE, 0, self._tree.leaf_numbers[ends])

    @property
    def heaviest_leaves(self) -> Array:
        """Like `leaves`, but a record that ends at several gets the one with its largest share."""
        nodes = [max(record_walk.ends, key=lambda end: end[1])[0] for record_walk in self._walks()]
        numbers: Array = self._tree.leaf_numbers[nodes]
        return numbers

    @cached_property
    def paths(self) -> list[str]:
        locate = cache(self._locate)
        return [_format_path(record_walk, locate) for record_walk in self._walks()]

    @cached_property
    def reasons(self) -> list[str]:
        rule = cache(partial(format_rule, self._tree))
        return [_format_reason(self._tree, record_walk, rule) for record_walk in self._walks()]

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

    def _walks(self) -> Iterator[Walk]:
        """Yield each record's walk. Only those that may be unplaced somewhere are walked again."""
        tree, data = self._tree, self.records.data
        is_complete = np.full(len(data), not tree.has_gaps)
        for index in tree.tested:
            is_complete &= data.known(index)
        others = iter_records(tree, data, np.flatnonzero(~is_complete))
        for end, complete in zip(self.answers.ends.tolist(), is_complete.tolist(), strict=True):
            yield Walk([(end, 1.0)], []) if complete else walk(tree, next(others))


def require_classes(tree: Tree, wanted: str) -> None:
    """Raise OptionError for a regression tree. `wanted` names what needs classes."""
    if not tree.classes:
        target = quoted(tree.attributes[tree.target].name)
        raise OptionError(f"{wanted} need classes, and this tree predicts the number {target}")


# Explaining an answer.

_MAX_PATHS = 20
_MAX_RULES = 3


def _format_path(walk: Walk, locate: Callable[[int], str]) -> str:
    """Return one XPath that selects the nodes where a record ends.

    If there are several, each carries its weight in a predicate that is always true. Another such
    predicate says how many lighter leaves were left out.
    """
    if len(walk.ends) == 1:
        return locate(walk.end)
    shown = sorted(_heaviest_ends(walk, _MAX_PATHS))
    union = " | ".join(f"{locate(node)}['weight {fraction:.6g}']" for node, fraction in shown)
    if n_left_out := len(walk.ends) - len(shown):
        rest = 1 - sum(fraction for _, fraction in shown)
        union += f"['left out: {counted(n_left_out, 'lighter leaf', 'lighter leaves')}"
        union += f" with {rest:.1%} of the record']"
    return union


def _format_reason(tree: Tree, walk: Walk, rule: Callable[[int], str]) -> str:
    """Describe the rule that gave the answer, and any missing value that mattered."""
    if not walk.unplaced:
        return rule(walk.end)
    names = [visible(tree.attributes[index].name) for index in walk.unplaced]
    missing = f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'} missing"
    if walk.end == ROOT:
        return f"{missing}, so the record stops at the root"
    if walk.end in tree.splits:
        return f"{missing}, so the record stops at: {rule(walk.end)}"
    if len(walk.ends) == 1:
        return f"{missing}, so the record follows: {rule(walk.end)}"
    shown = _heaviest_ends(walk, _MAX_RULES)
    rules = [
        f"{fraction:.0%} leaf {tree.leaf_numbers[node]} ({rule(node)})" for node, fraction in shown
    ]
    if n_left_out := len(walk.ends) - len(shown):
        rules.append(f"and {n_left_out:,} more")
    return f"{missing}, so {len(walk.ends):,} leaves share the record: {'; '.join(rules)}"


def _heaviest_ends(walk: Walk, most: int) -> list[tuple[int, float]]:
    return heapq.nlargest(most, walk.ends, key=lambda end: end[1])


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
