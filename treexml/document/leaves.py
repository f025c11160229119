"""Reading what each leaf states."""

from typing import NamedTuple

from treexml.document import spelling
from treexml.document.domains import Domains
from treexml.document.parse import Element
from treexml.document.report import own_text
from treexml.errors import counted, listing, quoted


class Leaf(NamedTuple):
    """The arguments of `TreeBuilder.leaf`. Each is None where it is absent or at fault."""

    counts: list[float] | None = None
    answer: list[float] | None = None
    label: int | None = None
    deviation: float | None = None


class LeafReader:
    def __init__(self, domains: Domains, target: int) -> None:
        self._domains, self._report, self._header = domains, domains.report, domains.header
        self._index, self._target = target, domains.header.attributes[target]
        self._sound: dict[tuple[str | None, ...], Leaf] = {}  # A large tree repeats its leaves.

    def read(self, element: Element) -> Leaf:
        stated = element.get("counts"), element.get("p"), element.get("sd"), own_text(element)
        if stated in self._sound:
            return self._sound[stated]
        n_faults, leaf = len(self._report), self._read(element)
        if len(self._report) == n_faults:
            self._sound[stated] = leaf
        return leaf

    def _read(self, element: Element) -> Leaf:
        if self._header.about.bare:
            for key in spelling.LEAF_KEYS:
                self._refuse(element, key, "needs a header to say what it means; restore that, or")
            return Leaf(label=self.label(element))
        if self._target.kind == "numeric":
            return self._number_leaf(element)
        self._refuse(element, "sd", "suits a numeric target only;")
        return Leaf(self._per_class(element, "counts"), self._p(element), self.label(element))

    def label(self, element: Element) -> int | None:
        if label := own_text(element):
            return self._domains.code(element, self._index, "label", label)
        self._report.add(element, "this branch has neither a label nor branches; give it a class")
        return None

    def _add(self, element: Element, key: str, problem: str) -> None:
        self._report.add(element, f"{key}={quoted(element.get(key, ''))} {problem}")

    def _refuse(self, element: Element, key: str, reason: str) -> None:
        if element.get(key) is not None:
            self._add(element, key, f"{reason} delete {key}=")

    def _per_class(self, element: Element, key: str) -> list[float] | None:
        classes = self._target.values
        if (text := element.get(key)) is None:
            return None
        if numbers := spelling.read_weights(text, len(classes)):
            return numbers
        if not spelling.WEIGHTS.fullmatch(text):
            problem = "must be plain numbers, 0 or more, with spaces between them"
        elif (found := len(text.split())) != len(classes):
            problem = f"has {counted(found, 'number')}; give one per class ({listing(classes)})"
        else:
            problem = "is too large to add up; scale it down"
        self._add(element, key, problem)
        return None

    def _p(self, element: Element) -> list[float] | None:
        probabilities = self._per_class(element, "p")
        if probabilities and abs(sum(probabilities) - 1) > spelling.SUM_TOLERANCE:
            self._add(element, "p", f"adds up to {sum(probabilities):.7g}; make that 1")
            return None
        return probabilities

    def _number_leaf(self, element: Element) -> Leaf:
        self._refuse(element, "p", "suits classes only, and the target is a number;")
        text = own_text(element)
        number = spelling.read_measure(self._target, text)
        if number is None:
            has = f"the text {quoted(text)}" if text else "neither a number nor branches"
            form = spelling.measure_form(self._target)
            self._report.add(element, f"this branch has {has}; give it {form}")
        deviation = self._single(element, "sd")
        return Leaf(
            counts=self._single(element, "counts"),
            answer=None if number is None else [number],
            deviation=deviation[0] if deviation else None,
        )

    def _single(self, element: Element, key: str) -> list[float] | None:
        if (text := element.get(key)) is None:
            return None
        if not (numbers := spelling.read_weights(text, 1)):
            self._add(element, key, "must be one plain number, 0 or more")
        return numbers
