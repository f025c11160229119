import pytest
from lxml import etree

import treexml
from tests.helpers import SAMPLES

LOANS = treexml.read(SAMPLES / "loans.arff")


@pytest.fixture(scope="module")
def sizes():
    return treexml.sizes(LOANS, folds=3, max_leaves=10)


@pytest.mark.slow
def test_a_size_gets_the_scores_that_cv_gives_it(sizes):
    assert [size.max_leaves for size in sizes.sizes] == [1, 2, 3, 4, 6, 8, 10]
    for found, options in (
        (sizes.sizes[4], {"algorithm": "compact", "max_leaves": 6}),
        (sizes.c45, {}),
    ):
        wanted = treexml.cross_validate(LOANS, folds=3, **options)
        assert found.scores["accuracy"].value == pytest.approx(wanted.accuracy)
        assert found.scores["brier_score"].value == pytest.approx(wanted.brier_score)


@pytest.mark.slow
def test_the_smallest_size_within_a_standard_error_of_the_best_is_recommended(sizes):
    rows = sizes.to_dict()["sizes"]
    smallest = []
    for key, sign in (("accuracy", -1), ("auc", -1), ("brier_score", 1)):
        loss, error = min((sign * row[key], row[f"{key}_standard_error"]) for row in rows)
        smallest.append(min(row["max_leaves"] for row in rows if sign * row[key] <= loss + error))
    assert sizes.recommended == max(smallest) > 2
    (marked,) = [line for line in str(sizes).splitlines() if "recommended" in line]
    assert marked.split()[0] == str(sizes.recommended)
    assert "Brier score" in "".join(etree.fromstring(sizes.chart().encode()).itertext())


def test_two_leaves_are_recommended_where_one_test_decides_the_class():
    rows = [{"x": i % 6, "c": "ab"[i % 6 > 2]} for i in range(24)]
    found = treexml.sizes(rows, folds=2)
    assert [size.scores["accuracy"].value for size in found.sizes] == [0.5, 1, 1]
    assert found.recommended == 2
    assert "max_leaves=2" in str(found)
    assert "Brier score" in "".join(etree.fromstring(found.chart().encode()).itertext())


def test_a_numeric_target_has_its_own_scores_and_no_c45():
    found = treexml.sizes(LOANS.take(range(30)), "debt ratio", folds=2, max_leaves=3).to_dict()
    assert found["c45"] is None
    assert {"r2", "rmse", "mae"} <= found["sizes"][0].keys()
