"""The report: an `Evaluation` as one HTML file for a reviewer.

This module writes the opening and puts the sections in order. `classes` and `number` describe the
scores, from the pooled rows of `bands`. `leaves` describes the tree, and `columns` what it relies
on. All of them make plain data, which `export/report` draws.
"""

import html
from collections.abc import Callable
from functools import partial

from treexml.analyse.class_metrics import ClassEvaluation
from treexml.analyse.evaluation import Evaluation
from treexml.analyse.number_metrics import NumberEvaluation
from treexml.analyse.provenance import list_facts, without_folders
from treexml.analyse.report import wording
from treexml.analyse.report.bands import MIN_ROWS, count_rows
from treexml.analyse.report.classes import ClassReport
from treexml.analyse.report.columns import importance_section, stability_section
from treexml.analyse.report.leaves import tree_section
from treexml.analyse.report.number import NumberReport
from treexml.errors import DataError, counted, printable
from treexml.export.plot import Axis
from treexml.export.report import Chart, Headline, ReportPage, ReportTable, Section, Series, render
from treexml.runtime.files import PathLike, open_replacement

_PERIOD_INSET = 24


class Report(str):
    """The text of a report's HTML file. A notebook shows it as a page."""

    def save(self, path: PathLike) -> None:
        """Write the file. One that is at `path` already is replaced only if that succeeds."""
        with open_replacement(path) as file:
            file.write(self.encode())

    def __repr__(self) -> str:
        return f"<Report: {len(self):,} characters of HTML>"

    def _repr_html_(self) -> str:
        # The frame keeps the report's styles and the notebook's apart.
        return (
            f'<iframe title="Report" sandbox srcdoc="{html.escape(self)}"'
            ' style="width: 100%; height: 45rem; border: 1px solid #d3d9e0"></iframe>'
        )


def render_report(evaluation: Evaluation) -> Report:
    if count_rows(evaluation) < MIN_ROWS:
        raise DataError(
            f"a report needs at least {MIN_ROWS} rows with a known target, or it would show single"
            " records; give it more rows",
            evaluation.trial.batches[0].source,
        )
    scores: ClassReport | NumberReport
    if isinstance(evaluation, ClassEvaluation):
        scores = ClassReport(evaluation)
    else:
        assert isinstance(evaluation, NumberEvaluation)
        scores = NumberReport(evaluation)
    tree = evaluation.tree
    leaves = counted(len(tree.leaves), "leaf", "leaves")
    columns = counted(len(tree.tested), "column")
    subject = f"{scores.subject()} It has {leaves}, and tests {columns}."
    method, *warnings = (
        printable(without_folders(text, evaluation))
        for text in (evaluation.method, *dict.fromkeys(evaluation.warnings))
    )
    document = ReportPage(
        title=f"How well a decision tree predicts “{wording.name(evaluation.target.name)}”",
        subtitle=f"{method}, {counted(evaluation.n_rows, 'row')}",
        opening=[subject, *scores.findings(), _how_it_was_measured(evaluation)],
        warnings=warnings,
        headlines=[
            *scores.headlines(),
            Headline("Leaves", f"{len(tree.leaves):,}", f"depth {tree.depth}"),
        ],
        sections=[
            tree_section(evaluation),
            *scores.sections(),
            *_period_sections(evaluation),
            importance_section(evaluation),
            stability_section(evaluation),
            _run_section(evaluation),
        ],
    )
    return Report(render(document))


def _how_it_was_measured(evaluation: Evaluation) -> str:
    rows = counted(evaluation.n_rows, "row")
    if evaluation.is_cross_validation:
        earlier = "only from earlier rows" if evaluation.periods else "from other rows"
        text = (
            f"This was measured by cross-validation: each of {rows} was held out, and scored by a"
            f" tree that had learnt {earlier}. The tree that is shown has learnt from all rows, in"
            " the same way."
        )
    elif evaluation.trial.is_held_out:
        text = f"This was measured on {rows} that were held out: the tree did not learn from them."
    else:
        text = (
            f"This was measured on the {rows} that were given. They count as held out only if the"
            " tree did not learn from them; if it did, every score here flatters it."
        )
    return " ".join([text, *map(printable, evaluation.notes)])


def _period_sections(evaluation: Evaluation) -> list[Section]:
    """Return the section on the periods, if the rows were divided by time."""
    periods = [period for period in evaluation.periods if period.rows >= MIN_ROWS]
    if not periods:
        return []
    metric, has_classes = evaluation.main_metric, evaluation.target.is_coded
    title, write = ("Accuracy", wording.percent) if has_classes else ("R²", wording.score)
    write_second: Callable[[float | None], str]
    second, write_second = "auc", wording.score
    if not has_classes:
        second, write_second = "rmse", partial(wording.quantity, evaluation)
    rows, x, y, ranges = [], [], [], []
    baselines = [period.scores.get("baseline") or 0 for period in periods]
    for number, period in enumerate(periods, 1):
        value = period.scores[metric]
        cells = [write(value), wording.span(period.interval, write), write(baselines[number - 1])]
        cells.append(write_second(period.scores[second]))
        rows.append([str(number), period.first, period.last, f"{period.rows:,}", *cells])
        if value is not None:
            x.append(number)
            y.append(value)
            ranges.append(period.interval or (value, value))
    numbers = range(1, len(periods) + 1)
    ends = [end for interval in ranges for end in interval]
    chart = Chart(
        f"{title} by period",
        "A fall from left to right suggests that the past has become a poorer guide.",
        Axis("period", {number: str(number) for number in numbers}, inset=_PERIOD_INSET),
        Axis.spanning(title, [*ends, *baselines], as_percent=has_classes),
        [
            Series("baseline", "guide", numbers, baselines),
            Series("the tree, with 95% interval", "dots", x, y, ranges),
        ],
        is_wide=True,
    )
    caption = ""
    if len(periods) < len(evaluation.periods):
        caption = f"Periods with fewer than {MIN_ROWS} rows are left out."
    header = ["Period", "From", "To", "Rows", title, "95% interval", "Baseline", second.upper()]
    table = ReportTable("", caption, header, rows)
    return [Section("Over time", wording.judged_rows(evaluation), [[chart], table])]


def _run_section(evaluation: Evaluation) -> Section:
    facts = [[name, printable(value)] for name, value in list_facts(evaluation).items()]
    privacy = (
        f"This file holds no row of the data. Each point on a curve pools at least {MIN_ROWS} rows,"
        " and no leaf is shown that would give away a single row or group."
    )
    table = ReportTable("", "", [], facts, prose=(0, 1))
    return Section("To repeat this run", "", [table, evaluation.interval_method, privacy])
