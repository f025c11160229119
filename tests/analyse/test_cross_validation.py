"""Cross-validation and the percentage split."""

import pytest

import treexml
from tests.helpers import SAMPLES

LOANS = treexml.read(SAMPLES / "loans.arff")


@pytest.mark.slow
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


def test_a_holdout_divides_the_rows():
    rest, held_out = treexml.holdout(treexml.prepare(LOANS), 25)
    assert len(held_out) == 250
    assert sorted([*rest.data.lines, *held_out.lines]) == LOANS.lines.tolist()
