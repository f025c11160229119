"""Classifying a record by walking the model's document with XPath."""

from collections.abc import Iterator
from functools import cache
from typing import Any, cast

import numpy as np
from lxml import etree

from treexml.data.dataset import Array, Dataset
from treexml.data.notation.canonical import parse_date
from treexml.document.load import Document
from treexml.document.names import escape_member, escape_value
from treexml.document.parse import Element

Reached = list[tuple[int, float]]  # Leaves, each with the part of the record that gets there.

_BY_VALUE = (
    "*[@value = $value or (@in and contains(concat(' ', normalize-space(@in), ' '), $member))]"
)
# libxml2's number() is not correctly rounded, and thresholds are values that records do hold.
_BY_THRESHOLD = (
    "*[(@le and $value <= exact:{0}(string(@le))) or (@gt and $value > exact:{0}(string(@gt)))]"
)


class XPathPredictor:
    def __init__(self, document: Document) -> None:
        self._document = document
        number, date = cache(float), cache(parse_date)
        exact: Any = {
            ("urn:treexml", "numeric"): lambda _, text: number(text),
            ("urn:treexml", "date"): lambda _, text: date(text),
        }
        options: Any = {"namespaces": {"exact": "urn:treexml"}, "extensions": exact}
        self._queries = {
            kind: etree.XPath(query, smart_strings=False, regexp=False, **options)
            for kind, query in (
                ("nominal", _BY_VALUE),
                ("numeric", _BY_THRESHOLD.format("numeric")),
                ("date", _BY_THRESHOLD.format("date")),
            )
        }
        self._variables = cache(self._nominal_variables)

    def _nominal_variables(self, attribute: int, code: int) -> dict[str, str]:
        value = self._document.tree.attributes[attribute].values[code]
        return {"value": escape_value(value), "member": f" {escape_member(value)} "}

    def _matching(self, element: Element, attribute: int, value: float) -> list[Element]:
        kind = self._document.tree.attributes[attribute].kind
        if kind != "nominal":
            return cast(list[Element], self._queries[kind](element, value=value))
        if value < 0:
            return []
        return cast(
            list[Element], self._queries[kind](element, **self._variables(attribute, value))
        )

    def reach(self, record: dict[int, float]) -> Reached:
        """The leaves that a record reaches, in document order."""
        document, tree = self._document, self._document.tree
        reached, waiting = [], [(0, 1.0)]
        while waiting:
            node, weight = waiting.pop()
            if not (children := tree.children[node]):
                reached.append((node, weight))
                continue
            attribute = tree.old_conditions[children[0]].attribute
            if found := self._matching(document.elements[node], attribute, record[attribute]):
                waiting.append((document.nodes[found[0]], weight))
            else:
                shares = ((child, float(tree.shares[child])) for child in reversed(children))
                waiting += [(child, weight * share) for child, share in shares if share]
        return reached

    def walks(self, data: Dataset) -> Iterator[Reached]:
        tested = self._document.tree.tested
        for start in range(0, len(data), 2**10):
            columns = {index: data.array(index, start, start + 2**10).tolist() for index in tested}
            for row in range(min(2**10, len(data) - start)):
                yield self.reach({index: column[row] for index, column in columns.items()})

    def probabilities(self, data: Dataset) -> Array:
        tree = self._document.tree
        found = np.zeros((len(data), len(tree.classes)))
        for row, reached in zip(found, self.walks(data), strict=True):
            for leaf, weight in reached:
                row += weight * tree.answers[leaf]
        return found

    def paths(self, data: Dataset) -> list[str]:
        """For each row, one XPath that selects its leaves.

        Where there are several, each carries its weight as a predicate that is always true.
        """
        locate = cache(self._document.locate)
        return [
            locate(reached[0][0])
            if len(reached) == 1
            else " | ".join(f"{locate(leaf)}['weight {weight:.6g}']" for leaf, weight in reached)
            for reached in self.walks(data)
        ]
