import numpy as np
import pytest

import treexml
from tests.data.test_roles import table
from tests.helpers import read_text
from treexml.tree import ROOT, KnownSplit

CHANCE = np.random.default_rng(0)
IS_BLANK, AGE = CHANCE.random(120) < 0.4, CHANCE.integers(18, 70, 120)


@pytest.mark.parametrize("tick", ["Dog", "1"])
@pytest.mark.parametrize(
    "options", [{}, {"j48": "-B"}, {"algorithm": "id3"}, {"algorithm": "compact"}], ids=str
)
def test_every_learner_reads_a_tick_box(tick, options):
    survey = table(age=AGE, pet=np.where(IS_BLANK, "", tick), buys=np.where(IS_BLANK, "no", "yes"))
    model = treexml.load(treexml.build(survey, **options).to_xml())
    assert model.tree.splits == {ROOT: KnownSplit(1)}
    assert model.predict([{"pet": tick}, {"pet": None}]) == ["yes", "no"]


def test_c45_on_arff_does_not_as_j48_does_not():
    text = "@attribute pet {Dog}\n@attribute buys {yes,no}\n@data\n" + "Dog,yes\n?,no\n" * 20
    assert treexml.build(read_text(text)).n_leaves == 1


def test_compact_asks_whether_a_label_is_there():
    deaths = table(cause=["", "", "heart", "cancer"] * 25, died=["no", "no", "yes", "yes"] * 25)
    model = treexml.build(deaths, algorithm="compact")
    assert model.tree.splits == {ROOT: KnownSplit(0)}
    assert model.predict([{"cause": "never seen"}, {"cause": None}]) == ["yes", "no"]


def test_blanks_join_no_range_of_a_number():
    spend = np.where(IS_BLANK, 90.5, 10 + AGE / 10)
    model = treexml.build(table(age=np.where(IS_BLANK, "", AGE), spend=spend))
    answers = model.predict([{"age": 18}, {"age": 69}, {"age": None}])
    assert answers == pytest.approx([11.8, 16.9, 90.5], abs=0.5)


def test_blanks_may_raise_the_number_in_one_part_of_the_table_and_lower_it_in_another():
    is_north = np.arange(120) % 2 == 0
    spend = np.where(IS_BLANK, np.where(is_north, 90, -10), np.where(is_north, 10, 70) + AGE / 10)
    columns = {"north": is_north, "age": np.where(IS_BLANK, "", AGE), "spend": spend}
    model = treexml.build(table(**columns))
    assert model.tree.tested_for_presence == {1}
    assert model.evaluate(table(**columns)).r2 > 0.995


def test_blanks_that_fall_at_random_get_no_split():
    source = table(age=AGE, size=np.where(IS_BLANK, "", AGE % 7), spend=AGE + CHANCE.random(120))
    splits = treexml.build(source).tree.splits.values()
    assert len(splits) > 3
    assert not any(isinstance(split, KnownSplit) for split in splits)
