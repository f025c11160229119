"""The colour of each class, and the shade of each node."""

import colorsys
import math
from dataclasses import dataclass
from functools import cached_property

from treexml.data.notation import format_number
from treexml.export import captions
from treexml.tree import Tree

# The first six are Okabe and Ito's, which the colour-blind can tell apart.
BLUE, ORANGE = "#0072b2", "#e69f00"
_PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bb1", "#b8ad1e")
_GOLDEN_TURN = 0.381966  # Hues this far apart never come back to one another.
_LIGHTNESSES = (0.36, 0.62, 0.48)
_DEEPEST_TINT = {BLUE: 0.42, ORANGE: 0.72}  # Dark text stays easy to read on these.
_USUAL_TINT = 0.5
_SPAN_DIGITS = 4


@dataclass(frozen=True)
class Scale:
    """Blue below the root's figure, white at it, and orange above."""

    lowest: float
    middle: float
    highest: float

    def position(self, figure: float) -> float:
        """From -1 to 1. The square root keeps the small rates of a rare class apart."""
        if figure > self.middle:
            return math.sqrt((figure - self.middle) / (self.highest - self.middle))
        if figure < self.middle:
            return -math.sqrt((self.middle - figure) / (self.middle - self.lowest))
        return 0

    def spell(self, number: float, most_decimals: int) -> str:
        """A number with no more digits than tell the scale's figures apart."""
        size = self.highest - self.lowest or abs(number) or 1
        decimals = max(0, _SPAN_DIGITS - 1 - math.floor(math.log10(size)))
        return format_number(round(float(number), min(decimals, most_decimals)))


def shade(position: float) -> str:
    """The colour at a position on a `Scale`."""
    return tint(ORANGE if position > 0 else BLUE, abs(position))


def tint(colour: str, strength: float) -> str:
    """White at strength 0, and at 1 as near the colour as text on it allows."""
    part = strength * _DEEPEST_TINT.get(colour, _USUAL_TINT)
    return "#" + bytes(round(255 - part * (255 - c)) for c in bytes.fromhex(colour[1:])).hex()


class Colours:
    """A number, or the rate of the rarer of two classes, is shaded on a `Scale`. With more
    classes, a node has the colour of its own, as strong as that is probable."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def output(self) -> int | None:
        """The part of an answer that is shaded on the scale, if there is one."""
        tree = self._tree
        if not tree.classes:
            return 0
        if len(tree.classes) == 2:
            return 0 if tree.answers[0, 0] < tree.answers[0, 1] else 1
        return None

    @cached_property
    def scale(self) -> Scale:
        figures = self._tree.answers[:, self.output]
        return Scale(float(figures.min()), float(figures[0]), float(figures.max()))

    @cached_property
    def classes(self) -> list[str]:
        colours = [_class_colour(index) for index in range(len(self._tree.classes))]
        return colours[::-1] if self.output == 0 else colours

    def fill(self, node: int) -> str:
        tree = self._tree
        if self.output is not None:
            return shade(self.scale.position(tree.answers[node, self.output]))
        return tint(self.classes[tree.decisions[node]], captions.probability(tree, node))


def _class_colour(index: int) -> str:
    if index < len(_PALETTE):
        return _PALETTE[index]
    lightness = _LIGHTNESSES[index % len(_LIGHTNESSES)]
    channels = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, lightness, 0.55)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
