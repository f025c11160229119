import numpy as np
import pytest

import treexml
from tests.data.test_roles import table

CHANCE = np.random.default_rng(0)
AREA = CHANCE.integers(30, 200, 200)
PRICE = (2000 * AREA + CHANCE.normal(0, 15000, 200)).round(-2)


def slipped(rows, factor=100):
    return PRICE * np.where(np.isin(np.arange(200), rows), factor, 1)


@pytest.mark.parametrize(
    ("rows", "factor", "lines"),
    [([17], 100, "line 19 "), ([17], -100, "line 19 "), ([3, 17, 90], 1000, "lines 5, 19, 92 ")],
)
def test_wild_values_are_named_and_decide_nothing(rows, factor, lines):
    price = slipped(rows, factor)
    with pytest.warns(treexml.TreeXMLWarning, match=lines):
        model = treexml.build(table(area=AREA, price=price))
    assert model.evaluate(table(area=AREA, price=PRICE)).r2 > 0.95
    assert treexml.load(model.to_xml()).tree.means[0] == pytest.approx(price.mean(), rel=0.001)


def test_far_values_that_a_column_explains_are_learnt():
    kind = np.where(np.arange(200) < 3, "castle", "flat")
    price = np.where(kind == "castle", 3e7, PRICE)
    training = treexml.prepare(table(kind=kind, area=AREA, price=price))
    assert "far from" not in str(training.warnings)
    assert treexml.build(training).predict({"kind": "castle", "area": 90})[0] > 2.9e7


@pytest.mark.parametrize(
    "numbers", [CHANCE.lognormal(0, 1.5, 200), np.arange(200) // 199 * 2.5], ids=["tail", "lone"]
)
def test_a_long_tail_is_not_wild_nor_is_the_only_value_that_differs(numbers):
    assert not treexml.prepare(table(area=AREA, y=numbers)).warnings


@pytest.mark.parametrize("n_slips", [2, 4])
def test_slips_that_are_neighbours_in_some_column_are_still_wild(n_slips):
    rows = np.argsort(AREA)[100 : 100 + n_slips]
    day = np.argsort(np.argsort(AREA)) / 2
    assert "far from" in str(treexml.prepare(table(day=day, price=slipped(rows))).warnings)


def test_so_is_a_slip_in_a_heavy_row():
    source = table(w=np.where(np.arange(200) == 17, 3, 1), x=PRICE / 7, price=slipped([17]))
    assert "line 19 " in str(treexml.prepare(source, weight="w").warnings)


def test_the_largest_few_may_cost_far_more():
    area = np.r_[900, 950, AREA[2:]]
    assert "far from" not in str(treexml.prepare(table(area=area, price=slipped([0, 1]))).warnings)


def test_many_large_claims_are_no_slips():
    paid = np.tile(PRICE, 20) * np.where(np.arange(4000) % 125 == 0, 100, 1)
    assert "far from" not in str(treexml.prepare(table(x=np.arange(4000) % 7, paid=paid)).warnings)
