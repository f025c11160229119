"""Cross-validation, the percentage split, and the choice of a size."""

import pytest
from lxml import etree

import treexml
from tests.helpers import SAMPLES

LOANS = treexml.read(SAMPLES / "loans.arff")


def test_cross_validation_is_seeded_and_scores_unseen_rows():
    first, again, other = (treexml.cross_validate(LOANS, folds=3, seed=s) for s in (1, 1, 2))
    assert first.to_dict() == again.to_dict()
    assert first.confusion.tolist() != other.confusion.tolist()
    assert first.baseline < first.accuracy < treexml.build(LOANS).evaluate(LOANS).accuracy - 0.05


def test_each_rows_held_out_answer_is_that_of_a_tree_built_without_its_fold():
    table = treexml.cross_validate(LOANS, folds=3, max_depth=3, predictions=True).predictions
    assert table.column("actual") == LOANS.column("decision")
    inside = [row for row, fold in enumerate(table.column("fold")) if fold == 2]
    model = treexml.build(LOANS.take(sorted(set(range(1000)) - set(inside))), max_depth=3)
    assert table.take(inside).column("predicted") == model.predict(LOANS.take(inside))
    chances = model.predict_proba(LOANS.take(inside))[:, 1]
    assert table.take(inside).column("p_review") == pytest.approx(chances, abs=1e-9)


def test_more_folds_than_rows_are_refused():
    with pytest.raises(treexml.DataError, match="14 rows cannot fill 20 folds"):
        treexml.cross_validate(SAMPLES / "weather.arff", folds=20)


def test_a_holdout_parts_the_rows():
    rest, held_out = treexml.holdout(treexml.prepare(LOANS), 25)
    assert len(held_out) == 250
    assert sorted([*rest.data.lines, *held_out.lines]) == LOANS.lines.tolist()


@pytest.fixture(scope="module")
def sizes():
    return treexml.sizes(LOANS, folds=3, max_leaves=10)


def test_a_size_gets_the_scores_that_cv_gives_it(sizes):
    assert [size.max_leaves for size in sizes.sizes] == [1, 2, 3, 4, 6, 8, 10]
    for found, options in (
        (sizes.sizes[4], {"algorithm": "compact", "max_leaves": 6}),
        (sizes.c45, {}),
    ):
        wanted = treexml.cross_validate(LOANS, folds=3, **options)
        assert found.scores["accuracy"].value == pytest.approx(wanted.accuracy)
        assert found.scores["brier_score"].value == pytest.approx(wanted.brier_score)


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


def test_a_numeric_target_has_its_own_scores_and_no_c45():
    found = treexml.sizes(LOANS, "debt ratio", folds=2, max_leaves=3).to_dict()
    assert found["c45"] is None
    assert {"r2", "rmse", "mae"} <= found["sizes"][0].keys()
