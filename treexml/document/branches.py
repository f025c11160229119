"""Reading and checking the structure of a model's tree.

Each child element is a branch, and a set of siblings makes one split. `read_outline` visits them
all, and logs every fault that it finds. The contents of the leaves are left to `leaves`.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.labels import TextMatcher
from treexml.document.header import Header
from treexml.document.parse import Element, FaultLog, direct_text, line_of
from treexml.document.syntax import (
    ABSENT_GAP,
    HEADER_TAG,
    LEAF_KEYS,
    NOMINAL_KEYS,
    OPPOSITE_KEYS,
    SIGN_BY_KEY,
    TEST_KEYS,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
    expected_form,
    format_scalar,
    parse_scalar,
    unescape,
)
from treexml.errors import listing, quoted
from treexml.tree import NO_NODE, KnownSplit, Split, SubsetSplit, ThresholdSplit

_NON_SPLIT_KEYS = (*LEAF_KEYS, "note")
_THRESHOLD_KEYS = tuple(SIGN_BY_KEY)
_EXTRA_KEYS = ("missing", *_NON_SPLIT_KEYS)
_BRANCH_KEYS = frozenset([*TEST_KEYS, *_EXTRA_KEYS])
_ESCAPES = {"value": escape_value, "in": escape_member, "label": escape_label}

_Finder = Callable[[str], int | None]


class DomainLookup:
    """Finds a file's escaped names, values and labels in the domains of a header.

    With `from_data`, the header describes a data set, and texts match loosely, as those of a record
    would.
    """

    def __init__(self, header: Header, log: FaultLog, from_data: bool = False) -> None:
        self.header, self.log, self.from_data = header, log, from_data
        self.names = [attribute.name for attribute in header.attributes]
        self.find_attribute = self._finder(self.names, escape_name)
        self._value_finder = cache(self._make_value_finder)

    def _finder(self, texts: Sequence[str], escape: Callable[[str], str]) -> _Finder:
        if not self.from_data:
            return {escape(text): index for index, text in enumerate(texts)}.get
        matcher = TextMatcher(texts)
        return lambda escaped: matcher.find(unescape(escaped))

    def _make_value_finder(self, index: int, place: str) -> _Finder:
        return self._finder(self.header.attributes[index].values, _ESCAPES[place])

    def code(self, element: Element, index: int, place: str, escaped: str) -> int | None:
        """Return the code of a value of the attribute at `index`, or log a fault and return None.

        `place` says where the text stands, and so how it is escaped: "value", "in" or "label".
        """
        if (code := self._value_finder(index, place)(escaped)) is not None:
            return code
        attribute, value = self.header.attributes[index], quoted(unescape(escaped))
        problem = f"{value} is not a value"
        if place == "label":
            problem = f"the label {value} is not a class"
        known = f"{'in the data' if self.from_data else 'declared'}: {listing(attribute.values)}"
        otherwise = "correct it" if attribute.values else "list its values in the header"
        advice = self.log.suggest(escaped, map(_ESCAPES[place], attribute.values), otherwise)
        self.log.add(element, f"{problem} of {quoted(attribute.name)} ({known}){advice}")
        return None


class Outline(NamedTuple):
    """The structure of a document, with its nodes numbered as in a `Tree`."""

    elements: list[Element]
    parents: list[int]
    splits: dict[int, Split]  # Only for the nodes whose branches are valid.
    leaves: list[int]


def read_outline(root: Element, branches: list[Element], domains: DomainLookup) -> Outline:
    """Read the tree below `root`. `branches` are the root's children, without the header."""
    outline, log, reader = Outline([], [], {}, []), domains.log, _SplitReader(domains)
    stack = [(root, NO_NODE, 0)]
    while stack:
        element, parent, depth = stack.pop()
        node = len(outline.elements)
        outline.elements.append(element)
        outline.parents.append(parent)
        if not (len(element) if node else branches):
            outline.leaves.append(node)
            continue
        children = list(element) if node else branches
        if depth >= limits.DEPTH.maximum:
            raise limits.DEPTH.error(log.file, line_of(children[0]))
        if node + len(stack) + len(children) >= limits.NODES.maximum:
            raise limits.NODES.error(log.file, line_of(element))
        _check_inner(element, log)
        if siblings := reader.read(children):
            outline.splits[node] = siblings.split
            if siblings.is_reversed:
                children = children[::-1]
        else:  # Do not treat the contents of a misplaced header as branches.
            children = [child for child in children if child.tag != HEADER_TAG]
        stack += [(child, node, depth + 1) for child in reversed(children)]
    return outline


def _check_inner(element: Element, log: FaultLog) -> None:
    """Check that an inner node has nothing that belongs on a leaf."""
    if label := direct_text(element):
        message = f"the label {quoted(label)} stands beside branches; keep one or the other"
        log.add(element, message)
    for key in element.keys():  # noqa: SIM118  An element is no dict.
        if key in LEAF_KEYS:
            log.add(element, f"{key}= stands on leaves only, and this has branches; delete it")


class _ParsedSplit(NamedTuple):
    split: Split
    is_reversed: bool  # Whether the file has a threshold's high side, or known="false", first.


class _BranchTest(NamedTuple):
    """The test of one branch: value codes, a threshold, or whether the value is known."""

    element: Element
    attribute: int
    key: str
    values: tuple[int, ...] = ()
    threshold: float = 0.0
    is_known: bool = False
    absent: tuple[int, ...] = ()  # Those of `values` that follow an `ABSENT_GAP`.


class _SplitReader:
    """Converts sibling branches to a split. Its methods log a fault where they return None."""

    def __init__(self, domains: DomainLookup) -> None:
        self._domains, self._log = domains, domains.log
        self._attributes = domains.header.attributes
        self._testable = {i for i, a in enumerate(self._attributes) if a.kind != "string"}
        self._testable -= {domains.header.target}
        self._cache: dict[tuple[object, ...], _ParsedSplit] = {}  # Large trees repeat splits.

    def read(self, elements: list[Element]) -> _ParsedSplit | None:
        signature = tuple(
            [
                (e.tag, *[item for item in e.items() if item[0] not in _NON_SPLIT_KEYS])
                for e in elements
            ]
        )
        if signature in self._cache:
            return self._cache[signature]
        n_faults = len(self._log)
        tests = [test for element in elements if (test := self._read_test(element))]
        all_valid = len(tests) == len(elements)
        if tests:
            self._check_siblings(tests, all_valid)
        default = self._read_default(elements)
        # When checking against data, the log may not grow, because the first pass has already
        # logged the same fault. So that pass never makes a split.
        if not all_valid or len(self._log) > n_faults or self._domains.from_data:
            return None
        return self._cache.setdefault(signature, _make_split(tests, default))

    def _read_test(self, element: Element) -> _BranchTest | None:
        if (index := self._read_attribute(element)) is None:
            return None
        attribute = self._attributes[index]
        present_keys = element.keys()
        keys = [key for key in TEST_KEYS if key in present_keys]
        allowed = (*(NOMINAL_KEYS if attribute.kind == "nominal" else _THRESHOLD_KEYS), "known")
        if not _BRANCH_KEYS.issuperset(present_keys):
            self._log.check_xml_attributes(element, dict.fromkeys([*allowed, *_EXTRA_KEYS, *keys]))
        if len(keys) != 1 or keys[0] not in allowed:
            has = " and ".join(f"{key}=" for key in keys) or "no test"
            needs = " or ".join(f'{key}="..."' for key in allowed)
            self._log.add(
                element,
                f"this branch has {has}, but {quoted(attribute.name)} is {attribute.kind}; give it"
                f" one {needs}",
            )
            return None
        if keys[0] == "known":
            return self._read_known(element, index)
        if attribute.kind == "nominal":
            return self._read_values(element, index, keys[0])
        return self._read_threshold(element, index, keys[0])

    def _read_attribute(self, element: Element) -> int | None:
        domains = self._domains
        index = domains.find_attribute(element.tag)
        if index in self._testable and element.tag != HEADER_TAG:
            return index
        name = quoted(unescape(element.tag))
        where = "the data" if domains.from_data else "this model"
        if element.tag == HEADER_TAG:
            problem = "a header must be the first element in <root>, and the only one; move it"
        elif element.tag.startswith("{"):
            problem = f"{name} is in an XML namespace; delete the xmlns declaration"
        elif index is None:
            otherwise = f"use one of {listing(domains.names)}"
            advice = self._log.suggest(element.tag, map(escape_name, domains.names), otherwise)
            problem = f"{name} is not an attribute of {where}{advice}"
        elif index == domains.header.target:
            problem = f"{name} is the target of {where}, so no branch can test it"
        else:
            problem = f"{name} is text that {where} leaves out, so no branch can test it"
        self._log.add(element, problem)
        return None

    def _read_values(self, element: Element, index: int, key: str) -> _BranchTest | None:
        text = element.get(key, "")
        members = [text] if key == "value" else re.findall("[^ \t\r\n]+", text)
        if not members:
            name = quoted(self._attributes[index].name)
            self._log.add(element, f'in="" lists no value of {name}; add some')
            return None
        found = (self._domains.code(element, index, key, member) for member in members)
        codes = tuple(code for code in found if code is not None)
        if len(codes) < len(members):
            return None
        # Any other spacing is a person's layout, and means nothing.
        occurring, _, absent = (part.split(" ") for part in text.partition(ABSENT_GAP))
        is_marked = key == "in" and occurring + absent == members
        absent_codes = codes[len(occurring) :] if is_marked else ()
        return _BranchTest(element, index, key, values=codes, absent=absent_codes)

    def _read_known(self, element: Element, index: int) -> _BranchTest | None:
        if element.get("missing") == "true":
            self._log.add(element, 'known="false" takes the missing values here; delete missing=')
        is_known = self._log.read_flag(element, "known")
        if not is_known and element.get("known") != "false":
            return None
        return _BranchTest(element, index, "known", is_known=is_known)

    def _read_threshold(self, element: Element, index: int, key: str) -> _BranchTest | None:
        attribute, text = self._attributes[index], element.get(key, "")
        if (threshold := parse_scalar(attribute, text)) is not None:
            return _BranchTest(element, index, key, threshold=threshold)
        form = expected_form(attribute)
        message = f"the threshold {quoted(text)} of {quoted(attribute.name)} must be {form}"
        self._log.add(element, message)
        return None

    def _read_default(self, elements: list[Element]) -> int | None:
        """Return the position of the branch that takes missing values, if there is one."""
        defaults = [i for i, e in enumerate(elements) if self._log.read_flag(e, "missing")]
        for position in defaults[1:]:
            first = line_of(elements[defaults[0]])
            message = f"the branch on line {first} already takes the missing values; keep one"
            self._log.add(elements[position], message)
        return defaults[0] if defaults else None

    def _check_siblings(self, tests: list[_BranchTest], all_valid: bool) -> None:
        """Check that the valid tests form one split.

        Unless `all_valid`, a missing branch is not reported, since it is probably the invalid one.
        """
        tested = [test.attribute for test in tests]
        index = tested[0] if len(set(tested)) == 1 else Counter(tested).most_common(1)[0][0]
        attribute = self._attributes[index]
        matching = [test for test in tests if test.attribute == index]
        for test in tests:
            if test.attribute != index:
                all_valid = False
                self._log.add(
                    test.element,
                    f"this branch tests {quoted(self._attributes[test.attribute].name)}, but its"
                    f" siblings test {quoted(attribute.name)}; siblings must test one attribute",
                )
        if any(test.key == "known" for test in matching):
            self._check_known_pair(attribute, matching, all_valid)
            return
        self._check_duplicates(attribute, matching)
        if attribute.kind != "nominal":
            self._check_pair(attribute, matching, all_valid)
        elif all_valid and not self._domains.header.about.bare:
            self._check_coverage(attribute, matching)

    def _check_known_pair(
        self, attribute: Attribute, tests: list[_BranchTest], all_valid: bool
    ) -> None:
        """Check that the branches are known="true" and known="false", and no others."""
        name, asking = quoted(attribute.name), [test for test in tests if test.key == "known"]
        if len(asking) < len(tests):
            self._log.add(
                asking[0].element,
                f'known= cannot stand beside other tests of {name}; put those inside known="true",'
                ' with known="false" as its only sibling',
            )
            return
        for is_known, key in ((True, 'known="true"'), (False, 'known="false"')):
            found = [test.element for test in tests if test.is_known == is_known]
            if not found and all_valid:
                self._log.add(tests[0].element, f"{name} has no branch for {key} here; add it")
            for duplicate in found[1:]:
                self._log_duplicate(attribute, key, found[0], duplicate)

    def _log_duplicate(self, attribute: Attribute, what: str, first: Element, at: Element) -> None:
        self._log.add(
            at,
            f"{quoted(attribute.name)} has a second branch for {what} (the first is on line"
            f" {line_of(first)}); delete the duplicate",
        )

    def _check_duplicates(self, attribute: Attribute, tests: list[_BranchTest]) -> None:
        taken: dict[int | str, Element] = {}
        for test in tests:
            for key in test.values or [test.key]:
                if key in taken:
                    what = quoted(attribute.values[key]) if isinstance(key, int) else f"{key}="
                    self._log_duplicate(attribute, what, taken[key], test.element)
                taken.setdefault(key, test.element)

    def _check_coverage(self, attribute: Attribute, tests: list[_BranchTest]) -> None:
        """Check that every value of a nominal attribute has a branch."""
        name, first = quoted(attribute.name), tests[0].element
        taken = {value for test in tests for value in test.values}
        if len(taken) < len(attribute.values):
            absent = listing(quoted(v) for i, v in enumerate(attribute.values) if i not in taken)
            self._log.add(first, f"{name} has no branch for {absent} here; add what is missing")
        elif len(tests) == 1 and len(attribute.values) > 1:
            self._log.add(first, f"this one branch takes every value of {name}; divide them")

    def _check_pair(self, attribute: Attribute, tests: list[_BranchTest], all_valid: bool) -> None:
        """Check that the branches are the two sides of one threshold."""
        first = tests[0]
        if [(t.key, t.threshold) for t in tests[1:]] == [
            (OPPOSITE_KEYS[first.key], first.threshold)
        ]:
            return
        name = quoted(attribute.name)
        threshold = format_scalar(attribute, first.threshold)
        opposite = f'{OPPOSITE_KEYS[first.key]}="{threshold}"'
        others = [test for test in tests if test.key != first.key]
        if not others and all_valid:
            self._log.add(first.element, f"{name} has no branch for {opposite} here; add it")
        for other in others:
            if (other.key, other.threshold) != (OPPOSITE_KEYS[first.key], first.threshold):
                self._log.add(
                    first.element,
                    f'the thresholds of {name} do not pair: {first.key}="{threshold}" here, but'
                    f' {other.key}="{format_scalar(attribute, other.threshold)}" on line'
                    f" {line_of(other.element)}; this branch needs one sibling, {opposite}",
                )
                return


def _make_split(tests: list[_BranchTest], default: int | None) -> _ParsedSplit:
    first = tests[0]
    if first.key == "known":
        return _ParsedSplit(KnownSplit(first.attribute), is_reversed=not first.is_known)
    if first.key in NOMINAL_KEYS:
        groups = tuple(test.values for test in tests)
        marked = [test.absent for test in tests if test.absent]
        absent = frozenset(marked[0] if len(marked) == 1 else ())
        return _ParsedSplit(
            SubsetSplit(first.attribute, groups, default, absent), is_reversed=False
        )
    is_reversed = first.key in ("gt", "ge")
    if is_reversed and default is not None:
        default = 1 - default
    strict = first.key in ("lt", "ge")
    return _ParsedSplit(
        ThresholdSplit(first.attribute, first.threshold, strict, default), is_reversed
    )
