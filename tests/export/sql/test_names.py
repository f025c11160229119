"""Tables, columns and classes whose names meet each other's, or ours."""

import sqlite3

import pytest

import treexml
from tests.export.cases import Case
from tests.export.test_contract import assert_agrees
from tests.helpers import load_text, read_text

MODEL = load_text('<root><x le="1">a</x><x gt="1">b</x></root>')


def _query(database, model=MODEL, **options):
    return model.export("sql", dialect=database.dialect, **options)


@pytest.mark.parametrize(
    ("given", "table"),
    [('a "b"; --', '"a ""b""; --"'), ("main.days", "days"), ('"a.b"', '"a.b"')],
)
def test_any_table_can_be_named(given, table):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE {table} AS SELECT 2 AS x")
    query = f"SELECT predicted FROM ({MODEL.export('sql', table=given)})"
    assert database.execute(query).fetchall() == [("b",)]


@pytest.mark.parametrize("table", ["rules", "answer", "walk"])
def test_a_table_may_have_the_name_of_a_stage(database, form, table):
    database.load(Case(MODEL, [{"x": 2.0}]))
    view = "TEMPORARY VIEW" if database.dialect == "spark" else "VIEW"
    database.run(f"CREATE {view} {table} AS SELECT x FROM records")
    try:
        _, rows = database.run(_query(database, table=table))
    finally:
        database.run(f"DROP VIEW {table}")
    assert [tuple(row) for row in rows] == [(2, "b", 0, 1)]


def test_the_query_can_be_a_view(database, form):
    database.load(Case(MODEL, [{"x": 2.0}, {"x": 0.0}, {"x": 2.0}]))
    view = "TEMPORARY VIEW" if database.dialect == "spark" else "VIEW"
    database.run(f"CREATE {view} scored AS {_query(database)}")
    try:
        _, rows = database.run("SELECT x FROM scored WHERE predicted = 'b'")
    finally:
        database.run("DROP VIEW scored")
    assert [tuple(row) for row in rows] == [(2,), (2,)]


def test_columns_may_have_the_names_that_the_query_uses(database, form):
    names = ["source", "by_rule", "leaf_1", "steps", "record", "value", "weight", "x1", "mean"]
    leaves = "".join(f'<{n} le="1">{"ab"[i % 2]}</{n}><{n} gt="1">' for i, n in enumerate(names))
    model = load_text(f"<root>{leaves}c{''.join(f'</{n}>' for n in reversed(names))}</root>")
    high = dict.fromkeys(names, 2.0)
    case = Case(model, [high | {name: cell} for name in names for cell in (0.0, None)])
    assert_agrees(case, database.score(case))


def test_an_earlier_answer_never_passes_for_the_new_one(database):
    earlier = load_text(
        '<root><x le="1"><predicted value="a">a</predicted></x><x gt="1">a</x></root>'
    )
    database.load(Case(earlier, [{"x": 2.0, "predicted": "old"}]))
    if database.dialect not in ("sqlite", "duckdb"):
        with pytest.raises(Exception, match=r"(?i)ambiguous"):
            database.run(_query(database))
        return
    names, (row,) = database.run(_query(database))
    assert row == (2, "old", "b", 0, 1)
    assert names.index("predicted") == 2
    assert database.run(f"SELECT predicted FROM ({_query(database)})")[1] == [("b",)]


def test_each_class_has_a_column_of_its_own(database):
    classes = ["a", "A", "A_2", "z" * 70 + "1", "z" * 70 + "2", "😀", "😁"]
    branches = "".join(f'<v value="v{k}">{label}</v>' for k, label in enumerate(classes))
    case = Case(load_text(f"<root>{branches}</root>"), [{"v": f"v{k}"} for k in range(7)])
    database.load(case)
    names, rows = database.run(f"SELECT * FROM ({_query(database, case.model)}) AS scored")
    assert len(set(names)) == len(names)
    assert names[2:4] == ["p_a", "p_A" if database.dialect == "postgres" else "p_A_2"]
    assert_agrees(case, [list(row)[1:] for row in rows])


def test_an_absent_column_is_an_error_and_not_a_string():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE records AS SELECT 1 AS y")
    with pytest.raises(sqlite3.OperationalError, match=r"record\.x"):
        database.execute(MODEL.export("sql"))


def test_columns_that_the_engine_takes_for_one_are_refused():
    data = read_text("x,X,y\np,p,a\np,q,b\nq,p,b\nq,q,b\n", "t.csv")
    model = treexml.build(data, algorithm="id3")
    with pytest.raises(treexml.TreeXMLError, match="cannot tell 'X'"):
        model.export("sql")
    assert '"X"' in model.export("sql", dialect="postgres")


def test_spark_refuses_a_name_that_it_would_expand():
    model = load_text('<root><a value="x">${env:HOME}</a><a value="y">no</a></root>')
    with pytest.raises(treexml.TreeXMLError, match="cannot take the name"):
        model.export("sql", dialect="spark")
