"""The page on a laptop, a tablet, a phone and paper."""

import numpy as np
import pytest

from tests import needs
from tests.export.html.actions import APPLICANT, branches, click, fill
from tests.export.models import LOANS
from treexml.tree import rules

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
