"""SVG to PNG, by resvg."""

import re
import unicodedata
from importlib.resources import files

from treexml.errors import listing, warn
from treexml.export.picture.canvas import PLAIN, Picture, text

_ZOOM = 2  # Pixels to a unit of the SVG, which is sharp on a slide.
_MOST_PIXELS = 40_000_000
_LONGEST_SIDE = 16_000  # Browsers and graphics cards stop at 16,384.
_IN_NO_FONT = "\U0010ffff"


def fits(picture: Picture) -> bool:
    width, height = _ZOOM * picture.width, _ZOOM * picture.height
    return width * height <= _MOST_PIXELS and max(width, height) <= _LONGEST_SIDE


def rasterise(svg: str) -> bytes:
    if characters := _undrawable(svg):
        warn(
            f"no font on this machine has characters such as {listing(characters)}, so the PNG"
            " shows empty boxes; install a font for that script, or use SVG"
        )
    return _png(svg)


def _png(svg: str) -> bytes:
    """The packaged font serves where the system has none, and the system's for other scripts."""
    import resvg_py

    folder = files("font_source_sans_pro") / "files"
    fonts = [str(folder / f"SourceSansPro-{weight}.ttf") for weight in ("Regular", "Bold")]
    return resvg_py.svg_to_bytes(svg_string=svg, font_files=fonts, zoom=_ZOOM)


def _undrawable(svg: str) -> list[str]:
    """A character of each script in the picture that no font has, and that shows as an empty box.

    resvg does not tell, so each is drawn alone, to compare with one that no font can have.
    """
    written = set("".join(re.findall(">([^<>]*)</text>", svg)))
    by_script = {  # A name starts with its script, as in THAI CHARACTER KO KAI.
        unicodedata.name(character, "").partition(" ")[0]: character
        for character in sorted(written)
        if character.isprintable() and not character.isascii()
    }
    empty_box = _drawn_alone(_IN_NO_FONT)
    return [character for character in by_script.values() if _drawn_alone(character) == empty_box]


def _drawn_alone(character: str) -> bytes:
    side = PLAIN.line_height
    return _png(Picture("", side, side, text(0, side / 2, character, PLAIN)).svg())
