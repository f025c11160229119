"""The rules that XSD 1.0 cannot state, as XPath 2.0 tests for XSD 1.1."""

import re
from collections.abc import Iterable, Sequence

from treexml.data.attribute import Attribute
from treexml.document.names import HEADER, escape_label, escape_name
from treexml.document.spelling import SUM_TOLERANCE, TESTS, WEIGHT
from treexml.tree import TIE

_BRANCHES = f"*[not(self::{HEADER})]"
_LABEL = "normalize-space(string-join(text(), ''))"
_LEAVES = f"descendant::*[{' or '.join(f'@{key}' for key in TESTS)}][not(*)]"


def _numbers(attribute: str) -> str:
    """The numbers of a list, whether the checker hands it over typed or as one text."""
    joined = f"string-join(for $n in data({attribute}) return string($n), ' ')"
    return f"(for $c in tokenize({joined}, ' +') return number($c))"


def _sequence(texts: Iterable[str]) -> str:
    return "(" + ", ".join("'" + text.replace("'", "''") + "'" for text in texts) + ")"


def _classes(target: Attribute) -> str:
    return _sequence(re.sub("[ \t\r\n]+", " ", escape_label(label)) for label in target.values)


def node_assertions(features: Sequence[Attribute], target: Attribute, partial: bool) -> list[str]:
    """What holds of every node and its children. In a `partial` tree, values may lack branches."""
    first = f"name({_BRANCHES}[1])"
    members = (
        "(for $v in */@value return replace(string($v), ' ', '_x0020_'),"
        " for $m in data(*/@in) return tokenize(string($m), ' +'))"
    )
    is_answer = f"{_LABEL} = {_classes(target)}"
    if not target.values:
        is_answer = f"matches({_LABEL}, '^-?{WEIGHT}$')"
    tests = [
        f"every $branch in {_BRANCHES} satisfies name($branch) eq {first}",
        f"if ({_BRANCHES}) then {_LABEL} eq '' and not(@counts or @p or @sd) else {is_answer}",
        f"empty(*[@le or @gt or @lt or @ge])"
        f" or (count({_BRANCHES}) eq 2 and (*/@le = */@gt or */@lt = */@ge))",
        f"count({members}) eq count(distinct-values({members}))",
        f"count({_BRANCHES}[string(@missing) eq 'true']) le 1",
        f"empty(@p) or abs(sum({_numbers('@p')}) - 1) le {SUM_TOLERANCE:f}",
    ]
    if not partial:
        names = _sequence(escape_name(feature.name) for feature in features)
        sizes = ", ".join(str(len(feature.values)) for feature in features)
        size = f"(for $i in index-of({names}, {first}) return ({sizes})[$i])"
        tests.append(f"empty(*[@value or @in]) or count({members}) = {size}")
    return tests


def root_assertions(target: Attribute) -> list[str]:
    """What needs the header, or the whole tree. Labels that follow costs are left to `validate`."""
    tests = [
        f"empty(*[position() gt 1][self::{HEADER}])",
        f"string({HEADER}[1]/@version) eq '1' or empty({_LEAVES}[@counts])"
        f" or empty({_LEAVES}[not(@counts)])",
    ]
    if not target.values:
        return tests
    counts, classes = _numbers("@counts"), _classes(target)
    own = f"{_numbers('if ($leaf/@p) then $leaf/@p else $leaf/@counts')}[$k]"
    parents = (
        f"sum($leaf/../{_LEAVES}[@counts]/{counts}[$k])"
        f" + count($leaf/../{_LEAVES}[not(@counts)][{_LABEL} = {classes}[$k]])"
    )
    return [
        *tests,
        f"exists({HEADER}/cost) or (every $leaf in descendant-or-self::*[@counts or @p]"
        f" satisfies {_leads(own, target)})",
        f"exists(({HEADER}/cost, .//@p)) or (every $leaf in {_LEAVES}[@counts][sum({counts}) eq 0]"
        f" satisfies {_leads(parents, target)})",
    ]


def _leads(weight: str, target: Attribute) -> str:
    """Whether the label of $leaf ties with the heaviest class. `weight` is that of class $k."""
    weights = f"(for $k in 1 to {len(target.values)} return {weight})"
    return (
        f"(every $all in sum({weights}), $most in max({weights}),"
        f" $k in index-of({_classes(target)}, $leaf/{_LABEL})"
        f" satisfies ({weight}) ge $most - {TIE:f} * $all)"
    )
