"""Learning from earlier rows, and judging on later ones."""

from datetime import date, timedelta

import numpy as np
import pytest

import treexml

# Twelve days of ten rows, not in order. From the tenth day on, x means the opposite.
ROWS = [
    {"day": date(2024, 1, 1) + timedelta(day), "x": x, "c": "ab"[(x > 4) == (day < 9)]}
    for x in range(10)
    for day in np.random.RandomState(x).permutation(12).tolist()
]
BY_DAY = {"by_time": "day", "ignore": ["day"]}


def test_each_period_is_judged_by_a_tree_of_the_rows_before_it():
    found = treexml.cross_validate(ROWS, folds=3, predictions=True, **BY_DAY)
    assert [(*period[:3], period.scores["accuracy"]) for period in found.periods] == [
        ("2024-01-04", "2024-01-06", 30, 1),
        ("2024-01-07", "2024-01-09", 30, 1),
        ("2024-01-10", "2024-01-12", 30, 0),
    ]
    assert [tree.weights[0] for tree in found.trial.trees] == [30, 60, 90]
    assert (found.n_rows, len(found.predictions)) == (90, 90)
    assert found.to_dict()["periods"][2]["interval"][1] < 0.12
    assert "2024-01-10  2024-01-12" in str(found)


def test_a_holdout_takes_the_latest_rows_and_parts_no_day():
    rest, held_out = treexml.holdout(treexml.prepare(ROWS), 27, by_time="day")
    assert max(rest.data.column("day")).day == 9
    found = treexml.build(rest).evaluate(held_out)
    assert [period.first[-2:] for period in found.periods] == ["10", "11", "12"]
    assert (found.n_rows, found.accuracy) == (30, 0)


def test_sizes_are_judged_on_later_rows_too():
    found = treexml.sizes(ROWS, folds=3, max_leaves=2, **BY_DAY)
    assert found.sizes[1].scores["accuracy"].value == pytest.approx(2 / 3)
    assert len(found.to_dict()["evaluation"]["periods"]) == 3


def test_rows_without_a_time_play_no_part():
    found = treexml.cross_validate([*ROWS, *[{"x": 1, "c": "b"}] * 200], folds=3, **BY_DAY)
    assert [period.scores["accuracy"] for period in found.periods] == [1, 1, 0]
    assert "200 rows without day" in found.notes[0]


def test_groups_that_the_tree_has_met_are_told_from_new_ones():
    rows = [row | {"shop": f"s{row['x']}{row['day'].day > 9}"} for row in ROWS]
    found = treexml.cross_validate(rows, folds=3, group="shop", **BY_DAY)
    assert "60 of these rows share their shop" in found.notes[0]
    assert "On the other 30, the accuracy is 0.00%" in found.notes[0]


def test_labels_serve_as_times_only_if_they_start_with_a_year():
    quarters = [row | {"day": f"2024-Q{(row['day'].day + 2) // 3}"} for row in ROWS]
    found = treexml.cross_validate(quarters, **BY_DAY)
    assert [period.first for period in found.periods] == ["2024-Q2", "2024-Q3", "2024-Q4"]
    with pytest.raises(treexml.DataError, match="the labels of 'day' have no order in time"):
        treexml.cross_validate([row | {"day": f"{row['day']:%A}"} for row in ROWS], **BY_DAY)


def test_one_time_the_target_and_repeats_are_refused():
    with pytest.raises(treexml.DataError, match="no row has a later 'day' than another"):
        treexml.cross_validate([row | {"day": 3} for row in ROWS], **BY_DAY)
    with pytest.raises(treexml.OptionError, match="leave out repeats="):
        treexml.cross_validate(ROWS, repeats=2, **BY_DAY)
    with pytest.raises(treexml.DataError, match="'x' is the target"):
        treexml.cross_validate(ROWS, "x", by_time="x")
