"""The chart of cross-validated scores against the number of leaves, with a panel per metric."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from treexml.errors import counted
from treexml.export.picture import canvas
from treexml.export.picture.canvas import FAINT, INK, LINE, PAPER, SMALL, TITLE, Font, Picture
from treexml.export.picture.cards import BLUE, ORANGE, tint

_PLOT_WIDTH, _PLOT_HEIGHT, _INSET = 290, 230, 14
_MARGIN, _HEADING_HEIGHT, _FOOT_HEIGHT, _LEGEND_GAP = 24, 72, 46, 30
_NARROWEST = 640
_MOST_STEPS, _TICK_GAP = 6, 6
_NAME = Font(14, bold=True)


class Reference(NamedTuple):
    """Another learner's score and number of leaves, drawn for comparison."""

    label: str
    leaves: float
    value: float


class Panel(NamedTuple):
    """One metric's mean and standard error at each size. NaN means that there is none."""

    name: str
    means: Sequence[float]
    errors: Sequence[float]
    reference: Reference | None = None
    lower_is_better: bool = False


class _Axis(NamedTuple):
    """A linear map from the values `low` to `high` onto the coordinates `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def position(self, value: float) -> float:
        fraction = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return self.start + fraction * (self.end - self.start)


def size_chart(
    title: str, sizes: Sequence[float], panels: Sequence[Panel], recommended: float
) -> str:
    """Draw the chart as an SVG document.

    Args:
        title: Its heading.
        sizes: Numbers of leaves, in rising order.
        panels: The metrics, from left to right.
        recommended: The size to mark.
    """
    markup, left = "", 0.0
    for panel in panels:
        ticks = _ticks(panel)
        left += max(map(SMALL.width, ticks.values())) + _TICK_GAP
        markup += canvas.translate(
            left, _HEADING_HEIGHT, _draw_panel(sizes, panel, ticks, recommended)
        )
        left += _PLOT_WIDTH + _MARGIN
    width = max(left + _MARGIN, _NARROWEST)
    for line in TITLE.wrap(title, width - 2 * _MARGIN, most_lines=1):
        markup += canvas.text(0, 0, line, TITLE)
    markup += canvas.translate(0, TITLE.line_height, _draw_legend(panels, recommended))
    top = _MARGIN + TITLE.line_height / 2
    height = top + _HEADING_HEIGHT + _PLOT_HEIGHT + _FOOT_HEIGHT + _MARGIN / 2
    return Picture(title, width, height, canvas.translate(_MARGIN, top, markup)).svg() + "\n"


def size_chart_png(
    title: str, sizes: Sequence[float], panels: Sequence[Panel], recommended: float
) -> bytes:
    """Draw the same chart as `size_chart`, as a PNG."""
    return canvas.rasterise(size_chart(title, sizes, panels, recommended))


def _draw_legend(panels: Sequence[Panel], recommended: float) -> str:
    entries = {
        "mean, with its standard error": _mean_mark(0, 0),
        f"recommended: {counted(recommended, 'leaf', 'leaves')}": _recommended_mark(0, 0),
    }
    for panel in panels:
        if panel.reference:
            leaves = counted(round(panel.reference.leaves, 1), "leaf", "leaves")
            entries[f"{panel.reference.label}: {leaves}"] = _reference_mark(0, 0)
    markup, left = "", float(_TICK_GAP)
    for words, mark in entries.items():
        markup += canvas.translate(left, 0, mark + canvas.text(2 * _TICK_GAP, 0, words, SMALL))
        left += SMALL.width(words) + _LEGEND_GAP
    return markup


def _scores(panel: Panel) -> dict[int, tuple[float, float]]:
    """Map the index of each size that has a mean to that mean and its standard error."""
    pairs = enumerate(zip(panel.means, panel.errors, strict=True))
    return {i: (m, e if math.isfinite(e) else 0) for i, (m, e) in pairs if math.isfinite(m)}


def _ticks(panel: Panel) -> dict[float, str]:
    """Choose round values for the vertical axis that span the scores, and label them."""
    values = [m + side * e for m, e in _scores(panel).values() for side in (-1, 1)]
    if panel.reference and math.isfinite(panel.reference.value):
        values.append(panel.reference.value)
    low, high = min(values, default=0), max(values, default=1)
    if math.isclose(low, high):
        margin = abs(low) / 10 or 1
        low, high = low - margin, high + margin
    power = 10.0 ** math.floor(math.log10((high - low) / _MOST_STEPS))
    step = next(k * power for k in (1, 2, 5, 10, 20) if k * power * _MOST_STEPS >= high - low)
    decimals = max(0, -math.floor(math.log10(step)))
    multiples = range(math.floor(low / step), math.ceil(high / step) + 1)
    return {k * step: f"{k * step:,.{decimals}f}" for k in multiples}


def _draw_panel(
    sizes: Sequence[float], panel: Panel, ticks: dict[float, str], recommended: float
) -> str:
    """Draw one metric: its axes, the recommended size, the other learner, and the scores."""
    reference = panel.reference
    all_sizes = [*sizes, reference.leaves if reference else recommended]
    logs = list(map(math.log, all_sizes))
    x_axis = _Axis(min(logs), max(logs), _INSET, _PLOT_WIDTH - _INSET)
    y_axis = _Axis(min(ticks), max(ticks), _PLOT_HEIGHT, 0)
    markup = _draw_frame(
        panel, {y_axis.position(value): label for value, label in ticks.items()}, x_axis, all_sizes
    )
    x = x_axis.position(math.log(recommended))
    markup += canvas.line([(x, 0), (x, _PLOT_HEIGHT)], ORANGE, 1.5)
    if reference and math.isfinite(reference.value):
        y = y_axis.position(reference.value)
        markup += canvas.line([(0, y), (_PLOT_WIDTH, y)], INK, stroke_dasharray="4 4")
        markup += _reference_mark(x_axis.position(logs[-1]), y)
    scores = _scores(panel)
    points = {
        i: (x_axis.position(logs[i]), y_axis.position(mean)) for i, (mean, _) in scores.items()
    }
    markup += canvas.line(points.values(), BLUE, 2)
    for i, (mean, error) in scores.items():
        x, y = points[i]
        markup += canvas.line(
            [(x, y_axis.position(mean - error)), (x, y_axis.position(mean + error))],
            tint(BLUE, 1),
            3,
        )
        markup += _recommended_mark(x, y) if sizes[i] == recommended else _mean_mark(x, y)
    return markup


def _draw_frame(
    panel: Panel, labels: dict[float, str], x_axis: _Axis, sizes: Sequence[float]
) -> str:
    """Draw a panel's name and axes.

    `labels` maps a y coordinate to its label. A size is labelled only where there is room.
    """
    better = "lower" if panel.lower_is_better else "higher"
    markup = canvas.text(0, -_NAME.line_height, panel.name, _NAME)
    markup += canvas.text(_PLOT_WIDTH, -_NAME.line_height, f"{better} is better", SMALL, "end")
    for y, label in labels.items():
        markup += canvas.line([(0, y), (_PLOT_WIDTH, y)], FAINT)
        markup += canvas.text(-_TICK_GAP, y, label, SMALL, "end")
    bottom, last = _PLOT_HEIGHT + _TICK_GAP, -math.inf
    markup += canvas.line([(0, _PLOT_HEIGHT), (_PLOT_WIDTH, _PLOT_HEIGHT)], LINE)
    for size in sorted(sizes):
        x, label = x_axis.position(math.log(size)), f"{round(size, 1):,g}"
        if x - last >= SMALL.width(f" {label} "):
            markup += canvas.line([(x, _PLOT_HEIGHT), (x, bottom)], LINE)
            markup += canvas.text(x, bottom + SMALL.size * 0.75, label, SMALL, "middle")
            last = x
    name_height = bottom + 2 * SMALL.line_height
    return markup + canvas.text(_PLOT_WIDTH / 2, name_height, "leaves (log scale)", SMALL, "middle")


def _mean_mark(x: float, y: float) -> str:
    return canvas.dot(x, y, 3.5, BLUE)


def _recommended_mark(x: float, y: float) -> str:
    return canvas.dot(x, y, 6, ORANGE, stroke=PAPER, stroke_width=1.5)


def _reference_mark(x: float, y: float) -> str:
    return canvas.box(x - 4, y - 4, 8, 8, INK)
