"""Long thresholds, shown short.

Rounding could move a threshold past a training value. So digits are only ever cut off, and an
ellipsis says that more follow: 1472.948461406648 is shown as ``1472.9…``.
"""

import re
from collections import defaultdict
from itertools import pairwise, takewhile

from treexml.data.attribute import Attribute
from treexml.data.notation import format_number
from treexml.tree import Interval, Tree, words

_DIGITS = 4  # The significant digits that are always kept.
_LEAST_CUT = 3  # Fewer digits are not worth an ellipsis.
_LONGEST_PLAIN = 24  # A longer number is mostly zeros, and gets an exponent.


def short_speller(tree: Tree) -> words.Speller:
    """Keeps enough digits to tell a threshold from its attribute's others, and its quantiles."""
    landmarks: dict[int, set[float]] = defaultdict(set)
    for condition in tree.conditions.values():
        if isinstance(condition, Interval):
            landmarks[condition.attribute].update(bound.threshold for bound in condition.bounds)
    shared: dict[tuple[str, float], int] = defaultdict(int)  # Characters, with a neighbour.
    for index, values in landmarks.items():
        if summary := tree.about.summaries.get(index):
            values.update(summary.quantiles)
        name = tree.attributes[index].name
        for pair in pairwise(sorted(values)):
            length = _shared_length(*map(_in_full, pair))
            for value in pair:
                shared[name, value] = max(shared[name, value], length)

    def spell(attribute: Attribute, value: float) -> str:
        usual = words.threshold(attribute, value)
        if usual != format_number(value):  # A date or a time.
            return usual
        return shortened(value, shared[attribute.name, value] + 1)

    return spell


def shortened(number: float, least_length: int = 0) -> str:
    """A number without its last decimals, if it has many."""
    digits, mark, exponent = _in_full(number).partition("e")
    if "." in digits:
        first_significant = len(re.split("[1-9]", digits)[0])
        point = digits.index(".")
        end = first_significant + _DIGITS + (1 if point > first_significant else 0)
        end = max(end, point + 2, least_length)
        if len(digits) - end >= _LEAST_CUT:
            digits = digits[:end] + "…"
    return digits + mark + exponent


def _shared_length(first: str, second: str) -> int:
    pairs = zip(first, second, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _in_full(number: float) -> str:
    plain = format_number(number)
    return plain if len(plain) <= _LONGEST_PLAIN else repr(float(number))
