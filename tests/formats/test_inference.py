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
LONG = [str(2**53 + n) for n in range(2)] * 2


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "NA", "n/a", "?", "", "Null", "2"], "numeric", [1, *[None] * 5, 2]),
        (["None", "NA", "", "N/A", "None"], "nominal", ["None", None, None, None, "None"]),
        (["ZA", "NA", "N/A", "BW"], "nominal", ["ZA", "NA", None, "BW"]),
        (["no", "NA", "ok"], "nominal", ["no", None, "ok"]),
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


def test_labels_come_in_natural_order():
    assert read_cells("b10", "B2", "a", "a").attributes[0].values == ("a", "B2", "b10")


@pytest.mark.parametrize(
    "cells",
    [
        *(["2024/2/1", "2024/1/31 14:05"], ["2024年2月1日", "2024.01.31 14:05:00"]),
        *(["01/02/2024", "31/01/2024 14:05"], ["2/1/24 12:00 AM", "1/31/24 2:05 PM"]),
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
        (["1", "2"] + ["#DIV/0!"] * 50, ":4: '#DIV/0!' .* missing='#DIV/0!'"),
        (['"1,234"', "5", "7"], ":2: '1,234' .* thousands"),
        (["1.234", '"5,000"'], ":3: '5,000' .* thousands"),
        (["$1.50", "$2", "$30"], r":2: '\$1.50' .* remove its unit"),
        (["12 kg", "15 kg", "9 kg"], ":2: '12 kg' .* remove its unit"),
        (["12yrs", "15yrs", "9yrs", "none"], ":2: '12yrs' .* remove its unit"),
        (['"1,234.5"', "7", "oops", '"2,000"'], ":4: 'oops' in 'x' is not a number"),
        (["1.5", "7", '"12,5"'], ":4: '12,5' .* decimal comma, but '1.5' on line 2"),
        (["01/02/2024", "03/02/2024"], ":2: .* which part is the day"),
        (["13/02/2024", "02/13/2024"], ":3: .* its month first, but '13/02/2024' on line 2"),
        (["24-01-31", "24-02-15"], ":2: '24-01-31' in 'x' is not a date"),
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


def test_options_override_what_is_found():
    assert column("2", "1", nominal=["x"]) == ("nominal", ["2", "1"])
    assert column("007", "120", "007", numeric=["x"]) == ("numeric", [7, 120, 7])
    assert column("1", "-9.0", "-", "-", missing=[-9, "-"]) == ("numeric", [1, None, None, None])
    assert column("a", "unknown", missing="unknown") == ("nominal", ["a", None])


def test_missing_marks_apply_to_declared_data_too():
    text = "@attribute n real\n@attribute v {none,a}\n@data\n-9,a\n1,none\n"
    data = read_text(text, missing=["-9", "none"])
    assert (data.column("n"), data.column("v")) == ([None, 1], ["a", None])
    assert data.attributes[1].values == ("a",)
