import warnings

import pytest

import treexml
from tests.helpers import SAMPLES

RARE = [{"x": i % 4, "c": "bad" if i % 20 == 3 else "ok"} for i in range(200)]


def test_a_tree_that_cannot_find_the_rare_class_is_pointed_out():
    problem = "no better than always answering 'ok', and never predicts 'bad'"
    with pytest.warns(treexml.TreeXMLWarning, match=f"{problem}.*cost='balanced'") as caught:
        treexml.build(RARE)
    assert caught[0].filename == __file__


def test_a_useful_tree_is_not():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        treexml.build(SAMPLES / "loans.arff")
        assert treexml.build(RARE, algorithm="compact", cost="balanced").predict({"x": 3}) == [
            "bad"
        ]


def test_a_tree_that_ranks_well_is_not_called_useless():
    with pytest.warns(treexml.TreeXMLWarning) as caught:
        treexml.build(RARE * 3, algorithm="compact")
    (said,) = (str(warning.message) for warning in caught)
    assert said.startswith("the tree tells high rates from low ones, but never predicts 'bad'")


def test_no_other_learner_is_advised_when_no_column_is_left():
    with pytest.warns(treexml.TreeXMLWarning, match="^no column is left to test[^=]*$"):
        treexml.build(RARE, ignore=["x"])


def test_compact_is_advised_for_hundreds_of_leaves_that_follow_noise():
    rows = [{"x": f"v{i // 5}", "c": "ab"[(i // 5 + (i % 5 == 0)) % 2]} for i in range(1000)]
    with pytest.warns(treexml.TreeXMLWarning, match="has 200 leaves.*try algorithm='compact'"):
        treexml.build(rows)
