"""The result of classifying some records.

How an answer came about: as an XPath into the model file, and in words.

Noticing records whose numbers are not like those of training, as after a change of unit.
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
from treexml.errors import OptionError, counted, phrased, quoted, warn
from treexml.formats.records import Records
from treexml.predict.walk import Answers, Walk, records_of, walk
from treexml.tree import NO_NODE, ROOT, Tree, words
from treexml.tree.outcomes import python_labels

MOST_PATHS = 20
MOST_RULES = 3


def _heaviest(walk: Walk, most: int) -> list[tuple[int, float]]:
    return heapq.nlargest(most, walk.ends, key=lambda end: end[1])


def path(walk: Walk, locate: Callable[[int], str]) -> str:
    """One XPath that selects where the record ends.

    Of several ends, each carries its weight as a predicate that is always true. So does the
    remark that says what was left out.
    """
    if len(walk.ends) == 1:
        return locate(walk.end)
    shown = sorted(_heaviest(walk, MOST_PATHS))
    union = " | ".join(f"{locate(node)}['weight {part:.6g}']" for node, part in shown)
    if n_left_out := len(walk.ends) - len(shown):
        rest = 1 - sum(part for _, part in shown)
        union += f"['left out: {counted(n_left_out, 'lighter leaf', 'lighter leaves')}"
        union += f" with {rest:.1%} of the record']"
    return union


def reason(tree: Tree, walk: Walk, rule: Callable[[int], str]) -> str:
    """The rule that answered, and any missing value that mattered."""
    if not walk.unplaced:
        return rule(walk.end)
    names = [words.text(tree.attributes[index].name) for index in walk.unplaced]
    missing = f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'} missing"
    if walk.end == ROOT:
        return f"{missing}, so the record stops at the root"
    if walk.end in tree.splits:
        return f"{missing}, so the record stops at: {rule(walk.end)}"
    if len(walk.ends) == 1:
        return f"{missing}, so the record follows: {rule(walk.end)}"
    shown = _heaviest(walk, MOST_RULES)
    rules = [f"{part:.0%} leaf {tree.leaf_numbers[node]} ({rule(node)})" for node, part in shown]
    if n_left_out := len(walk.ends) - len(shown):
        rules.append(f"and {n_left_out:,} more")
    return f"{missing}, so {len(walk.ends):,} leaves share the record: {'; '.join(rules)}"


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
        """As text. Empty for a numeric target."""
        return self._tree.classes

    @cached_property
    def decisions(self) -> Array:
        """Indexes into `classes`, or numbers."""
        return self.answers.decisions(self._tree)

    @property
    def labels(self) -> list[Any]:
        """What `Model.predict` gives."""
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
        """Those of some records only, since with many classes all of them take much memory."""
        require_classes(self._tree, "probabilities")
        return self.answers.between(start, stop).vectors(self._tree)

    @property
    def leaves(self) -> Array:
        """The number of each record's leaf, or 0 unless it ends at just one."""
        ends = self.answers.ends
        return np.where(ends == NO_NODE, 0, self._tree.leaf_numbers[ends])

    @property
    def heaviest_leaves(self) -> Array:
        """As `leaves`, but for a shared record the leaf that gets most of it."""
        nodes = [max(each.ends, key=lambda end: end[1])[0] for each in self._walks()]
        numbers: Array = self._tree.leaf_numbers[nodes]
        return numbers

    @cached_property
    def paths(self) -> list[str]:
        locate = cache(self._locate)
        return [path(each, locate) for each in self._walks()]

    @cached_property
    def reasons(self) -> list[str]:
        rule = cache(partial(words.rule, self._tree))
        return [reason(self._tree, each, rule) for each in self._walks()]

    @cached_property
    def notes(self) -> list[str]:
        return self.records.notes()

    def explanations(self) -> list[Explanation]:
        classes = python_labels(self.target)
        vectors = self.probabilities.tolist() if classes else [()] * len(self)
        by_class = [dict(zip(classes, vector, strict=True)) for vector in vectors]
        leaves = [number or None for number in self.leaves.tolist()]
        members = (self.labels, by_class, self.paths, self.notes, leaves, self.reasons)
        return list(map(Explanation, *members))

    def _walks(self) -> Iterator[Walk]:
        """Only a record that may be unplaced somewhere needs to be walked again."""
        tree, data = self._tree, self.records.data
        is_plain = np.full(len(data), not tree.has_gaps)
        for index in tree.tested:
            is_plain &= data.known(index)
        others = records_of(tree, data, np.flatnonzero(~is_plain))
        for end, plain in zip(self.answers.ends.tolist(), is_plain.tolist(), strict=True):
            yield Walk([(end, 1.0)], []) if plain else walk(tree, next(others))


def require_classes(tree: Tree, wanted: str) -> None:
    if not tree.classes:
        target = quoted(tree.attributes[tree.target].name)
        raise OptionError(f"{wanted} need classes, and this tree predicts the number {target}")
