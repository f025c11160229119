"""Finding one's way in the page's tree."""

import pytest

from tests.export.cases import CASES
from tests.export.html.actions import APPLICANT, branches, click, fill
from tests.export.models import LOANS, POLICY, STATES, WEATHER
from tests.helpers import load_text

pytestmark = pytest.mark.slow

LETTERS = load_text("""<root><area value="flat">A</area><area value="waves">
    <bar value="a">B</bar><bar value="b">A</bar></area><area value="cracks">C</area></root>""")


def test_the_tree_works_by_keyboard(opened):
    page = opened(WEATHER)
    click(page, "Collapse all")
    page.get_by_role("treeitem").first.focus()
    for key in ("End", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert branches(page, ":focus") == ["windy = TRUE"]
    for key in ("ArrowLeft", "Enter", "ArrowUp"):
        page.keyboard.press(key)
    assert branches(page, ":focus") == ["outlook = overcast"]
    assert page.get_by_role("treeitem").count() == 4


def test_search_opens_the_way_to_its_matches_and_counts_through_them(opened):
    page = opened(WEATHER)
    click(page, "Collapse all")
    page.get_by_role("searchbox").fill("WINDY")
    assert branches(page, ".match") == ["windy = TRUE", "windy = FALSE"]
    assert page.inner_text("#found") == "1 of 2"
    page.keyboard.press("Enter")
    assert (page.inner_text("#found"), branches(page, ".found")) == ("2 of 2", ["windy = FALSE"])
    click(page, "Next")
    assert page.inner_text("#found") == "1 of 2"


def test_a_class_name_finds_its_leaves_and_the_same_value_but_no_part_of_a_word(opened):
    page = opened(LETTERS)
    page.get_by_role("searchbox").fill("a")
    assert branches(page, ".match") == ["area = flat", "bar = a", "bar = b"]


@pytest.mark.parametrize(
    ("model", "query", "found"),
    [
        (WEATHER, "Leaf 4", ["windy = TRUE"]),
        (WEATHER, "outlook=sunny", ["outlook = sunny"]),
        (WEATHER, "≤", ["humidity <= 75"]),
        (STATES, "state = NY", ["state in {TX or any other}"]),
        (POLICY, "fixed", ["income <= $1500"]),
    ],
)
def test_search_finds_what_people_type(opened, model, query, found):
    page = opened(model)
    page.get_by_role("searchbox").fill(query)
    assert branches(page, ".match") == found


def test_the_legend_filters_by_class(opened):
    page = opened(LETTERS)
    click(page, "A (2 leaves)")
    assert branches(page) == ["All records", "area = flat", "area = waves", "bar = b"]
    assert page.inner_text("#found") == "1 of 2"
    click(page, "A (2 leaves)")
    assert len(branches(page)) == len(LETTERS.tree)


def test_the_search_and_opened_branches_outlast_a_change_in_the_form(opened):
    page = opened(LOANS)
    page.locator(".node[aria-expanded=false]").last.click()
    page.get_by_role("searchbox").fill("age <=")
    click(page, "Next")
    before, position = branches(page), page.inner_text("#found")
    fill(page, APPLICANT)
    assert "monthly income <= 1450" in branches(page, ".on-path")
    click(page, "Clear")
    assert (branches(page), page.inner_text("#found")) == (before, position)


def test_the_figures_of_every_class_can_be_had_without_a_mouse(opened):
    first = opened(WEATHER).get_by_role("treeitem").first
    assert first.locator(".chance:visible").all_inner_texts() == ["yes: 64.3%", "no: 35.7%"]
    first = opened(CASES["large"]().model).get_by_role("treeitem").first
    first.focus()
    assert first.locator(".chance:visible").count() == 5


def test_a_large_tree_starts_small_and_opens_whole(opened):
    model = CASES["large"]().model
    page = opened(model, (360, 740))
    assert page.locator(".node").count() <= 40
    click(page, "Expand all")
    assert page.locator(".node").count() == len(model.tree)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
