"""Reading and checking one set of sibling branches."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from treexml.data.attribute import Attribute
from treexml.data.labels import Matcher
from treexml.data.notation.canonical import parse_date
from treexml.document.header import Header
from treexml.document.names import (
    HEADER,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
    unescape,
)
from treexml.document.parse import Element, line_of
from treexml.document.paths import TESTS
from treexml.document.report import Report
from treexml.errors import listing, quoted, suggestion
from treexml.tree.old import Condition

_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_INSTANT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z")
_ESCAPES = {"value": escape_value, "in": escape_member, "label": escape_label}
_MOST_SUGGESTIONS = 100  # Each is a search through a whole domain.

Finder = Callable[[str], int | None]


class Splits:
    """Turns branches into conditions on the attributes of `header`, and reports what is wrong.

    With `loose`, the header is a data set's, and names match as a record's would. With `partial`,
    it holds only what a bare tree mentions, so a value need not have a branch.
    """

    def __init__(self, header: Header, report: Report, loose: bool, partial: bool) -> None:
        self.header, self.report, self.loose, self.partial = header, report, loose, partial
        self._names = [attribute.name for attribute in header.attributes]
        self._find_attribute = self._finder(self._names, escape_name)
        self.find_value = cache(self._value_finder)
        self._sound: dict[tuple[object, ...], list[Condition | None]] = {}

    def _finder(self, texts: Sequence[str], escape: Callable[[str], str]) -> Finder:
        if not self.loose:
            return {escape(text): index for index, text in enumerate(texts)}.get
        matcher = Matcher(texts)
        return lambda spelt: matcher.find(unescape(spelt))

    def _value_finder(self, attribute: int, place: str) -> Finder:
        return self._finder(self.header.attributes[attribute].values, _ESCAPES[place])

    def nearest(self, text: str, candidates: Iterable[str], otherwise: str) -> str:
        worth_it = len(self.report) < _MOST_SUGGESTIONS
        return (suggestion(text, candidates) if worth_it else "") or f"; {otherwise}"

    def read(self, siblings: list[Element]) -> list[Condition | None]:
        """The condition of each sibling, or None where it has no sound one."""
        shape = tuple(
            [(e.tag, *[item for item in e.items() if item[0] != "counts"]) for e in siblings]
        )
        if shape in self._sound:
            return self._sound[shape]
        n_faults = len(self.report)
        conditions = list(map(self._condition, siblings))
        sound = [(e, c) for e, c in zip(siblings, conditions, strict=True) if c]
        if sound:
            self._compare(sound, complete=len(sound) == len(siblings))
        if all(conditions) and len(self.report) == n_faults and not self.loose:
            self._sound[shape] = conditions
        return conditions

    def _condition(self, element: Element) -> Condition | None:
        if (index := self._attribute(element)) is None:
            return None
        attribute = self.header.attributes[index]
        name, keys = quoted(attribute.name), [key for key in TESTS if key in element.attrib]
        fitting = ("value", "in") if attribute.kind == "nominal" else ("le", "gt")
        self.report.stray_attributes(element, [*fitting, "counts", *set(keys) - set(fitting)])
        if len(keys) != 1 or keys[0] not in fitting:
            has = f"has {' and '.join(f'{key}=' for key in keys)}" if keys else "has no test"
            needs = " or ".join(f'{key}="..."' for key in fitting)
            message = f"this branch {has}, but {name} is {attribute.kind}; give it one {needs}"
            self.report.add(element, message)
            return None
        if attribute.kind == "nominal":
            return self._membership(element, index, keys[0])
        threshold = self._threshold(element, attribute, element.get(keys[0], ""))
        if threshold is None:
            return None
        return Condition(index, "le" if keys[0] == "le" else "gt", (), threshold)

    def _attribute(self, element: Element) -> int | None:
        index, name = self._find_attribute(element.tag), quoted(unescape(element.tag))
        where = "the data" if self.loose else "this model"
        if element.tag == HEADER:
            problem = "a header must be the first element in <root>, and the only one; move it"
        elif element.tag.startswith("{"):
            problem = f"{name} is in an XML namespace; delete the xmlns declaration"
        elif index is None:
            tags = map(escape_name, self._names)
            advice = self.nearest(element.tag, tags, f"use one of {listing(self._names)}")
            problem = f"{name} is not an attribute of {where}{advice}"
        elif index == self.header.target:
            problem = f"{name} is the target of {where}, so no branch can test it"
        elif self.header.attributes[index].kind == "string":
            problem = f"{name} is text that {where} leaves out, so no branch can test it"
        else:
            return index
        self.report.add(element, problem)
        return None

    def _membership(self, element: Element, index: int, key: str) -> Condition | None:
        attribute, text = self.header.attributes[index], element.get(key, "")
        members = [text] if key == "value" else [m for m in re.split("[ \t\r\n]", text) if m]
        if not members:
            self.report.add(element, f'in="" lists no value of {quoted(attribute.name)}; add some')
        codes = []
        for member in members:
            if (code := self.find_value(index, key)(member)) is not None:
                codes.append(code)
                continue
            advice = self.nearest(member, map(_ESCAPES[key], attribute.values), "correct it")
            self.report.add(
                element,
                f"{quoted(unescape(member))} is not a value of {quoted(attribute.name)}"
                f" ({'in the data' if self.loose else 'declared'}: {listing(attribute.values)})"
                f"{advice}",
            )
        return Condition(index, "in", tuple(codes)) if len(codes) == len(members) > 0 else None

    def _threshold(self, element: Element, attribute: Attribute, text: str) -> float | None:
        is_date = attribute.kind == "date"
        try:
            if (_INSTANT if is_date else _DECIMAL).fullmatch(text):
                threshold = parse_date(text) if is_date else float(text)
                if math.isfinite(threshold):
                    return threshold + 0.0
        except ValueError:
            pass
        form = "a time like 2024-01-31T00:00:00Z" if is_date else "a plain number like 75 or -0.5"
        message = f"the threshold {quoted(text)} of {quoted(attribute.name)} must be {form}"
        self.report.add(element, message)
        return None

    def _compare(self, branches: list[tuple[Element, Condition]], complete: bool) -> None:
        """Check the sound branches together. Unless those are `complete`, gaps are no news."""
        index = Counter(condition.attribute for _, condition in branches).most_common(1)[0][0]
        attribute = self.header.attributes[index]
        own = [(e, condition) for e, condition in branches if condition.attribute == index]
        for element, condition in branches:
            if condition.attribute != index:
                complete = False
                self.report.add(
                    element,
                    f"this branch tests {quoted(self._names[condition.attribute])}, but its"
                    f" siblings test {quoted(attribute.name)}; siblings must test one attribute",
                )
        taken: dict[object, Element] = {}
        for element, condition in own:
            for key in condition.values or [condition.operator]:
                if key in taken:
                    what = quoted(attribute.values[key]) if isinstance(key, int) else f"{key}="
                    self.report.add(
                        element,
                        f"{quoted(attribute.name)} has a second branch for {what} (the first is on"
                        f" line {line_of(taken[key])}); delete the duplicate",
                    )
                taken.setdefault(key, element)
        if attribute.kind != "nominal":
            self._check_pair(attribute, own, complete)
        elif complete and not self.partial:
            self._check_cover(attribute, own[0][0], taken, len(own))

    def _check_cover(
        self, attribute: Attribute, first: Element, taken: dict[object, Element], n_branches: int
    ) -> None:
        name = quoted(attribute.name)
        if len(taken) < len(attribute.values):
            absent = listing(quoted(v) for i, v in enumerate(attribute.values) if i not in taken)
            self.report.add(first, f"{name} has no branch for {absent} here; add what is missing")
        elif n_branches == 1 < len(attribute.values):
            self.report.add(first, f"this one branch takes every value of {name}; divide them")

    def _check_pair(
        self, attribute: Attribute, branches: list[tuple[Element, Condition]], complete: bool
    ) -> None:
        name, (first, condition) = quoted(attribute.name), branches[0]
        threshold = attribute.spell(condition.threshold)
        others = [(e, c) for e, c in branches if c.operator != condition.operator]
        if not others and complete:
            absent = "gt" if condition.operator == "le" else "le"
            self.report.add(first, f'{name} has no branch for {absent}="{threshold}" here; add it')
        elif others and others[0][1].threshold != condition.threshold:
            element, other = others[0]
            self.report.add(
                first,
                f'the thresholds of {name} do not pair: {condition.operator}="{threshold}" here,'
                f' but {other.operator}="{attribute.spell(other.threshold)}" on line'
                f" {line_of(element)}; make them equal",
            )
