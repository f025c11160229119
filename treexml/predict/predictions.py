"""The result of classifying some records."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.errors import OptionError, quoted
from treexml.formats.records import Records
from treexml.predict import reasons
from treexml.predict.answers import Answers
from treexml.predict.walk import Walk, records_of, walk
from treexml.tree import NO_NODE, Tree, words
from treexml.tree.outcomes import python_labels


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
        return [reasons.path(each, locate) for each in self._walks()]

    @cached_property
    def reasons(self) -> list[str]:
        rule = cache(partial(words.rule, self._tree))
        return [reasons.reason(self._tree, each, rule) for each in self._walks()]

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
