"""How well a tree predicts a number."""

import math
from typing import Any

from treexml.analyse.evaluation import Evaluation
from treexml.analyse.scored import Scored
from treexml.grid import figure, grid, significant

_JSON_FIGURES = ("r2", "rmse", "mae", "correlation", "mean", "baseline_rmse", "baseline_mae")


class NumberEvaluation(Evaluation):
    """The baseline is always answering the mean of these rows."""

    def __init__(self, scored: Scored, method: str) -> None:
        super().__init__(scored, method)
        # From a first value, so that equal values leave no rounding error, however large they are.
        actual = scored.actual - scored.actual[0]
        predicted = scored.decisions - scored.decisions[0]
        self.mean = float(scored.actual[0]) + scored.mean(actual)
        actual, predicted = actual - scored.mean(actual), predicted - scored.mean(predicted)
        errors = scored.decisions - scored.actual
        self.rmse, self.mae = math.sqrt(scored.mean(errors**2)), scored.mean(abs(errors))
        self.baseline_rmse = math.sqrt(scored.mean(actual**2))
        self.baseline_mae = scored.mean(abs(actual))
        self.r2 = 1 - (self.rmse / self.baseline_rmse) ** 2 if self.baseline_rmse else None
        spreads = self.baseline_rmse * math.sqrt(scored.mean(predicted**2))
        self.correlation = scored.mean(actual * predicted) / spreads if spreads else None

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
