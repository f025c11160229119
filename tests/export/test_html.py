"""The web page, in headless Chromium."""

from datetime import datetime

import pytest

import treexml
from tests.export.cases import CASES
from tests.helpers import SAMPLES, load_text
from treexml.tree.words import text

WEATHER = treexml.build(SAMPLES / "weather-numeric.arff")
FILL_IN = """records => records.map(record => {
    for (const label of document.querySelectorAll("#fields label")) {
        const [name, input] = label.children, value = record[name.textContent];
        const option = [...input.children].slice(1).find(o => o.textContent === value);
        input.value = input.options ? option?.value ?? "" : value ?? "";
    }
    document.querySelector("#record").dispatchEvent(new Event("input"));
    const chances = [...document.querySelectorAll(".chance")];
    return [
        document.querySelector("#verdict .label").textContent,
        chances.map(c => [c.firstChild.textContent, parseFloat(c.lastChild.textContent)]),
    ];
})"""


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page, which must then raise no error, open no dialog and ask for no other file."""
    page, troubles = browser.new_page(timezone_id="Asia/Tokyo"), []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda trouble: troubles.append(str(trouble)))
    page.on("request", lambda r: r.url.endswith("tree.html") or troubles.append(r.url))

    def open_page(content):
        (tmp_path / "tree.html").write_text(content, "utf-8")
        page.goto((tmp_path / "tree.html").as_uri())
        return page

    yield open_page
    page.close()
    assert not troubles


def _texts(page, selector):
    return page.locator(f"{selector} .test").all_text_contents()


def _typed(value):
    return value.isoformat() if isinstance(value, datetime) else text(str(value))


@pytest.mark.parametrize("name", [name for name in CASES if name != "loose_spellings"])
def test_the_form_gives_the_models_answer(opened, name):
    model, records, _ = CASES[name]()
    typed = [{text(k): _typed(v) for k, v in r.items() if v is not None} for r in records]
    answers = opened(model.export("html")).evaluate(FILL_IN, typed)
    for (label, chances), wanted in zip(answers, model.explain(records), strict=True):
        assert label == text(wanted.label)
        percents = {text(name): 100 * p for name, p in wanted.probabilities.items()}
        assert dict(chances) == pytest.approx(percents, abs=0.0501)


def test_a_records_path_is_highlighted(opened):
    page = opened(WEATHER.export("html"))
    page.get_by_label("outlook").select_option("sunny")
    assert "asks for humidity" in page.inner_text("#next")
    assert page.locator(".on-path .part").all_inner_texts()[2:] == [
        "40.0% of the record",
        "60.0% of the record",
    ]
    page.get_by_label("humidity").fill("75")
    assert _texts(page, ".on-path") == ["All records", "outlook = sunny", "humidity <= 75"]
    page.get_by_label("humidity").fill("damp")
    assert "not a number" in page.inner_text("#fields")
    page.get_by_role("button", name="Clear").click()
    assert not _texts(page, ".on-path")


def test_the_tree_works_by_keyboard(opened):
    page = opened(WEATHER.export("html"))
    page.get_by_role("button", name="Collapse all").focus()
    for key in ("Enter", "Tab", "End", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert _texts(page, ":focus") == ["windy = TRUE"]
    for key in ("ArrowLeft", "Enter", "ArrowUp"):
        page.keyboard.press(key)
    assert _texts(page, ":focus") == ["outlook = overcast"]
    assert page.get_by_role("treeitem").count() == 4


def test_search_opens_the_way_to_its_matches(opened):
    page = opened(WEATHER.export("html"))
    page.get_by_role("button", name="Collapse all").click()
    page.get_by_role("searchbox").fill("WINDY")
    assert _texts(page, ".match") == ["windy = TRUE", "windy = FALSE"]


def test_a_large_tree_starts_small_and_fits_a_phone(opened):
    model = CASES["large"]().model
    page = opened(model.export("html"))
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.locator(".node").count() <= 40
    page.get_by_role("button", name="Expand all").click()
    assert page.locator(".node").count() == len(model.tree)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


HOSTILE = "</script></title><img src=x onerror=alert(1)><!--\"'"


def _hostile_model():
    spelt = HOSTILE.replace("<", "&lt;").replace('"', "&quot;")
    return load_text(f"""<root><treexml-model version="1" relation="{spelt}" target="{spelt}">
        <attribute name="a" type="nominal"><value>{spelt}</value><value>b</value></attribute>
        <attribute name="{spelt}" type="nominal"><value>{spelt}</value></attribute></treexml-model>
        <a value="{spelt}">{spelt}</a><a value="b">{spelt}</a></root>""")


def test_hostile_text_stays_text(opened):
    page = opened(_hostile_model().export("html"))
    assert page.title() == page.inner_text("h1") == f"{HOSTILE}: {HOSTILE}"
    assert _texts(page, ".node")[1] == f"a = {HOSTILE}"
    assert page.locator("img").count() == 0


def test_a_notebook_shows_the_page(opened):
    frame = opened(_hostile_model()._repr_html_()).frame_locator("iframe")
    assert frame.locator("#verdict .label").inner_text() == HOSTILE
