"""The outline that `show` prints, and the rules."""

import pytest

import treexml
from tests.export.cases import CASE_NAMES, CASES
from tests.export.models import EVERYTHING, NESTED, PRICES, WEATHER, two_classes
from tests.helpers import SAMPLES, read_text


def test_the_outline_has_counts_and_importance():
    assert str(WEATHER).splitlines()[:5] == [
        "play  (yes 9, no 5)",
        "├─ outlook = sunny  (yes 2, no 3)",
        "│  ├─ humidity <= 75: yes  (yes 2)",
        "│  └─ humidity > 75: no  (no 3)",
        "├─ outlook = overcast: yes  (yes 4)",
    ]
    assert "26.2%" in str(WEATHER).splitlines()[-1]


@pytest.mark.slow
def test_importance_equals_scikit_learns():
    from sklearn.tree import DecisionTreeClassifier  # Importing it takes a second.

    rows = [(x, y, "ab"[(x > 2) and (y > 0)]) for x in range(8) for y in range(4)]
    text = "x,y,c\n" + "".join(f"{x},{y},{c}\n" for x, y, c in rows)
    peer = DecisionTreeClassifier(criterion="entropy")
    peer.fit([row[:2] for row in rows], [row[2] for row in rows])
    model = treexml.build(read_text(text, "t.csv"), algorithm="id3")
    assert model.importance == pytest.approx(
        dict(zip("xy", peer.feature_importances_, strict=True))
    )


def test_the_outline_shows_defaults_stops_probabilities_costs_and_notes():
    assert str(EVERYTHING).splitlines()[:10] == [
        "bad  (0 108, 1 4)",
        "├─ x < 5 (or missing): 0  (0 90, 1 1; probability 98.0%)  # Agreed in March",
        "└─ x >= 5: 1  (0 18, 1 3)",
        "   ├─ u in {p, q}: 1  (0 8, 1 2)",
        "   └─ u = r: 1  (0 10, 1 1)",
        "",
        "3 leaves, depth 2",
        "Answers have the least expected cost: overlooking bad = 1 costs 10.",
        "A record stops where a missing value has no branch to take.",
        "# A draft",
    ]


def test_the_outline_of_a_number_has_means_and_spreads():
    assert str(PRICES).splitlines()[:2] == [
        "price  (40 rows; mean 24.03)",
        "├─ x <= 7: 19.5  (30 rows; sd 6.35)",
    ]


def test_a_group_is_shown_without_the_values_that_cannot_get_there():
    assert "u = p: a" in str(NESTED)


def test_rules_merge_what_a_path_asks_of_one_attribute():
    assert NESTED.export("rules").splitlines()[1:4] == [
        "IF u = p AND 1 < x <= 5 THEN class = a",
        "IF u in {q, r} AND 1 < x <= 5 THEN class = b",
        "IF u in {p, q, r} AND x > 5 THEN class = c",
    ]


def test_a_rule_that_no_value_meets_says_so():
    model = two_classes(
        '<u value="p"><u in="p q">0</u><u value="r">1</u></u><u in="q r">1</u>',
    )
    assert model.export("rules").splitlines()[1] == "IF no value of u fits THEN bad = 1"


def test_rules_give_support_and_confidence():
    model = treexml.build(SAMPLES / "weather.arff", algorithm="id3", max_depth=1)
    first = "IF outlook = sunny THEN play = no  (support 5, confidence 60.0%)"
    assert model.export("rules").splitlines()[0] == first


def test_rules_tell_a_stated_probability_and_a_choice_by_cost():
    assert EVERYTHING.export("rules").splitlines()[:2] == [
        "IF x < 5 (or missing) THEN bad = 0  (support 91, probability 98.0%)",
        "IF x >= 5 AND u in {p, q} THEN bad = 1  (support 10, confidence 20.0%, chosen by cost)",
    ]


def test_a_rule_keeps_its_leafs_choice_among_tied_classes():
    model = two_classes('<x le="1" counts="2 2">1</x><x gt="1" counts="2 2">0</x>')
    assert [rule.split(" = ")[1][0] for rule in model.export("rules").splitlines()] == ["1", "0"]


def test_a_rule_for_a_number_gives_its_spread():
    assert PRICES.export("rules").startswith("IF x <= 7 THEN price = 19.5  (support 30, sd 6.35)\n")


@pytest.mark.parametrize("name", CASE_NAMES)
def test_every_node_has_one_line_and_every_leaf_one_rule(name):
    model = CASES[name]().model
    assert str(model).splitlines().index("") == len(model.tree)
    assert len(model.export("rules").splitlines()) == model.n_leaves
