"""The page reads an entry as `predict` reads it in a file."""

import re

import pytest

from tests.export.cells import COLUMNS, predicted, telling_apart
from tests.export.html.actions import APPLICANT, answers, click, fill
from tests.export.models import LOANS, STATUS, built
from treexml.data.attribute import Attribute
from treexml.data.summary import ColumnSummary
from treexml.tree import ThresholdSplit

pytestmark = pytest.mark.slow

# A label is chosen from a list, so only numbers and dates are typed.
TYPED_COLUMNS = [name for name, column in COLUMNS.items() if not column.attribute.is_coded]


@pytest.mark.parametrize("name", TYPED_COLUMNS)
def test_each_cell_gets_the_answer_of_predict_or_none(opened, name):
    column, model = COLUMNS[name], telling_apart(name)
    shown = answers(opened(model), [{"x": cell} for cell in column.cells])
    for cell, answer in zip(column.cells, shown, strict=True):
        wanted = predicted(name, cell)
        if answer["verdict"]:
            assert wanted is not None, cell
            assert (answer["verdict"], wanted.max()) == (model.classes[wanted.argmax()], 1), cell
        elif answer["isEmpty"]:  # It was read as missing.
            assert wanted == pytest.approx(predicted(name, "")), cell
        elif cell in column.standard and not answer["choices"]:
            assert not any(map(str.isdigit, cell)), cell  # The form refuses a word.


@pytest.mark.parametrize("name", ["date of birth", "due"])
def test_a_two_digit_year_is_in_the_century_that_predict_gives_its_column(opened, name):
    leaves = [{"label": 0}, {"label": 1}]
    model = built([Attribute(name, "date"), STATUS], ThresholdSplit(0, 0), leaves)
    records = [{name: "31.01.49"}, {name: "31.01.05"}]
    assert [shown["verdict"] for shown in answers(opened(model), records)] == model.predict(records)


def test_a_date_that_stands_for_missing_does_so_in_any_notation(opened):
    page = opened(telling_apart("day first"))
    fill(page, {"x": "31.12.9999"})
    assert page.inner_text(".field .doubt") == "Read as unknown."


@pytest.mark.parametrize(
    ("name", "entry", "remark"),
    [
        ("monthly income", "1 200", "Read as 1200."),
        ("monthly income", "1.200", "Read as 1.2. The answer is the same for 1200. Outside"),
        ("applied", "31.01.2024", "Read as 31 January 2024."),
    ],
)
def test_a_field_says_how_it_was_read(opened, name, entry, remark):
    page = opened(LOANS)
    fill(page, APPLICANT | {name: entry})
    assert "".join(page.locator(".field .doubt").all_inner_texts()).startswith(remark)


@pytest.mark.parametrize("entry", ["3.200", "3,200"])
def test_where_two_readings_give_different_answers_it_asks(opened, entry):
    page = opened(LOANS)
    fill(page, APPLICANT | {"monthly income": entry})
    assert page.inner_text("#answer") == "No answer until you choose how to read monthly income."
    assert "Only 3200 is like the training values" in page.inner_text("#fields")
    click(page, "3200")
    assert [page.inner_text("#verdict .label")] == LOANS.predict(
        [APPLICANT | {"monthly income": 3200, "age": None, "housing": None, "applied": None}]
    )
    fill(page, {"monthly income": "4.200"})
    assert page.locator("#verdict").count() == 0


def test_it_asks_whether_a_bare_number_is_a_percentage(opened):
    rate = Attribute("x", "numeric", unit="%")
    model = built([rate, STATUS], ThresholdSplit(0, 0.1), [{"label": 0}, {"label": 1}])
    bare, marked = answers(opened(model), [{"x": "9.48"}, {"x": "9.48%"}])
    assert (bare["choices"], marked["verdict"]) == (["948%", "9.48%"], "good")


def test_a_field_hints_its_training_range_in_round_numbers(opened):
    summaries = {0: ColumnSummary((1, 1, 1, 1, 1), 0, (41_237, 52_000, 64_000, 77_000, 1_234_567))}
    attributes = [Attribute("salary", "numeric", unit="$"), STATUS]
    model = built(attributes, ThresholdSplit(0, 6e4), [{"label": 0}] * 2, summaries=summaries)
    assert re.fullmatch(
        r"In training: about \$4\d000 to \$\d\d00000", opened(model).inner_text(".hint")
    )
    assert not re.search("41237|1234567", model.export("html"))
