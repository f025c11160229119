"""Comparing learners over several tables, as Weka's Experimenter does.

Every learner is cross-validated on the same folds, and gets a score for each fold. Nadeau and
Bengio's corrected resampled t-test then says whether it differs from the first learner.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from treexml.analyse.cross_validation import (
    Folds,
    check_folds,
    check_repeats,
    describe_grouping,
    must_keep_groups,
    seed_of_repeat,
)
from treexml.analyse.evaluation import ScoredRows, Trial, compute_metrics, format_note
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset, encode
from treexml.data.roles import Training
from treexml.errors import OptionError, counted, option, printable, quoted, record_warnings
from treexml.learn.settings import Settings
from treexml.runtime import jit
from treexml.text_table import format_quantity, format_score, format_table

Verdict = Literal["better", "same", "worse"]

_LEVEL = 0.05  # Weka's, for a two-sided test.
_ROUNDING = 1e-12  # Scores that differ by less than this fraction are equal.
_MARKS = {"better": "+", "same": " ", "worse": "-"}


class _Measure(NamedTuple):
    title: str
    for_classes: bool = True
    for_numbers: bool = False
    is_loss: bool = False  # Whether a lower score is better.
    is_percentage: bool = False


# By the names of the attributes of an `Evaluation`.
MEASURES = {
    "accuracy": _Measure("accuracy in %", is_percentage=True),
    "balanced_accuracy": _Measure("balanced accuracy in %", is_percentage=True),
    "auc": _Measure("AUC"),
    "kappa": _Measure("kappa"),
    "mcc": _Measure("MCC"),
    "brier_score": _Measure("Brier score", is_loss=True),
    "rmse": _Measure("RMSE", for_numbers=True, is_loss=True),
    "mae": _Measure("MAE", for_numbers=True, is_loss=True),
    "r2": _Measure("R2", for_classes=False, for_numbers=True),
    "correlation": _Measure("correlation", for_classes=False, for_numbers=True),
}


def corrected_t_test(differences: Array, n_folds: int) -> float:
    """Return the two-sided p-value for the differences between two learners' scores, by fold.

    The folds' training rows overlap, so the variance of the mean is not a share of 1 / n of that of
    one fold, but of 1 / n + test rows / training rows.
    """
    n = len(differences)
    if n < 2 or not differences.any():
        return 1.0
    differences = differences / abs(differences).max()  # Their squares might overflow.
    error = math.sqrt((1 / n + 1 / (n_folds - 1)) * differences.var(ddof=1))
    return _student_tails(abs(differences.mean()) / error, n - 1) if error else 0.0


def _student_tails(t: float, freedom: int) -> float:
    """Return the chance that Student's t is further from 0 than `t`, by its finite series."""
    angle, is_odd = math.atan(t / math.sqrt(freedom)), freedom % 2
    cosine = math.cos(angle)
    series, term = 0.0, cosine if is_odd else 1.0
    for power in range(is_odd, freedom - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    inside = math.sin(angle) * series
    return max(0.0, 1 - ((angle + inside) * 2 / math.pi if is_odd else inside))


# Running the cross-validations.


class Design(NamedTuple):
    """What is measured, and on which folds."""

    measure: str | None  # None for accuracy or R2, as fits each table.
    n_folds: int
    repeats: int
    seed: int

    @classmethod
    def checked(cls, measure: str | None, n_folds: int, repeats: int, seed: int) -> "Design":
        check_folds(n_folds, seed)
        check_repeats(repeats)
        name = None if measure is None else str(measure).lower().replace("-", "_")
        if name is not None and name not in MEASURES:
            raise OptionError(f"{quoted(str(measure))} is not a measure; use {', '.join(MEASURES)}")
        return cls(name, int(n_folds), int(repeats), seed)

    def contest(self, learners: Sequence[tuple[Training, Settings]]) -> "Contest":
        """Settle what all runs on one table share. Each learner comes with the table's rows."""
        training, _ = learners[0]
        target = training.data.attributes[training.target]
        if training.times is not None:
            raise OptionError(f"a comparison uses random folds; leave out {option('by_time')}")
        main = "accuracy" if target.is_coded else "r2"
        fitting = [
            name
            for name, measure in MEASURES.items()
            if (measure.for_classes if target.is_coded else measure.for_numbers)
        ]
        if (measure := self.measure or main) not in fitting:
            kind = "classes" if target.is_coded else "numbers"
            problem = f"{quoted(target.name)} holds {kind}, which have no {measure}"
            raise OptionError(f"{problem}; use {', '.join(fitting)}")
        groups = training.find_groups()
        keeps_groups = must_keep_groups(training, groups, self.seed)
        return Contest(self, learners, (measure, main), groups, keeps_groups)


class Contest(NamedTuple):
    """The learners on one table."""

    design: Design
    learners: Sequence[tuple[Training, Settings]]
    metrics: tuple[str, str]  # The measure, and then accuracy or R2.
    groups: Array | None
    keeps_groups: bool


class Run(NamedTuple):
    """One cross-validation of every learner on one table."""

    metrics: tuple[str, str]
    scores: Array  # [learners and then the baseline, metrics, folds]. NaN where there is none.
    leaves: Array  # [learners, folds]
    grouping: str | None  # How rows were kept together, if they were.
    warnings: list[str]


def score_run(job: tuple[Contest, int]) -> Run:
    """Cross-validate every learner once. The job has the number of the repeat, from 0."""
    (design, learners, metrics, groups, keeps_groups), repeat = job
    first, seed = learners[0][0], seed_of_repeat(design.seed, repeat)
    shared = Folds.assign(first, design.n_folds, seed, groups, keeps_groups)
    scores, leaves, ranks = [], [], "auc" in metrics
    with record_warnings() as warnings, jit.repeated(design.repeats):
        for training, settings in learners:
            folds = shared if training is first else shared.for_rows(training)
            by_fold, n_leaves = folds.fit_and_score_each(settings, ranks)
            scores.append(_measure(by_fold, folds.target, metrics))
            leaves.append(n_leaves)
    constants = [_answer_constant(folds, fold, scored) for fold, scored in enumerate(by_fold)]
    scores.append(_measure(constants, folds.target, metrics))
    grouping = describe_grouping(first) if keeps_groups else None
    return Run(metrics, np.array(scores, float), np.array(leaves), grouping, warnings)


def _measure(
    by_fold: Sequence[ScoredRows], target: Attribute, metrics: Sequence[str]
) -> list[list[float | None]]:
    evaluations = [compute_metrics(scored, "", target, Trial(())) for scored in by_fold]
    return [[getattr(evaluation, metric) for evaluation in evaluations] for metric in metrics]


def _answer_constant(folds: Folds, fold: int, scored: ScoredRows) -> ScoredRows:
    """Give a fold's rows the commonest class, or the mean, of the other folds: Weka's ZeroR."""
    data, is_learnt = folds.training.data, folds.fold_of != fold
    values, weights = data.array(folds.training.target)[is_learnt], data.weights[is_learnt]
    if folds.target.is_coded:
        answer = np.bincount(values, weights, len(folds.target.values)) / weights.sum()
        decision = answer.argmax()
    else:
        decision = np.average(values, weights=weights)
        answer = np.array([decision])
    return scored._replace(
        answers=answer[None],
        answer_of=np.zeros_like(scored.answer_of),
        decisions=np.full_like(scored.decisions, decision),
    )


# The result.


class Result(NamedTuple):
    """How one learner did on one table. The scores are means over all folds of all repeats."""

    file: str
    options: str  # The learner's name.
    measure: str
    score: float | None  # None if no fold has one, as with the AUC of a single class.
    spread: float | None  # The standard deviation of the folds' scores.
    baseline: float | None  # The score of always answering the commonest class, or the mean.
    leaves: float
    p_value: float | None  # Against the first learner, which itself has none.
    verdict: Verdict
    accuracy: float | None
    r2: float | None
    grouping: str | None  # How rows were kept together, where the folds are not Weka's.


class Comparison:
    """The result of `treexml.compare`. It prints as a table.

    Attributes:
        learners: Their names.
        results: A `Result` for each table and, within that, each learner.
    """

    def __init__(
        self, design: Design, learners: Sequence[str], tables: Sequence[tuple[str, Sequence[Run]]]
    ) -> None:
        self._design, self.learners = design, tuple(learners)
        self.results = tuple(
            result for file, runs in tables for result in _judge(file, self.learners, runs)
        )

    @property
    def method(self) -> str:
        _, n_folds, repeats, seed = self._design
        return f"{n_folds}-fold cross-validation, {counted(repeats, 'time')} (seed {seed})"

    @property
    def totals(self) -> list[dict[str, Any]]:
        """For each learner, its wins, ties and losses against the first."""
        totals = []
        for position, name in enumerate(self.learners):
            n = Counter(result.verdict for result in self.results[position :: len(self.learners)])
            totals.append(
                {"options": name, "wins": n["better"], "ties": n["same"], "losses": n["worse"]}
            )
        return totals

    def to_dict(self) -> dict[str, Any]:
        """Return the results, ready for JSON. Each also has its score under the measure's name."""
        results = []
        for result in self.results:
            fields = result._asdict() | {result.measure: result.score}
            absent = {key for key in ("accuracy", "r2") if fields[key] is None} - {result.measure}
            results.append({key: value for key, value in fields.items() if key not in absent})
        return {"method": self.method, "results": results, "totals": self.totals}

    def table(self) -> Dataset:
        """Return a row for each result. `treexml.write` saves it."""
        columns = {}
        for name in Result._fields:
            cells = [getattr(result, name) for result in self.results]
            if any(isinstance(cell, str) for cell in cells):
                attribute, codes = encode(Attribute(name, "nominal"), cells)
                columns[attribute] = codes
            elif any(cell is not None for cell in cells):
                columns[Attribute(name, "numeric")] = np.array(cells, float)
        n_rows = len(self.results)
        lines = np.arange(1, n_rows + 1)
        return Dataset(
            tuple(columns), tuple(columns.values()), np.ones(n_rows), lines, relation="comparison"
        )

    def __repr__(self) -> str:
        n_learners = len(self.learners)
        titles = list(dict.fromkeys(MEASURES[result.measure].title for result in self.results))
        legend = [f"({n}) {name or 'the defaults'}" for n, name in enumerate(self.learners, 1)]
        rows = [["table", "baseline"]]
        for number in range(1, n_learners + 1):
            rows[0] += [f"({number})  ", "spread", "leaves"]
        for start in range(0, len(self.results), n_learners):
            rows.append(_format_row(self.results[start : start + n_learners]))
        notes = ["The baseline always answers the commonest class, or the mean."]
        notes.append("The spread is the standard deviation over the folds.")
        if n_learners > 1:
            rows.append(["wins/ties/losses", "", "", "", ""])
            for total in self.totals[1:]:
                rows[-1] += ["{wins}/{ties}/{losses}  ".format(**total), "", ""]
            notes.append(
                f"+ is better than (1) and - is worse, by the corrected resampled t-test at"
                f" {_LEVEL:.0%}."
            )
        blocks = [
            "\n".join(map(printable, [f"{self.method}: {' or '.join(titles)}", *legend])),
            format_table(rows),
            format_note(" ".join(notes)),
        ]
        if grouped := [f"{r.file} ({r.grouping})" for r in self.results if r.grouping]:
            note = f"The folds are not Weka's for {', '.join(dict.fromkeys(grouped))}."
            blocks.append(format_note(f"{note} For Weka's, pass {option('group', False)}."))
        return "\n\n".join(blocks)


def _judge(file: str, learners: Sequence[str], runs: Sequence[Run]) -> list[Result]:
    """Sum up the runs on one table, and test each learner against the first."""
    (measure, main), n_folds = runs[0].metrics, runs[0].scores.shape[-1]
    scores = np.concatenate([run.scores for run in runs], axis=-1)
    leaves = np.concatenate([run.leaves for run in runs], axis=-1)
    first, baseline = scores[0, 0], _mean(scores[-1, 0])
    results = []
    for position, name in enumerate(learners):
        measured, main_scores = scores[position]
        differences = measured - first
        differences[abs(differences) <= _ROUNDING * abs(first)] = 0
        differences, known = differences[~np.isnan(differences)], measured[~np.isnan(measured)]
        p_value = corrected_t_test(differences, n_folds) if position else None
        verdict: Verdict = "same"
        if p_value is not None and p_value < _LEVEL:
            is_higher = differences.mean() > 0
            verdict = "worse" if is_higher == MEASURES[measure].is_loss else "better"
        results.append(
            Result(
                file=file,
                options=name,
                measure=measure,
                score=_mean(measured),
                spread=float(known.std(ddof=1)) if len(known) > 1 else None,
                baseline=baseline,
                leaves=float(leaves[position].mean()),
                p_value=p_value,
                verdict=verdict,
                accuracy=_mean(main_scores) if main == "accuracy" else None,
                r2=_mean(main_scores) if main == "r2" else None,
                grouping=runs[0].grouping,
            )
        )
    return results


def _mean(scores: Array) -> float | None:
    return None if np.isnan(scores).all() else float(np.nanmean(scores))


def _format_row(results: Sequence[Result]) -> list[str]:
    """Return the cells for the results on one table."""
    first = results[0]
    measure = MEASURES[first.measure]

    def write(value: float | None) -> str:
        if value is not None and measure.is_percentage:
            return f"{100 * value:.2f}"
        if value is not None and measure.is_loss:
            return format_quantity(value, beside=first.baseline)
        return format_score(value)

    cells = [first.file, write(first.baseline)]
    for result in results:
        score = f"{write(result.score)} {_MARKS[result.verdict]}"
        cells += [score, write(result.spread), f"{result.leaves:,.1f}"]
    return cells
