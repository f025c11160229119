"""How a model file writes tests and numbers.

Comparisons that stand in a bare tree's ``value``, as in ``value="&lt;18"``.

They are thresholds. They may also be the names of bins, so each text is kept as a label too.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import cast

from treexml.data.attribute import Attribute
from treexml.data.notation import DECIMAL, format_date, format_number, parse_date
from treexml.tree import Bound
from treexml.tree.splits import Sign

SIGNS: dict[str, Sign] = {"le": "<=", "gt": ">", "lt": "<", "ge": ">="}
OPPOSITES = {"le": "gt", "gt": "le", "lt": "ge", "ge": "lt"}
KEYS = {sign: key for key, sign in SIGNS.items()}
NOMINAL_TESTS = ("value", "in")
TESTS = (*NOMINAL_TESTS, *SIGNS)
LEAF_KEYS = ("counts", "p", "sd")
SCHEMA_LOCATION = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"

WEIGHT = r"[0-9]+(\.[0-9]+)?"
WEIGHTS = re.compile(rf" *{WEIGHT}( +{WEIGHT})* *")
LARGEST_WEIGHT = 1e150  # Any number of these can be added without overflow.
SUM_TOLERANCE = 2e-6  # For probabilities, so that three times 0.333333 adds up to 1.

_DECIMAL = re.compile(f"-?{WEIGHT}")
_INSTANT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z")


def write_measure(attribute: Attribute, value: float) -> str:
    return format_date(value) if attribute.kind == "date" else format_number(value)


def read_measure(attribute: Attribute, text: str) -> float | None:
    """A finite number or a date, or None if the text is not one as the format writes them."""
    is_date = attribute.kind == "date"
    if not (_INSTANT if is_date else _DECIMAL).fullmatch(text):
        return None
    try:
        value = parse_date(text) if is_date else float(text)
    except ValueError:
        return None
    return value + 0.0 if math.isfinite(value) else None  # Adding 0 makes -0 into 0.


def measure_form(attribute: Attribute) -> str:
    """What `read_measure` wants, for a message."""
    if attribute.kind == "date":
        return "a time like 2024-01-31T00:00:00Z"
    return "a plain number like 75 or -0.5"


def write_numbers(numbers: Iterable[float]) -> str:
    return " ".join(map(format_number, numbers))


def read_weights(text: str, length: int) -> list[float] | None:
    """Exactly `length` plain numbers, 0 or more, or else None."""
    if not WEIGHTS.fullmatch(text):
        return None
    numbers = list(map(float, text.split()))
    return numbers if len(numbers) == length and max(numbers) <= LARGEST_WEIGHT else None


_COMPARISON = re.compile(rf" *(<=|>=|<|>) *({DECIMAL}) *")


def bound_in(text: str) -> Bound | None:
    match = _COMPARISON.fullmatch(text)
    if not match or math.isinf(threshold := float(match[2])):
        return None
    return Bound(cast(Sign, match[1]), threshold + 0.0)


def are_thresholds(splits: Iterable[Sequence[str]]) -> bool:
    """Whether an attribute's values, given split by split, are comparisons and not labels.

    They are if each split is a pair such as <18 and >=18. With <= and > alone they are taken so
    even if they do not pair, which is then reported as a fault.
    """
    all_pair, signs = True, set()
    for texts in splits:
        bounds = [bound for bound in map(bound_in, texts) if bound]
        if len(bounds) < len(texts):
            return False
        all_pair = all_pair and _is_pair(bounds)
        signs |= {bound.sign for bound in bounds}
    return all_pair or signs <= {"<=", ">"}


def _is_pair(bounds: list[Bound]) -> bool:
    if len(bounds) != 2:
        return False
    first, second = bounds
    return first.threshold == second.threshold and OPPOSITES[KEYS[first.sign]] == KEYS[second.sign]
