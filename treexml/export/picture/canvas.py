"""Shapes and text as SVG, and an estimate of the room that text takes.

Looks are attributes, never styles, so that a picture can stand in any page or slide.
"""

import html
import textwrap
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

from treexml import text_table

INK, QUIET, LINE, FAINT, PAPER = "#1b2027", "#566070", "#aab2bd", "#e4e8ec", "#ffffff"
FONTS = "Helvetica, Arial, 'Source Sans Pro', sans-serif"

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]

# Widths in ems, rounded up from Helvetica's, which is the widest of `FONTS`.
_WIDTHS = {
    **dict.fromkeys(" !'(),-./:;I[\\]fijlrt|", 0.31),
    **dict.fromkeys("%@MWmw…ЖМФШЩЫЮжмфшщыю", 0.92),
}
_CAPITAL_WIDTH, _USUAL_WIDTH, _BOLD_WIDENING = 0.72, 0.57, 1.08
_LINE_HEIGHT = 1.25
_BASELINE = 0.35  # Ems below the middle of a line.


class Font(NamedTuple):
    size: float
    colour: str = INK
    bold: bool = False

    @property
    def line_height(self) -> float:
        return _LINE_HEIGHT * self.size

    def width(self, text: str) -> float:
        return self.size * sum(map(_ems, text)) * (_BOLD_WIDENING if self.bold else 1)

    def wrap(self, text: str, room: float, most_lines: int) -> list[str]:
        """Lines about as wide as `room`. An ellipsis ends the last if there would be more."""
        if self.width(text) <= room:
            return [text] if text else []
        lines = textwrap.wrap(text, max(1, int(len(text) * room / self.width(text))))
        if len(lines) > most_lines:
            lines[most_lines - 1 :] = [lines[most_lines - 1] + " …"]
        return lines


TITLE, PLAIN, SMALL = Font(20, bold=True), Font(13), Font(12, QUIET)


def _ems(character: str) -> float:
    if character in _WIDTHS:
        return _WIDTHS[character]
    if (cells := text_table.width(character)) != 1:  # Chinese is square, and accents take no room.
        return cells / 2
    return _CAPITAL_WIDTH if unicodedata.category(character) == "Lu" else _USUAL_WIDTH


class Picture(NamedTuple):
    title: str
    width: float
    height: float
    content: str

    def svg(self) -> str:
        width, height = round(self.width), round(self.height)
        return element(
            "svg",
            f"\n{tooltip(self.title)}{box(0, 0, width, height, PAPER)}\n{self.content}\n",
            xmlns="http://www.w3.org/2000/svg",
            width=width,
            height=height,
            viewBox=f"0 0 {width} {height}",
            role="img",
            font_family=FONTS,
        )


def element(tag: str, content: str = "", **attributes: str | float) -> str:
    """`content` is markup. An underscore in an attribute's name stands for a hyphen."""
    spelt = "".join(f' {name.replace("_", "-")}="{_spelt(v)}"' for name, v in attributes.items())
    return f"<{tag}{spelt}>{content}</{tag}>" if content else f"<{tag}{spelt}/>"


def _spelt(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.1f}".removesuffix(".0")


def moved(x: float, y: float, content: str) -> str:
    return element("g", content, transform=f"translate({_spelt(x)} {_spelt(y)})")


def tooltip(words: str) -> str:
    return element("title", html.escape(words))


def text(x: float, y: float, words: str, font: Font, anchor: Anchor = "start") -> str:
    """One line, with its middle at the height `y`."""
    looks: dict[str, str | float] = {"font_size": font.size, "fill": font.colour}
    if font.bold:
        looks["font_weight"] = "bold"
    baseline = y + _BASELINE * font.size
    return element("text", html.escape(words), x=x, y=baseline, text_anchor=anchor, **looks)


def box(x: float, y: float, width: float, height: float, fill: str, **looks: str | float) -> str:
    return element("rect", "", x=x, y=y, width=width, height=height, fill=fill, **looks)


def dot(x: float, y: float, radius: float, fill: str, **looks: str | float) -> str:
    return element("circle", "", cx=x, cy=y, r=radius, fill=fill, **looks)


def line(points: Iterable[Point], colour: str, thickness: float = 1, **looks: str | float) -> str:
    spelt = " ".join(f"{_spelt(x)},{_spelt(y)}" for x, y in points)
    looks |= {"stroke": colour, "stroke_width": thickness, "stroke_linejoin": "round"}
    return element("polyline", "", points=spelt, fill="none", **looks)
