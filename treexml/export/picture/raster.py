"""SVG to PNG, by resvg."""

from importlib.resources import files

from treexml.export.picture.canvas import Picture

_ZOOM = 2  # Pixels to a unit of the SVG, which is sharp on a slide.
_MOST_PIXELS = 40_000_000
_LONGEST_SIDE = 16_000  # Browsers and graphics cards stop at 16,384.


def fits(picture: Picture) -> bool:
    width, height = _ZOOM * picture.width, _ZOOM * picture.height
    return width * height <= _MOST_PIXELS and max(width, height) <= _LONGEST_SIDE


def rasterise(svg: str) -> bytes:
    """The packaged font serves where the system has none, and the system's for other scripts."""
    import resvg_py

    folder = files("font_source_sans_pro") / "files"
    fonts = [str(folder / f"SourceSansPro-{weight}.ttf") for weight in ("Regular", "Bold")]
    return resvg_py.svg_to_bytes(svg_string=svg, font_files=fonts, zoom=_ZOOM)
