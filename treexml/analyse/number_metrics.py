"""The metrics of a tree that predicts a number, such as R2 and the root mean squared error."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from treexml.analyse.evaluation import Evaluation, ScoredRows, format_percentage
from treexml.data.dataset import Array
from treexml.text_table import format_quantity, format_score, format_table

if TYPE_CHECKING:
    from treexml.analyse.intervals import Interval

_METRICS = (
    *("r2", "rmse", "mae", "correlation", "mean", "baseline_rmse", "baseline_mae"),
    *("relative_absolute_error", "root_relative_squared_error"),
)


class NumberEvaluation(Evaluation):
    """How well a tree predicts a number.

    Attributes:
        rmse, mae: The root mean squared error, and the mean absolute error.
        mean: The mean of the true values.
        baseline_rmse, baseline_mae: The errors of always answering that mean.
        r2: The fraction of the variance that the tree explains, or None if there is no variance.
        correlation: Pearson's, between the answers and the truth, or None if either is constant.
        relative_absolute_error, root_relative_squared_error: Weka's: `mae` and `rmse`, divided by
            those of always answering the mean of the training rows.
    """

    main_metric = "r2"
    _PERIOD_METRICS: ClassVar = {"r2": "R2", "rmse": "RMSE", "mae": "MAE", "mean": "mean"}

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        scored = self.scored
        actual, self.mean = _centre(scored, scored.actual)
        predicted, _ = _centre(scored, scored.decisions)
        errors = scored.decisions - scored.actual
        self.rmse, self.mae = scored.root_mean_square(errors), scored.mean(abs(errors))
        self.baseline_rmse = scored.root_mean_square(actual)
        self.baseline_mae = scored.mean(abs(actual))
        relative = self._relative_errors(self.mae, self.rmse)
        self.relative_absolute_error, self.root_relative_squared_error = relative
        self.r2: float | None = None
        self.correlation: float | None = None
        if self.baseline_rmse:
            self.r2 = 1 - (self.rmse / self.baseline_rmse) ** 2
        if self.baseline_rmse and (spread := scored.root_mean_square(predicted)):
            self.correlation = scored.mean((actual / self.baseline_rmse) * (predicted / spread))

    @property
    def headline(self) -> str:
        rmse, baseline = format_quantity(self.rmse), format_quantity(self.baseline_rmse)
        r2 = format_score(self.r2)
        return f"R2 {r2}; RMSE {rmse}, against {baseline} for always answering the mean"

    @property
    def losses(self) -> Array:
        errors = self.scored.decisions - self.scored.actual
        squares: Array = (errors / (self.baseline_rmse or 1)) ** 2
        return squares

    @cached_property
    def intervals(self) -> "dict[str, Interval | None]":
        return {"r2": self._r2_interval()}

    def _r2_interval(self) -> "Interval | None":
        """Return the interval for the logarithm of 1 - R2, which is a ratio, as one for R2."""
        if self.r2 is None:
            return None
        losses = self.losses
        if not (unexplained := self.scored.mean(losses)):
            return 1.0, 1.0
        deviations = _centre(self.scored, self.scored.actual)[0] / self.baseline_rmse
        influences = losses / unexplained - deviations**2
        estimate = self.sample.estimate(math.log(unexplained), influences)
        n_groups = self.sample.n_groups_in_variance(influences)
        ends = estimate._replace(n_groups=n_groups).as_mean()
        return ends and (1 - math.exp(ends[1]), 1 - math.exp(ends[0]))

    def format_metric(self, name: str, value: float | None) -> str:
        return format_score(value) if name == "r2" or value is None else format_quantity(value)

    def _metrics(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _METRICS}

    def _tables(self) -> list[str]:
        mean = format_quantity(self.mean, beside=self.baseline_rmse)
        interval = self.format_interval("r2", self.intervals["r2"])
        main = [
            ["", "tree", f"always {mean} (the mean)", "95% interval" if interval else ""],
            ["R2", format_score(self.r2), format_score(None if self.r2 is None else 0), interval],
            ["RMSE", format_quantity(self.rmse), format_quantity(self.baseline_rmse), ""],
            ["MAE", format_quantity(self.mae), format_quantity(self.baseline_mae), ""],
            ["correlation", format_score(self.correlation), format_score(None), ""],
        ]
        others = [
            ["relative absolute error", format_percentage(self.relative_absolute_error)],
            ["root relative squared error", format_percentage(self.root_relative_squared_error)],
        ]
        return [format_table(main), format_table(others)]


def _centre(scored: ScoredRows, numbers: Array) -> tuple[Array, float]:
    """Return the numbers minus their mean, and that mean."""
    # Subtracting the first number first makes equal numbers give exactly 0, however large they are.
    offsets = numbers - numbers[0]
    mean_offset = scored.mean(offsets)
    return offsets - mean_offset, float(numbers[0]) + mean_offset
