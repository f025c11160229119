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
