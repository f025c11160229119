import sqlite3
from datetime import date, datetime

import pytest

import treexml
from tests.export import cases
from tests.helpers import SAMPLES, load_text

WEATHER = treexml.build(SAMPLES / "weather-numeric.arff")


def _with_rows(table, rows):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE {table} ({', '.join(rows[0])})")
    marks = ", ".join(f":{name}" for name in rows[0])
    database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
    return database


def _instructions_per_row(case):
    def count(records):
        database, ticks = _with_rows("records", records), []
        database.set_progress_handler(lambda: ticks.append(1), 10)
        database.execute(case.model.export("sql")).fetchall()
        return 10 * len(ticks)

    return (count(case.records[:1] * 101) - count(case.records[:1])) / 100


def test_a_complete_row_costs_one_path():
    large = cases.CASES["large"]()
    assert _instructions_per_row(large) < 200 * large.model.depth < 2 * len(large.model.tree)


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgres", "spark"])
@pytest.mark.parametrize("name", ["large", "deep"])
def test_the_text_grows_linearly(name, dialect):
    model = cases.CASES[name]().model
    assert len(model.export("sql", dialect=dialect)) < 150 * len(model.tree)


@pytest.mark.parametrize(
    ("given", "table"),
    [('a "b"; --', '"a ""b""; --"'), ("main.days", "days"), ('"a.b"', '"a.b"'), ("walk", "walk")],
)
def test_any_table_can_be_named(given, table):
    database = _with_rows(table, [{"outlook": "sunny", "humidity": 90, "windy": "TRUE"}])
    query = f"SELECT predicted FROM ({WEATHER.export('sql', table=given)})"
    assert database.execute(query).fetchall() == [("no",)]


def test_an_absent_column_is_an_error_and_not_a_string():
    with pytest.raises(sqlite3.OperationalError, match="humidity"):
        _with_rows("records", [{"outlook": "sunny", "windy": "TRUE"}]).execute(
            WEATHER.export("sql")
        )


def test_spark_refuses_a_name_that_it_would_expand():
    model = load_text('<root><a value="x">${env:HOME}</a><a value="y">no</a></root>')
    with pytest.raises(treexml.TreeXMLError, match="cannot take the name"):
        model.export("sql", dialect="spark")


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "spark"])
def test_columns_of_the_engines_own_types(dialect, request):
    """Each test passes only for the value in the record, so a misread column changes the answer."""
    model = load_text("""<root><flag value="FALSE">no</flag><flag value="TRUE">
        <code value="1">no</code><code value="2"><size gt="0.5">no</size><size le="0.5">
        <day gt="2024-03-01T00:00:00Z">no</day><day le="2024-03-01T00:00:00Z">
        <at le="2024-03-01T11:59:59Z">no</at><at gt="2024-03-01T11:59:59Z">
        <nan le="0">nan</nan><nan gt="0">yes</nan></at></day></size></code></flag></root>""")
    record = {"flag": True, "code": 2, "size": 0.5, "day": date(2024, 3, 1), "nan": None}
    wanted = model.predict_proba(record | {"at": datetime(2024, 3, 1, 12)})[0].tolist()
    session = request.getfixturevalue(dialect)
    run = session.sql if dialect == "spark" else session.execute
    naive = "TIMESTAMP_NTZ" if dialect == "spark" else "TIMESTAMP"
    run(
        f"""CREATE OR REPLACE TEMPORARY VIEW typed AS SELECT true AS flag, 2 AS code, 0.50 AS size,
        DATE '2024-03-01' AS day, {naive} '2024-03-01 12:00:00' AS "at", CAST('NaN' AS FLOAT) AS nan
        """.replace('"', "`" if dialect == "spark" else '"')
    )
    result = run(model.export("sql", dialect=dialect, table="typed"))
    (row,) = result.collect() if dialect == "spark" else result.fetchall()
    assert list(row[-3:]) == wanted == [0, 0.5, 0.5]
