"""Cross-validation and the percentage split, also with groups and copies."""

import warnings

import numpy as np
import pytest

import treexml
from tests.helpers import SAMPLES, load_text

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


def test_repeats_average_the_runs_of_successive_seeds_and_narrow_no_interval():
    data, options = LOANS.take(range(120)), {"folds": 3, "max_depth": 2}
    runs = [treexml.cross_validate(data, seed=seed, **options) for seed in (4, 5, 6)]
    found = treexml.cross_validate(data, seed=4, repeats=3, predictions=True, **options)
    assert found.repeats == pytest.approx([run.accuracy for run in runs])
    assert (found.n_rows, found.accuracy) == (120, pytest.approx(np.mean(found.repeats)))
    np.testing.assert_allclose(found.confusion, np.mean([run.confusion for run in runs], axis=0))
    singly = np.mean([run.intervals["accuracy"] for run in runs], axis=0)
    assert found.intervals["accuracy"] == pytest.approx(singly, abs=0.002)
    assert found.predictions.column("repeat") == [1] * 120 + [2] * 120 + [3] * 120


def visits():
    """Each dog's height gives away which dog it is, and says nothing of its health."""
    chance = np.random.RandomState(0)
    dogs = zip(chance.permutation(40).tolist(), chance.choice(["ill", "well"], 40), strict=True)
    return [
        {"kennel": f"k{dog}", "height": height, "pulse": chance.randint(99), "health": str(health)}
        for dog, (height, health) in enumerate(dogs)
        for _ in range(6)
    ]


def test_a_group_is_never_parted_and_wekas_figure_stands_beside_ours():
    options = {"folds": 4, "prune": False, "only": ["height"]}
    found = treexml.cross_validate(visits(), group="kennel", predictions=True, **options)
    assert not np.ptp(np.reshape(found.predictions.column("fold"), (40, 6)), axis=1).any()
    plain = treexml.cross_validate(visits(), group=False, **options)
    assert found.accuracy < 0.7 < plain.accuracy == found.to_dict()["plain_accuracy"]
    assert "grouped by kennel" in found.method
    assert f"{plain.accuracy:.2%}" in found.notes[0]
    assert np.ptp(found.intervals["accuracy"]) > 0.25  # There are 40 dogs, not 240.


def test_fewer_groups_than_folds_get_a_fold_each_and_a_single_group_is_refused():
    rows = [{"site": "abc"[i % 3], "x": i % 5, "c": "pq"[i % 2]} for i in range(30)]
    assert "3-fold" in treexml.cross_validate(rows, group="site").method
    with pytest.raises(treexml.DataError, match="every row has the same 'site'"):
        treexml.cross_validate(rows[::3], group="site", folds=2)


def test_a_holdout_takes_whole_groups_and_its_evaluation_knows_it():
    training = treexml.prepare(visits(), group="kennel")
    rest, held_out = treexml.holdout(training, 25)
    assert len(held_out) == 60
    assert not set(rest.data.column("height")) & set(held_out.column("height"))
    found = treexml.build(rest, prune=False).evaluate(held_out)
    plain_rest, plain_rows = treexml.holdout(visits(), 25, group=False)
    assert found.plain > 0.7 > found.accuracy
    assert len(set(plain_rest.data.column("height")) & set(plain_rows.column("height"))) > 20
    assert "saw only 180 of the 240 rows" in found.notes[0]
    assert np.ptp(found.intervals["accuracy"]) > 0.4
    assert treexml.build(rest).evaluate(held_out.take(range(9))).method == "Evaluation"


def test_a_steered_tree_is_steered_on_wekas_split_too():
    rows = [row | {"ward": row["height"] % 2} for row in visits()]
    start = load_text("""<root><ward value="7">ill</ward><ward value="1" fixed="true">ill</ward>
        <ward value="0" fixed="true">well</ward></root>""")
    rest, held_out = treexml.holdout(treexml.prepare(rows, "health", group="kennel"), 25)
    found = treexml.build(rest, start=start).evaluate(held_out)
    _, wekas = treexml.holdout(treexml.prepare(rows, "health", group=False), 25)
    assert found.plain == start.evaluate(wekas, target="health").accuracy


def copied(label_of):
    """Sixty random rows, three times each."""
    chance = np.random.RandomState(1)
    rows = [dict(zip("abde", chance.rand(4).tolist(), strict=True)) for _ in range(60)]
    return [row | {"c": label_of(row, chance)} for row in rows] * 3


def test_copies_are_kept_together_where_parting_them_flatters():
    noise = copied(lambda row, chance: "pq"[chance.randint(2)])
    found = treexml.cross_validate(noise, folds=4)
    assert "copies kept together" in found.method
    assert found.accuracy < 0.65 < found.plain
    assert found.plain == treexml.cross_validate(noise, folds=4, group=False).accuracy


@pytest.mark.slow
def test_a_holdout_and_sizes_keep_such_copies_together_too():
    noise = copied(lambda row, chance: "pq"[chance.randint(2)])
    rest, held_out = treexml.holdout(noise, 30)
    assert not set(rest.data.column("a")) & set(held_out.column("a"))
    sizes = treexml.sizes(noise, folds=4)
    assert max(size.scores["accuracy"].value for size in (*sizes.sizes, sizes.c45)) < 0.7
    assert "On Weka's folds" in str(sizes)


def test_wekas_folds_stay_where_copies_do_no_harm():
    rows = copied(lambda row, chance: "pq"[row["a"] > 0.5])
    found, plain = (treexml.cross_validate(rows, folds=4, group=group) for group in (None, False))
    assert (found.method, found.accuracy, found.plain) == (plain.method, plain.accuracy, None)
    assert found.intervals["accuracy"][0] < plain.intervals["accuracy"][0]


def test_a_warning_is_given_once_and_kept_for_the_report():
    rows = [{"x": i % 7, "y": 10**6 if i == 5 else i % 7 + i / 99} for i in range(60)]
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        found = treexml.cross_validate([*rows, {"x": 1}], folds=3, repeats=2)
    assert tuple(str(warning.message) for warning in given) == found.warnings
    assert len(set(found.warnings)) == len(found.warnings) > 0
