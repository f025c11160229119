"""The report in a real browser: on a desktop, on a phone, in a notebook and as a PDF."""

import pytest

import treexml
from tests import needs
from tests.helpers import SAMPLES, succeed

pytestmark = pytest.mark.slow

CURVES = ["ROC curve", "Precision and recall", "Cumulative gains", "Calibration"]
ERRORS = ["Errors by leaf", "Predicted against actual", "Errors by prediction"]
CASES = {
    "two classes": ("churn.csv", "status", CURVES),
    "many classes": ("rents.csv", "district", CURVES),
    "a number": ("rents.csv", "rent", ERRORS),
}
# The texts that are cut off by their picture's edge, or are too small.
ILLEGIBLE = """() => [...document.querySelectorAll('svg text')].filter(text => {
    const box = text.getBoundingClientRect(), frame = text.ownerSVGElement.getBoundingClientRect();
    return box.left < frame.left || box.right > frame.right || box.top < frame.top
        || box.bottom > frame.bottom || box.height < (text.closest('.charts') ? 9 : 6);
}).map(text => text.textContent)"""


@pytest.fixture(scope="module", params=CASES)
def case(request):
    name, target, charts = CASES[request.param]
    evaluation = treexml.cross_validate(SAMPLES / name, target, "compact", folds=3, max_leaves=8)
    return evaluation.report(), charts


@pytest.fixture
def page(browser, case, tmp_path):
    """The open report, which must raise no error and ask for no other file."""
    page, troubles = browser.new_page(), []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda trouble: troubles.append(str(trouble)))
    page.on("request", lambda r: r.url.endswith("report.html") or troubles.append(r.url))
    case[0].save(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    yield page
    page.close()
    assert not troubles


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_fits_the_screen_and_its_charts_can_be_read(page, case, width):
    page.set_viewport_size({"width": width, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("figure h3").all_inner_texts() == case[1]
    assert page.evaluate(ILLEGIBLE) == []
    leaves = page.locator(".list .scroll")
    assert leaves.evaluate("list => list.scrollWidth <= list.clientWidth")


def test_the_pdf_has_every_cell_and_keeps_each_chart_on_one_page(page, case, tmp_path):
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = succeed(needs.program("pdftotext"), "-raw", tmp_path / "report.pdf", "-")
    sheets = ["".join(sheet.split()) for sheet in text.split("\f")[:-1]]
    assert 3 <= len(sheets) <= 7
    pieces = page.locator("td, th, h2, .opening").all_inner_texts()
    assert [p for p in pieces if "".join(p.split()) not in "".join(sheets)] == []
    for figure in page.locator(".charts figure").all():
        ends = ["".join(t.split()) for t in figure.locator("h3, figcaption").all_inner_texts()]
        assert any(all(end in sheet for end in ends) for sheet in sheets), ends


def test_a_notebook_shows_it_and_keeps_its_own_styles(browser, case):
    page = browser.new_page()
    page.set_content(f"<h1>Notebook</h1>{case[0]._repr_html_()}")
    assert page.frame_locator("iframe").locator("h1").inner_text().startswith("How well")
    assert page.evaluate("getComputedStyle(document.body).maxWidth") == "none"
    page.close()
