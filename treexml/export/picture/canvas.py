"""Drawing primitives: shapes and text as SVG, estimates of text width, and SVG to PNG.

Appearance is set by attributes and never by CSS, so that a picture looks the same in any page or
slide.
"""

import html
import re
import textwrap
import unicodedata
from collections.abc import Iterable
from importlib.resources import files
from typing import Literal, NamedTuple

from treexml import text_table
from treexml.errors import listing, warn

INK, MUTED, LINE, FAINT, PAPER = "#1b2027", "#566070", "#aab2bd", "#e4e8ec", "#ffffff"
_FONTS = "Helvetica, Arial, 'Source Sans Pro', sans-serif"

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]

# Widths in ems, rounded up from those of Helvetica, which is the widest of `_FONTS`.
_WIDTHS = {
    **dict.fromkeys(" !'(),-./:;I[\\]fijlrt|", 0.31),
    **dict.fromkeys("%@MWmw…ЖМФШЩЫЮжмфшщыю", 0.92),
}
_CAPITAL_WIDTH, _USUAL_WIDTH, _BOLD_WIDENING = 0.72, 0.57, 1.08
_LINE_HEIGHT = 1.25
_BASELINE = 0.35  # How far the baseline is below the middle of a line, in ems.


class Font(NamedTuple):
    size: float
    colour: str = INK
    bold: bool = False

    @property
    def line_height(self) -> float:
        return _LINE_HEIGHT * self.size

    def width(self, text: str) -> float:
        """Estimate the width of a text. The viewer chooses the font, so it cannot be measured."""
        return self.size * sum(map(_ems, text)) * (_BOLD_WIDENING if self.bold else 1)

    def wrap(self, text: str, room: float, most_lines: int) -> list[str]:
        """Break a text into lines about as wide as `room`. An ellipsis marks any cut."""
        if self.width(text) <= room:
            return [text] if text else []
        length = max(1, int(len(text) * room / self.width(text)))
        # A word that fits no line may break after an underscore. A tab marks each such place.
        words = (w.replace("_", "_\t") if len(w) > length else w for w in text.split(" "))
        lines = textwrap.wrap(" ".join(words), length, expand_tabs=False, replace_whitespace=False)
        lines = [line.replace("_\t", "_") for line in lines]
        if len(lines) > most_lines:
            lines[most_lines - 1 :] = [lines[most_lines - 1] + " …"]
        return lines


TITLE, BODY, SMALL = Font(20, bold=True), Font(13), Font(12, MUTED)


def _ems(character: str) -> float:
    if character in _WIDTHS:
        return _WIDTHS[character]
    if (cells := text_table.width(character)) != 1:  # Chinese is square, and accents take no room.
        return cells / 2
    return _CAPITAL_WIDTH if unicodedata.category(character) == "Lu" else _USUAL_WIDTH


class Picture(NamedTuple):
    """SVG markup with its title and size."""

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
            font_family=_FONTS,
        )


def element(tag: str, content: str = "", **attributes: str | float) -> str:
    """Write an element around the markup `content`. In attribute names, ``_`` stands for ``-``."""
    markup = "".join(
        f' {name.replace("_", "-")}="{_format_value(v)}"' for name, v in attributes.items()
    )
    return f"<{tag}{markup}>{content}</{tag}>" if content else f"<{tag}{markup}/>"


def _format_value(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.1f}".removesuffix(".0")


def translate(x: float, y: float, content: str) -> str:
    return element("g", content, transform=f"translate({_format_value(x)} {_format_value(y)})")


def tooltip(words: str) -> str:
    return element("title", html.escape(words))


def text(x: float, y: float, words: str, font: Font, anchor: Anchor = "start") -> str:
    """Draw one line of text, with its middle at the height `y`."""
    attributes: dict[str, str | float] = {"font_size": font.size, "fill": font.colour}
    if font.bold:
        attributes["font_weight"] = "bold"
    baseline = y + _BASELINE * font.size
    return element("text", html.escape(words), x=x, y=baseline, text_anchor=anchor, **attributes)


def box(
    x: float, y: float, width: float, height: float, fill: str, **attributes: str | float
) -> str:
    return element("rect", "", x=x, y=y, width=width, height=height, fill=fill, **attributes)


def dot(x: float, y: float, radius: float, fill: str, **attributes: str | float) -> str:
    return element("circle", "", cx=x, cy=y, r=radius, fill=fill, **attributes)


def line(
    points: Iterable[Point], colour: str, thickness: float = 1, **attributes: str | float
) -> str:
    markup = " ".join(f"{_format_value(x)},{_format_value(y)}" for x, y in points)
    attributes |= {"stroke": colour, "stroke_width": thickness, "stroke_linejoin": "round"}
    return element("polyline", "", points=markup, fill="none", **attributes)


_ZOOM = 2  # Pixels per SVG unit. Two look sharp on a slide.
_MOST_PIXELS = 40_000_000
_LONGEST_SIDE = 16_000  # Browsers and graphics cards stop at 16,384.
_IN_NO_FONT = "\U0010ffff"


def fits_png(picture: Picture) -> bool:
    """Whether a picture is small enough to become a PNG."""
    width, height = _ZOOM * picture.width, _ZOOM * picture.height
    return width * height <= _MOST_PIXELS and max(width, height) <= _LONGEST_SIDE


def rasterise(svg: str) -> bytes:
    """Turn an SVG document into a PNG, and warn of characters that no font can draw."""
    if characters := _undrawable_characters(svg):
        warn(
            f"no font on this machine has characters such as {listing(characters)}, so the PNG"
            " shows empty boxes; install a font for that script, or use SVG"
        )
    return _run_resvg(svg)


def _run_resvg(svg: str) -> bytes:
    """Run resvg. The packaged font always works, and the system's fonts supply other scripts."""
    import resvg_py

    folder = files("font_source_sans_pro") / "files"
    fonts = [str(folder / f"SourceSansPro-{weight}.ttf") for weight in ("Regular", "Bold")]
    return resvg_py.svg_to_bytes(svg_string=svg, font_files=fonts, zoom=_ZOOM)


def _undrawable_characters(svg: str) -> list[str]:
    """Return one character from each script in the picture that shows as an empty box.

    resvg does not report these. So each character is drawn alone, and compared with one that no
    font can have.
    """
    written = set("".join(re.findall(">([^<>]*)</text>", svg)))
    by_script = {  # A name starts with its script, as in THAI CHARACTER KO KAI.
        unicodedata.name(character, "").partition(" ")[0]: character
        for character in sorted(written)
        if character.isprintable() and not character.isascii()
    }
    empty_box = _draw_character(_IN_NO_FONT)
    return [
        character for character in by_script.values() if _draw_character(character) == empty_box
    ]


def _draw_character(character: str) -> bytes:
    side = BODY.line_height
    return _run_resvg(Picture("", side, side, text(0, side / 2, character, BODY)).svg())
