"""The SVG and PNG exports: the tree as a picture, drawn without any other program.

`cards` decides what each node says and how it is coloured, `drawing` draws the cards and lays them
out, and `canvas` writes the SVG and turns it into pixels.
"""

from bisect import bisect_left
from collections.abc import Collection

from treexml.errors import warn
from treexml.export.picture import canvas
from treexml.export.picture.drawing import draw
from treexml.tree import Tree

_MOST_NODES_IN_PNG = 1000  # More nodes than this never fit the largest PNG.
_MOST_NODES_IN_NOTEBOOK = 40


def render_svg(
    tree: Tree, max_depth: int | None = None, title: str | None = None, folded: Collection[int] = ()
) -> str:
    """Draw the tree as an SVG document, without what lies below `max_depth` or a `folded` node."""
    return draw(tree, max_depth, title, folded).svg() + "\n"


def render_png(tree: Tree, max_depth: int | None = None, title: str | None = None) -> bytes:
    """Draw the picture as a PNG, leaving out with a warning the levels that do not fit."""
    wanted = tree.depth if max_depth is None else min(max_depth, tree.depth)
    depths = range(1, min(wanted, _depth_within(tree, _MOST_NODES_IN_PNG)) + 1)
    # Search for the greatest depth whose picture fits.
    depth = bisect_left(
        depths, True, key=lambda depth: not canvas.fits_png(draw(tree, depth, title))
    )
    if depth < wanted:
        warn(
            f"the tree is too large for a PNG, which shows it to depth {depth} of {tree.depth};"
            " SVG and HTML hold all of it"
        )
    return canvas.rasterise(render_svg(tree, depth, title))


def notebook_html(tree: Tree) -> str:
    """Draw the picture for a notebook's cell. Of a large tree, only the first levels are shown."""
    depth = max(1, _depth_within(tree, _MOST_NODES_IN_NOTEBOOK))
    picture = render_svg(tree, depth).replace(
        "<svg", '<svg style="max-width: 100%; height: auto"', 1
    )
    return f'<div style="max-height: 60rem; overflow: auto">{picture}</div>'


def _depth_within(tree: Tree, most_nodes: int) -> int:
    """Return the greatest depth down to which the tree has at most `most_nodes` nodes."""
    return tree.depth if len(tree) <= most_nodes else sorted(tree.depths)[most_nodes] - 1
