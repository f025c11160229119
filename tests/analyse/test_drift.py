import warnings

import numpy as np
import pytest

import treexml
from tests.helpers import SAMPLES, load_text
from treexml.analyse.drift import measure_stability

LOANS = treexml.read(SAMPLES / "loans.arff")
MODEL = treexml.build(LOANS)
NAMES = [attribute.name for attribute in LOANS.attributes]
RECORDS = [
    dict(zip(NAMES, row, strict=True)) for row in zip(*map(LOANS.column, NAMES), strict=True)
]


def in_cents(records):
    return [
        r | {"monthly income": r["monthly income"] and 100 * r["monthly income"]} for r in records
    ]


def test_on_many_rows_the_index_is_the_textbooks():
    before, after = np.array([0.5, 0.3, 0.2]), np.array([0.2, 0.3, 0.5])
    wanted = ((after - before) * np.log(after / before)).sum()
    assert measure_stability(before * 1e7, after * 1e7).psi == pytest.approx(wanted, rel=1e-4)


def test_the_training_rows_have_not_drifted():
    found = MODEL.drift(LOANS)
    assert max(column.psi for column in (*found.columns, found.over_leaves)) < 0.02


def test_small_samples_of_them_seldom_seem_to():
    alarms = [MODEL.drift(RECORDS[start : start + 20]).drifted for start in range(0, 600, 20)]
    assert sum(map(bool, alarms)) <= 2


@pytest.mark.parametrize("n_rows", [20, 1000])
def test_a_change_of_unit_is_found(n_rows):
    found = MODEL.drift(in_cents(RECORDS[:n_rows]))
    assert found.drifted == found.to_dict()["drifted"] == ["monthly income"]
    assert found.columns[0].largest_shift.name.startswith("outside ")


@pytest.mark.parametrize("factor", [30, 1 / 30])
def test_also_in_a_column_that_is_mostly_zero(factor):
    amounts = [0] * 800 + list(range(1, 51)) * 4
    model = treexml.build([{"x": x, "c": "ab"[x > 25]} for x in amounts])
    assert model.drift([{"x": x * factor} for x in amounts]).drifted == ["x"]


def test_heavy_weights_do_not_make_a_small_sample_large():
    assert not MODEL.drift([r | {"w": 1000} for r in RECORDS[:15]], weight="w").drifted


def test_recoded_labels_are_found_and_move_the_leaves():
    found = MODEL.drift([record | {"late payments": "many"} for record in RECORDS])
    assert found.drifted == ["late payments"]
    assert found.over_leaves.drifted


def test_predict_warns_when_most_values_are_outside_the_training_range():
    with pytest.warns(treexml.TreeXMLWarning, match="'monthly income' lie outside its training"):
        MODEL.predict(in_cents(RECORDS))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        MODEL.predict(in_cents(RECORDS[:300]) + RECORDS[300:])


def test_a_bare_tree_has_nothing_to_compare_with():
    with pytest.raises(treexml.TreeXMLError, match=r"Model\.recount"):
        load_text(MODEL.to_xml(plain=True)).drift(LOANS)


def test_an_unseen_label_at_a_known_split_counts_with_the_missing_ones():
    bare = load_text('<root><pet known="true">yes</pet><pet known="false">no</pet></root>')
    model = bare.recount([{"pet": "Dog", "buys": "yes"}, {"pet": None, "buys": "no"}] * 20)
    found = model.drift([{"pet": "Cat"}] * 40)
    assert found.columns[0].largest_shift == ("missing or unseen", 0.5, 1)
    assert found.leaves[0].now == 1
