import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import treexml
from tests.export.cases import CASES
from tests.helpers import SAMPLES, load_text
from tests.tables import mark_large_cases, tables
from treexml.predict import batch
from treexml.tree import ThresholdSplit

WEATHER = treexml.build(SAMPLES / "weather.arff")


def assert_predictors_agree(model, records):
    """Compare both predictors, and also the direct walk that a single dict gets."""
    by_xpath, in_batch = (model.predict(records, engine=e) for e in ("xpath", "batch"))
    one_by_one = [model.predict(record)[0] for record in records]
    if not model.classes:
        np.testing.assert_allclose([by_xpath, one_by_one], [in_batch] * 2, rtol=1e-14)
        return
    assert by_xpath == in_batch == one_by_one
    by_xpath, in_batch = (model.predict_proba(records, engine=e) for e in ("xpath", "batch"))
    np.testing.assert_allclose(by_xpath, in_batch, rtol=0, atol=1e-12)
    np.testing.assert_allclose(in_batch.sum(axis=1), 1)


def thresholds_of(model):
    splits = model.tree.splits.values()
    return [split for split in splits if isinstance(split, ThresholdSplit)]


@pytest.mark.slow
@given(tables(), st.sampled_from(["c45", "id3", "compact"]))
def test_both_predictors_agree_also_on_and_just_above_thresholds(table, algorithm):
    model = load_text(treexml.build(table.read(), algorithm=algorithm).to_xml())
    records = [dict(zip(table.domains, row, strict=True)) for row in table.rows]
    for split in thresholds_of(model):
        name = model.attributes[split.attribute].name
        near = (split.threshold, math.nextafter(split.threshold, math.inf))
        records += [record | {name: x} for record in records[:3] for x in near]
    assert_predictors_agree(model, records)


def test_small_chunks_and_few_pieces_at_a_time_give_the_same_answers(monkeypatch):
    monkeypatch.setattr(batch, "MAX_ROWS_PER_CHUNK", 7)
    monkeypatch.setattr(batch, "MAX_PIECES", 4)
    model, records, _ = CASES["missing_and_unseen"]()
    assert_predictors_agree(load_text(model.to_xml()), records)


@pytest.mark.parametrize("name", mark_large_cases(CASES))
def test_both_predictors_agree_on_the_hard_cases(name):
    assert_predictors_agree(*CASES[name]()[:2])


@pytest.mark.parametrize("engine", ["xpath", "batch"])
def test_a_value_on_a_threshold_goes_left_and_the_next_float_right(engine):
    model, records, _ = CASES["thresholds"]()
    limits = [split.threshold for split in thresholds_of(model)]
    wanted = ["abc"[sum(record["x"] > limit for limit in limits) % 3] for record in records[:-1]]
    assert model.predict(records[:-1], engine=engine) == wanted


@pytest.mark.parametrize("engine", ["xpath", "batch"])
@pytest.mark.parametrize("outlook", [None, "foggy", math.nan, "?"])
def test_a_missing_or_unseen_value_goes_down_every_branch(engine, outlook):
    record = {"outlook": outlook, "humidity": "high", "windy": "TRUE"}
    assert WEATHER.predict_proba([record], engine=engine)[0] == pytest.approx([4 / 14, 10 / 14])


def test_ties_go_to_the_first_class_and_an_empty_leaf_follows_its_parent():
    model = CASES["ties_empty_leaves_and_groups"]().model
    records = [{"u": "r", "v": "n"}, {"u": "q", "v": None}, {"u": "t", "v": None}]
    assert model.predict(records) == ["b", "a", "b"]
    assert model.predict_proba(records[0]).tolist() == [[0, 0.5, 0.5]]


@pytest.mark.slow
@given(tables())
def test_a_path_selects_the_leaves_that_answer(table):
    model = treexml.build(table.read(), algorithm="id3")
    document = etree.fromstring(model.to_xml())
    for row, answer in zip(table.rows, model.explain(table.read()), strict=True):
        leaves = document.xpath(answer.path)
        assert len(leaves) == max(1, answer.path.count("['weight "))
        if None not in row:
            counts = np.array(leaves[0].get("counts").split(), float)
            assert list(answer.probabilities.values()) == pytest.approx(counts / counts.sum())


def test_several_paths_carry_their_weights():
    (answer,) = WEATHER.explain({"outlook": "sunny", "humidity": "wet", "windy": None})
    assert answer.path == (
        "/root/outlook[@value='sunny']/humidity[@value='high']['weight 0.6']"
        " | /root/outlook[@value='sunny']/humidity[@value='normal']['weight 0.4']"
    )
    assert answer.note == "'wet' is not a value of 'humidity', so it counts as missing"


def test_no_records_give_no_answers():
    assert WEATHER.predict([]) == []
