"""Classifying a record by walking the model's document with XPath."""

from functools import cache
from typing import Any, cast

import numpy as np
from lxml import etree

from treexml.data.attribute import MISSING
from treexml.data.dataset import Dataset
from treexml.data.notation import parse_date
from treexml.document.load import Document
from treexml.document.names import HEADER, escape_member, escape_value
from treexml.document.parse import Element
from treexml.document.spelling import SIGNS
from treexml.predict.walk import Answers, answers_of, records_of, walk

_NAMESPACE = "urn:treexml"
_BRANCHES = f"*[not(self::{HEADER})]"  # A setting in the header may be named like a test.
_BY_VALUE = _BRANCHES + (
    "[@value = $value or (@in and contains(concat(' ', normalize-space(@in), ' '), $member))]"
)


def _by_threshold(reader: str) -> str:
    """libxml2's number() is not correctly rounded, and records do hold the very thresholds."""
    tests = (
        f"(@{key} and $value {sign} exact:{reader}(string(@{key})))" for key, sign in SIGNS.items()
    )
    return f"{_BRANCHES}[{' or '.join(tests)}]"


class XPathPredictor:
    def __init__(self, document: Document) -> None:
        self._document, self._tree = document, document.tree
        number, date = cache(float), cache(parse_date)
        exact = {
            (_NAMESPACE, "number"): lambda _, text: number(text),
            (_NAMESPACE, "date"): lambda _, text: date(text),
        }
        options: Any = {"namespaces": {"exact": _NAMESPACE}, "extensions": exact}
        queries = {
            "nominal": _BY_VALUE,
            "numeric": _by_threshold("number"),
            "date": _by_threshold("date"),
        }
        self._queries = {
            kind: etree.XPath(query, smart_strings=False, regexp=False, **options)
            for kind, query in queries.items()
        }
        self._variables = cache(self._nominal_variables)

    def answers(self, data: Dataset) -> Answers:
        records = records_of(self._tree, data, np.arange(len(data)))
        return answers_of(self._tree, (walk(self._tree, each, self._choose) for each in records))

    def _choose(self, node: int, value: float) -> int | None:
        index = self._tree.splits[node].attribute
        kind, element = self._tree.attributes[index].kind, self._document.elements[node]
        if kind == "nominal" and value == MISSING:
            return None
        variables: Any = self._variables(index, value) if kind == "nominal" else {"value": value}
        found = cast(list[Element], self._queries[kind](element, **variables))
        return self._document.nodes[found[0]] if found else None

    def _nominal_variables(self, index: int, code: int) -> dict[str, str]:
        value = self._tree.attributes[index].values[code]
        return {"value": escape_value(value), "member": f" {escape_member(value)} "}
