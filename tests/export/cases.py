"""Models, each with the records that an export is most likely to get wrong."""

import itertools
import math
import random
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple

import pytest

import treexml
from tests.helpers import SAMPLES, load_text, quote, read_text
from treexml.data.attribute import Attribute
from treexml.data.notation import format_number
from treexml.tree import ROOT, About, ThresholdSplit, TreeBuilder

AWKWARD = [
    *("it's", 'say "hi"', "back\\slash", "ends\\", "天气", "a b", " a b ", "Case", "case", "?"),
    *(
        "<&>",
        "]]>",
        "two\nlines",
        "tab\t",
        "'); DROP TABLE records; --",
        "`tick`",
        "%s",
        "{{steps}}",
    ),
    *("${env:HOME}", "</script><img src=x onerror=alert(1)>", "_x0041_", "😀", "1", "NULL"),
]


class Case(NamedTuple):
    model: treexml.Model
    records: list[dict]
    as_text: bool = False

    def kinds(self):
        kinds = {attribute.name: attribute.kind for attribute in self.model.attributes}
        return {name: "nominal" if self.as_text else kinds[name] for name in self.records[0]}


def to_iso(value):
    """Write a datetime in ISO 8601, and leave any other value as it is."""
    return value.isoformat() if isinstance(value, datetime) else value


def _model(attributes, branches, classes=("a", "b", "c"), header="", costs="", version=2):
    """Load a model from its branches' XML. `classes` is a list of labels, or "numeric"."""
    declared = "".join(
        f'<attribute name="{name}" type="{kind if isinstance(kind, str) else "nominal"}">'
        + "".join(f"<value>{value}</value>" for value in kind if not isinstance(kind, str))
        + "</attribute>"
        for name, kind in (attributes | {"class": classes}).items()
    )
    opening = f'<treexml-model version="{version}" target="class" {header}>'
    return load_text(f"<root>{opening}{declared}{costs}</treexml-model>{branches}</root>")


def _every(**columns):
    return [dict(zip(columns, row, strict=True)) for row in itertools.product(*columns.values())]


def _chain(name, limits):
    """Write one leaf per limit. The classes take turns, so a neighbouring leaf is wrong."""
    leaves = [f'<{name} le="{limit}">{"abc"[i % 3]}</{name}>' for i, limit in enumerate(limits)]
    opened = "".join(f'{leaf}<{name} gt="{t}">' for leaf, t in zip(leaves, limits, strict=True))
    return opened + "abc"[len(limits) % 3] + f"</{name}>" * len(limits)


def missing_and_unseen():
    data = treexml.read(SAMPLES / "loans.arff")
    names, chance = [a.name for a in data.attributes[:-1]], random.Random(1)
    rows = itertools.islice(zip(*map(data.column, names), strict=True), 150)
    records = [dict(zip(names, row, strict=True)) for row in rows]
    for record in records[50:]:
        for name in chance.sample(names, chance.randrange(len(names) + 1)):
            record[name] = (
                "unheard of" if isinstance(record[name], str) and chance.random() < 0.5 else None
            )
    return Case(treexml.build(data), records)


def thresholds():
    chance = random.Random(2)
    limits = {round(chance.gauss(0, 3), 4) for _ in range(40)} | {
        chance.random() for _ in range(20)
    }
    limits |= {0.0, -1.0, 1.0, 0.5, 1e-7, 1e-300, -1e300, 1e22, 1e23, 2.0**53, 0.1 + 0.2}
    texts = [format_number(limit) for limit in sorted(limits)]
    near = [math.nextafter(t, end) for t in limits if t for end in (-math.inf, t, math.inf)]
    return Case(_model({"x": "numeric"}, _chain("x", texts)), _every(x=[*near, 0.0, -0.0, None]))


def dates():
    limits = ["1969-12-31T23:59:59Z", "2024-02-29T00:00:00Z", "2024-03-31T02:30:00.9996Z"]
    moments = [datetime.fromisoformat(limit) for limit in limits]
    steps = [timedelta(microseconds=n) for n in (-1, 0, 1, 3600_000000, -3600_000000)]
    records = _every(
        day=[*(m + s for m in moments for s in steps), datetime(1900, 1, 1, tzinfo=UTC), None]
    )
    return Case(_model({"day": "date"}, _chain("day", limits)), records)


def measures_as_text():
    """Numbers and dates as text, as in a table that was imported from CSV without types."""
    numbers = f'<day gt="2024-02-29T00:00:00Z">{_chain("x", ["-0.561", "0.561", "1000"])}</day>'
    branches = f'<day le="2024-02-29T00:00:00Z">c</day>{numbers}'
    days = ["2024-02-29", "2024-03-01", "2024-02-29 00:01", "2024-02-29T01:00:00+01:00"]
    days += [
        "2024-02-28T23:30:00-01:00",
        "2024-02-29T00:00:00.5Z",
        "2024-02-29T02:00+01:00",
        "",
        "?",
        "NA",
    ]
    texts = ["0.561", "0.5610", "0.562", "-.5", "+7", "1e3", "1.1E+3", "-1e-2", "", "?", "NaN"]
    records = _every(day=days, x=["0"]) + _every(day=["2025-01-01"], x=texts)
    return Case(_model({"day": "date", "x": "numeric"}, branches), records, as_text=True)


def ties_empty_leaves_and_groups():
    branches = """
        <u in="p r"><v value="y" counts="0 2 2">b</v><v value="n" counts="0 0 0">b</v></u>
        <u value="q"><v value="y" counts="3 0 0">a</v><v value="n" counts="0 0 3">c</v></u>
        <u value="s"><v value="y" counts="0 0 0">c</v><v value="n" counts="0 0 0">c</v></u>
        <u value="t"><v value="y" counts="0 1 0">b</v><v value="n" counts="0 0 1.0000003">c</v></u>
    """
    model = _model({"u": list("pqrst"), "v": list("yn")}, branches)
    return Case(model, _every(u=[*"pqrstz", None], v=[*"ynz", None]))


def two_tied_classes():
    branches = '<v value="y" counts="0 2">a</v><v value="n" counts="2 0">z</v>'
    return Case(_model({"v": list("yn")}, branches, ("z", "a")), _every(v=["y", "n", None]))


def single_leaf():
    return Case(
        treexml.build(read_text("x,class\n1,b\n1,a\n1,a\n", "t.csv")), _every(x=[1.0, None])
    )


def single_class():
    return Case(
        _model({"x": "numeric"}, '<x le="1">a</x><x gt="1">a</x>', ["a"]), _every(x=[1.0, None])
    )


def awkward_text():
    names = ['a "b" `c`', "it's\\", "天气 %s", "select"]
    labels = ["o'clock", 'a "b"\\', "是", "<b>&", "$x"]
    chance, domain = random.Random(3), ",".join(map(quote, AWKWARD))
    header = "".join(f"@attribute {quote(name)} {{{domain}}}\n" for name in names)
    header += f"@attribute '类 别' {{{','.join(map(quote, labels))}}}\n@data\n"
    rows = [[chance.choice(AWKWARD) for _ in names] for _ in range(120)]
    body = "".join(",".join(map(quote, [*row, chance.choice(labels)])) + "\n" for row in rows)
    model = treexml.build(read_text(header + body), algorithm="id3")
    return Case(model, [dict(zip(names, row, strict=True)) for row in [*rows, [None] * 4]])


def loose_spellings():
    domain = ["TRUE", "1", "2.5", "Ab", "aB"]
    branches = "".join(f'<v value="{v}">{"abcab"[i]}</v>' for i, v in enumerate(domain))
    texts = [*domain, "true", " True ", "1.0", " 2.5", "ab", "AB", "", "?", "3"]
    return Case(_model({"v": domain}, branches), _every(v=texts))


def bare_with_gaps():
    model = load_text("""<root>
        <u value="p"><v value="x">a</v><v value="y">b</v></u>
        <u value="q"><v value="y">a</v><v value="z">c</v></u></root>""")
    return Case(model, _every(u=["p", "q", None], v=[*"xyz", None]))


def strict_thresholds():
    branches = """
        <x lt="0"><day lt="2024-02-29T00:00:00Z">a</day><day ge="2024-02-29T00:00:00Z">b</day></x>
        <x ge="0"><x ge="0.1"><x le="0.1">a</x><x gt="0.1"><x lt="18">b</x><x ge="18">c</x></x></x>
          <x lt="0.1">c</x></x>
    """
    near = [math.nextafter(t, end) for t in (0.1, 18.0) for end in (-math.inf, t, math.inf)]
    days = [datetime(2024, 2, 29, tzinfo=UTC) + timedelta(microseconds=n) for n in (-1, 0, 1)]
    records = _every(x=[*near, 0.0, -0.0, None], day=days[:1]) + _every(x=[-1e-300], day=days)
    return Case(_model({"x": "numeric", "day": "date"}, branches), records)


_MIXED = {"u": list("pqr"), "x": "numeric", "y": "numeric"}
_MIXED_RECORDS = _every(u=[*"pqrz", None], x=[1.0, 5.0, None], y=[0.0, 7.0, None])
_WITH_DEFAULTS = """
    <u value="p"><x le="1" counts="6 1 0">a</x><x gt="1" missing="true">
      <y le="0" counts="0 3 1">b</y><y gt="0" counts="0 1 5">c</y></x></u>
    <u in="q r"><y lt="7"><u in="p q" counts="1 4 0">b</u><u value="r" missing="true" counts="0 0 0">b</u></y>
      <y ge="7" counts="3 0 4">c</y></u>
"""  # noqa: E501


def default_branches():
    return Case(_model(_MIXED, _WITH_DEFAULTS), _MIXED_RECORDS)


def stops_at_missing():
    return Case(_model(_MIXED, _WITH_DEFAULTS, header='missing="stop"'), _MIXED_RECORDS)


def stated_probabilities_and_notes():
    """Some leaves choose the later of two tied classes. One of them gets all that is missing."""
    branches = """
        <u value="p" note="agreed on 3 May */ -- &#10;'); &lt;b&gt;\\u000a &quot;">
          <x le="1" counts="6 1 0" p="0.7 0.2 0.1">a</x>
          <x gt="1" counts="9 0 0" p="0 0 1" note="overridden">c</x></u>
        <u value="q"><y le="0" counts="2 2 0">b</y><y gt="0" counts="0 0 0" p="0 0.5 0.5">c</y></u>
        <u value="r" counts="1 0 1" p="0.333333 0.333333 0.333334">c</u>
    """
    return Case(_model(_MIXED, branches, header='note="a remark"'), _MIXED_RECORDS)


def costs():
    listed = """<cost actual="c" predicted="a">10</cost><cost actual="c" predicted="b">2.5</cost>
        <cost actual="b" predicted="a">0</cost>"""
    branches = """
        <u value="p"><x le="1" counts="20 0 1">a</x><x gt="1" counts="4 0 1">c</x></u>
        <u value="q"><y le="0" counts="0 9 1">b</y><y gt="0" counts="10 0 1">c</y></u>
        <u value="r" counts="30 40 0">a</u>
    """
    return Case(_model(_MIXED, branches, costs=listed), _MIXED_RECORDS)


def _numbers(values, header=""):
    branches = """
        <u value="p"><x le="1" counts="6" sd="0.5">{}</x><x gt="1" missing="true">
          <y lt="7" counts="2.5" sd="0">{}</y><y ge="7" counts="4">{}</y></x></u>
        <u in="q r"><y le="0" counts="0">{}</y><y gt="0" counts="9" sd="12">{}</y></u>
    """
    return Case(_model(_MIXED, branches.format(*values), "numeric", header), _MIXED_RECORDS)


def numeric_target():
    return _numbers(["19.93", "-4", "0", "0.0001", "250.5"])


def prices_that_stop():
    prices = [f"1000000000.{cents:02}" for cents in (1, 2, 7, 50, 99)]
    return _numbers(prices, 'missing="stop"')


def single_number():
    return Case(_model({"x": "numeric"}, "-2.5", "numeric"), _every(x=[1.0, None]))


_KNOWN = """
    <u known="true">
      <u value="p"><x known="true" counts="5 1 0">a</x><x known="false" counts="0 0 3">c</x></u>
      <u in="q r"><y le="0" counts="0 4 1">b</y><y gt="0">
        <y known="true" counts="1 0 2">c</y><y known="false" counts="3 0 0">a</y></y></u></u>
    <u known="false"><x le="1" counts="0 2 0">b</x><x gt="1">
      <u known="true" counts="0 0 1">c</u><u known="false" counts="4 0 1">a</u></x></u>
"""


def known_splits():
    """An unseen label is there, and then has no branch. Some leaves cannot be reached."""
    return Case(_model(_MIXED, _KNOWN, version=3), _MIXED_RECORDS)


def known_splits_that_stop():
    return Case(_model(_MIXED, _KNOWN, header='missing="stop"', version=3), _MIXED_RECORDS)


def bare_format_3():
    model = load_text("""<root>
        <pet known="true"><u value="p" fixed="true">a</u><u value="q">b</u></pet>
        <pet known="false">c</pet></root>""")
    return Case(model, _every(pet=["dog", "NA", "", None], u=[*"pqz", None]))


_FIXED = """
    <u value="p"><x le="1" counts="20 1 0" fixed="true">c</x><x gt="1" counts="4 0 1">a</x></u>
    <u value="q"><y le="0" counts="0 9 1">b</y><y gt="0" counts="0 0 0" fixed="true">a</y></u>
    <u value="r" counts="3 4 0" p="0.4 0.5 0.1" fixed="true">c</u>
"""


def fixed_leaves():
    """For a record without `x`, the votes say c, though a is by far the most probable."""
    return Case(_model(_MIXED, _FIXED, version=3), _MIXED_RECORDS)


def fixed_leaves_with_costs_and_stops():
    listed = '<cost actual="a" predicted="c">2</cost>'
    model = _model(_MIXED, _FIXED, header='missing="stop"', costs=listed, version=3)
    return Case(model, _MIXED_RECORDS)


def amounts():
    """A monotone rent with a fixed leaf and a mean, from a share and a price that are text."""
    price = Attribute("price", "numeric", notation="decimal-point", unit="$")
    target = Attribute("rent", "numeric", unit="€")
    builder = TreeBuilder([Attribute("share", "numeric", unit="%"), price, target], 2)
    low, high = builder.split(ROOT, ThresholdSplit(0, 0.0948))
    cheap, dear = builder.split(high, ThresholdSplit(1, 1250))
    builder.leaf(low, counts=[5], answer=[100], mean=180.5, fixed=True)
    builder.leaf(cheap, counts=[3], answer=[210], mean=205, deviation=4)
    builder.leaf(dear, counts=[2], answer=[300])
    model = treexml.Model(builder.build(About(version=3, monotone={0: "up"})))
    records = _every(share=["9.48%", "9.49 %", "0.1", None], price=["$1,250", "1250.01", None])
    return Case(model, records, as_text=True)


def rare_classes():
    """Each leaf has few of the many classes."""
    target = Attribute("class", "nominal", tuple(f"k{k}" for k in range(30)))
    builder, node = TreeBuilder([Attribute("x", "numeric"), target], 1), ROOT
    for k in range(3):
        leaf, node = builder.split(node, ThresholdSplit(0, k))
        builder.leaf(leaf, counts=[2 * (other == k) + (other == 29) for other in range(30)])
    builder.leaf(node, counts=[5 * (other == 20) for other in range(30)])
    return Case(treexml.Model(builder.build()), _every(x=[0.0, 2.0, 9.0, None]))


def deep():
    model = _model({"x": "numeric"}, _chain("x", range(1000)))
    return Case(model, _every(x=[0.0, 1.0, 500.0, 999.0, 1000.0, None]))


def large():
    chance = random.Random(4)

    def record(holes):
        values = {f"x{i}": round(chance.random(), 4) for i in range(6)}
        values |= {f"v{i}": chance.choice("pqr") for i in range(4)}
        return {name: None if chance.random() < holes else value for name, value in values.items()}

    lines = [",".join(map(str, [*record(0).values(), chance.choice("abcde")])) for _ in range(6000)]
    data = read_text("\n".join([",".join([*record(0), "class"]), *lines]), "t.csv")
    model = treexml.build(data, algorithm="id3")
    assert model.n_leaves > 3000
    return Case(model, [record(holes) for holes in [0] * 30 + [0.2] * 10 + [1]])


CASES = {
    make.__name__: cache(make)
    for make in (
        *(missing_and_unseen, thresholds, dates, ties_empty_leaves_and_groups, two_tied_classes),
        *(single_leaf, single_class, awkward_text, loose_spellings, bare_with_gaps, deep, large),
        *(measures_as_text, strict_thresholds, default_branches, stops_at_missing, costs),
        *(stated_probabilities_and_notes, numeric_target, prices_that_stop, single_number),
        *(known_splits, known_splits_that_stop, bare_format_3, fixed_leaves, amounts),
        *(fixed_leaves_with_costs_and_stops, rare_classes),
    )
}
# The names of the cases as test parameters, of which the two with huge trees are slow.
CASE_NAMES = [
    pytest.param(name, marks=pytest.mark.slow if name in ("deep", "large") else ())
    for name in CASES
]
