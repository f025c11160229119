"""What a picture shows for each node: its texts, its colours and its shortened threshold.

The SVG and DOT exports both draw these cards, and the web page uses the same colours and
thresholds.
"""

import colorsys
import math
import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, takewhile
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
_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")  # A threshold without its unit.

# Okabe and Ito's colours, which colour-blind people can tell apart.
BLUE, ORANGE = "#0072b2", "#e69f00"
OKABE_ITO = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_PALETTE = (*OKABE_ITO, "#8c6bb1", "#b8ad1e")
_GOLDEN_TURN = 0.381966  # The golden angle, in turns. Hues this far apart never repeat.
_LIGHTNESSES = (0.36, 0.62, 0.48)
_DEEPEST_TINT = {BLUE: 0.42, ORANGE: 0.72}  # Dark text stays easy to read on these.
_USUAL_TINT = 0.5
_SPAN_DIGITS = 4  # The significant digits to which the range of a scale is shown.

# The branches.
_SIGNS = {"<=": "≤", ">=": "≥"}
_LONGEST_LIST = 90  # A branch lists as many of a group's values as fit in this many characters.
_THINNEST, _THICKEST = 1, 6  # The line of a branch with none of the rows, and with all of them.
_WHOLE_ROWS_FROM = 10  # From this many rows on, a card leaves out fractions of a row.


@dataclass(frozen=True)
class ColourScale:
    """A diverging colour scale: blue below the root's value, white at it, and orange above."""

    lowest: float
    middle: float
    highest: float

    def position(self, value: float) -> float:
        """Map a value to the range -1 to 1. A square root keeps small rates apart."""
        if value > self.middle:
            return math.sqrt(_fraction(value, self.middle, self.highest))
        if value < self.middle:
            return -math.sqrt(_fraction(value, self.middle, self.lowest))
        return 0

    def decimals(self, number: float) -> int:
        """Return how many of a number's decimals the range of the scale calls for."""
        size = min(self.highest - self.lowest, sys.float_info.max) or abs(number) or 1
        return max(0, _SPAN_DIGITS - 1 - math.floor(math.log10(size)))


def _fraction(value: float, start: float, end: float) -> float:
    """Return how far a value lies from `start` to `end`, or 1 if those are the same."""
    # Halves, because the difference of two very large numbers can overflow.
    length = end / 2 - start / 2
    return (value / 2 - start / 2) / length if length else 1


class Colours:
    """The colour of each class, and the fill of each node.

    A numeric target, or the rate of one of two classes, is shaded on a `ColourScale`. With
    more classes, a node has the colour of its predicted class, which is stronger the more of
    its rows have that class.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def output(self) -> int | None:
        """The class that is shaded on the scale, 0 for a number, or None."""
        return captions.shown_class(self._tree) if self._tree.classes else 0

    @cached_property
    def scale(self) -> ColourScale:
        values = [self.value(node) for node in range(len(self._tree))]
        return ColourScale(min(values), values[0], max(values))

    def value(self, node: int) -> float:
        """Return the rate or mean that is shaded on the scale."""
        return float(captions.observed(self._tree, node)[self.output])

    def format_number(self, number: float) -> str:
        """Format a value of a numeric target, with no more decimals than the scale calls for."""
        rounded = round(float(number), self.scale.decimals(number))
        return rules.format_prediction(self._tree, rounded)

    @cached_property
    def classes(self) -> list[str]:
        colours = [_class_colour(index) for index in range(len(self._tree.classes))]
        return colours[::-1] if self.output == 0 else colours

    def fill(self, node: int) -> str:
        if self.output is not None:
            return shade(self.scale.position(self.value(node)))
        decision = self._tree.decisions[node]
        return tint(self.classes[decision], captions.observed(self._tree, node)[decision])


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
        if attribute.measure != "number":
            return usual
        least_length = shared[attribute.name, value] + 1
        return _DECIMAL.sub(lambda match: shorten_number(float(match[0]), least_length), usual, 1)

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
    details: list[str]  # A rate and a probability, or a mean and a standard deviation.
    bar: list[tuple[str, float]]  # Colours, each with its share of the bar's length.
    rows: str
    question: str  # The attribute that is tested next, the leaf's number, or the hidden leaves.
    tooltip: str  # The test in full, and the counts.
    fill: str
    thickness: float  # The width of the branch's line, which grows with its share of the rows.
    is_leaf: bool
    is_cut: bool  # Whether the nodes below it are hidden.


def make_cards(tree: Tree, max_depth: int | None, folded: Collection[int] = ()) -> dict[int, Card]:
    """Return the card of each of the `captions.visible_nodes`, in document order."""
    colours, format_threshold = Colours(tree), threshold_formatter(tree)
    by_node = {}
    for node, hidden in captions.visible_nodes(tree, max_depth, folded):
        is_leaf, is_counted = node not in tree.splits, captions.is_counted(tree, node)
        question = _question(tree, node, hidden)
        # Without counts, an inner node's answer is just a vote of its leaves.
        has_answer = is_leaf or is_counted or bool(hidden) or tree.stops_at(node)
        has_statistics = captions.has_rows(tree, node) or captions.states_answer(tree, node)
        share = tree.weights[node] / tree.weights[0] if is_counted and tree.weights[0] else 0
        by_node[node] = Card(
            branch=_branch_label(tree, node, format_threshold) if node else "",
            answer=_answer(tree, node, colours) if has_answer else question,
            details=_details(tree, node, colours),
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


def _question(tree: Tree, node: int, hidden: int) -> str:
    if hidden:
        return captions.hidden_leaves(hidden)
    if node not in tree.splits:
        return f"leaf {tree.leaf_numbers[node]}"
    return visible(tree.attributes[tree.splits[node].attribute].name)


def _branch_label(tree: Tree, node: int, format_threshold: rules.ThresholdFormatter) -> str:
    """Word a branch without its attribute. A long group is cut short, and a sign is typeset."""
    condition = branch_condition(tree, node)
    label = rules.format_edge(tree, node, format_threshold)
    if isinstance(condition, Interval):
        sign, _, rest = label.partition(" ")
        label = f"{_SIGNS.get(sign, sign)}\xa0{rest}"
    elif isinstance(condition, Subset):
        named = [code for code in condition.values if code not in condition.unnamed]
        names = [visible(tree.attributes[condition.attribute].values[code]) for code in named]
        ends = list(accumulate(len(f"{name}, ") for name in names))
        n_listed = max(1, bisect_right(ends, _LONGEST_LIST))
        if n_listed < len(names):
            ending = label.removeprefix(", ".join(names))
            label = f"{', '.join(names[:n_listed])}\nand {len(names) - n_listed:,} more{ending}"
    return re.sub(r" \(or missing\)$", "\nor missing", label) if node in tree.defaults else label


def _tooltip(tree: Tree, node: int) -> str:
    texts = rules.format_branch(tree, node) if node else "", captions.counts(tree, node)
    return "\n".join(filter(None, texts))


def _answer(tree: Tree, node: int, colours: Colours) -> str:
    if not tree.classes:
        is_leaf = node not in tree.splits
        answer = colours.format_number(tree.decisions[node] if is_leaf else tree.means[node])
    else:
        answer = captions.class_name(tree, tree.decisions[node])
    return f"{answer} (fixed)" if node in tree.fixed else answer


def _details(tree: Tree, node: int, colours: Colours) -> list[str]:
    """Describe a class's rate, or a leaf's mean if it is not the answer, and its deviation."""
    if tree.classes:
        return captions.rate(tree, node, format_percent)
    details = []
    mean = colours.format_number(tree.means[node])
    if node not in tree.splits and mean != colours.format_number(tree.decisions[node]):
        details.append(f"mean {mean}")
    if node in tree.leaf_deviations:
        details.append(f"sd {colours.format_number(tree.leaf_deviations[node])}")
    return details


def _bar(tree: Tree, node: int, colours: Colours) -> list[tuple[str, float]]:
    """Return the classes' rates, or where the mean lies between the lowest and the highest."""
    if tree.classes:
        rates = zip(colours.classes, captions.observed(tree, node).tolist(), strict=True)
        return [(colour, rate) for colour, rate in rates if rate]
    scale, mean = colours.scale, colours.value(node)
    return [(ORANGE if mean > scale.middle else BLUE, _fraction(mean, scale.lowest, scale.highest))]


def _rows(tree: Tree, node: int, share: float) -> str:
    weight = tree.weights[node]
    if not weight:
        return "no rows"
    rows = captions.rows(round(weight) if weight >= _WHOLE_ROWS_FROM else weight)
    return f"{rows} ({format_percent(share)})" if node else rows
