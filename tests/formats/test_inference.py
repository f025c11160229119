from datetime import UTC, datetime

import pytest

import treexml
from tests.helpers import read_text

pytestmark = pytest.mark.usefixtures("either_reader")


def read_cells(*cells, **options):
    return read_text("x,class\n" + "".join(f"{cell},c\n" for cell in cells), "data.csv", **options)


def column(*cells, **options):
    data = read_cells(*cells, **options)
    return data.attributes[0].kind, data.column("x")


HOURS = [f"{hour:02}" for hour in range(24)] * 3
ADDRESSES = [f"10.0.0.{n}" for n in range(30)]
POSTCODES = ["17798", "23005-1234"] * 2 + ["10001"]
SEASONS = [f"20{year:02}-{year + 1:02}" for year in range(13)]
STREETS = ["10 Kings Heath", "1814 Oak Hill", "17 Elm Road"]
LONG = [str(2**53 + n) for n in range(2)] * 2


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "NA", "n/a", "?", "", "Null", "2"], "numeric", [1, *[None] * 5, 2]),
        (["None", "NA", "", "N/A", "None"], "nominal", ["None", None, None, None, "None"]),
        (["ZA", "NA", "N/A", "BW"], "nominal", ["ZA", "NA", None, "BW"]),
        (["no", "NA", "ok"], "nominal", ["no", None, "ok"]),
        (["EMEA", "NA", "APAC", "Other"], "nominal", ["EMEA", "NA", "APAC", "Other"]),
        (["YES", "NA", "NO"], "nominal", ["YES", None, "NO"]),
        (["2 stops"] * 3 + ["non-stop"], "nominal", ["2 stops"] * 3 + ["non-stop"]),
        (["8GB", "16GB"] * 2, "numeric", [8, 16] * 2),
        (["LOT/1/2016", "LOT/2/2016"], "nominal", ["LOT/1/2016", "LOT/2/2016"]),
        (["34B", "1A", "7A", "9C"], "nominal", ["34B", "1A", "7A", "9C"]),
        (POSTCODES, "nominal", POSTCODES),
        (["2024-01", "2024-12"], "date", [datetime(2024, m, 1, tzinfo=UTC) for m in (1, 12)]),
        (SEASONS * 2, "nominal", SEASONS * 2),
        (STREETS, "nominal", STREETS),
        (["2. Married"] * 2, "nominal", ["2. Married"] * 2),
        (["1", "2", ">2"] * 5, "nominal", ["1", "2", ">2"] * 5),
        (["4G", "5G"] * 2, "nominal", ["4G", "5G"] * 2),
        (["Room 1", "Room 2", "Room 3"], "nominal", ["Room 1", "Room 2", "Room 3"]),
        (["1", "None"] * 5 + ["2"], "nominal", ["1", "None"] * 5 + ["2"]),
        (["+4915112345678", "+15551234567"], "nominal", ["+4915112345678", "+15551234567"]),
        (["01234", "999", "12345"], "nominal", ["01234", "999", "12345"]),
        (["007", "12", "1234"], "nominal", ["007", "12", "1234"]),
        (["+5", "-3", "0"], "numeric", [5, -3, 0]),
        (["1", "2", "3", "3A", "3A"], "nominal", ["1", "2", "3", "3A", "3A"]),
        (['"1,977"', "904"], "numeric", [1977, 904]),
        (["007", "120", "007"], "nominal", ["007", "120", "007"]),
        (HOURS, "numeric", list(range(24)) * 3),
        (["00202", "01500", "00017"], "numeric", [202, 1500, 17]),
        (LONG, "nominal", LONG),
        (["2", "3", "5more"] * 2, "nominal", ["2", "3", "5more"] * 2),
        (["1", "2"] * 99 + ["U"] * 5, "nominal", ["1", "2"] * 99 + ["U"] * 5),
        (["true", "TRUE", "False"], "nominal", ["TRUE", "TRUE", "False"]),
        (["2024-01-31", ""], "date", [datetime(2024, 1, 31, tzinfo=UTC), None]),
        (["9:30", "1:00 PM", "?"], "numeric", [34_200, 46_800, None]),
        (['"2,000"', "7.25"], "numeric", [2000, 7.25]),
        (["2.000", '"7,25"'], "numeric", [2000, 7.25]),
        (["2.000", "7.250"], "numeric", [2, 7.25]),
        (["1\xa0234", "1'000", "−3", "１．５"], "numeric", [1234, 1000, -3, 1.5]),
        (["1.2.3", "1.2.10"] * 2, "nominal", ["1.2.3", "1.2.10"] * 2),
        (["865-45-1765", "123-01-2020"], "nominal", ["865-45-1765", "123-01-2020"]),
        (ADDRESSES, "string", ADDRESSES),
        (list("abcdefgh"), "string", list("abcdefgh")),
    ],
)
def test_a_columns_kind_is_found_from_its_cells(cells, kind, values):
    assert column(*cells) == (kind, values)


@pytest.mark.parametrize(
    ("cells", "unit", "values", "shown"),
    [
        (['"$1,250"', "-$3", "($4)", "$ (6)", "5"], "$", [1250, -3, -4, -6, 5], "$1250"),
        (['"1.250,50 €"', "7€"], "€", [1250.5, 7], "€1250.5"),
        (["$1", *map(str, range(2, 40))], "$", list(range(1, 40)), "$1"),
        (["EUR 60", "EUR 7.5"], "EUR", [60, 7.5], "EUR 60"),
        (["9.48%", "0.07 %", "0", "１２％"], "%", [0.0948, 0.0007, 0, 0.12], "9.48%"),
        (["KSh 220 000", "KSh 80 000"], "KSh", [220_000, 80_000], "KSh 220000"),
        (['13.3"', '14"'], '"', [13.3, 14], '13.3 "'),
        (['"45,000 km"', '"9,500 km"'], "km", [45000, 9500], "45000 km"),
        (["45 km", "3km"], "km", [45, 3], "45 km"),
        (["36698元/㎡", "41000元/㎡"], "元/㎡", [36698, 41000], "36698 元/㎡"),
        (["2 years", "1 year"], "years", [2, 1], "2 years"),
        (["5 m", "7 m"], "m", [5, 7], "5 m"),
        (["2h 50m", "19h", "5m", "1 day 30 sec"], "seconds", [10200, 68400, 300, 86430], "2h 50m"),
    ],
)
def test_numbers_with_one_unit_are_numbers(cells, unit, values, shown):
    data = read_cells(*cells)
    attribute = data.attributes[0]
    assert (attribute.unit, data.column("x")) == (unit, values)
    assert attribute.display_value(values[0]) == shown


@pytest.mark.parametrize("mark", ["-", ".", "nil", "unknown", "n.a.", "#DIV/0!", "0000-00-00"])
def test_a_placeholder_among_numbers_is_missing_and_is_saved(mark):
    numbers = list(range(20))
    with pytest.warns(treexml.TreeXMLWarning, match=f"read '{mark}' as missing in x"):
        data = read_cells(*numbers, *[mark] * 30)
    assert data.column("x") == numbers + [None] * 30
    assert data.attributes[0].missing_marks == (mark,)


@pytest.mark.parametrize(("name", "year"), [("born", 1945), ("DateOfBirth", 1945), ("due", 2045)])
def test_nobody_is_born_in_the_future(name, year):
    declared = f'@attribute {name} date "M/d/yy"\n@data\n3/14/45\n'
    for data in (read_text(f"{name},c\n3/14/45,a\n", "data.csv"), read_text(declared)):
        assert data.column(name)[0].year == year


@pytest.mark.parametrize(
    "years", [(1947, 1952, 1980), (1946, 1975, 2001), (1999, 2020, 2045), (2048,)]
)
def test_two_digit_years_take_the_century_that_keeps_them_together(years):
    _, dates = column(*(f"1/13/{year % 100:02}" for year in years))
    assert tuple(date.year for date in dates) == years


def test_a_saved_model_reads_two_digit_years_as_training_did():
    rows = "".join(f"1/13/{year},{'old' if year < 60 else 'young'}\n" for year in range(40, 90))
    model = treexml.load(treexml.build(read_text(f"x,c\n{rows}", "data.csv")).to_xml())
    assert model.predict([{"x": "1/13/38"}, {"x": "1/13/95"}]) == ["old", "young"]


def test_labels_come_in_natural_order():
    assert read_cells("b10", "B2", "a", "a").attributes[0].values == ("a", "B2", "b10")


@pytest.mark.parametrize(
    "cells",
    [
        *(["2024/2/1", "2024/1/31 14:05"], ["2024年2月1日", "2024.01.31 14:05:00"]),
        *(["01/02/2024", "31/01/2024 14:05"], ["2/1/24 12:00 AM", "1/31/24 2:05 PM"]),
        ["20240201", "2024-01-31 14:05"],
        *(["01.02.2024", "2024-01-31T14:05"], ["1-Feb-24", "31-January-2024 14:05"]),
    ],
)
def test_dates_are_read_where_their_order_is_clear(cells):
    wanted = [datetime(2024, 2, 1, tzinfo=UTC), datetime(2024, 1, 31, 14, 5, tzinfo=UTC)]
    assert column(*cells) == ("date", wanted)


@pytest.mark.parametrize(
    ("cells", "notation"),
    [
        (["1.5", "2"], None),
        (["1.5", '"2,000"'], "decimal-point"),
        (['"1,5"', "2"], "decimal-comma"),
        (["1/13/20"], "month-first"),
        (["2020-01-13"], None),
        (["9:30"], "clock"),
    ],
)
def test_an_attribute_remembers_its_notation(cells, notation):
    assert read_cells(*cells).attributes[0].notation == notation


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "3o", "4"], ":4: '3o' in 'x' is not a number"),
        ([*map(str, range(1990, 2020)), *"abcdefghijklmn"], ":32: 'a' .* numeric='x'"),
        (['"1,234"', "5", "7"], ":2: '1,234' .* thousands"),
        (["1.234", '"5,000"'], ":3: '5,000' .* thousands"),
        (["12 kg", "15 kg", "9 lb", "7 lb"], ":4: '9 lb' .* with the unit 'kg'"),
        ([*map(str, range(20)), "<2", "<4", "<6"], ":22: '<2' in 'x' is not a number"),
        (["$12", "$15", "€9"], ":4: '€9' .* with the unit '\\$'"),
        (["1", "2", "3", "4 net", "5 net"], ":5: '4 net' in 'x' is not a number, nor is '5 net'"),
        (["1", "2", "3", "(4)", "(5)"], r":5: '\(4\)' in 'x' is not a number"),
        (["45.000 km", "9.500 km"], ":2: '45.000 km' .* notation='decimal-comma'"),
        (["12%", "15%", "9"], ":4: '9' .* numeric='x'"),
        (["1.977", "904", "1.210"], ":2: '1.977' .* notation='decimal-comma'"),
        (['"1,234.5"', "7", "oops", '"2,000"'], ":4: 'oops' in 'x' is not a number"),
        (["1.5", "7", '"12,5"'], ":4: '12,5' .* decimal comma, but '1.5' on line 2"),
        (["01/02/2024", "03/02/2024"], ":2: .* which part is the day"),
        (["13/02/2024", "02/13/2024"], ":3: .* its month first, but '13/02/2024' on line 2"),
        (["24-01-31", "24-02-15"], ":2: '24-01-31' in 'x' is not a date.* notation='day-first'"),
        (["2024-01-31", "2024-02-31"], ":3: '2024-02-31' .* not a date"),
    ],
)
def test_a_doubtful_cell_is_named(cells, message):
    with pytest.raises(treexml.DataError, match=rf"^data\.csv{message}"):
        column(*cells)


def test_decimal_commas_in_another_column_are_heeded():
    assert read_text("x;y\n1,500;0,5\n", "data.csv").column("x") == [1.5]
    with pytest.raises(treexml.DataError, match=r"'1\.500' in 'x' could hold"):
        read_text("x;y\n1.500;0,5\n", "data.csv")


@pytest.mark.parametrize(
    ("text", "notation", "values"),
    [
        ("x;y\n1.977;a\n904;b\n", (), [1977, 904]),
        ("x;y\n1.977;0.5\n904;1\n", (), [1.977, 904]),
        ('x,y\n"52,000",0.5\n', (), [52000]),
        ("x;y\n1.977;a\n", "decimal-comma", [1977]),
        ("x;y\n1.977;0,5\n", ["decimal-point", "day-first"], [1.977]),
        ("x,y\n01/02/2020,a\n", "day-first", [datetime(2020, 2, 1, tzinfo=UTC)]),
        ("x,y\n18-08-20,a\n", "day-first", [datetime(2020, 8, 18, tzinfo=UTC)]),
        ("x,y\n01/02/2020,1/31/2020\n", (), [datetime(2020, 1, 2, tzinfo=UTC)]),
    ],
)
def test_the_user_or_the_rest_of_the_file_settles_a_notation(text, notation, values):
    assert read_text(text, "data.csv", notation=notation).column("x") == values


@pytest.mark.parametrize(
    ("text", "notation", "message"),
    [
        ("x;y\n1.977;a\n", (), "notation='decimal-comma' or notation='decimal-point'"),
        ("x,y\n1/2/20,a\n13/2/20,a\n", "month-first", ":3: '13/2/20' .* has its day first"),
        ("x,y\n1,a\n", "german", "'german' is not a notation"),
        ("x,y\n1,a\n", ["day-first", "month-first"], "cannot be both"),
    ],
)
def test_a_notation_that_is_needed_or_wrong_is_named(text, notation, message):
    with pytest.raises(treexml.TreeXMLError, match=message):
        read_text(text, "data.csv", notation=notation)


def test_options_override_what_is_found():
    assert column("2", "1", nominal=["x"]) == ("nominal", ["2", "1"])
    assert column("Europe", "NA", nominal="x") == ("nominal", ["Europe", "NA"])
    assert column("1", "NA", nominal="x") == ("nominal", ["1", None])
    assert column("1 km", "2", "ask", numeric="x") == ("numeric", [1, 2, None])
    assert column("007", "120", "007", numeric=["x"]) == ("numeric", [7, 120, 7])
    assert column("1", "-9.0", "-", "-", missing=[-9, "-"]) == ("numeric", [1, None, None, None])
    assert column("a", "unknown", missing="unknown") == ("nominal", ["a", None])


def test_missing_marks_apply_to_declared_data_too():
    text = "@attribute n real\n@attribute v {none,a}\n@data\n-9,a\n1,none\n"
    data = read_text(text, missing=["-9", "none"])
    assert (data.column("n"), data.column("v")) == ([None, 1], ["a", None])
    assert data.attributes[1].values == ("a",)
