"""A cell is read as `predict` reads it, or the query fails."""

import math
from datetime import datetime

import pytest

import treexml
from tests.export.cases import Case
from tests.export.test_contract import assert_agrees
from treexml.data.attribute import Attribute
from treexml.tree import ROOT, SubsetSplit, ThresholdSplit, TreeBuilder


def _model(attribute, *thresholds):
    """A class for each label or range, so that any misreading changes the answer."""
    n_leaves = len(attribute.values) or len(thresholds) + 1
    target = Attribute("y", "nominal", tuple(f"c{k}" for k in range(n_leaves)))
    builder, leaves = TreeBuilder([attribute, target], 1), [ROOT]
    if attribute.values:
        leaves = builder.split(ROOT, SubsetSplit(0, tuple((k,) for k in range(n_leaves))))
    for threshold in thresholds:
        leaves[-1:] = builder.split(leaves[-1], ThresholdSplit(0, attribute.parse(threshold)))
    for k, leaf in enumerate(leaves):
        builder.leaf(leaf, label=k)
    return treexml.Model(builder.build())


def _labels(*values, **more):
    return _model(Attribute("x", "nominal", values, **more))


def _numbers(*thresholds, **more):
    return _model(Attribute("x", "numeric", **more), *thresholds)


def _as_text(model, cells):
    return Case(model, [{"x": cell} for cell in cells], as_text=True)


DATES = _model(Attribute("x", "date"), "2024-03-01T11:59:59.999999Z", "2024-03-01T12:00:00Z")
NOON = [
    *("2024-03-01T12:00", "2024-03-01 12:00:00", "2024-03-01T12:00Z", "2024-03-01 13:00:00+01"),
    *("2024-03-01T13:30+0130", "2024-03-01 10:30:00 -01:30", "2024-03-01 13:00:00.000+01"),
    *("2024-03-01T12:00:00.0000009", "2024-03-01T11:59:59.9999999Z", "2024-03-01 12:00:00.000001"),
    *("2024-03-01", " 2024-03-02\r", "2024-03-01T11:00:00.5-01", "NA", "unknown", ""),
]
MISROUNDED = 61.386768  # SQLite 3.40 on x86 reads it as the next double.

TEXTS = {
    "numbers": (
        _numbers("-1", "0", "0.5", "1"),
        ["inf", "-Inf", "+infinity", "TRUE", "false", " 1\r\n", "1.", "1E0", "none", "-", "NaN"],
    ),
    "rounding": (
        _numbers("61.386767", repr(MISROUNDED)),
        ["61.386768", "61.38676800", "6.1386768e1", repr(math.nextafter(MISROUNDED, 99))],
    ),
    "marks and bins": (
        _numbers("30", missing_marks=("-999", "9x"), bins=(("<=30", 30.0), (">30", 31.0))),
        ["-999", "-999.0", "-998", "9x", "<=30", " >30"],
    ),
    "decimal comma": (_numbers("1.2", notation="decimal-comma"), ["1.2", "1.25", "1200", "0.125"]),
    "clock": (_numbers("49500", notation="clock"), ["13:45", "13:45:01", "09:00:00", "true"]),
    "duration": (_numbers("129600", unit="seconds"), ["36:00:00", "36:00:01", "129601"]),
    "dates": (DATES, NOON),
    "booleans": (_labels("no", "yes"), ["1", "0.0", "True", "f", "Y", "yes\r", "2", "1f", "ja"]),
    "no booleans": (_labels("F", "M"), ["f", "false", "0", "t"]),
    "marks among labels": (
        _labels("Na", "Unknown", "K", missing_marks=("unknown",)),
        ["Na", "na", "NA", " NA", "unknown", "UNKNOWN", "Unknown"],
    ),
    "accents": (_labels("École", "да", "I"), ["école", "ÉCOLE", "E\u0301cole", "Да", "i", "Ecole"]),
    "figures as labels": (_labels("1,5", "2", "007"), ["1,5", "1.5", "2.00", "7", "2.5", "2d"]),
    "days as labels": (_labels("31.01.2024", "none"), ["31.01.2024", "2024-01-31", "2024-02-01"]),
    "labels in quotes": (_labels("'a b'", "c"), ["'a b'", "a b"]),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_is_read_as_predict_reads_it(database, name):
    case = _as_text(*TEXTS[name])
    assert_agrees(case, database.score(case))


UNREADABLE = [
    *((_numbers("1"), cell) for cell in ("1,5", "1 200", "$5", "5d", "0x10", "1_000", "１２")),
    (_numbers("1", notation="decimal-comma"), "1.200"),
    (_numbers("1", notation="clock"), "1345"),
    (_numbers("1", notation="clock"), "1:45 PM"),
    *((DATES, cell) for cell in ("01/02/2024", "2024-02-30", "20240301", "2024-03-01 1:00 PM")),
    (_labels("1.5", "2"), "1,5"),
    (_labels("2024-01-31", "none"), "31.01.2024"),
]


@pytest.mark.parametrize(("model", "cell"), UNREADABLE, ids=[cell for _, cell in UNREADABLE])
def test_a_figure_in_another_notation_fails(database, model, cell):
    with pytest.raises(Exception, match=r"cannot read this value of x|2024-02-30"):
        database.score(_as_text(model, [cell]))


def _typed(dialect):
    """By column: its model, a cell in SQL, and the same cell in Python."""
    single = {"sqlite": "REAL", "postgres": "real"}.get(dialect, "FLOAT")
    naive = "TIMESTAMP_NTZ" if dialect == "spark" else "TIMESTAMP"
    found = [
        (_labels("no", "yes"), "TRUE", True),
        (_labels("FALSE", "TRUE"), "FALSE", False),
        (_labels("0", "1"), "TRUE", True),
        (_labels("1", "2"), "2.00", 2),
        (_numbers("0.5"), "TRUE", 1),
        (_numbers("0.0999", "0.1"), f"CAST(0.1 AS {single})", 0.1),
        (_numbers("1.2", "1.234", notation="decimal-comma"), "1.234", 1.234),
        (_numbers("1344", "1345", notation="clock"), "1345", 1345),
    ]
    if dialect != "sqlite":
        found.append((DATES, "DATE '2024-03-02'", datetime(2024, 3, 2)))
        found.append((DATES, f"{naive} '2024-03-01 12:00:00'", datetime(2024, 3, 1, 12)))
    if dialect in ("duckdb", "postgres", "spark"):
        zoned = "TIMESTAMP" if dialect == "spark" else "TIMESTAMPTZ"
        found.append((DATES, f"{zoned} '2024-03-01 14:00:00+02'", datetime(2024, 3, 1, 12)))
        found.append((_numbers("0"), f"CAST('NaN' AS {single})", None))
        found.append((_numbers("0"), f"CAST('-Infinity' AS {single})", -math.inf))
    if dialect in ("duckdb", "postgres", "mysql"):
        found.append((_numbers("49499", "49500", notation="clock"), "TIME '13:45:00'", 49500))
    if dialect == "mysql":
        found.append((_labels("no", "yes"), "b'1'", True))
    return found


def test_columns_of_the_engines_own_types(database):
    view = "TEMPORARY VIEW" if database.dialect == "spark" else "VIEW"
    for model, cell, value in _typed(database.dialect):
        database.run(f"CREATE {view} typed AS SELECT {cell} AS x")
        try:
            _, (row,) = database.run(model.export("sql", dialect=database.dialect, table="typed"))
        finally:
            database.run("DROP VIEW typed")
        assert list(row[2:]) == pytest.approx(model.predict_proba({"x": value})[0]), cell
