"""The drawing layer of all charts: axes with round ticks, and marks placed by their values."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from treexml.export.picture import canvas
from treexml.export.picture.canvas import FAINT, LINE, SMALL, Point

TICK_GAP = 6
FOOT_HEIGHT = 46  # The room below a plot for the labels and the title of its horizontal axis.
_MOST_STEPS = 6
_SAME_VALUE = 1e-12  # Values that differ by this fraction have no round numbers between them.
_EXPONENT_FROM = 1e12


class Axis(NamedTuple):
    """An axis, which runs from its lowest tick to its highest."""

    title: str
    ticks: dict[float, str]  # The label of each value.
    is_log: bool = False
    inset: float = 0  # The room that is left at each end, in SVG units.

    @classmethod
    def spanning(cls, title: str, values: Iterable[float], as_percent: bool = False) -> "Axis":
        """Make an axis with round ticks that span the finite ones among `values`."""
        finite = [value for value in values if math.isfinite(value)]
        low, high = min(finite, default=0), max(finite, default=1)
        if math.isclose(low, high, rel_tol=_SAME_VALUE):
            margin = abs(low) / 10 or 1
            low, high = low - margin, high + margin
        power = 10.0 ** math.floor(math.log10((high - low) / _MOST_STEPS))
        step = next(k * power for k in (1, 2, 5, 10, 20) if k * power * _MOST_STEPS >= high - low)
        decimals = max(0, -math.floor(math.log10(step)) - (2 if as_percent else 0))
        form = f",.{decimals}{'%' if as_percent else 'f'}"
        if not 1 / _EXPONENT_FROM < step < _EXPONENT_FROM:
            form = ".3g"
        # Without the rounding, 0.6 / 0.1 would call for a tick at 0.5.
        first, last = math.floor(round(low / step, 6)), math.ceil(round(high / step, 6))
        return cls(title, {k * step: format(k * step, form) for k in range(first, last + 1)})

    @property
    def label_width(self) -> float:
        """The room that the labels take beside a vertical axis."""
        return max(map(SMALL.width, self.ticks.values())) + TICK_GAP

    def position(self, value: float, length: float) -> float:
        """Return how far a value lies along this axis, if the axis is drawn `length` long."""
        low, high = min(self.ticks), max(self.ticks)
        if self.is_log:
            low, high, value = math.log(low), math.log(high), math.log(value)
        fraction = (value - low) / (high - low) if high > low else 0.5
        return self.inset + fraction * (length - 2 * self.inset)


class Plot(NamedTuple):
    """The area between two axes, with its top left corner at the origin.

    The methods take values, and not coordinates.
    """

    x: Axis
    y: Axis
    width: float
    height: float

    def point(self, x: float, y: float) -> Point:
        return self.x.position(x, self.width), self.height - self.y.position(y, self.height)

    def line(
        self, points: Iterable[Point], colour: str, thickness: float = 1, dashed: bool = False
    ) -> str:
        dashes = {"stroke_dasharray": "4 4"} if dashed else {}
        return canvas.line((self.point(*point) for point in points), colour, thickness, **dashes)

    def frame(self) -> str:
        """Draw the grid, and each axis's labels and title."""
        return self._vertical_axis() + self._horizontal_axis()

    def _vertical_axis(self) -> str:
        markup = ""
        for value, label in self.y.ticks.items():
            y = self.height - self.y.position(value, self.height)
            markup += canvas.line([(0, y), (self.width, y)], FAINT)
            markup += canvas.text(-TICK_GAP, y, label, SMALL, "end")
        for title in SMALL.wrap(self.y.title, self.height, most_lines=1):
            left = -self.y.label_width - SMALL.line_height
            upright = canvas.text(-self.height / 2, left, title, SMALL, "middle")
            markup += canvas.element("g", upright, transform="rotate(-90)")
        return markup

    def _horizontal_axis(self) -> str:
        """Draw the axis. A tick is drawn only if there is room for its label."""
        bottom, free_from = self.height + TICK_GAP, -math.inf
        markup = canvas.line([(0, self.height), (self.width, self.height)], LINE)
        for value, label in sorted(self.x.ticks.items()):
            x, half_width = self.x.position(value, self.width), SMALL.width(f" {label} ") / 2
            if x - half_width >= free_from:
                markup += canvas.line([(x, self.height), (x, bottom)], LINE)
                markup += canvas.text(x, bottom + SMALL.size * 0.75, label, SMALL, "middle")
                free_from = x + half_width
        for title in SMALL.wrap(self.x.title, self.width, most_lines=1):
            y = bottom + 2 * SMALL.line_height
            markup += canvas.text(self.width / 2, y, title, SMALL, "middle")
        return markup
