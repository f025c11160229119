"""The page as a document, without a browser."""

import base64
import hashlib
import json

import lxml.html

from tests.export.models import HOSTILE, WEATHER, hostile


def parse(model):
    return lxml.html.fromstring(model.export("html"))


def test_the_page_holds_the_tree_as_json():
    data = json.loads(parse(WEATHER).get_element_by_id("model").text)
    assert data["classes"] == ["yes", "no"]
    assert [node["parent"] for node in data["nodes"]] == list(WEATHER.tree.parents)
    assert [node["text"] for node in data["nodes"][1:3]] == ["outlook = sunny", "humidity <= 75"]


def test_the_security_policy_allows_the_pages_own_style_and_script():
    page = parse(WEATHER)
    (policy,) = page.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")
    for kind, path in [("style", "//style"), ("script", "//script[@type='module']")]:
        (element,) = page.xpath(path)
        digest = base64.b64encode(hashlib.sha256(element.text.encode()).digest()).decode()
        assert f"{kind}-src 'sha256-{digest}'" in policy


def test_markup_in_a_model_stays_text():
    page = parse(hostile())
    assert not page.xpath("//img")
    assert page.find_class("note")[0].text == HOSTILE
    assert json.loads(page.get_element_by_id("model").text)["nodes"][1]["note"] == HOSTILE
