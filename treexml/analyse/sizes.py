"""How a tree's scores on held-out rows depend on its number of leaves.

`compare_sizes` cross-validates a series of values for `max_leaves`. Its report, `Sizes`, recommends
one by the one-standard-error rule, and shows c45's default tree beside them for comparison.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from treexml.analyse.cross_validation import Folds, must_keep_groups, set_beside
from treexml.analyse.evaluation import Evaluation, format_note
from treexml.data.roles import Training
from treexml.errors import OptionError, counted, option, phrased, printable, quoted
from treexml.learn.fit import fit, fit_sizes
from treexml.learn.settings import Settings
from treexml.runtime import jobs
from treexml.text_table import format_quantity, format_table

_REFERENCE = "c45"


class Metric(NamedTuple):
    """A column of the report."""

    key: str  # Its name in JSON.
    title: str
    compute: Callable[[Evaluation], float | None]
    format: Callable[[float], str]
    lower_is_better: bool = False


_ACCURACY = Metric("accuracy", "accuracy", lambda e: e.accuracy, "{:.2%}".format)
_AUC = Metric("auc", "AUC", lambda e: e.auc, "{:.3f}".format)
_BRIER = Metric(
    "brier_score", "Brier score", lambda e: e.brier_score, "{:.4f}".format, lower_is_better=True
)
_COST = Metric(
    "mean_cost", "mean cost", lambda e: e.mean_cost, "{:.3f}".format, lower_is_better=True
)
_R2 = Metric("r2", "R2", lambda e: e.r2, "{:.3f}".format)
_MAE = Metric("mae", "MAE", lambda e: e.mae, format_quantity, lower_is_better=True)
_RMSE = Metric("rmse", "RMSE", lambda e: e.rmse, format_quantity, lower_is_better=True)
_FOR_CLASSES, _FOR_NUMBERS = (_ACCURACY, _AUC, _BRIER), (_R2, _MAE, _RMSE)


class ScoreWithError(NamedTuple):
    """A score over all the held-out rows, and its standard error from fold to fold."""

    value: float | None
    standard_error: float | None


class SizeScores(NamedTuple):
    """A row of the report."""

    max_leaves: int | None  # None for the c45 tree, whose pruning decides its size.
    leaves: float  # The mean number of leaves over the folds.
    scores: dict[str, ScoreWithError]


@dataclass(frozen=True, repr=False)
class Sizes:
    """The scores of each size. It prints as a table, or in a notebook as a chart."""

    target: str
    algorithm: str
    method: str
    metrics: tuple[Metric, ...]
    sizes: tuple[SizeScores, ...]
    c45: SizeScores | None  # None for a numeric target.
    evaluation: Evaluation  # That of the recommended size, with its intervals and periods.

    @property
    def recommended(self) -> int:
        """The smallest size by which every score has come within a standard error of its best."""
        return _recommend(self.sizes, self.metrics)

    def to_dict(self) -> dict[str, Any]:
        def flatten(size: SizeScores) -> dict[str, Any]:
            result: dict[str, Any] = {"max_leaves": size.max_leaves, "leaves": size.leaves}
            for key, (value, error) in size.scores.items():
                result |= {key: value, f"{key}_standard_error": error}
            return result

        return {
            "method": self.method,
            "algorithm": self.algorithm,
            "recommended": self.recommended,
            "sizes": list(map(flatten, self.sizes)),
            "c45": self.c45 and flatten(self.c45),
            "evaluation": self.evaluation.to_dict(),
        }

    def __repr__(self) -> str:
        rows = [["at most", "leaves", *(metric.title for metric in self.metrics), ""]]
        for size in filter(None, (*self.sizes, self.c45)):
            cells = [_format_estimate(metric, size.scores[metric.key]) for metric in self.metrics]
            mark = "<- recommended" if size.max_leaves == self.recommended else ""
            rows.append([str(size.max_leaves or _REFERENCE), f"{size.leaves:.1f}", *cells, mark])
        chosen = [option("algorithm", self.algorithm), option("max_leaves", self.recommended)]
        advice = (
            "Recommended is the smallest size by which every score has come within one standard"
            f" error (±)\nof its best. To build it, add {phrased(', ', ' ').join(chosen)}"
        )
        table = format_table(rows, left=(len(rows[0]) - 1,))
        chosen_size = self.evaluation
        details = list(map(format_note, chosen_size.notes))
        if chosen_size.periods:
            details.append(chosen_size.period_table())
        if details:
            details.insert(0, "At that size:")
        return "\n\n".join([printable(self.method), table, advice, *details])

    def chart(self, form: str = "svg") -> Any:
        """Draw the scores against the size. The result is text for "svg", and bytes for "png"."""
        if form not in ("svg", "png"):
            raise OptionError(f"a chart is svg or png, not {quoted(form)}")
        from treexml.export import chart

        def or_nan(value: float | None) -> float:
            return np.nan if value is None else value

        panels = []
        for metric in self.metrics:
            values, errors = zip(*(size.scores[metric.key] for size in self.sizes), strict=True)
            reference = self.c45 and chart.Reference(
                _REFERENCE, self.c45.leaves, or_nan(self.c45.scores[metric.key].value)
            )
            series = list(map(or_nan, values)), list(map(or_nan, errors))
            panels.append(chart.Panel(metric.title, *series, reference, metric.lower_is_better))
        draw = chart.size_chart_png if form == "png" else chart.size_chart
        limits = [size.max_leaves or 1 for size in self.sizes]
        return draw(f"{self.target}: held-out scores by size", limits, panels, self.recommended)

    def _repr_svg_(self) -> Any:
        return self.chart()


def _recommend(sizes: Sequence[SizeScores], metrics: Sequence[Metric]) -> int:
    return max(_smallest_near_best(sizes, metric) for metric in metrics)


def _smallest_near_best(sizes: Sequence[SizeScores], metric: Metric) -> int:
    sign = 1 if metric.lower_is_better else -1
    estimates = {size.max_leaves or 1: size.scores[metric.key] for size in sizes}
    losses = {n: sign * value for n, (value, _) in estimates.items() if value is not None}
    if not losses:
        return 1
    best = min(losses, key=losses.__getitem__)
    tolerated = losses[best] + (estimates[best].standard_error or 0)
    return min(n for n, loss in losses.items() if loss <= tolerated)


def _format_estimate(metric: Metric, estimate: ScoreWithError) -> str:
    value, error = ("-" if x is None else metric.format(x) for x in estimate)
    return f"{value} ± {error}"


def compare_sizes(training: Training, settings: Settings, n_folds: int, seed: int) -> Sizes:
    """Cross-validate sizes from one leaf up to the unlimited tree's, or `settings.max_leaves`."""
    groups = training.find_groups()
    folds = Folds.assign(training, n_folds, seed, groups, must_keep_groups(training, groups, seed))
    target = folds.target
    n_leaves_unlimited = len(fit(folds.training, replace(settings, max_leaves=None)).leaves)
    fewest = settings.fewest_leaves  # The user's own splits may make several.
    limits = sorted(
        {max(n, fewest) for n in _sizes_to_try(n_leaves_unlimited, settings.max_leaves)}
    )
    metrics: tuple[Metric, ...] = _FOR_CLASSES if target.is_coded else _FOR_NUMBERS
    if settings.cost or settings.cost_matrix:
        metrics = (_COST, *metrics)
    by_fold = []  # For each fold, a tree for each limit.
    with jobs.current_listener().task("Trying sizes") as update:
        for fold in range(folds.n_folds):
            by_fold.append(fit_sizes(folds.rest(fold), settings, limits))
            update((fold + 1) / folds.n_folds)
    by_limit = dict(zip(limits, zip(*by_fold, strict=True), strict=True))

    def evaluate(limit: int) -> Evaluation:
        return folds.evaluate(replace(settings, max_leaves=limit), by_limit[limit])

    sizes = tuple(_score_size(folds, limit, evaluate(limit), metrics) for limit in limits)
    reference = None
    if target.is_coded:
        c45 = Settings(_REFERENCE, cost=settings.cost, cost_matrix=settings.cost_matrix)
        reference = _score_size(folds, None, folds.evaluate(c45), metrics)
    recommended = _recommend(sizes, metrics)
    chosen = evaluate(recommended)
    if folds.keeps_groups:
        plain = Folds.assign(training, n_folds, seed, groups, keeps_groups=False)
        score = plain.evaluate(replace(settings, max_leaves=recommended)).main_score
        set_beside(chosen, score, training, "folds")
    method = f"{folds.method}, {counted(chosen.n_rows, 'row')}"
    algorithm = str(settings.for_target(target).algorithm)
    return Sizes(target.name, algorithm, method, metrics, sizes, reference, chosen)


def _sizes_to_try(largest: int, cap: int | None) -> list[int]:
    """Return 1, 2, 3, 4, 6, 8, 12, 16 and so on, until one reaches `largest`, or up to `cap`."""
    sizes = [1, 2, 3]
    while sizes[-1] < largest:
        sizes.append(2 * sizes[-2])
    if cap is None or cap > sizes[-1]:
        return sizes
    return [*(size for size in sizes if size < cap), cap]


def _score_size(
    folds: Folds, limit: int | None, pooled: Evaluation, metrics: Sequence[Metric]
) -> SizeScores:
    """Make a row of the report from the cross-validation of one size."""
    fold_of, trees = folds.fold_of[folds.judged_rows], pooled.trial.trees
    by_fold = [pooled.among(np.flatnonzero(fold_of == fold)) for fold in range(folds.n_folds)]
    scores = {}
    for metric in metrics:
        values = [value for value in map(metric.compute, by_fold) if value is not None]
        error = float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
        # The AUC is averaged over the folds, because pooling the rows would rank the probabilities
        # of different trees against each other.
        value = float(np.mean(values)) if metric is _AUC and values else metric.compute(pooled)
        scores[metric.key] = ScoreWithError(value, error)
    return SizeScores(limit, float(np.mean([len(tree.leaves) for tree in trees])), scores)
