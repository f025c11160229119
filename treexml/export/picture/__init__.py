"""The tree as a picture, which needs no other program."""

from bisect import bisect_left

from treexml.errors import warn
from treexml.export.picture import raster
from treexml.export.picture.drawing import draw
from treexml.tree import Tree

_MOST_NODES_IN_PNG = 1000  # More than can fit its pixels.
_MOST_NODES_IN_NOTEBOOK = 40


def svg(tree: Tree, max_depth: int | None = None) -> str:
    """The tree, or its nodes down to `max_depth`, as an SVG document."""
    return draw(tree, max_depth).svg() + "\n"


def png(tree: Tree, max_depth: int | None = None) -> bytes:
    """The same picture in pixels. Levels that would make it too large are left out."""
    wanted = tree.depth if max_depth is None else min(max_depth, tree.depth)
    depths = range(1, min(wanted, _depth_within(tree, _MOST_NODES_IN_PNG)) + 1)
    depth = bisect_left(depths, True, key=lambda depth: not raster.fits(draw(tree, depth)))
    if depth < wanted:
        warn(
            f"the tree is too large for a PNG, which shows it to depth {depth} of {tree.depth};"
            " SVG and HTML hold all of it"
        )
    return raster.rasterise(svg(tree, depth))


def notebook_html(tree: Tree) -> str:
    """The picture for a notebook's cell. Of a large tree, that is its first levels."""
    depth = max(1, _depth_within(tree, _MOST_NODES_IN_NOTEBOOK))
    picture = svg(tree, depth).replace("<svg", '<svg style="max-width: 100%; height: auto"', 1)
    return f'<div style="max-height: 60rem; overflow: auto">{picture}</div>'


def _depth_within(tree: Tree, most_nodes: int) -> int:
    """The greatest depth down to which there are no more nodes than that."""
    return tree.depth if len(tree) <= most_nodes else sorted(tree.depths)[most_nodes] - 1
