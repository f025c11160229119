"""The outline that `show` prints, and the rules."""

import pytest

import treexml
from tests.export.cases import CASE_NAMES, CASES
from tests.export.models import (
    EVERYTHING,
    NESTED,
    POLICY,
    PRICES,
    RENTS,
    STATES,
    STATUS,
    TICK_BOX,
    WEATHER,
    built,
    two_classes,
)
from tests.helpers import SAMPLES, read_text
from treexml.data.attribute import Attribute
from treexml.tree import ThresholdSplit


def test_the_outline_has_counts_and_importance():
    assert str(WEATHER).splitlines()[:5] == [
        "play  (yes 9, no 5; 35.7% no)",
        "├─ outlook = sunny  (yes 2, no 3; 60.0% no)",
        "│  ├─ humidity <= 75: yes  (yes 2; 0.0% no)",
        "│  └─ humidity > 75: no  (no 3; 100.0% no)",
        "├─ outlook = overcast: yes  (yes 4; 0.0% no)",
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
        "bad  (0 108, 1 4; 3.6% bad = 1)",
        "├─ x < 5 (or missing): 0  (0 90, 1 1; 1.1% bad = 1, predicted 2.0%)  # Agreed in March",
        "└─ x >= 5: 1  (0 18, 1 3; 14.3% bad = 1)",
        "   ├─ u in {p, q}: 1  (0 8, 1 2; 20.0% bad = 1)",
        "   └─ u = r: 1  (0 10, 1 1; 9.1% bad = 1)",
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
        "IF x < 5 (or missing) THEN bad = 0  (support 91, confidence 98.9%, probability 98.0%)",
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


@pytest.mark.parametrize(
    ("model", "line", "rule"),
    [
        (
            POLICY,
            "income <= $1500: bad (fixed)  (good 30, bad 10; 25.0% bad)",
            "IF income <= $1500 THEN status = bad  (support 40, confidence 25.0%, fixed)",
        ),
        (
            TICK_BOX,
            "pet is known: good  (good 9, bad 1; 10.0% bad)",
            "IF pet is known THEN status = good  (support 10, confidence 90.0%)",
        ),
        (
            STATES,
            "state in {TX or any other}: good  (good 9, bad 1; 10.0% bad)",
            "IF state in {TX or any other} THEN status = good  (support 10, confidence 90.0%)",
        ),
        (
            RENTS,
            "area <= 50: €620  (30 rows; mean €600, sd €100)",
            "IF area <= 50 THEN rent = €620  (support 30, mean €600, sd €100)",
        ),
    ],
    ids=["fixed", "known", "group", "mean"],
)
def test_a_leaf_is_worded_with_its_unit_its_marks_and_what_was_observed(model, line, rule):
    assert str(model).splitlines()[1] == f"├─ {line}"
    assert model.export("rules").splitlines()[0] == rule


def test_an_inner_node_has_the_observed_mean_and_sd_is_explained():
    assert str(RENTS).startswith("rent  (40 rows; mean €700)\n")
    assert "sd is the standard deviation" in str(RENTS)


def test_the_rate_is_that_of_the_positive_class_if_there_is_one():
    leaves = [{"counts": (9, 1)}, {"counts": (3, 1)}]
    model = built([Attribute("x", "numeric"), STATUS], ThresholdSplit(0, 1), leaves, positive=0)
    assert [line.split("; ")[1] for line in str(model).splitlines()[1:3]] == [
        "90.0% good)",
        "75.0% good)",
    ]


@pytest.mark.filterwarnings("error")
def test_the_largest_numbers_can_be_shown_in_every_form():
    model = built(
        [Attribute("x", "numeric"), Attribute("y", "numeric")],
        ThresholdSplit(0, 1),
        [{"counts": [5], "answer": [-1e308]}, {"counts": [7], "answer": [1.7e308]}],
    )
    assert "x <= 1: -1e+308  (5 rows)" in str(model)
    for form in ("rules", "svg", "dot", "html", "json"):
        assert "-1e+308" in model.export(form)
