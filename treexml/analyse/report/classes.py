"""What a report says of a tree that predicts classes.

Of two classes it follows the positive one. Of more, its curves set each of the commonest classes
against the rest, and its cut-offs flag the answers that are likeliest to be wrong.
"""

import numpy as np

from treexml.analyse.class_metrics import ClassEvaluation
from treexml.analyse.report import wording
from treexml.analyse.report.bands import MIN_ROWS, Bands, Flagged, curve, cut_offs
from treexml.analyse.report.wording import (
    NONE,
    below_headline,
    percent,
    score,
    span,
    weight,
    with_interval,
)
from treexml.data.dataset import Array
from treexml.errors import counted
from treexml.export import captions
from treexml.export.plot import Axis
from treexml.export.report import (
    LINE_COLOURS,
    Block,
    Cell,
    Chart,
    Headline,
    ReportTable,
    Section,
    Series,
)

_MOST_CLASSES = 12  # In a table.
_MOST_NAMES = 5  # In a sentence.
_CALIBRATION_BANDS = 10
_DECIMALS = 12  # So that 1 - 0.9 reaches a cut-off of 0.1.


class ClassReport:
    def __init__(self, evaluation: ClassEvaluation) -> None:
        self._evaluation, self._scored = evaluation, evaluation.scored
        self._rows = wording.judged_rows(evaluation)
        self._supports = evaluation.confusion.sum(axis=1)
        self._labels = [wording.name(label) for label in evaluation.labels]
        self._positive = evaluation.positive

    # The opening.

    def subject(self) -> str:
        """Say what is predicted."""
        target, code = wording.name(self._evaluation.target.name), self._positive
        if code is None:
            classes = counted(len(self._labels), "class", "classes")
            names = f" ({', '.join(self._labels)})" if len(self._labels) <= _MOST_NAMES else ""
            return f"The tree predicts “{target}”, which has {classes}{names}."
        share = percent(self._supports[code] / self._supports.sum())
        return (
            f"The tree predicts whether “{target}” is “{self._labels[code]}” ({share} of the rows)"
            f" or “{self._labels[1 - code]}”."
        )

    def findings(self) -> list[str]:
        """Say how well the tree does. The verdict is on the costs, if the tree has any."""
        evaluation, scored = self._evaluation, self._scored
        text = (
            f"It is right for {percent(evaluation.accuracy)} of {self._rows}"
            f"{with_interval(evaluation.intervals['accuracy'], percent)}, against"
            f" {percent(evaluation.baseline)} for always answering “{self._commonest}”."
        )
        cheapest = int((self._supports @ evaluation.costs).argmin())
        costs = evaluation.costs[scored.actual, scored.decisions]
        saving = evaluation.sample.mean_interval(evaluation.costs[scored.actual, cheapest] - costs)
        if evaluation.has_costs:
            text += (
                f" Its aim is the least cost: it costs {score(evaluation.mean_cost)} a row,"
                f" against {score(evaluation.baseline_cost)} for always answering"
                f" “{self._labels[cheapest]}”."
            )
        paragraphs = [f"{text} {wording.verdict(saving)}"]
        if self._positive is not None and evaluation.auc is not None:
            caught = percent(float(self._own_answers(self._positive).recall))
            paragraphs.append(
                f"Its answers catch {caught} of the rows of {self._name(self._positive)}. Given one"
                " such row and one of the other class, its probabilities rank them in the"
                f" right order {percent(evaluation.auc)} of the time"
                f"{with_interval(evaluation.intervals['auc'], percent)}. That is the AUC, and"
                " guessing scores 50%."
            )
        return paragraphs

    def headlines(self) -> list[Headline]:
        evaluation, intervals = self._evaluation, self._evaluation.intervals
        headlines = [
            Headline(
                "Accuracy",
                percent(evaluation.accuracy),
                below_headline(intervals["accuracy"], percent),
            ),
            Headline("Baseline", percent(evaluation.baseline), f"always {self._commonest}"),
        ]
        if evaluation.auc is not None:
            headlines.append(
                Headline("AUC", score(evaluation.auc), below_headline(intervals["auc"], score))
            )
        if evaluation.has_costs:
            baseline = f"baseline {score(evaluation.baseline_cost)}"
            headlines.append(Headline("Cost per row", score(evaluation.mean_cost), baseline))
        return headlines

    def sections(self) -> list[Section]:
        answers = [self._confusion_matrix(), self._class_table(), self._score_table()]
        ranking: list[Block] = [
            [*self._ranking_charts(), self._calibration_chart()],
            *self._cut_off_table(),
        ]
        return [
            Section("How good the probabilities are", self._rows, ranking),
            Section("How good the answers are", self._rows, answers),
        ]

    @property
    def _commonest(self) -> str:
        return self._labels[int(self._supports.argmax())]

    def _name(self, code: int) -> str:
        """Name a class so that it reads well in a sentence, even if its label is 1 or yes."""
        tree = self._evaluation.trial.trees[0]
        return f"“{wording.name(captions.class_name(tree, code))}”"

    def _commonest_codes(self, most: int) -> list[int]:
        """Return the codes of the commonest classes, in their declared order."""
        return sorted(np.argsort(-self._supports, kind="stable")[:most].tolist())

    def _chances(self, codes: Array | int) -> Array:
        """Return each row's probability of a class, which is 0 for one that the tree lacks."""
        answers = self._scored.answers
        chances = answers[self._scored.answer_of, np.minimum(codes, answers.shape[1] - 1)]
        return np.where(np.less(codes, answers.shape[1]), chances, 0)

    # The charts.

    def _ranking_charts(self) -> list[Chart]:
        """Draw the ROC, precision-recall and gains curves, unless all rows are of one class."""
        if np.count_nonzero(self._supports) < 2:
            return []
        codes = [code for code in self._commonest_codes(len(LINE_COLOURS)) if self._supports[code]]
        roc, precision, gains = [], [], []
        for hue, code in enumerate(codes if self._positive is None else [self._positive]):
            flagged = curve(self._evaluation, self._chances(code), self._scored.actual == code)
            ranking, recall = self._evaluation.ranking(code), [0, *flagged.recall]
            label = self._labels[code] if self._positive is None else "the tree"
            line = Series(label, "line", [0, *flagged.share], recall, hue=hue)
            gains.append(line)
            area = f"{label}, AUC {score(ranking.roc_area)}"
            roc.append(line._replace(label=area, x=[0, *flagged.false_alarm_rate]))
            # Steps, since precision does not run straight from one cut-off to the next.
            x, y = np.repeat(recall, 2)[1:-1].tolist(), flagged.precision.repeat(2).tolist()
            average = f"{label}, average precision {score(ranking.average_precision)}"
            precision.append(line._replace(label=average, x=x, y=y))
        guessing = Series("guessing", "guide", [0, 1], [0, 1])
        roc.append(guessing)
        gains.append(guessing)
        if self._positive is None:
            of_class, scope = "a class", self._scope_of_curves(len(codes))
        else:
            of_class, scope = self._name(self._positive), ""
            own = self._own_answers(self._positive)
            rate = own.positives / (own.positives + own.negatives)
            precision.append(guessing._replace(y=[rate, rate]))
            if own.rows:
                roc.append(_own_mark(own.false_alarm_rate, own.recall))
                precision.append(_own_mark(own.recall, own.precision))
                gains.append(_own_mark(own.share, own.recall))
        caught = _share_axis("caught (recall)")
        return [
            Chart(
                "ROC curve",
                f"As the cut-off falls, more rows of {of_class} are caught, and more of the others"
                f" are flagged by mistake. Nearer the top left is better.{scope}",
                _share_axis("other rows flagged (false positive rate)"),
                caught,
                roc,
            ),
            Chart(
                "Precision and recall",
                f"How many of the flagged rows really are of {of_class}, as more of its rows are"
                " caught. Higher is better.",
                caught,
                _share_axis("flagged rightly (precision)"),
                precision,
            ),
            Chart(
                "Cumulative gains",
                f"How many rows of {of_class} are caught by going through all rows from the"
                " likeliest down. Steeper is better.",
                _share_axis("rows flagged"),
                caught,
                gains,
            ),
        ]

    def _scope_of_curves(self, n_shown: int) -> str:
        if n_shown < np.count_nonzero(self._supports):
            return f" Each of the {n_shown} commonest classes is set against all the rest."
        return " Each class is set against all the rest."

    def _own_answers(self, code: int) -> Flagged:
        scored = self._scored
        return Flagged.among(self._evaluation, scored.decisions == code, scored.actual == code)

    def _calibration_chart(self) -> Chart:
        codes = self._scored.decisions if self._positive is None else self._positive
        chances, is_hit = self._chances(codes), self._scored.actual == codes
        bands = Bands(self._evaluation, chances, _CALIBRATION_BANDS)
        promised, observed = bands.means(chances).tolist(), bands.means(is_hit).tolist()
        intervals = bands.rate_intervals(is_hit)
        highest = max(*promised, *(high for _, high in intervals))
        axis = Axis.spanning("promised chance", [0, highest], as_percent=True)
        ends = [0, max(axis.ticks)]
        event = "a right answer" if self._positive is None else self._name(self._positive)
        return Chart(
            "Calibration",
            f"The chance of {event} that the tree gave, and how often that came true. Each dot"
            f" pools at least {MIN_ROWS} rows. Below the dashed line, the tree promised too much.",
            axis,
            axis._replace(title="observed rate"),
            [
                Series("as promised", "guide", ends, ends),
                Series("rows, with 95% interval", "dots", promised, observed, intervals),
            ],
        )

    # The tables.

    def _cut_off_table(self) -> list[ReportTable]:
        """Return the table, or nothing if there is no row to catch."""
        if self._positive is None:
            return self._error_cut_offs() if self._evaluation.accuracy < 1 else []
        return self._class_cut_offs(self._positive) if self._supports[self._positive] else []

    def _by_cut_off(self, chances: Array, is_positive: Array) -> dict[str, Flagged]:
        by_name = {"flag none": np.zeros(len(chances), bool)}
        for cut_off in cut_offs(self._evaluation, chances):
            name = f"{100 * cut_off:g}% or more" if cut_off < 1 else "100%"
            by_name[name] = chances >= cut_off
        return {
            name: Flagged.among(self._evaluation, is_flagged, is_positive)
            for name, is_flagged in by_name.items()
        }

    def _class_cut_offs(self, code: int) -> list[ReportTable]:
        evaluation, other = self._evaluation, 1 - code
        is_positive, costs = self._scored.actual == code, evaluation.costs

        def cells(name: str, flagged: Flagged) -> list[str]:
            hits, false_alarms, positives, negatives = flagged
            cost = hits * costs[code, code] + (positives - hits) * costs[code, other]
            cost += false_alarms * costs[other, code]
            cost += (negatives - false_alarms) * costs[other, other]
            mean_cost = score(float(cost) / (positives + negatives))
            return [name, *_flagged_cells(flagged), weight(float(false_alarms)), mean_cost]

        by_name = self._by_cut_off(self._chances(code), is_positive)
        by_name["flag all"] = Flagged.among(evaluation, np.ones_like(is_positive), is_positive)
        own = cells("the tree's answers", self._own_answers(code))
        caption = (
            f"What comes of flagging each row whose chance of {self._name(code)} reaches a cut-off."
            f" A miss costs {costs[code, other]:.3g}, and a false alarm {costs[other, code]:.3g}."
            " A cut-off that is picked from this table will do a little worse on new rows."
        )
        header = ["Chance", "Rows flagged", "Caught", "Precision", "False alarms", "Cost per row"]
        rows: list[list[str] | list[Cell]] = [cells(*item) for item in by_name.items()]
        rows.append([Cell(text, is_strong=True) for text in own])
        return [ReportTable("Cut-offs", caption, header, rows)]

    def _error_cut_offs(self) -> list[ReportTable]:
        doubts = (1 - self._chances(self._scored.decisions)).round(_DECIMALS)
        is_wrong = self._scored.decisions != self._scored.actual
        rows = []
        for name, flagged in self._by_cut_off(doubts, is_wrong).items():
            right = float(flagged.negatives - flagged.false_alarms)
            accuracy = right / (right + float(flagged.positives - flagged.hits))
            needless = weight(float(flagged.false_alarms))
            rows.append([name, *_flagged_cells(flagged), needless, percent(accuracy)])
        caption = (
            "What comes of flagging an answer for a second look when, by the tree's own"
            " probabilities, its chance of being wrong reaches a cut-off."
        )
        header = ["Chance of error", "Rows flagged", "Errors caught", "Precision", "False alarms"]
        return [ReportTable("Cut-offs", caption, [*header, "Accuracy of the rest"], rows)]

    def _confusion_matrix(self) -> ReportTable:
        codes, confusion = self._commonest_codes(_MOST_CLASSES), self._evaluation.confusion
        labels = [self._labels[code] for code in codes]
        # A one in row i and column j puts class j into line i of the table.
        lines = np.equal.outer(codes, np.arange(len(confusion)))
        if n_others := len(confusion) - len(codes):
            labels.append(counted(n_others, "other"))
            lines = np.vstack([lines, ~lines.any(axis=0)])
        rows: list[list[str | Cell]] = []
        for line, counts in enumerate((lines @ confusion @ lines.T).tolist()):
            cells = [Cell(weight(count), shade=count and count / sum(counts)) for count in counts]
            if line < len(codes):  # One of the others may be taken for another.
                cells[line] = cells[line]._replace(is_strong=True)
            rows.append([labels[line], *cells])
        caption = (
            "The rows by their actual class (down) and the tree's answer (across). Right answers"
            " are in bold. The darker a cell, the more of that actual class it holds."
        )
        return ReportTable("Confusion matrix", caption, ["Actual", *labels], rows, is_matrix=True)

    def _class_table(self) -> ReportTable:
        by_code = list(self._evaluation.per_class.values())
        rows = []
        for code in self._commonest_codes(_MOST_CLASSES):
            scores = by_code[code]
            rates = map(percent, (scores.precision, scores.recall, scores.fp_rate))
            others = map(score, (scores.f1, scores.roc_area))
            rows.append([self._labels[code], weight(scores.support), *rates, *others])
        caption = (
            "Precision is the share of a class's answers that are right, recall the share of its"
            " rows that are found, and the FP rate the share of other rows that are taken for it."
        )
        if len(rows) < len(by_code):
            caption += f" These are the {len(rows)} commonest of {len(by_code):,} classes."
        header = ["Class", "Rows", "Precision", "Recall", "FP rate", "F1", "AUC"]
        return ReportTable("Each class", caption, header, rows)

    def _score_table(self) -> ReportTable:
        evaluation = self._evaluation
        gini = span(evaluation.intervals["gini"], score)
        rows = [
            [
                "Balanced accuracy",
                percent(evaluation.balanced_accuracy),
                "The classes' mean recall",
            ],
            ["Kappa", score(evaluation.kappa), "Agreement beyond chance; 1 is perfect"],
            ["MCC", score(evaluation.mcc), "Correlation of the answers with the truth"],
            ["Gini", score(evaluation.gini), f"Twice the AUC, less 1; 95% interval {gini}"],
            ["KS", score(evaluation.ks), "The ROC curve's greatest distance from guessing"],
            ["Brier score", score(evaluation.brier_score, 4), "The probabilities' squared error"],
        ]
        shown = [row for row in rows if row[1] != NONE]
        return ReportTable("Other scores", "", ["Score", "Value", "Meaning"], shown, prose=(0, 2))


def _share_axis(title: str) -> Axis:
    return Axis.spanning(title, [0, 1], as_percent=True)


def _own_mark(x: Array, y: Array) -> Series:
    return Series("its answers", "mark", [float(x)], [float(y)])


def _flagged_cells(flagged: Flagged) -> list[str]:
    """Write the rows that are flagged, those that are caught, and the precision."""
    return [
        f"{weight(float(flagged.rows))} ({percent(float(flagged.share))})",
        f"{weight(float(flagged.hits))} ({percent(float(flagged.recall))})",
        percent(float(flagged.precision)) if flagged.rows else NONE,
    ]
