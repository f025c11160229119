"""What a picture shows for each node: its texts, its colours and its shortened threshold.

The SVG and DOT exports both draw these cards, and the web page uses the same colours and
thresholds.
"""

import colorsys
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from treexml.data.attribute import Attribute
from treexml.data.notation import format_number
from treexml.errors import visible
from treexml.export import captions
from treexml.export.picture.canvas import PAPER
from treexml.tree import Interval, Subset, Tree, rules
from treexml.tree.rules import branch_condition

# Shortening thresholds.
_KEPT_DIGITS = 4  # The significant digits that are always kept.
_LEAST_CUT = 3  # Cutting fewer digits than this is not worth an ellipsis.
_LONGEST_FIXED_POINT = 24  # A longer number is mostly zeros, and gets an exponent.

# The first six colours are Okabe and Ito's, which colour-blind people can tell apart.
BLUE, ORANGE = "#0072b2", "#e69f00"
_PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bb1", "#b8ad1e")
_GOLDEN_TURN = 0.381966  # The golden angle, in turns. Hues this far apart never repeat.
_LIGHTNESSES = (0.36, 0.62, 0.48)
_DEEPEST_TINT = {BLUE: 0.42, ORANGE: 0.72}  # Dark text stays easy to read on these.
_USUAL_TINT = 0.5
_SPAN_DIGITS = 4  # The significant digits to which the range of a scale is shown.

# The branches.
_SIGNS = {"<=": "≤", ">=": "≥"}
_MOST_VALUES = 12  # The most values of a group that its branch lists.
_THINNEST, _THICKEST = 1, 6  # The line of a branch with none of the rows, and with all of them.


@dataclass(frozen=True)
class ColourScale:
    """A diverging colour scale: blue below the root's value, white at it, and orange above."""

    lowest: float
    middle: float
    highest: float

    def position(self, value: float) -> float:
        """Map a value to the range -1 to 1. A square root keeps small rates apart."""
        if value > self.middle:
            return math.sqrt((value - self.middle) / (self.highest - self.middle))
        if value < self.middle:
            return -math.sqrt((self.middle - value) / (self.middle - self.lowest))
        return 0

    def format(self, number: float, most_decimals: int) -> str:
        """Format a number with only as many decimals as the range of the scale calls for."""
        size = self.highest - self.lowest or abs(number) or 1
        decimals = max(0, _SPAN_DIGITS - 1 - math.floor(math.log10(size)))
        return format_number(round(float(number), min(decimals, most_decimals)))


class Colours:
    """The colour of each class, and the fill of each node.

    A numeric target, or the rate of the rarer of two classes, is shaded on a `ColourScale`. With
    more classes, a node has the colour of its predicted class, which is stronger the likelier that
    class is.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def output(self) -> int | None:
        """The column of `Tree.answers` that is shaded on the scale, or None."""
        tree = self._tree
        if not tree.classes:
            return 0
        if len(tree.classes) == 2:
            return 0 if tree.answers[0, 0] < tree.answers[0, 1] else 1
        return None

    @cached_property
    def scale(self) -> ColourScale:
        values = self._tree.answers[:, self.output]
        return ColourScale(float(values.min()), float(values[0]), float(values.max()))

    @cached_property
    def classes(self) -> list[str]:
        colours = [_class_colour(index) for index in range(len(self._tree.classes))]
        return colours[::-1] if self.output == 0 else colours

    def fill(self, node: int) -> str:
        tree = self._tree
        if self.output is not None:
            return shade(self.scale.position(tree.answers[node, self.output]))
        return tint(self.classes[tree.decisions[node]], captions.probability(tree, node))


def shade(position: float) -> str:
    """Return the colour at a position on a `ColourScale`."""
    return tint(ORANGE if position > 0 else BLUE, abs(position))


def tint(colour: str, strength: float) -> str:
    """Mix a colour with white: pure white at strength 0, and at 1 as deep as text on it allows."""
    opacity = strength * _DEEPEST_TINT.get(colour, _USUAL_TINT)
    return "#" + bytes(round(255 - opacity * (255 - c)) for c in bytes.fromhex(colour[1:])).hex()


def _class_colour(index: int) -> str:
    if index < len(_PALETTE):
        return _PALETTE[index]
    lightness = _LIGHTNESSES[index % len(_LIGHTNESSES)]
    channels = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, lightness, 0.55)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def threshold_formatter(tree: Tree) -> rules.ThresholdFormatter:
    """Return a function that formats the tree's thresholds, cutting long ones short.

    It keeps enough digits to tell a threshold from its attribute's other thresholds and quantiles.
    """
    landmarks: dict[int, set[float]] = defaultdict(set)
    for condition in tree.conditions.values():
        if isinstance(condition, Interval):
            landmarks[condition.attribute].update(bound.threshold for bound in condition.bounds)
    # For each attribute's name and value, the most leading characters shared with a neighbour.
    shared: dict[tuple[str, float], int] = defaultdict(int)
    for index, values in landmarks.items():
        if summary := tree.about.summaries.get(index):
            values.update(summary.quantiles)
        name = tree.attributes[index].name
        for pair in pairwise(sorted(values)):
            length = _shared_length(*map(_format_in_full, pair))
            for value in pair:
                shared[name, value] = max(shared[name, value], length)

    def format_threshold(attribute: Attribute, value: float) -> str:
        usual = rules.format_threshold(attribute, value)
        if usual != format_number(value):  # A date or a time.
            return usual
        return shorten_number(value, shared[attribute.name, value] + 1)

    return format_threshold


def shorten_number(number: float, least_length: int = 0) -> str:
    """Format a number, cutting off its last decimals if it has many: ``1472.9…``.

    Rounding could move a threshold past a training value. So digits are only ever cut off, and an
    ellipsis says that more follow. At least `least_length` characters are kept.
    """
    digits, mark, exponent = _format_in_full(number).partition("e")
    if "." in digits:
        first_significant = len(re.split("[1-9]", digits)[0])
        point = digits.index(".")
        end = first_significant + _KEPT_DIGITS + (1 if point > first_significant else 0)
        end = max(end, point + 2, least_length)
        if len(digits) - end >= _LEAST_CUT:
            digits = digits[:end] + "…"
    return digits + mark + exponent


def _shared_length(first: str, second: str) -> int:
    pairs = zip(first, second, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _format_in_full(number: float) -> str:
    fixed_point = format_number(number)
    return fixed_point if len(fixed_point) <= _LONGEST_FIXED_POINT else repr(float(number))


class Card(NamedTuple):
    """What is shown for one node. Any of the texts may be empty."""

    branch: str  # The values that lead here.
    answer: str
    detail: str  # A rate, a probability or a standard deviation.
    bar: list[tuple[str, float]]  # Colours, each with its share of the bar's length.
    rows: str
    question: str  # The attribute that is tested next, or how many leaves are hidden.
    tooltip: str  # The test in full, and the counts.
    fill: str
    thickness: float  # The width of the branch's line, which grows with its share of the rows.
    is_leaf: bool
    is_cut: bool  # Whether `max_depth` hides the nodes below it.


def make_cards(tree: Tree, max_depth: int | None) -> dict[int, Card]:
    """Return the card of each node down to `max_depth`, in document order."""
    colours, format_threshold = Colours(tree), threshold_formatter(tree)
    by_node = {}
    for node, hidden in captions.visible_nodes(tree, max_depth):
        is_leaf, is_counted = node not in tree.splits, captions.is_counted(tree, node)
        question = captions.hidden_leaves(hidden) if hidden else _tested_name(tree, node)
        # Without counts, an inner node's answer is just a vote of its leaves.
        has_answer = is_leaf or is_counted or bool(hidden) or tree.stops_at(node)
        has_statistics = is_counted or captions.states_answer(tree, node)
        share = tree.weights[node] / tree.weights[0] if is_counted and tree.weights[0] else 0
        by_node[node] = Card(
            branch=_branch_label(tree, node, format_threshold) if node else "",
            answer=_answer(tree, node, colours) if has_answer else question,
            detail=_detail(tree, node, colours) if has_statistics else "",
            bar=_bar(tree, node, colours) if has_statistics else [],
            rows=_rows(tree, node, share) if is_counted else "",
            question=question if has_answer else "",
            tooltip=_tooltip(tree, node),
            fill=colours.fill(node) if has_answer else PAPER,
            thickness=_THINNEST + (_THICKEST - _THINNEST) * share,
            is_leaf=is_leaf,
            is_cut=bool(hidden),
        )
    return by_node


def format_percent(fraction: float) -> str:
    """Format a whole percentage, with a decimal near the ends. Only 0 is 0%, and only 1 is 100%."""
    rest = round(min(fraction, 1 - fraction), 9)
    if 0 < rest < 0.001:
        return "<0.1%" if fraction < 0.5 else ">99.9%"
    return f"{fraction:.1%}" if 0 < rest < 0.0995 else f"{fraction:.0%}"


def _tested_name(tree: Tree, node: int) -> str:
    split = tree.splits.get(node)
    return visible(tree.attributes[split.attribute].name) if split else ""


def _branch_label(tree: Tree, node: int, format_threshold: rules.ThresholdFormatter) -> str:
    condition = branch_condition(tree, node)
    if isinstance(condition, Subset):
        domain = tree.attributes[condition.attribute].values
        test = ", ".join(visible(domain[code]) for code in condition.values[:_MOST_VALUES])
        if len(condition.values) > _MOST_VALUES:
            test += f" and {len(condition.values) - _MOST_VALUES:,} more"
    else:
        sign, threshold = rules.format_comparison(tree, condition, format_threshold)
        test = f"{_SIGNS.get(sign, sign)}\xa0{threshold}"
    return f"{test}\nor missing" if node in tree.defaults else test


def _tooltip(tree: Tree, node: int) -> str:
    texts = rules.format_branch(tree, node) if node else "", captions.counts(tree, node)
    return "\n".join(filter(None, texts))


def _answer(tree: Tree, node: int, colours: Colours) -> str:
    if not tree.classes:
        return colours.scale.format(tree.decisions[node], tree.decimals)
    return captions.class_name(tree, tree.decisions[node])


def _detail(tree: Tree, node: int, colours: Colours) -> str:
    """Describe the shaded class's rate, the predicted class's probability, or the deviation."""
    if not tree.classes:
        deviation = tree.leaf_deviations.get(node)
        return "" if deviation is None else f"sd {colours.scale.format(deviation, tree.decimals)}"
    if colours.output is None:
        return f"{format_percent(captions.probability(tree, node))} likely"
    label = visible(tree.classes[colours.output])
    if not label[0].isalpha():  # A label such as 1 would run into the percentage before it.
        label = captions.class_name(tree, colours.output)
    return f"{format_percent(tree.answers[node, colours.output])} {label}"


def _bar(tree: Tree, node: int, colours: Colours) -> list[tuple[str, float]]:
    """Return the classes' probabilities, or where a number lies between the lowest and highest."""
    answer = tree.answers[node].tolist()
    if tree.classes:
        return [(colour, p) for colour, p in zip(colours.classes, answer, strict=True) if p]
    scale = colours.scale
    span = scale.highest - scale.lowest
    colour = ORANGE if answer[0] > scale.middle else BLUE
    return [(colour, (answer[0] - scale.lowest) / span if span else 1)]


def _rows(tree: Tree, node: int, share: float) -> str:
    return f"{format_percent(share)} of rows" if tree.weights[node] else "no rows"
