"""The rules that XSD 1.0 cannot state, as XPath 2.0 tests on any node for XSD 1.1."""

import re
from collections.abc import Iterable, Sequence

from treexml.data.attribute import Attribute
from treexml.document.names import HEADER, escape_label, escape_name
from treexml.tree import TIE

HEADER_FIRST = f"empty(*[position() gt 1][self::{HEADER}])"
_BRANCHES = f"*[not(self::{HEADER})]"
_LABEL = "normalize-space(string-join(text(), ''))"
_COUNTS = (
    "(for $c in tokenize(string-join(for $n in data(@counts) return string($n), ' '), ' +')"
    " return number($c))"
)


def _sequence(texts: Iterable[str]) -> str:
    return "(" + ", ".join("'" + text.replace("'", "''") + "'" for text in texts) + ")"


def _leads(weight: str, n_classes: int, label: str, classes: str) -> str:
    """Whether `label` is the first of the heaviest classes, if any has weight. $k is a class."""
    weights = f"(for $k in 1 to {n_classes} return {weight})"
    return (
        f"(every $all in sum({weights}), $most in max({weights}) satisfies $all eq 0 or {label} ="
        f" subsequence({classes}, min(for $k in 1 to {n_classes} return"
        f" if (({weight}) ge $most - {TIE:f} * $all) then $k else ()), 1))"
    )


def assertions(features: Sequence[Attribute], labels: Sequence[str], partial: bool) -> list[str]:
    classes = _sequence(re.sub("[ \t\r\n]+", " ", escape_label(label)) for label in labels)
    first, n = f"name({_BRANCHES}[1])", len(labels)
    members = (
        "(for $v in */@value return replace(string($v), ' ', '_x0020_'),"
        " for $m in data(*/@in) return tokenize(string($m), ' +'))"
    )
    below = (
        f"sum(.//*[@counts]/{_COUNTS}[$k])"
        f" + count(.//*[@value or @in or @le or @gt][not(* or @counts)][{_LABEL} = {classes}[$k]])"
    )
    empty_leaves = f"*[@counts][sum({_COUNTS}) eq 0]"
    tests = [
        f"every $branch in {_BRANCHES} satisfies name($branch) eq {first}",
        f"if ({_BRANCHES}) then {_LABEL} eq '' and not(@counts) else {_LABEL} = {classes}",
        f"empty(*[@le or @gt]) or (count({_BRANCHES}) eq 2 and */@le = */@gt)",
        f"count({members}) eq count(distinct-values({members}))",
        f"empty(@counts) or {_leads(f'{_COUNTS}[$k]', n, _LABEL, classes)}",
        f"every $leaf in {empty_leaves} satisfies {_leads(below, n, f'$leaf/{_LABEL}', classes)}",
    ]
    if not partial:
        names = _sequence(escape_name(feature.name) for feature in features)
        sizes = ", ".join(str(len(feature.values)) for feature in features)
        size = f"(for $i in index-of({names}, {first}) return ({sizes})[$i])"
        tests.append(f"empty(*[@value or @in]) or count({members}) = {size}")
    return tests
