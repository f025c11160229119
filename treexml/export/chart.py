"""The chart of cross-validated scores against the number of leaves, with a panel per metric."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from treexml.errors import counted
from treexml.export.picture import canvas
from treexml.export.picture.canvas import INK, PAPER, SMALL, TITLE, Font, Picture
from treexml.export.picture.cards import BLUE, ORANGE, tint
from treexml.export.plot import FOOT_HEIGHT, TICK_GAP, Axis, Plot

_PLOT_WIDTH, _PLOT_HEIGHT, _INSET = 290, 230, 14
_MARGIN, _HEADING_HEIGHT, _LEGEND_GAP = 24, 72, 30
_NARROWEST = 640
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
        plot = _make_plot(sizes, panel)
        left += plot.y.label_width
        content = _draw_panel(plot, sizes, panel, recommended)
        markup += canvas.translate(left, _HEADING_HEIGHT, content)
        left += _PLOT_WIDTH + _MARGIN
    width = max(left + _MARGIN, _NARROWEST)
    for line in TITLE.wrap(title, width - 2 * _MARGIN, most_lines=1):
        markup += canvas.text(0, 0, line, TITLE)
    markup += canvas.translate(0, TITLE.line_height, _draw_legend(panels, recommended))
    top = _MARGIN + TITLE.line_height / 2
    height = top + _HEADING_HEIGHT + _PLOT_HEIGHT + FOOT_HEIGHT + _MARGIN / 2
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
    markup, left = "", float(TICK_GAP)
    for words, mark in entries.items():
        markup += canvas.translate(left, 0, mark + canvas.text(2 * TICK_GAP, 0, words, SMALL))
        left += SMALL.width(words) + _LEGEND_GAP
    return markup


def _scores(panel: Panel) -> dict[int, tuple[float, float]]:
    """Map the index of each size that has a mean to that mean and its standard error."""
    pairs = enumerate(zip(panel.means, panel.errors, strict=True))
    return {i: (m, e if math.isfinite(e) else 0) for i, (m, e) in pairs if math.isfinite(m)}


def _make_plot(sizes: Sequence[float], panel: Panel) -> Plot:
    """Choose axes that span the sizes, the scores with their errors, and the other learner."""
    values = [m + side * e for m, e in _scores(panel).values() for side in (-1, 1)]
    if panel.reference:
        sizes, values = [*sizes, panel.reference.leaves], [*values, panel.reference.value]
    ticks = {size: f"{round(size, 1):,g}" for size in sizes}
    x_axis = Axis("leaves (log scale)", ticks, is_log=True, inset=_INSET)
    return Plot(x_axis, Axis.spanning("", values), _PLOT_WIDTH, _PLOT_HEIGHT)


def _draw_panel(plot: Plot, sizes: Sequence[float], panel: Panel, recommended: float) -> str:
    """Draw one metric: its axes, the recommended size, the other learner, and the scores."""
    better = "lower" if panel.lower_is_better else "higher"
    markup = canvas.text(0, -_NAME.line_height, panel.name, _NAME)
    markup += canvas.text(plot.width, -_NAME.line_height, f"{better} is better", SMALL, "end")
    markup += plot.frame()
    x = plot.x.position(recommended, plot.width)
    markup += canvas.line([(x, 0), (x, plot.height)], ORANGE, 1.5)
    if panel.reference and math.isfinite(panel.reference.value):
        x, y = plot.point(panel.reference.leaves, panel.reference.value)
        markup += canvas.line([(0, y), (plot.width, y)], INK, stroke_dasharray="4 4")
        markup += _reference_mark(x, y)
    scores = [(sizes[i], mean, error) for i, (mean, error) in _scores(panel).items()]
    markup += plot.line([(size, mean) for size, mean, _ in scores], BLUE, 2)
    for size, mean, error in scores:
        markup += plot.line([(size, mean - error), (size, mean + error)], tint(BLUE, 1), 3)
        mark = _recommended_mark if size == recommended else _mean_mark
        markup += mark(*plot.point(size, mean))
    return markup


def _mean_mark(x: float, y: float) -> str:
    return canvas.dot(x, y, 3.5, BLUE)


def _recommended_mark(x: float, y: float) -> str:
    return canvas.dot(x, y, 6, ORANGE, stroke=PAPER, stroke_width=1.5)


def _reference_mark(x: float, y: float) -> str:
    return canvas.box(x - 4, y - 4, 8, 8, INK)
