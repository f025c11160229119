"""Dividing the values of one field by the way that a Node sends them."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from treexml.importers import float32
from treexml.importers.pmml.fields import Field, Key, Unknown, Value
from treexml.importers.pmml.predicates import AMONG, Predicate, Test, Truth, tests_in
from treexml.importers.pmml.ways import Answer, Ask, NoAnswer, Rules, Way
from treexml.tree import Condition, Interval, Subset, ThresholdSplit


class Ranges(NamedTuple):
    cuts: list[ThresholdSplit]  # Ascending.
    ways: list[Way]  # One more than the cuts, or none if no number can get here.


def way_of(rules: Rules, ask: Ask, field: Field, value: Value) -> Way:
    prepared = field.prepared(value)
    return NoAnswer(ask.node) if prepared is Unknown.INVALID else rules.follow(ask, field, prepared)


def divide_labels(rules: Rules, ask: Ask, field: Field, reach: Condition | None) -> dict[int, Way]:
    """The way of each code that is within `reach`, the path's condition on the field."""
    # With a child for each of many labels, go straight to the one that names a label.
    first_match: dict[Value, int] = {}
    position = ask.position
    for predicate in _run(ask, field):
        if not isinstance(predicate, Test) or predicate.operator not in AMONG:
            break
        if predicate.is_float32:
            break
        for constant in predicate.constants:
            first_match.setdefault(constant, position)
        position += 1

    keys, ways = list(field.labels), {}
    for code in reach.values if isinstance(reach, Subset) else range(len(keys)):
        value = field.prepared(keys[code])
        start = ask.position if value is Unknown.MISSING else first_match.get(value, position)
        way = ask if start == ask.position else rules.child(ask.node, start)
        ways[code] = rules.follow(way, field, value)
    return ways


def divide_numbers(rules: Rules, ask: Ask, field: Field, reach: Condition | None) -> Ranges:
    """The ranges within `reach`, the path's condition on the field, that go different ways."""
    tests = [test for p in _run(ask, field) for test in tests_in(p) if test.field is field]
    cuts = _cuts(field, tests)
    within = reach if isinstance(reach, Interval) else Interval(field.index)
    ranges, lowest, last_cut = Ranges([], []), -math.inf, None
    for cut in (*cuts, None):
        highest = cut.highest_low if cut else math.inf
        sample = highest if cut else lowest if cuts else 0.0
        low, high = max(lowest, within.lowest), min(highest, within.highest)
        lowest = math.nextafter(highest, math.inf)
        if low > high:
            continue
        way = way_of(rules, ask, field, sample)
        is_gap = isinstance(way, Answer | NoAnswer) and way.node is ask.node
        if is_gap and field.data_type == "integer" and not _holds_integer(low, high):
            continue  # As between "at most 3" and "at least 4".
        if not ranges.ways or way != ranges.ways[-1]:
            ranges.cuts.extend([last_cut] if last_cut else [])
            ranges.ways.append(way)
        last_cut = cut
    return ranges


def _run(ask: Ask, field: Field) -> Iterator[Predicate]:
    """The predicates from here on, up to the first that the field has no bearing on."""
    yield ask.predicate
    later = (child.predicate for child in islice(ask.node.children, ask.position + 1, None))
    yield from takewhile(
        lambda p: isinstance(p, Truth) or any(test.field is field for test in tests_in(p)), later
    )


def _cuts(field: Field, tests: Sequence[Test]) -> list[ThresholdSplit]:
    """On both sides of every constant, so that all numbers between two cuts go the same way."""
    constants: list[tuple[Key, bool]] = [(edge, False) for edge in field.edges]
    constants += [(constant, test.is_float32) for test in tests for constant in test.constants]
    cuts = []
    for constant, is_float32 in constants:
        assert isinstance(constant, float)
        if math.isinf(constant):
            continue
        if is_float32:
            sides = math.nextafter(constant, -math.inf), constant
            cuts += [ThresholdSplit(field.index, float32.highest_at_most(side)) for side in sides]
        else:
            cuts += [ThresholdSplit(field.index, constant, strict) for strict in (True, False)]
    by_place = {cut.highest_low: cut for cut in cuts}
    return [by_place[place] for place in sorted(by_place)]


def _holds_integer(low: float, high: float) -> bool:
    return high - low >= 1 or (math.isfinite(low) and math.ceil(low) <= high)
