"""How well a tree predicts a number."""

import math
from typing import Any

from treexml.analyse.evaluation import Evaluation, Scored
from treexml.data.dataset import Array
from treexml.text_table import figure, grid, significant

_JSON_FIGURES = ("r2", "rmse", "mae", "correlation", "mean", "baseline_rmse", "baseline_mae")


class NumberEvaluation(Evaluation):
    """The baseline is always answering the mean of these rows."""

    def __init__(self, scored: Scored, method: str) -> None:
        super().__init__(scored, method)
        actual, self.mean = _centred(scored, scored.actual)
        predicted, _ = _centred(scored, scored.decisions)
        errors = scored.decisions - scored.actual
        self.rmse, self.mae = _root_mean_square(scored, errors), scored.mean(abs(errors))
        self.baseline_rmse = _root_mean_square(scored, actual)
        self.baseline_mae = scored.mean(abs(actual))
        self.r2: float | None = None
        self.correlation: float | None = None
        if self.baseline_rmse:
            self.r2 = 1 - (self.rmse / self.baseline_rmse) ** 2
        if self.baseline_rmse and (spread := _root_mean_square(scored, predicted)):
            self.correlation = scored.mean((actual / self.baseline_rmse) * (predicted / spread))

    @property
    def headline(self) -> str:
        rmse, baseline = significant(self.rmse), significant(self.baseline_rmse)
        return (
            f"R2 {figure(self.r2)}; RMSE {rmse}, against {baseline} for always answering the mean"
        )

    def _figures(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _JSON_FIGURES}

    def _tables(self) -> list[str]:
        mean = significant(self.mean, beside=self.baseline_rmse)
        rows = [
            ["", "tree", f"always {mean} (the mean)"],
            ["R2", figure(self.r2), figure(None if self.r2 is None else 0)],
            ["RMSE", significant(self.rmse), significant(self.baseline_rmse)],
            ["MAE", significant(self.mae), significant(self.baseline_mae)],
            ["correlation", figure(self.correlation), figure(None)],
        ]
        return [grid(rows)]


def _centred(scored: Scored, numbers: Array) -> tuple[Array, float]:
    """The numbers less their mean, and that mean. Equal numbers give exactly 0, however large."""
    offsets = numbers - numbers[0]
    mean_offset = scored.mean(offsets)
    return offsets - mean_offset, float(numbers[0]) + mean_offset


def _root_mean_square(scored: Scored, numbers: Array) -> float:
    largest = float(abs(numbers).max()) or 1.0  # The squares themselves might overflow.
    return largest * math.sqrt(scored.mean((numbers / largest) ** 2))
