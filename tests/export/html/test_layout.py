"""The page on a laptop, a tablet, a phone and paper."""

import numpy as np
import pytest

from tests import needs
from tests.export.cases import CASES
from tests.export.html.actions import APPLICANT, branches, click, fill
from tests.export.models import LOANS, STATUS, WEATHER, built
from treexml.data.attribute import Attribute
from treexml.tree import SubsetSplit, ThresholdSplit, rules

pytestmark = pytest.mark.slow

SCREENS = pytest.mark.parametrize("size", [(1366, 650), (768, 1024), (390, 844)], ids=str)
IS_UNCOVERED = """element => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}"""
SCROLLING_BOXES = """() => [...document.querySelectorAll("body *")].filter(element =>
    element.scrollHeight > element.clientHeight && getComputedStyle(element).overflowY !== "visible"
).length"""
LINES = "tests => tests.map(test => test.getClientRects().length)"
LEFT_EDGES = "all => all.map(element => element.getBoundingClientRect().left)"
OPACITIES = "all => all.map(getComputedStyle).map(style => style.opacity * style.fillOpacity)"
STROKE_WIDTHS = "all => all.map(element => parseFloat(getComputedStyle(element).strokeWidth))"


@SCREENS
def test_the_answer_and_the_field_in_use_stay_in_sight(opened, size):
    page = opened(LOANS, size)
    fill(page, APPLICANT)
    click(page, "Expand all")
    page.get_by_role("treeitem").last.scroll_into_view_if_needed()
    assert page.locator("#verdict").evaluate(IS_UNCOVERED)
    for field in reversed(page.locator("#fields :is(input, select)").all()):
        field.focus()
        assert field.evaluate(IS_UNCOVERED)
        assert page.locator("#verdict").evaluate(IS_UNCOVERED)


@SCREENS
def test_nothing_is_hidden_or_squeezed(opened, size):
    page = opened(LOANS, size)
    fill(page, APPLICANT)
    click(page, "Expand all")
    assert page.evaluate(SCROLLING_BOXES) == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    assert page.locator(".rows:visible").count() == len(LOANS.tree)
    assert max(page.locator(".test").evaluate_all(LINES)) <= (2 if size[0] < 768 else 1)


@SCREENS
def test_search_scrolls_to_its_first_match_and_stays_in_sight(opened, size):
    page = opened(LOANS, size)
    click(page, "Expand all")
    page.get_by_role("searchbox").press_sequentially("leaf 60")
    assert page.locator(".found").evaluate(IS_UNCOVERED)
    assert page.get_by_role("searchbox").evaluate(IS_UNCOVERED)


def test_on_a_phone_long_names_leave_the_answer_low(opened):
    labels = tuple(
        f"{k}: referred to the regional office for a second opinion " * 3 for k in "abcde"
    )
    attributes = [Attribute("x", "numeric"), Attribute("outcome " * 20, "nominal", labels)]
    model = built(attributes, ThresholdSplit(0, 1), [{"counts": (1, 2, 3, 4, 5)}] * 2)
    page = opened(model, (360, 640))
    fill(page, {"x": "0"})
    assert page.locator("#answer").bounding_box()["height"] < 640 / 5
    assert page.locator("#answer .rate").first.evaluate(IS_UNCOVERED)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_on_a_phone_a_long_answer_is_shown_whole(opened):
    name = "One_Story_1946_and_Newer_All_Styles"
    attributes = [Attribute("x", "numeric"), Attribute("MS_SubClass", "nominal", (name, "b"))]
    page = opened(built(attributes, ThresholdSplit(0, 1), [{"label": 0}] * 2), (360, 640))
    fill(page, {"x": "0"})
    label, verdict = (
        page.locator(part).bounding_box() for part in ("#verdict bdi >> nth=1", "#verdict")
    )
    for start, length in (("x", "width"), ("y", "height")):
        assert label[start] + label[length] <= verdict[start] + verdict[length] + 1
    assert page.locator("#verdict .label").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_on_a_phone_a_wide_picture_keeps_its_text_readable(opened):
    letters = Attribute("k", "nominal", tuple("abcdefghijklmn"))
    split = SubsetSplit(0, tuple((code,) for code in range(14)))
    page = opened(built([letters, STATUS], split, [{"counts": (2, 1)}] * 14), (360, 640))
    assert page.locator("#picture text").last.bounding_box()["height"] >= 9


def test_on_a_phone_the_picture_scrolls_to_the_records_leaf(opened):
    page = opened(WEATHER, (360, 640))
    fill(page, {"outlook": "rainy", "windy": "FALSE"})
    card = page.locator(".on-path [data-card]").last.bounding_box()
    assert 0 < card["x"] < 360 - card["width"]


def test_on_a_phone_each_level_is_indented_further(opened):
    page = opened(CASES["deep"]().model, (360, 640))
    fill(page, {"x": "30.5"})
    starts = page.locator(".on-path .words").evaluate_all(LEFT_EDGES)
    assert len(starts) > 30
    assert np.diff(starts).min() > 3


@pytest.mark.parametrize("media", ["screen", "print"])
def test_cards_off_the_path_keep_their_text_at_full_strength(opened, media):
    page = opened(WEATHER)
    fill(page, {"outlook": "overcast"})
    page.emulate_media(media=media)
    assert set(page.locator(".off-path, .off-path text").evaluate_all(OPACITIES)) == {1}
    widths = page.locator("[data-card]").evaluate_all(STROKE_WIDTHS)
    assert [node for node, width in enumerate(widths) if width > 2] == [0, 4]


def test_the_whole_tree_prints_at_full_width_with_the_record_and_its_answer(opened):
    page = opened(LOANS)
    fill(page, APPLICANT)
    click(page, "decline (")
    on_screen = branches(page)
    sheets = list(needs.package("pypdfium2").PdfDocument(page.pdf(format="A4")))
    assert branches(page) == on_screen
    assert len(sheets) <= 3
    text = "\n".join(sheet.get_textpage().get_text_range() for sheet in sheets)
    for wanted in ("decision: review", "1200", "review because late payments = some"):
        assert wanted in text
    position = text.index("All records")
    for node in range(1, len(LOANS.tree)):  # Each in its turn, and on one line.
        position = text.index(rules.format_branch(LOANS.tree, node), position) + 1
    pixels = np.array(sheets[1].render().to_pil().convert("RGB")).astype(int)
    inked = np.flatnonzero((pixels < 200).any(axis=(0, 2)))
    assert np.ptp(inked) > 0.75 * pixels.shape[1]
    is_coloured = np.ptp(pixels, axis=2) > 100
    bars = is_coloured[:, pixels.shape[1] * 3 // 4 :].any(axis=1)
    assert np.count_nonzero(bars[1:] & ~bars[:-1]) > 30
