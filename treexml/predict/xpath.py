"""The XPath predictor, which classifies a record by querying the model's XML document.

At each node, one XPath query selects the child element whose test the record's value passes.
"""

from functools import cache
from typing import Any, cast

from lxml import etree

from treexml.data.dataset import Dataset
from treexml.data.notation import parse_date
from treexml.document.load import Document
from treexml.document.parse import Element
from treexml.document.syntax import HEADER_TAG, SIGN_BY_KEY, escape_member, escape_value
from treexml.predict.walk import Answers, collect_answers, iter_records, walk
from treexml.tree import KnownSplit

_NAMESPACE = "urn:treexml"
_BRANCHES = f"*[not(self::{HEADER_TAG})]"  # The header may have keys named like tests.
_NOMINAL_QUERY = _BRANCHES + (
    "[@value = $value or (@in and contains(concat(' ', normalize-space(@in), ' '), $member))]"
)


def _threshold_query(reader: str) -> str:
    """Return the query for a numeric or date split. `reader` names our function that parses it.

    libxml2's own number() is not correctly rounded, which matters because records often hold
    exactly the threshold.
    """
    tests = (
        f"(@{key} and $value {sign} exact:{reader}(string(@{key})))"
        for key, sign in SIGN_BY_KEY.items()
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
            "known": f"{_BRANCHES}[@known = string($is_known)]",
            "nominal": _NOMINAL_QUERY,
            "numeric": _threshold_query("number"),
            "date": _threshold_query("date"),
        }
        self._queries = {
            kind: etree.XPath(query, smart_strings=False, regexp=False, **options)
            for kind, query in queries.items()
        }
        self._variables = cache(self._nominal_variables)

    def answers(self, data: Dataset) -> Answers:
        records = iter_records(self._tree, data)
        return collect_answers(
            self._tree, (walk(self._tree, record, self._choose) for record in records)
        )

    def _choose(self, node: int, value: float) -> int | None:
        """Return the child that a value leads to, or None if no branch takes it."""
        split, element = self._tree.splits[node], self._document.elements[node]
        kind: str = self._tree.attributes[split.attribute].kind
        variables: Any = {"value": value}
        if isinstance(split, KnownSplit):
            kind, variables = "known", {"is_known": split.branch(value) == 0}
        elif kind == "nominal":
            if value < 0:  # It is missing or unseen.
                return None
            variables = self._variables(split.attribute, value)
        found = cast(list[Element], self._queries[kind](element, **variables))
        return self._document.nodes[found[0]] if found else None

    def _nominal_variables(self, index: int, code: int) -> dict[str, str]:
        value = self._tree.attributes[index].values[code]
        return {"value": escape_value(value), "member": f" {escape_member(value)} "}
