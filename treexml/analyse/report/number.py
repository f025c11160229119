"""What a report says of a tree that predicts a number."""

from functools import partial

from treexml.analyse.number_metrics import NumberEvaluation
from treexml.analyse.report import wording
from treexml.analyse.report.bands import MIN_ROWS, Bands
from treexml.analyse.report.wording import below_headline, score, with_interval
from treexml.export.report import Chart, Headline, ReportTable, Section, Series

_MOST_BANDS = 20


class NumberReport:
    def __init__(self, evaluation: NumberEvaluation) -> None:
        self._evaluation = evaluation
        self._rows = wording.judged_rows(evaluation)
        self._target = wording.name(evaluation.target.name)
        self._write = partial(wording.quantity, evaluation)
        self._axis = partial(wording.quantity_axis, evaluation)

    def subject(self) -> str:
        """Say what is predicted."""
        mean = self._write(self._evaluation.mean)
        return f"The tree predicts “{self._target}”, a number whose mean is {mean}."

    def findings(self) -> list[str]:
        """Say how well the tree does."""
        evaluation, interval = self._evaluation, self._evaluation.intervals["r2"]
        text = (
            f"On {self._rows} it is off by {self._write(evaluation.mae)} on average, against"
            f" {self._write(evaluation.baseline_mae)} for always answering the mean."
        )
        if evaluation.r2 is not None:
            text += (
                f" R², the share of the variance that it explains, is {score(evaluation.r2)}"
                f"{with_interval(interval, score)}, where the mean scores 0."
            )
        return [f"{text} {wording.verdict(interval)}"]

    def headlines(self) -> list[Headline]:
        evaluation, write = self._evaluation, self._write
        return [
            Headline("R²", score(evaluation.r2), below_headline(evaluation.intervals["r2"], score)),
            Headline(
                "Mean absolute error",
                write(evaluation.mae),
                f"baseline {write(evaluation.baseline_mae)}",
            ),
            Headline("RMSE", write(evaluation.rmse), f"baseline {write(evaluation.baseline_rmse)}"),
        ]

    def sections(self) -> list[Section]:
        blocks: list[list[Chart] | ReportTable] = [self._charts(), self._score_table()]
        return [Section("How good the answers are", self._rows, blocks)]

    def _charts(self) -> list[Chart]:
        scored = self._evaluation.scored
        bands = Bands(self._evaluation, scored.decisions, _MOST_BANDS)
        predicted, actual = bands.means(scored.decisions).tolist(), bands.means(scored.actual)
        deviations = bands.root_mean_squares(scored.actual - actual[bands.band_of])
        lows, highs = (actual - deviations).tolist(), (actual + deviations).tolist()
        values = [*predicted, *lows, *highs]
        axis = self._axis(f"predicted {self._target}", values)
        ends = [min(axis.ticks), max(axis.ticks)]
        ranges = list(zip(lows, highs, strict=True))
        against_actual = Chart(
            "Predicted against actual",
            f"Each dot pools at least {MIN_ROWS} rows with like predictions. Its bar shows how"
            " their actual values vary. Below the dashed line, the tree predicted too much.",
            axis,
            self._axis(f"actual {self._target}", values),
            [
                Series("as predicted", "guide", ends, ends),
                Series("mean ± standard deviation", "dots", predicted, actual.tolist(), ranges),
            ],
        )
        errors = bands.root_mean_squares(scored.decisions - scored.actual).tolist()
        overall = self._evaluation.rmse
        by_prediction = Chart(
            "Errors by prediction",
            "The root mean squared error (RMSE) of the same pools. Where a dot is above the dashed"
            " line, the tree is less exact than its overall score says.",
            axis,
            self._axis("RMSE", [0, overall, *errors]),
            [
                Series("all rows", "guide", ends, [overall, overall]),
                Series("pooled rows", "dots", predicted, errors),
            ],
        )
        return [against_actual, by_prediction]

    def _score_table(self) -> ReportTable:
        evaluation, write = self._evaluation, self._write
        rows = [
            ["Mean absolute error", write(evaluation.mae), write(evaluation.baseline_mae)],
            ["Root mean squared error", write(evaluation.rmse), write(evaluation.baseline_rmse)],
            ["R²", score(evaluation.r2), score(None if evaluation.r2 is None else 0)],
            ["Correlation", score(evaluation.correlation), score(None)],
        ]
        return ReportTable("Scores", "", ["Score", "The tree", "Always the mean"], rows)
