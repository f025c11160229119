"""The page's answer to a record, and what it says about it."""

import re
from datetime import datetime

import pytest

from tests.export.cases import CASES
from tests.export.html.actions import APPLICANT, answers, branches, click, fill
from tests.export.models import EVERYTHING, HOSTILE, LOANS, PRICES, WEATHER, hostile
from treexml.data.notation import AMBIGUOUS_NUMBER
from treexml.errors import visible

pytestmark = pytest.mark.slow

# A list offers each label in just one spelling.
EXACT_CASES = [name for name in CASES if name != "loose_spellings"]
BLANKS = (None, "", "NA")


def _typed(value):
    if isinstance(value, float) and re.fullmatch(AMBIGUOUS_NUMBER, str(value)):
        return f"{value}0"  # The page would ask whether 1.266 means 1266.
    if value == "0.1":
        return "10%"  # It would also ask whether a bare share is a percentage.
    return value.isoformat() if isinstance(value, datetime) else visible(str(value))


@pytest.mark.parametrize("name", EXACT_CASES)
def test_the_form_gives_the_models_answer(opened, name):
    model, records, *_ = CASES[name]()
    typed = [{visible(k): _typed(v) for k, v in r.items() if v not in BLANKS} for r in records]
    shown = answers(opened(model), typed)
    assert not all(answer["isEmpty"] for answer in shown)
    for record, answer, wanted in zip(records, shown, model.predict(records), strict=True):
        if answer["isEmpty"]:
            continue
        if not model.classes:
            last_digit = 10.0**-model.tree.decimals
            number = float(answer["verdict"].removeprefix("€"))
            assert number == pytest.approx(wanted, rel=1e-15, abs=last_digit)
            continue
        assert answer["verdict"] == visible(str(wanted)), record
        percents = 100 * model.predict_proba([record])[0]
        by_class = dict(zip(map(visible, model.tree.classes), percents, strict=True))
        shown_by_class = dict.fromkeys(by_class, 0) | answer["percents"]
        assert shown_by_class == pytest.approx(by_class, abs=0.0501), record


def test_an_empty_form_gets_no_verdict_but_a_place_to_start(opened):
    page = opened(WEATHER)
    assert page.locator("#verdict").count() == 0
    assert "Start with outlook" in page.inner_text("#answer")
    fill(page, {"outlook": "overcast"})
    assert page.text_content("#verdict") == "play: yes"
    click(page, "Clear")
    assert page.locator("#verdict").count() == 0
    assert not branches(page, ".on-path")


def test_an_unreadable_field_stops_the_verdict_and_is_named_in_its_place(opened):
    page = opened(LOANS)
    fill(page, APPLICANT | {"applied": "31.02.2024"})
    assert page.inner_text("#answer") == "No answer until you correct applied."
    assert "not a date" in page.inner_text("#fields .wrong")
    assert page.locator("#why").is_hidden()


def test_the_reason_merges_ranges_as_the_rules_do(opened):
    page = opened(CASES["deep"]().model)
    fill(page, {"x": "3.5"})
    assert page.inner_text("#reason") == "b because 3 < x <= 4 (leaf 5)"


def test_the_reason_names_a_missing_value_that_mattered(opened):
    page = opened(WEATHER)
    fill(page, {"outlook": "sunny"})
    assert page.locator("#reason p").all_inner_texts() == [
        "As no value is given for humidity, the answer is a blend of 2 rules.",
        "60.0%: no because outlook = sunny and humidity > 75 (leaf 2)",
        "40.0%: yes because outlook = sunny and humidity <= 75 (leaf 1)",
    ]
    assert page.inner_text(".needed label") == "humidity"


@pytest.mark.parametrize(
    ("record", "words"),
    [({"u": "p"}, "takes the branch for missing values"), ({"x": "5"}, "stops before")],
)
def test_the_reason_tells_a_default_branch_from_a_stop(opened, record, words):
    page = opened(EVERYTHING)
    fill(page, record)
    assert words in page.inner_text("#reason")


def test_a_records_path_is_marked_in_the_outline_and_the_picture(opened):
    page = opened(WEATHER)
    fill(page, {"outlook": "sunny", "humidity": "75"})
    assert branches(page, ".on-path") == ["All records", "outlook = sunny", "humidity <= 75"]
    assert page.locator("#picture [data-node]:not(.off-path)").count() == 3


def test_only_a_small_tree_has_a_picture(opened):
    assert opened(PRICES).locator("#picture svg").is_visible()
    assert opened(LOANS).locator("#picture").is_hidden()


def test_the_page_says_what_it_predicts_and_what_its_figures_mean(opened):
    introduction = opened(LOANS).inner_text("#introduction")
    for words in ("predicts decision", "A percentage is", "Rows can be fractional"):
        assert words in introduction
    assert "fractional" not in opened(WEATHER).inner_text("#introduction")


def test_notes_and_costs_are_shown(opened):
    page = opened(EVERYTHING)
    assert page.locator(".note").all_inner_texts() == ["A draft", "Agreed in March"]
    assert "overlooking bad = 1 costs 10" in page.inner_text("#introduction")


def test_hostile_text_stays_text(opened):
    page = opened(hostile())
    assert page.title() == page.inner_text("h1") == f"{HOSTILE}: {HOSTILE}"
    assert branches(page)[1] == f"a = {HOSTILE}"
    assert page.locator(".note").all_inner_texts() == [HOSTILE] * 2
    assert page.locator("img").count() == 0
