"""The forms that people read: text, rules, DOT and SVG."""

import pytest
from lxml import etree
from sklearn.tree import DecisionTreeClassifier

import treexml
from tests import needs
from tests.export.cases import AWKWARD, CASES
from tests.helpers import SAMPLES, load_text, read_text
from treexml.tree import words

WEATHER = treexml.build(SAMPLES / "weather-numeric.arff")
NESTED = load_text("""<root>
    <u in="p q r"><x le="1">a</x><x gt="1">
      <x le="5"><u in="p s">a</u><u in="q r">b</u></x><x gt="5">c</x></x></u>
    <u value="s">c</u></root>""")


def test_the_outline_has_counts_and_importance():
    assert str(WEATHER).splitlines()[:5] == [
        "play  (yes 9, no 5)",
        "├─ outlook = sunny  (yes 2, no 3)",
        "│  ├─ humidity <= 75: yes  (yes 2)",
        "│  └─ humidity > 75: no  (no 3)",
        "├─ outlook = overcast: yes  (yes 4)",
    ]
    assert "26.2%" in str(WEATHER).splitlines()[-1]


def test_importance_equals_scikit_learns():
    rows = [(x, y, "ab"[(x > 2) and (y > 0)]) for x in range(8) for y in range(4)]
    text = "x,y,c\n" + "".join(f"{x},{y},{c}\n" for x, y, c in rows)
    peer = DecisionTreeClassifier(criterion="entropy")
    peer.fit([row[:2] for row in rows], [row[2] for row in rows])
    model = treexml.build(read_text(text, "t.csv"), algorithm="id3")
    assert model.importance == pytest.approx(
        dict(zip("xy", peer.feature_importances_, strict=True))
    )


def test_rules_merge_what_a_path_asks_of_one_attribute():
    assert NESTED.export("rules").splitlines()[1:4] == [
        "IF u = p AND 1 < x <= 5 THEN class = a",
        "IF u in {q, r} AND 1 < x <= 5 THEN class = b",
        "IF u in {p, q, r} AND x > 5 THEN class = c",
    ]


def test_a_group_is_shown_without_the_values_that_cannot_get_there():
    assert "u = p: a" in str(NESTED)
    assert 'label="p"' in NESTED.export("dot")


def test_rules_give_support_and_confidence():
    model = treexml.build(SAMPLES / "weather.arff", algorithm="id3", max_depth=1)
    first = "IF outlook = sunny THEN play = no  (support 5, confidence 60.0%)"
    assert model.export("rules").splitlines()[0] == first


def drawn_texts(model, **options):
    needs.program("dot")
    picture = etree.fromstring(model.export("svg", **options).encode())
    assert not picture.xpath("//*[local-name() = 'script' or local-name() = 'img']")
    return [text.text for text in picture.iter("{*}text")]


def test_graphviz_draws_awkward_text_as_it_is():
    drawn = set(drawn_texts(CASES["awkward_text"]().model, max_depth=1))
    assert {words.text(value) for value in AWKWARD if len(value) < 36} <= drawn


def test_a_picture_cut_short_says_what_is_hidden():
    assert drawn_texts(WEATHER, max_depth=1).count("2 leaves below") == 2


def test_without_graphviz_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(treexml.TreeXMLError, match="apt install graphviz"):
        WEATHER.export("svg")
