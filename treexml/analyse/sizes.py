"""How a tree's scores on held-out rows depend on its number of leaves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from treexml.analyse.evaluation import Evaluation, Scored
from treexml.analyse.folds import Folds, evaluation, score
from treexml.errors import OptionError, counted, option, phrased, printable, quoted
from treexml.learn.fit import fit, fit_folds, fit_sizes
from treexml.learn.settings import Settings
from treexml.runtime import progress
from treexml.text_table import grid, significant
from treexml.tree import Tree

_REFERENCE = "c45"


class Metric(NamedTuple):
    key: str
    title: str
    read: Callable[[Evaluation], float | None]
    spell: Callable[[float], str]
    lower_is_better: bool = False


_ACCURACY = Metric("accuracy", "accuracy", lambda e: e.accuracy, "{:.2%}".format)
_AUC = Metric("auc", "AUC", lambda e: e.weighted_average.roc_area, "{:.3f}".format)
_BRIER = Metric("brier_score", "Brier score", lambda e: e.brier_score, "{:.4f}".format, True)
_COST = Metric("mean_cost", "mean cost", lambda e: e.mean_cost, "{:.3f}".format, True)
_R2 = Metric("r2", "R2", lambda e: e.r2, "{:.3f}".format)
_MAE = Metric("mae", "MAE", lambda e: e.mae, significant, True)
_RMSE = Metric("rmse", "RMSE", lambda e: e.rmse, significant, True)
_FOR_CLASSES, _FOR_NUMBERS = (_ACCURACY, _AUC, _BRIER), (_R2, _MAE, _RMSE)


class Estimate(NamedTuple):
    """A score over all the held-out rows, and its standard error from fold to fold."""

    value: float | None
    standard_error: float | None


class SizeScores(NamedTuple):
    max_leaves: int | None  # None for c45, which is pruned its own way.
    leaves: float  # The mean over the folds.
    scores: dict[str, Estimate]


@dataclass(frozen=True, repr=False)
class Sizes:
    """It prints as a table, and a notebook shows its chart."""

    target: str
    algorithm: str
    method: str
    metrics: tuple[Metric, ...]
    sizes: tuple[SizeScores, ...]
    c45: SizeScores | None  # None for a numeric target.

    @property
    def recommended(self) -> int:
        """The smallest size by which every score has come within a standard error of its best."""
        return max(map(self._smallest_near_best, self.metrics))

    def _smallest_near_best(self, metric: Metric) -> int:
        sign = 1 if metric.lower_is_better else -1
        estimates = {size.max_leaves or 1: size.scores[metric.key] for size in self.sizes}
        losses = {n: sign * value for n, (value, _) in estimates.items() if value is not None}
        if not losses:
            return 1
        best = min(losses, key=losses.__getitem__)
        bar = losses[best] + (estimates[best].standard_error or 0)
        return min(n for n, loss in losses.items() if loss <= bar)

    def to_dict(self) -> dict[str, Any]:
        def plain(size: SizeScores) -> dict[str, Any]:
            found: dict[str, Any] = {"max_leaves": size.max_leaves, "leaves": size.leaves}
            for key, (value, error) in size.scores.items():
                found |= {key: value, f"{key}_standard_error": error}
            return found

        return {
            "method": self.method,
            "algorithm": self.algorithm,
            "recommended": self.recommended,
            "sizes": list(map(plain, self.sizes)),
            "c45": self.c45 and plain(self.c45),
        }

    def __repr__(self) -> str:
        rows = [["at most", "leaves", *(metric.title for metric in self.metrics), ""]]
        for size in filter(None, (*self.sizes, self.c45)):
            cells = [_spelt(metric, size.scores[metric.key]) for metric in self.metrics]
            mark = "<- recommended" if size.max_leaves == self.recommended else ""
            rows.append([str(size.max_leaves or _REFERENCE), f"{size.leaves:.1f}", *cells, mark])
        chosen = [option("algorithm", self.algorithm), option("max_leaves", self.recommended)]
        advice = (
            "Recommended is the smallest size by which every score has come within one standard"
            f" error (±)\nof its best. To build it, add {phrased(', ', ' ').join(chosen)}"
        )
        return f"{printable(self.method)}\n\n{grid(rows, left=(len(rows[0]) - 1,))}\n\n{advice}"

    def chart(self, form: str = "svg") -> Any:
        """The scores against the size: text for "svg", and bytes for "png"."""
        if form not in ("svg", "png"):
            raise OptionError(f"a chart is svg or png, not {quoted(form)}")
        from treexml.export import chart

        def known(value: float | None) -> float:
            return np.nan if value is None else value

        panels = []
        for metric in self.metrics:
            values, errors = zip(*(size.scores[metric.key] for size in self.sizes), strict=True)
            reference = self.c45 and chart.Reference(
                _REFERENCE, self.c45.leaves, known(self.c45.scores[metric.key].value)
            )
            figures = list(map(known, values)), list(map(known, errors))
            panels.append(chart.Panel(metric.title, *figures, reference, metric.lower_is_better))
        draw = chart.size_chart_png if form == "png" else chart.size_chart
        limits = [size.max_leaves or 1 for size in self.sizes]
        return draw(f"{self.target}: held-out scores by size", limits, panels, self.recommended)

    def _repr_svg_(self) -> Any:
        return self.chart()


def _spelt(metric: Metric, estimate: Estimate) -> str:
    value, error = ("-" if x is None else metric.spell(x) for x in estimate)
    return f"{value} ± {error}"


def compare_sizes(folds: Folds, settings: Settings) -> Sizes:
    training, target = folds.training, folds.target
    limits = _ladder(
        len(fit(training, replace(settings, max_leaves=None)).leaves), settings.max_leaves
    )
    metrics: tuple[Metric, ...] = _FOR_CLASSES if target.is_coded else _FOR_NUMBERS
    if settings.cost or settings.cost_matrix:
        metrics = (_COST, *metrics)
    by_fold = []
    with progress.current().task("Trying sizes") as update:
        for fold in range(folds.n_folds):
            rest = training.take(np.flatnonzero(folds.fold_of != fold))
            by_fold.append(fit_sizes(rest, settings, limits))
            update((fold + 1) / folds.n_folds)
    sizes = [
        _scores(folds, limit, trees, metrics)
        for limit, trees in zip(limits, zip(*by_fold, strict=True), strict=True)
    ]
    reference = None
    if target.is_coded:
        plain = Settings(_REFERENCE, cost=settings.cost, cost_matrix=settings.cost_matrix)
        reference = _scores(folds, None, list(fit_folds(training, plain, folds.fold_of)), metrics)
    method = f"{folds.method}, {counted(len(training.data), 'row')}"
    algorithm = str(settings.for_target(target).algorithm)
    return Sizes(target.name, algorithm, method, metrics, tuple(sizes), reference)


def _ladder(largest: int, cap: int | None) -> list[int]:
    """1, 2, 3, 4, 6, 8, 12, 16 and so on, up to the first that is at least `largest`, or `cap`."""
    sizes = [1, 2, 3]
    while sizes[-1] < largest:
        sizes.append(2 * sizes[-2])
    return (
        sizes if cap is None or cap > sizes[-1] else [*(size for size in sizes if size < cap), cap]
    )


def _scores(
    folds: Folds, limit: int | None, trees: Sequence[Tree], metrics: Sequence[Metric]
) -> SizeScores:
    parts = [score(tree, folds.held_out(fold)) for fold, tree in enumerate(trees)]
    whole = evaluation(Scored.joined(parts), folds.method, folds.target, trees)
    by_fold = [evaluation(part, folds.method, folds.target, trees) for part in parts]
    scores = {}
    for metric in metrics:
        values = [value for value in map(metric.read, by_fold) if value is not None]
        error = float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
        # Ranking across folds would compare the probabilities of different trees.
        value = float(np.mean(values)) if metric is _AUC and values else metric.read(whole)
        scores[metric.key] = Estimate(value, error)
    return SizeScores(limit, float(np.mean([len(tree.leaves) for tree in trees])), scores)
