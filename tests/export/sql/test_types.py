"""Cells of the engines' own types. Those that are text are in tests/export/cells.py."""

import math
from datetime import datetime

import pytest

import treexml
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


DATES = _model(Attribute("x", "date"), "2024-03-01T11:59:59.999999Z", "2024-03-01T12:00:00Z")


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
        (_numbers("0.0947", "0.0948", unit="%"), "0.0948", 0.0948),
        (_numbers("1249", "1250", unit="$", notation="decimal-point"), "1250", 1250),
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
