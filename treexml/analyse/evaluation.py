"""What every evaluation has, be the target a class or a number."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from treexml.analyse.leaves import LeafScores, leaf_table
from treexml.analyse.scored import Scored
from treexml.data.dataset import Dataset
from treexml.errors import counted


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
