"""How the sections of a report write their figures, and say which rows those are from."""

from collections.abc import Callable, Iterable

from treexml.analyse.evaluation import Evaluation
from treexml.analyse.intervals import Interval
from treexml.errors import visible
from treexml.export.plot import Axis
from treexml.text_table import format_quantity

NONE = "–"  # For a figure that cannot be worked out.
_LONGEST_NAME = 60
_WHOLE_FROM = 100  # A weight this large is written without decimals.
_EXPONENT_FROM = 1e15


def judged_rows(evaluation: Evaluation) -> str:
    """Name the rows that the scores are from."""
    return "held-out rows" if evaluation.trial.is_held_out else "the rows given"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def name(text: str) -> str:
    """Show a column's name or a class's label."""
    return shortened(visible(text), _LONGEST_NAME)


def percent(share: float | None) -> str:
    """Write a share. Only 0 is 0.0%, and only 1 is 100.0%."""
    if share is None:
        return NONE
    if 0 < round(share, 9) < 0.001:
        return f"{100 * share:.2g}%" if share >= 1e-6 else "<0.0001%"
    return ">99.9%" if 0.999 < round(share, 9) < 1 else f"{abs(share):.1%}"


def score(value: float | None, decimals: int = 3) -> str:
    return NONE if value is None else f"{round(value, decimals) + 0:.{decimals}f}"


def weight(rows: float) -> str:
    """Write a number of rows, which weights, repeats and missing values may make fractional."""
    if rows >= _WHOLE_FROM:
        return f"{rows:,.0f}"
    return f"{round(rows, 1):g}" if rows >= 1 else f"{round(rows, 9) + 0:.2g}"


def quantity(evaluation: Evaluation, value: float | None) -> str:
    """Write a value of a numeric target, or an error, to three digits of the target's spread."""
    if value is None:
        return NONE
    spread = evaluation.baseline_rmse
    if abs(value) >= _EXPONENT_FROM or 0 < spread < 1 / _EXPONENT_FROM:
        return f"{value:.4g}"
    text = format_quantity(value, beside=10 * spread)
    if evaluation.target.unit:
        return evaluation.target.display_value(float(text))
    return f"{float(text) + 0:,.{len(text.partition('.')[2])}f}"


def quantity_axis(evaluation: Evaluation, title: str, values: Iterable[float]) -> Axis:
    """Make an axis for values of a numeric target, or for its errors."""
    unit = evaluation.target.unit
    return Axis.spanning(f"{title} ({unit})" if unit else title, values, as_percent=unit == "%")


def span(interval: Interval | None, write: Callable[[float], str]) -> str:
    return NONE if interval is None else f"{write(interval[0])} to {write(interval[1])}"


def with_interval(interval: Interval | None, write: Callable[[float], str]) -> str:
    """Return the brackets that follow a figure in a sentence."""
    return "" if interval is None else f" (95% interval {span(interval, write)})"


def below_headline(interval: Interval | None, write: Callable[[float], str]) -> str:
    return "" if interval is None else f"95%: {span(interval, write)}"


def verdict(gain: Interval | None) -> str:
    """Say in a sentence what the interval of the tree's gain over its baseline shows."""
    if gain is None:
        return "These rows cannot show whether the tree does better than that baseline."
    if gain[0] > 0:
        return "The tree does better than that baseline, by more than chance would explain."
    if gain[1] < 0:
        return "The tree does worse than that baseline, by more than chance would explain."
    return "The difference from that baseline is small enough to be chance."
