"""What every evaluation has, whether the target is a class or a number.

`ScoredRows` holds a tree's answers beside the true values. `Evaluation` is the report that users
get. Its two subclasses, in `metrics`, work out their metrics from the scored rows.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.errors import counted
from treexml.predict.walk import Answers
from treexml.tree import NO_NODE, Tree

if TYPE_CHECKING:
    from treexml.analyse.leaves import LeafScores


class ScoredRows(NamedTuple):
    """The rows whose target is known, each with the tree's answer and the true value.

    Rows that got the same answer form a group, and that answer is stored once. So memory does not
    grow as rows x classes.
    """

    answers: Array  # Groups x outputs: the probability of each class, or one number.
    groups: Array  # For each row, its group.
    decisions: Array  # For each row, the predicted class code or number.
    actual: Array  # For each row, the true class code or number.
    weights: Array  # For each row, its weight.

    @classmethod
    def from_answers(cls, tree: Tree, data: Dataset, answers: Answers) -> "ScoredRows":
        # A row that ends at one node is grouped by that node. A row that a missing value shares
        # among several leaves is grouped by its blend of their answers.
        is_shared = answers.ends == NO_NODE
        groups = np.empty(len(data), np.intp)
        nodes, groups[~is_shared] = np.unique(answers.ends[~is_shared], return_inverse=True)
        distinct_blends, blend_of_row = _unique_rows(answers.blends)
        groups[is_shared] = len(nodes) + blend_of_row
        known = data.known(tree.target)
        return cls(
            np.concatenate([tree.answers[nodes], distinct_blends]),
            groups[known],
            answers.decisions(tree)[known],
            data.array(tree.target)[known],
            data.weights[known],
        )

    @classmethod
    def concatenate(cls, batches: Sequence["ScoredRows"]) -> "ScoredRows":
        """Join batches end to end. Each batch's groups are numbered on from the one before."""
        offsets = np.cumsum([0, *(len(batch.answers) for batch in batches[:-1])])
        renumbered = (
            batch._replace(groups=batch.groups + offset)
            for batch, offset in zip(batches, offsets, strict=True)
        )
        return cls(*map(np.concatenate, zip(*renumbered, strict=True)))

    def mean(self, values: Array) -> float:
        """Return the weighted mean of one value for each row."""
        return float(np.average(values, weights=self.weights))


def _unique_rows(matrix: Array) -> tuple[Array, Array]:
    """Return the distinct rows of a matrix, and for each of its rows the index among those."""
    row_type = np.dtype((np.void, matrix.shape[1] * matrix.itemsize))
    rows_as_bytes = np.ascontiguousarray(matrix).view(row_type).ravel()
    _, first_rows, inverse = np.unique(rows_as_bytes, return_index=True, return_inverse=True)
    return matrix[first_rows], inverse


class Evaluation(ABC):
    """How well a tree does on some rows, each counted by its weight.

    It prints as tables. The metrics are attributes of its subclasses: `ClassEvaluation` has
    `accuracy`, `kappa` and so on, and `NumberEvaluation` has `r2`, `rmse` and so on.

    Attributes:
        method: How the rows were chosen, such as "10-fold cross-validation (seed 1)".
        n_rows: The number of rows whose target is known.
        leaves: The scores of each leaf, if they were asked for.
        predictions: Each row's held-out answer, if a cross-validation was asked for them.
    """

    def __init__(self, scored: ScoredRows, method: str) -> None:
        self._scored = scored
        self.method = method
        self.n_rows = len(scored.actual)
        self.leaves: tuple[LeafScores, ...] = ()
        self.predictions: Dataset | None = None

    # A type checker cannot know which subclass a call returns, so it has to allow any metric.
    if TYPE_CHECKING:

        def __getattr__(self, metric: str) -> Any: ...

    @property
    @abstractmethod
    def headline(self) -> str:
        """The main metric beside its baseline, in one line."""

    @abstractmethod
    def _metrics(self) -> dict[str, Any]:
        """Return the metrics by their names in JSON."""

    @abstractmethod
    def _tables(self) -> list[str]:
        """Return the metrics as tables of text."""

    def to_dict(self) -> dict[str, Any]:
        """Return the metrics, ready for JSON. One that would divide by zero is None."""
        result = {"method": self.method, "rows": self.n_rows, **self._metrics()}
        if self.leaves:
            result["leaves"] = [leaf._asdict() for leaf in self.leaves]
        return result

    def __repr__(self) -> str:
        blocks = [f"{self.method}, {counted(self.n_rows, 'row')}", *self._tables()]
        if self.leaves:
            from treexml.analyse.leaves import format_leaf_table

            blocks.append(format_leaf_table(self.leaves))
        return "\n\n".join(blocks)
