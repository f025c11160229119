"""Where nodes stand within their levels: Reingold and Tilford's tidy tree, without recursion.

Subtrees are pushed together until they nearly touch at some level, and a parent is centred on
its children. "Across" is the way that a level runs, whichever way the tree grows.
"""

from collections.abc import Mapping, Sequence

Outline = list[tuple[float, float]]  # A subtree's two edges at each level, from its root's centre.


def centres(
    children: Sequence[Sequence[int]], breadths: Mapping[int, float], gap: float
) -> dict[int, float]:
    """The centre of each node across the tree, whose near edge is at 0.

    Args:
        children: Of each node of the tree.
        breadths: Of the nodes to be placed, in document order.
        gap: The least room between two nodes.
    """
    outlines: dict[int, Outline] = {}
    offsets: dict[int, float] = {}  # From the parent's centre.
    for node in reversed(list(breadths)):
        shown = [child for child in children[node] if child in breadths]
        subtrees = [outlines.pop(child) for child in shown]
        below: Outline = []
        for child, subtree, offset in zip(shown, subtrees, _spread(subtrees, gap), strict=True):
            offsets[child] = offset
            _extend(below, subtree, offset)
        outlines[node] = [(-breadths[node] / 2, breadths[node] / 2), *below]
    found = {0: -min(near for near, _ in outlines[0])}
    for node in breadths:
        found |= {
            child: found[node] + offsets[child] for child in children[node] if child in offsets
        }
    return found


def _spread(subtrees: list[Outline], gap: float) -> list[float]:
    """The mean of packing from either end, which centres a small subtree between large ones."""
    mirrored = [[(-far, -near) for near, far in subtree] for subtree in reversed(subtrees)]
    forward, backward = _packed(subtrees, gap), _packed(mirrored, gap)[::-1]
    places = [(ahead - behind) / 2 for ahead, behind in zip(forward, backward, strict=True)]
    return [place - (places[0] + places[-1]) / 2 for place in places]


def _packed(subtrees: list[Outline], gap: float) -> list[float]:
    """Each as near to those before it as it can go."""
    so_far: Outline = []
    places = []
    for subtree in subtrees:
        levels = zip(so_far, subtree, strict=False)
        places.append(max((far - near + gap for (_, far), (near, _) in levels), default=0))
        _extend(so_far, subtree, places[-1])
    return places


def _extend(outline: Outline, subtree: Outline, offset: float) -> None:
    """Add a subtree at the far side of an outline."""
    for level, (near, far) in enumerate(subtree):
        if level < len(outline):
            outline[level] = outline[level][0], far + offset
        else:
            outline.append((near + offset, far + offset))
