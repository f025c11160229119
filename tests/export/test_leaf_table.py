"""The rules as a table, from Python and from the command line."""

import csv

import openpyxl
import pytest

from tests.export.models import EVERYTHING, NESTED, POLICY, RENTS, WEATHER
from tests.helpers import cli, load_text


def columns(model):
    table = model.rules()
    return {attribute.name: table.column(attribute.name) for attribute in table.attributes}


def test_each_leaf_has_its_rule_answer_rows_and_rates():
    assert columns(POLICY) == {
        "leaf": [1, 2],
        "rule": ["income <= $1500", "income > $1500"],
        "answer": ["bad", "good"],
        "rows": [40, 60],
        "share": [0.4, 0.6],
        "rate_good": [0.75, 55 / 60],
        "rate_bad": [0.25, 5 / 60],
        "p_good": [0.75, 55 / 60],
        "p_bad": [0.25, 5 / 60],
        "fixed": ["yes", "no"],
        "note": [None, None],
    }


def test_what_was_observed_stands_beside_what_is_predicted():
    table = columns(EVERYTHING)
    assert (table["rate_1"][0], table["p_1"][0], table["note"][0]) == (
        1 / 91,
        0.02,
        "Agreed in March",
    )
    table = columns(RENTS)
    assert (table["answer"], table["mean"], table["sd"]) == ([620, 1000], [600, 1000], [100, 200])


def test_without_counts_no_figures_are_made_up():
    table = columns(NESTED)
    assert {*table["rows"], *table["share"], *table["rate_a"]} == {None}


@pytest.mark.parametrize("options", [[], ["--to", "rules"]])
def test_the_command_writes_csv_by_the_extension(tmp_path, options):
    WEATHER.save(tmp_path / "model.xml")
    cli("export", tmp_path / "model.xml", "-o", tmp_path / "rules.csv", *options)
    first, *others = csv.DictReader((tmp_path / "rules.csv").read_text().splitlines())
    assert list(first.values())[:4] == ["1", "outlook = sunny and humidity <= 75", "yes", "2"]
    assert len(others) == 4


def test_in_a_workbook_numbers_are_numbers_and_labels_stay_text(tmp_path):
    model = load_text('<root><u value="p">=1+1</u><u value="q">007</u></root>')
    model.save(tmp_path / "model.xml")
    cli("export", tmp_path / "model.xml", "-o", tmp_path / "rules.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "rules.xlsx").active
    cells = [(sheet[name].value, sheet[name].data_type) for name in ("A2", "C2", "C3")]
    assert cells == [(1, "n"), ("=1+1", "s"), ("007", "s")]
