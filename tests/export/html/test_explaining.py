"""What the page says beside an answer: who decided it, and which rows it rests on."""

import numpy as np
import pytest

import treexml
from tests.export.html.actions import answers, fill
from tests.export.models import EVERYTHING, POLICY, RENTS, STATUS, TICK_BOX, WEATHER, built
from treexml.data.attribute import Attribute
from treexml.tree import ROOT, Classes, KnownSplit, ThresholdSplit, TreeBuilder

pytestmark = pytest.mark.slow

X = Attribute("x", "numeric")


def with_costs(costs, counts):
    labels = tuple("abcdefgh"[: len(counts)])
    outcome = Classes(labels, np.array(costs, float))
    builder = TreeBuilder([X, Attribute("y", "nominal", labels)], 1, costs=outcome.costs)
    for node in builder.split(ROOT, ThresholdSplit(0, 1)):
        builder.leaf(node, counts=counts)
    return treexml.Model(builder.build()), outcome


def test_it_says_that_costs_decided_and_from_what_rate_on(opened):
    page = opened(EVERYTHING)
    fill(page, {"x": "6", "u": "p"})
    assert page.inner_text("#answer .decider") == "Costs decided: a chance of 9.1% is enough"
    assert '"0" is likelier' in page.inner_text("#decider")
    fill(page, {"x": "1"})
    assert page.locator(".decider, #decider").all_text_contents() == ["", ""]


def test_among_many_classes_the_rate_is_where_the_models_answer_turns(opened):
    model, outcome = with_costs([[0, 1, 2], [3, 0, 1], [12, 20, 0]], (60, 25, 15))
    rates = np.arange(0, 1, 1e-5)[:, None]
    is_answered = outcome.decide(rates * [0, 0, 1] + (1 - rates) * [60 / 85, 25 / 85, 0]) == 2
    page = opened(model)
    fill(page, {"x": "0"})
    assert f"of {rates[is_answered].min():.1%} is enough" in page.inner_text("#answer")


def test_a_very_small_rate_does_not_read_as_zero(opened):
    page = opened(with_costs([[0, 1], [4999, 0]], (9997, 3))[0])
    fill(page, {"x": "0"})
    assert page.inner_text("#answer .decider") == "Costs decided: a chance of 0.02% is enough"
    assert page.locator("#answer .chance").first.text_content() == "b: 0.03%"


def test_a_leaf_without_rows_says_so_and_shows_no_observed_rates(opened):
    page = opened(
        built([X, STATUS], ThresholdSplit(0, 1), [{"counts": (0, 0)}, {"counts": (3, 1)}])
    )
    fill(page, {"x": "0"})
    assert page.inner_text(".basis") == "no training row was like this record"
    assert page.locator(".node .figures").nth(1).text_content() == "0 rows"


def test_the_answered_class_comes_first_and_no_class_is_dropped(opened):
    costs = 1 - np.eye(8)
    costs[7, :7] = 100
    page = opened(with_costs(costs, (30, 20, 15, 12, 10, 6, 5, 2))[0])
    fill(page, {"x": "0"})
    pinned = page.locator("#answer .chance:visible").all_text_contents()
    assert pinned == ["h: 2.0%", "a: 30.0%", "b: 20.0%", "c: 15.0%", "4 others: 33.0%"]
    assert page.locator("#chances .chance:visible").count() == 8


def test_a_fixed_answer_is_marked_and_its_rates_stay_true(opened):
    page = opened(POLICY)
    fill(page, {"income": "$900"})
    assert page.locator("#answer .chance").all_text_contents() == ["bad: 25.0%", "good: 75.0%"]
    assert page.inner_text("#answer .decider") == "Fixed by a person"
    assert page.inner_text("#reason") == "bad because income <= $1500 (leaf 1, fixed)"
    assert page.locator(".node .fixed").count() == 1


def test_a_fixed_leaf_decides_a_shared_record_by_its_votes(opened):
    builder = TreeBuilder([X, Attribute("z", "numeric"), STATUS], 2)
    low, high = builder.split(ROOT, ThresholdSplit(0, 1))
    builder.leaf(low, counts=(60, 10), label=1, fixed=True)
    for leaf in builder.split(high, ThresholdSplit(1, 1)):
        builder.leaf(leaf, counts=(14, 1))
    model = treexml.Model(builder.build())
    page = opened(model)
    fill(page, {"z": "0"})
    assert [page.inner_text("#verdict .label")] == model.predict({"x": None, "z": 0}) == ["bad"]
    assert page.inner_text("#decider") == "70.0% of the record gets an answer that a person fixed."


def test_an_estimated_chance_has_the_observed_rate_beside_it(opened):
    page = opened(EVERYTHING)
    fill(page, {"x": "1"})
    assert page.inner_text(".basis") == "98.9% observed among 91 training rows"
    figures = page.locator(".node .chances").nth(1).locator("> *").all_text_contents()
    assert figures == ["0: 98.9%", "1: 1.1%", "(predicted 1: 2.0%)"]
    page = opened(WEATHER)
    fill(page, {"outlook": "overcast"})
    assert page.inner_text(".basis") == "from 4 training rows"


def test_a_number_has_its_unit_spread_and_rows(opened):
    page = opened(RENTS)
    fill(page, {"area": "70"})
    assert page.text_content("#verdict") == "rent: €1000"
    assert page.inner_text(".basis") == "give or take €200, from 10 training rows"
    fill(page, {"area": "40"})
    assert page.inner_text(".basis").startswith("observed mean €600, give or take €100,")
    assert "sd is the standard deviation" in page.inner_text("#introduction")


def test_the_spread_of_a_blend_is_that_of_all_its_rows(opened):
    groups = [np.array([500, 700] * 15), np.array([800, 1200] * 5)]
    builder = TreeBuilder([X, Attribute("z", "numeric"), Attribute("rent", "numeric")], 2)
    low, high = builder.split(ROOT, ThresholdSplit(1, 1))
    builder.leaf(high, counts=[5], answer=[1])
    for leaf, rents in zip(builder.split(low, ThresholdSplit(0, 1)), groups, strict=True):
        builder.leaf(leaf, counts=[len(rents)], answer=[rents.mean()], deviation=rents.std())
    page = opened(treexml.Model(builder.build()))
    fill(page, {"z": "0"})
    spread = round(np.concatenate(groups).std())
    assert page.inner_text(".basis") == f"give or take {spread}, from 40 training rows in 2 leaves"


def test_at_a_known_split_a_blank_and_an_unseen_label_have_their_branches(opened):
    page = opened(TICK_BOX)
    shown = answers(page, [{}, {"pet": "Dog"}, {"pet": "(another value)"}])
    wanted = TICK_BOX.predict([{"pet": None}, {"pet": "Dog"}, {"pet": "Cat"}])
    assert [answer["verdict"] for answer in shown] == wanted == ["bad", "good", "good"]
    numbers = built([X, STATUS], KnownSplit(0), [{"label": 0}, {"label": 1}])
    shown = answers(opened(numbers), [{"x": "0"}, {"x": "NA"}, {}])
    assert [answer["verdict"] for answer in shown] == ["good", "bad", "bad"]
