"""Walking a document's branches, with every fault of their structure on the way.

Reading and checking one set of sibling branches.
"""

import re
from collections import Counter
from typing import NamedTuple

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.document import spelling
from treexml.document.header import Domains
from treexml.document.names import HEADER, escape_name, unescape
from treexml.document.parse import Element, Report, line_of, own_text
from treexml.document.spelling import LEAF_KEYS, NOMINAL_TESTS, OPPOSITES, SIGNS, TESTS
from treexml.errors import listing, quoted
from treexml.tree import NO_NODE, Split, SubsetSplit, ThresholdSplit

_OTHER_KEYS = (*LEAF_KEYS, "note")  # These say nothing of the split.
_THRESHOLD_TESTS, _EXTRA_KEYS = tuple(SIGNS), ("missing", *_OTHER_KEYS)
_BRANCH_KEYS = frozenset([*TESTS, *_EXTRA_KEYS])


class Siblings(NamedTuple):
    split: Split
    is_reversed: bool  # Whether the file has a threshold's high side first.


class _Test(NamedTuple):
    element: Element
    attribute: int
    key: str
    values: tuple[int, ...] = ()
    threshold: float = 0.0


class SplitReader:
    """Turns siblings into a split on one of the attributes of `domains`, or reports why not."""

    def __init__(self, domains: Domains) -> None:
        self._domains, self._report = domains, domains.report
        self._attributes = domains.header.attributes
        self._testable = {i for i, a in enumerate(self._attributes) if a.kind != "string"}
        self._testable -= {domains.header.target}
        self._sound: dict[tuple[object, ...], Siblings] = {}  # A large tree repeats its splits.

    def read(self, elements: list[Element]) -> Siblings | None:
        shape = tuple(
            [(e.tag, *[item for item in e.items() if item[0] not in _OTHER_KEYS]) for e in elements]
        )
        if shape in self._sound:
            return self._sound[shape]
        n_faults = len(self._report)
        tests = [test for element in elements if (test := self._test(element))]
        is_complete = len(tests) == len(elements)
        if tests:
            self._compare(tests, is_complete)
        default = self._default(elements)
        # Against data, a fault may be one that the first pass has already put in the report.
        if not is_complete or len(self._report) > n_faults or self._domains.of_data:
            return None
        return self._sound.setdefault(shape, _siblings(tests, default))

    def _test(self, element: Element) -> _Test | None:
        if (index := self._attribute(element)) is None:
            return None
        attribute = self._attributes[index]
        own_keys = element.keys()
        keys = [key for key in TESTS if key in own_keys]
        fitting = NOMINAL_TESTS if attribute.kind == "nominal" else _THRESHOLD_TESTS
        if not _BRANCH_KEYS.issuperset(own_keys):
            self._report.stray_attributes(element, dict.fromkeys([*fitting, *_EXTRA_KEYS, *keys]))
        if len(keys) != 1 or keys[0] not in fitting:
            has = " and ".join(f"{key}=" for key in keys) or "no test"
            needs = " or ".join(f'{key}="..."' for key in fitting)
            self._report.add(
                element,
                f"this branch has {has}, but {quoted(attribute.name)} is {attribute.kind}; give it"
                f" one {needs}",
            )
            return None
        if attribute.kind == "nominal":
            return self._membership(element, index, keys[0])
        return self._comparison(element, index, keys[0])

    def _attribute(self, element: Element) -> int | None:
        domains = self._domains
        index = domains.find_attribute(element.tag)
        if index in self._testable and element.tag != HEADER:
            return index
        name = quoted(unescape(element.tag))
        where = "the data" if domains.of_data else "this model"
        if element.tag == HEADER:
            problem = "a header must be the first element in <root>, and the only one; move it"
        elif element.tag.startswith("{"):
            problem = f"{name} is in an XML namespace; delete the xmlns declaration"
        elif index is None:
            otherwise = f"use one of {listing(domains.names)}"
            advice = self._report.nearest(element.tag, map(escape_name, domains.names), otherwise)
            problem = f"{name} is not an attribute of {where}{advice}"
        elif index == domains.header.target:
            problem = f"{name} is the target of {where}, so no branch can test it"
        else:
            problem = f"{name} is text that {where} leaves out, so no branch can test it"
        self._report.add(element, problem)
        return None

    def _membership(self, element: Element, index: int, key: str) -> _Test | None:
        text = element.get(key, "")
        members = [text] if key == "value" else re.findall("[^ \t\r\n]+", text)
        if not members:
            name = quoted(self._attributes[index].name)
            self._report.add(element, f'in="" lists no value of {name}; add some')
            return None
        found = (self._domains.code(element, index, key, member) for member in members)
        codes = tuple(code for code in found if code is not None)
        return _Test(element, index, key, values=codes) if len(codes) == len(members) else None

    def _comparison(self, element: Element, index: int, key: str) -> _Test | None:
        attribute, text = self._attributes[index], element.get(key, "")
        if (threshold := spelling.read_measure(attribute, text)) is not None:
            return _Test(element, index, key, threshold=threshold)
        form = spelling.measure_form(attribute)
        message = f"the threshold {quoted(text)} of {quoted(attribute.name)} must be {form}"
        self._report.add(element, message)
        return None

    def _default(self, elements: list[Element]) -> int | None:
        """The position of the branch that takes missing values."""
        defaults = []
        for position, element in enumerate(elements):
            text = element.get("missing", "false")
            if text == "true":
                defaults.append(position)
            elif text != "false":
                self._report.add(element, f"missing={quoted(text)} must be true or false")
        for position in defaults[1:]:
            first = line_of(elements[defaults[0]])
            message = f"the branch on line {first} already takes the missing values; keep one"
            self._report.add(elements[position], message)
        return defaults[0] if defaults else None

    def _compare(self, tests: list[_Test], is_complete: bool) -> None:
        """Check the sound tests together. Where some are not sound, a gap is no news."""
        tested = [test.attribute for test in tests]
        index = tested[0] if len(set(tested)) == 1 else Counter(tested).most_common(1)[0][0]
        attribute = self._attributes[index]
        own = [test for test in tests if test.attribute == index]
        for test in tests:
            if test.attribute != index:
                is_complete = False
                self._report.add(
                    test.element,
                    f"this branch tests {quoted(self._attributes[test.attribute].name)}, but its"
                    f" siblings test {quoted(attribute.name)}; siblings must test one attribute",
                )
        self._check_duplicates(attribute, own)
        if attribute.kind != "nominal":
            self._check_pair(attribute, own, is_complete)
        elif is_complete and not self._domains.header.about.bare:
            self._check_cover(attribute, own)

    def _check_duplicates(self, attribute: Attribute, tests: list[_Test]) -> None:
        taken: dict[int | str, Element] = {}
        for test in tests:
            for key in test.values or [test.key]:
                if key in taken:
                    what = quoted(attribute.values[key]) if isinstance(key, int) else f"{key}="
                    self._report.add(
                        test.element,
                        f"{quoted(attribute.name)} has a second branch for {what} (the first is on"
                        f" line {line_of(taken[key])}); delete the duplicate",
                    )
                taken.setdefault(key, test.element)

    def _check_cover(self, attribute: Attribute, tests: list[_Test]) -> None:
        name, first = quoted(attribute.name), tests[0].element
        taken = {value for test in tests for value in test.values}
        if len(taken) < len(attribute.values):
            absent = listing(quoted(v) for i, v in enumerate(attribute.values) if i not in taken)
            self._report.add(first, f"{name} has no branch for {absent} here; add what is missing")
        elif len(tests) == 1 and len(attribute.values) > 1:
            self._report.add(first, f"this one branch takes every value of {name}; divide them")

    def _check_pair(self, attribute: Attribute, tests: list[_Test], is_complete: bool) -> None:
        first = tests[0]
        if [(t.key, t.threshold) for t in tests[1:]] == [(OPPOSITES[first.key], first.threshold)]:
            return
        name = quoted(attribute.name)
        threshold = spelling.write_measure(attribute, first.threshold)
        opposite = f'{OPPOSITES[first.key]}="{threshold}"'
        others = [test for test in tests if test.key != first.key]
        if not others and is_complete:
            self._report.add(first.element, f"{name} has no branch for {opposite} here; add it")
        for other in others:
            if (other.key, other.threshold) != (OPPOSITES[first.key], first.threshold):
                self._report.add(
                    first.element,
                    f'the thresholds of {name} do not pair: {first.key}="{threshold}" here, but'
                    f' {other.key}="{spelling.write_measure(attribute, other.threshold)}" on line'
                    f" {line_of(other.element)}; this branch needs one sibling, {opposite}",
                )
                return


def _siblings(tests: list[_Test], default: int | None) -> Siblings:
    first = tests[0]
    if first.key in NOMINAL_TESTS:
        groups = tuple(test.values for test in tests)
        return Siblings(SubsetSplit(first.attribute, groups, default), is_reversed=False)
    is_reversed = first.key in ("gt", "ge")
    if is_reversed and default is not None:
        default = 1 - default
    strict = first.key in ("lt", "ge")
    return Siblings(ThresholdSplit(first.attribute, first.threshold, strict, default), is_reversed)


class Outline(NamedTuple):
    """A document's nodes, numbered as in a `Tree`."""

    elements: list[Element]
    parents: list[int]
    splits: dict[int, Split]  # Where they are sound.
    leaves: list[int]


def walk(root: Element, branches: list[Element], domains: Domains) -> Outline:
    """`branches` are the root's children, without any header."""
    outline, report, reader = Outline([], [], {}, []), domains.report, SplitReader(domains)
    waiting = [(root, NO_NODE, 0)]
    while waiting:
        element, parent, depth = waiting.pop()
        node = len(outline.elements)
        outline.elements.append(element)
        outline.parents.append(parent)
        if not (len(element) if node else branches):
            outline.leaves.append(node)
            continue
        children = list(element) if node else branches
        if depth >= limits.DEPTH.most:
            raise limits.DEPTH.error(report.file, line_of(children[0]))
        if node + len(waiting) + len(children) >= limits.NODES.most:
            raise limits.NODES.error(report.file, line_of(element))
        _check_inner(element, report)
        if siblings := reader.read(children):
            outline.splits[node] = siblings.split
            if siblings.is_reversed:
                children = children[::-1]
        else:  # What a misplaced header holds is no branch.
            children = [child for child in children if child.tag != HEADER]
        waiting += [(child, node, depth + 1) for child in reversed(children)]
    return outline


def _check_inner(element: Element, report: Report) -> None:
    if label := own_text(element):
        message = f"the label {quoted(label)} stands beside branches; keep one or the other"
        report.add(element, message)
    for key in element.keys():  # noqa: SIM118  An element is no dict.
        if key in LEAF_KEYS:
            report.add(element, f"{key}= stands on leaves only, and this has branches; delete it")
