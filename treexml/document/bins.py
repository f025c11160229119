"""Comparisons that stand in a bare tree's ``value``, as in ``value="&lt;18"``.

They are thresholds. They may also be the names of bins, so each text is kept as a label too.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import cast

from treexml.data.notation.canonical import DECIMAL
from treexml.document.spelling import KEYS, OPPOSITES
from treexml.tree import Bound
from treexml.tree.conditions import Sign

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
