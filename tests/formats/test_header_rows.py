"""Headers of several rows, repeated names, and notes beside a table."""

import pytest

import treexml
from tests.helpers import named, read_text

pytestmark = pytest.mark.usefixtures("either_reader")

BODY = "".join(f"{4100 + 37 * n},{n % 7},{'Yes' if n % 7 > 2 else 'No'}\n" for n in range(21))


def names_of(data):
    return [attribute.name for attribute in data.attributes]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("ID,Days?,Renew?\n,Response,Response\n", ["ID", "Days?", "Renew?"]),
        ("id,weight,fit\n,kg,-\n", ["id", "weight", "fit"]),
        ("id,rate,fit\nno.,1/s,flag\n", ["id", "rate", "fit"]),
        ("Applicant,,Decision\nNumber,Age,\n", ["Applicant Number", "Applicant Age", "Decision"]),
        ("A,A,B\nmean,sd,mean\n", ["A mean", "A sd", "B"]),
        ("Sales,,Good\n2019,2020,\n", ["Sales 2019", "Sales 2020", "Good"]),
        ("Start,Q1,Q2\nStart date,Days?,Renew?\n{a},{b},{c}\n", ["Start", "Q1", "Q2"]),
    ],
)
def test_a_header_of_several_rows_is_joined(header, names):
    with pytest.warns(treexml.TreeXMLWarning, match="took lines 1-"):
        data = read_text(header + BODY, "data.csv")
    assert (names_of(data), len(data)) == (names, 21)
    stated = read_text(header + BODY, "data.csv", header_rows=f"1-{len(header.splitlines())}")
    assert (names_of(stated), len(stated)) == (names, 21)


def test_a_narrow_upper_row_is_joined_if_the_lower_one_needs_it():
    body = "".join(f"{n},{n},{n},{n},{n},{n}\n" for n in range(9))
    data = read_text("Maths,,,Art,,\nlow,mid,top,low,mid,top\n" + body, "data.csv")
    assert names_of(data)[2:4] == ["Maths top", "Art low"]


@pytest.mark.parametrize("first", ["1,NA,Maybe", ",3,Maybe", "NA,unknown,Maybe", ",,Yes"])
def test_an_unusual_first_record_stays_a_record(first):
    assert len(read_text(f"id,days,renew\n{first}\n{BODY}", "data.csv")) == 22


@pytest.mark.parametrize("rest", ["", ",a", ",ask"])
def test_a_word_in_the_first_record_does_not_make_it_a_header(rest):
    model = treexml.build(named("id,x,c\n" + BODY, "data.csv"))
    rows = "".join(f"{x}{rest}\n" for x in ("ask", *range(9)))
    assert len(model.predict(named(f"x{',z' * bool(rest)}\n{rows}", "new.csv"))) == 10


def test_details_of_an_export_do_not_name_a_nameless_index():
    body = "".join(f"{n},{n},{n},{n},{n}\n" for n in range(9))
    data = read_text("By,me\n,a,b,c,d\n" + body, "data.csv")
    assert names_of(data) == ["column1", *"abcd"]


def test_a_few_records_are_matched_to_a_joined_header():
    header = "Applicant,,Decision\nNumber,Age,\n"
    model = treexml.build(named(header + BODY, "data.csv"))
    assert model.predict(named(header + "1,6,\n", "new.csv")) == ["Yes"]


def test_the_user_may_name_the_headers_line():
    data = read_text("by,me,today\n\nid,days,renew\n" + BODY, "data.csv", header_rows=3)
    assert (names_of(data), data.lines[0]) == (["id", "days", "renew"], 4)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("data.csv", {"header_rows": "2-1"}, "must be a line like 3"),
        ("data.csv", {"header_rows": 99}, "names no line with text"),
        ("data.csv", {"header_rows": 1, "header": False}, "contradict"),
        ("data.arff", {"header_rows": 1}, "is for delimited text and workbooks"),
    ],
)
def test_header_rows_that_make_no_sense_are_refused(name, options, message):
    with pytest.raises(treexml.OptionError, match=message):
        read_text("a,b,c\n" + BODY, name, **options)


def test_columns_that_share_a_name_are_numbered():
    text = "x,x,c\n" + BODY
    with pytest.warns(treexml.TreeXMLWarning, match="numbered the columns"):
        model = treexml.build(named(text, "data.csv"))
    assert model.importance == {"x (2)": 1}
    assert model.predict(named("x,x\n1,6\n", "new.csv")) == ["Yes"]


@pytest.mark.parametrize("line", [2, 42, 250])
def test_a_note_beside_one_row_is_neither_header_nor_target(line):
    lines = ["tone,label,,,", *["calm,ok,,,", "loud,junk,,,"] * 150]
    lines[line] = "loud,junk,see note,ask office,"
    model = treexml.build(named("\n".join(lines), "data.csv"))
    assert (list(model.classes), model.importance) == (["junk", "ok"], {"tone": 1})


@pytest.mark.parametrize(
    "row",
    [
        "{n}.5,{n},yes",
        "{n}.5,{n},1{n}",
        'item {n},"R$ {n},50",see {n}',
        "note {n},2024-01-1{n}",
        ",{n}%,a {n}",
    ],
)
def test_a_first_row_that_is_clearly_a_record_is_read_as_one(row):
    text = "".join(row.format(n=n) + "\n" for n in range(1, 9))
    with pytest.warns(treexml.TreeXMLWarning, match="took line 1 .* for a record"):
        assert list(read_text(text, "data.csv")) == list(read_text(text, "data.csv", header=False))
    assert len(read_text(text, "data.csv", header_rows=1)) == 7


@pytest.mark.parametrize(
    "row", ["{n}.5,{n}", "{n}.1,{n}.2,{n}.3", "7{n}1,1{n}2,9{n}3", "item {n},{n}450,see {n}"]
)
def test_a_first_row_of_numbers_that_may_be_names_is_refused(row):
    with pytest.raises(treexml.DataError, match=r"looks like data.*header=False.*header_rows=1"):
        read_text("".join(row.format(n=n) + "\n" for n in range(1, 9)), "data.csv")


@pytest.mark.parametrize("name", ["2019", "0", "2024-01-31", "50%"])
def test_a_column_of_numbers_may_be_named_by_one(name):
    text = f"town,{name}\n" + "".join(f"town {n},{n}.5\n" for n in range(9))
    assert names_of(read_text(text, "data.csv")) == ["town", name]


def test_comments_above_the_header_are_skipped_whatever_commas_they_hold():
    text = "# station 5, north, 3 m, dry\n# by me, today\nid,days,renew\n" + BODY
    assert names_of(read_text(text, "data.csv")) == ["id", "days", "renew"]
