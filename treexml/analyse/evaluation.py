"""What every evaluation has, be the target a class or a number.

A tree's answers beside the truth, kept in a form that does not grow with the classes.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treexml.analyse.leaves import LeafScores, leaf_table
from treexml.data.dataset import Array, Dataset
from treexml.errors import counted
from treexml.predict.walk import Answers
from treexml.tree import NO_NODE, Tree


class Scored(NamedTuple):
    """Rows whose target is known. Rows with one and the same answer form a group."""

    answers: Array  # Groups x outputs.
    groups: Array  # This and the rest are by row.
    decisions: Array
    actual: Array
    weights: Array

    @classmethod
    def of(cls, tree: Tree, data: Dataset, answers: Answers) -> "Scored":
        is_shared = answers.ends == NO_NODE
        groups = np.empty(len(data), np.intp)
        nodes, groups[~is_shared] = np.unique(answers.ends[~is_shared], return_inverse=True)
        firsts, of_blend = _distinct_rows(answers.blends)
        groups[is_shared] = len(nodes) + of_blend
        known = data.known(tree.target)
        return cls(
            np.concatenate([tree.answers[nodes], answers.blends[firsts]]),
            groups[known],
            answers.decisions(tree)[known],
            data.array(tree.target)[known],
            data.weights[known],
        )

    @classmethod
    def joined(cls, parts: Sequence["Scored"]) -> "Scored":
        offsets = np.cumsum([0, *(len(part.answers) for part in parts[:-1])])
        moved = (p._replace(groups=p.groups + n) for p, n in zip(parts, offsets, strict=True))
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def mean(self, by_row: Array) -> float:
        return float(np.average(by_row, weights=self.weights))


def _distinct_rows(vectors: Array) -> tuple[Array, Array]:
    """One row for each distinct vector, and for every row which of those it equals."""
    row_type = np.dtype((np.void, vectors.shape[1] * vectors.itemsize))
    as_bytes = np.ascontiguousarray(vectors).view(row_type).ravel()
    _, firsts, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    return firsts, which


class Evaluation(ABC):
    """How well a tree does on some rows, each counted by its weight.

    It prints as tables. `ClassEvaluation` and `NumberEvaluation` have the figures.
    """

    def __init__(self, scored: Scored, method: str) -> None:
        self._scored = scored
        self.method = method
        self.n_rows = len(scored.actual)
        self.leaves: tuple[LeafScores, ...] = ()  # These two are there only if asked for.
        self.predictions: Dataset | None = None

    if TYPE_CHECKING:  # Which figures there are depends on the target, which types cannot tell.

        def __getattr__(self, figure: str) -> Any: ...

    @property
    @abstractmethod
    def headline(self) -> str:
        """The main figure beside its baseline, in one line."""

    @abstractmethod
    def _figures(self) -> dict[str, Any]: ...

    @abstractmethod
    def _tables(self) -> list[str]: ...

    def to_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON. One that would divide by zero is None."""
        found = {"method": self.method, "rows": self.n_rows, **self._figures()}
        if self.leaves:
            found["leaves"] = [leaf._asdict() for leaf in self.leaves]
        return found

    def __repr__(self) -> str:
        blocks = [f"{self.method}, {counted(self.n_rows, 'row')}", *self._tables()]
        if self.leaves:
            blocks.append(leaf_table(self.leaves))
        return "\n\n".join(blocks)
