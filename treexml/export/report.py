"""The report as one HTML file: sections of paragraphs, tables and charts.

`analyse/report` works out the figures and says what they mean. This module takes them as plain
data. Every text is escaped, by Jinja2 or by `canvas`, and the file has no script.
"""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from treexml.export import template
from treexml.export.picture import canvas
from treexml.export.picture.canvas import INK, MUTED, PAPER, SMALL, Picture
from treexml.export.picture.cards import OKABE_ITO
from treexml.export.picture.drawing import draw
from treexml.export.plot import FOOT_HEIGHT, Axis, Plot
from treexml.tree import ROOT, Tree

LINE_COLOURS = OKABE_ITO
_CHART_WIDTH, _WIDE_CHART_WIDTH, _PLOT_HEIGHT = 380, 780, 220
_TOP_MARGIN, _RIGHT_MARGIN = 10, 26
# A larger picture of a tree would have to shrink too far to be read on a printed page.
_WIDEST_PICTURE, _TALLEST_PICTURE = 1250, 1300
# A tree that can be shown whole may be this large, and gets a landscape page if it needs one.
_WIDEST_WHOLE, _TALLEST_WHOLE = 2150, 1500
_MOST_NODES, _MOST_SPLITS, _MOST_BRANCHES = 100, 30, 30


class Series(NamedTuple):
    """Points on a chart.

    A guide is a dashed line to compare with, and a mark is a point that stands out.
    """

    label: str  # For the legend. It may be empty.
    style: Literal["line", "guide", "dots", "mark", "bars"]
    x: Sequence[float]
    y: Sequence[float]
    ranges: Sequence[tuple[float, float]] = ()  # For each dot, the ends of a vertical bar.
    hue: int = 0  # An index into LINE_COLOURS.

    @property
    def colour(self) -> str:
        return {"guide": MUTED, "mark": INK}.get(self.style, LINE_COLOURS[self.hue])


class Chart(NamedTuple):
    title: str
    caption: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    is_wide: bool = False  # Whether it takes the room of two charts.

    def svg(self) -> str:
        width = _WIDE_CHART_WIDTH if self.is_wide else _CHART_WIDTH
        left = self.y.label_width + 2 * SMALL.line_height
        plot = Plot(self.x, self.y, width - left - _RIGHT_MARGIN, _PLOT_HEIGHT)
        markup = plot.frame() + "".join(_draw_series(plot, series) for series in self.series)
        height = _TOP_MARGIN + _PLOT_HEIGHT + FOOT_HEIGHT
        return Picture(self.title, width, height, canvas.translate(left, _TOP_MARGIN, markup)).svg()


def _draw_series(plot: Plot, series: Series) -> str:
    points, colour = list(zip(series.x, series.y, strict=True)), series.colour
    if series.style == "line":
        return plot.line(points, colour, 2)
    if series.style == "guide":
        return plot.line(points, colour, dashed=True)
    if series.style == "bars":
        thickness = min(plot.x.inset, plot.width / len(points) / 2)
        return "".join(plot.line([(x, 0), (x, y)], colour, thickness) for x, y in points)
    markup = "".join(
        plot.line([(x, low), (x, high)], colour, 1.2)
        for x, (low, high) in zip(series.x, series.ranges, strict=False)
    )
    radius = 5.5 if series.style == "mark" else 4
    dots = (canvas.dot(*plot.point(*point), radius, colour, stroke=PAPER) for point in points)
    return markup + "".join(dots)


class TreePicture(NamedTuple):
    picture: Picture
    caption: str

    @property
    def is_landscape(self) -> bool:
        return self.picture.width > max(_WIDEST_PICTURE, self.picture.height)


def draw_to_fit(tree: Tree, closed: Collection[int]) -> tuple[Picture, bool]:
    """Draw as much of a tree as suits a page, and say whether that is all of it.

    The splits with the most rows are unfolded first, and those in `closed` never.
    """
    if not closed and len(tree) <= _MOST_NODES:
        whole = draw(tree, None)
        if whole.width <= _WIDEST_WHOLE and whole.height <= _TALLEST_WHOLE:
            return whole, True
    folded, waiting = set(tree.splits), [ROOT]
    picture = draw(tree, None, folded=folded)
    for _ in range(_MOST_SPLITS):
        if not (waiting := [node for node in waiting if node in folded and node not in closed]):
            break
        node = max(waiting, key=lambda node: tree.weights[node])
        waiting.remove(node)
        if len(tree.children[node]) > _MOST_BRANCHES:
            continue
        larger = draw(tree, None, folded=folded - {node})
        if node == ROOT or (larger.width <= _WIDEST_PICTURE and larger.height <= _TALLEST_PICTURE):
            picture = larger
            folded.remove(node)
            waiting += tree.children[node]
    return picture, not folded


class Cell(NamedTuple):
    """A cell with more than text. Its bar and its shade run from 0 to 1."""

    text: str
    bar: float | None = None
    shade: float = 0
    is_strong: bool = False


class ReportTable(NamedTuple):
    """A table whose first column names the rows."""

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    prose: Sequence[int] = (0,)  # The columns of words. The others hold numbers.
    details: Sequence[str] = ()  # For each row, a line below it. On a phone the rows become cards.
    is_matrix: bool = False  # If so, it is only as wide as its cells need.


Block = (
    str | ReportTable | TreePicture | list[Chart]
)  # A text is a paragraph. Charts stand side by side.


class Section(NamedTuple):
    title: str
    rows: str  # Which rows its figures are from, such as "held-out rows". It may be empty.
    blocks: Sequence[Block]


class Headline(NamedTuple):
    """A main figure, which is set large."""

    name: str
    value: str
    detail: str


class ReportPage(NamedTuple):
    title: str
    subtitle: str
    opening: Sequence[str]
    warnings: Sequence[str]
    headlines: Sequence[Headline]
    sections: Sequence[Section]


def render(document: ReportPage) -> str:
    return template.render(
        "report/report.html", document=document, style=template.read("report/report.css")
    )
