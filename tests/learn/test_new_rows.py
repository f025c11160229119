"""Trees that hold on new rows: copies and groups vouch for no noise, and totals stay true."""

import numpy as np
import pytest

import treexml
from tests.data.test_roles import table


@pytest.mark.parametrize("are_visits", [False, True], ids=["copies", "subjects"])
def test_repeated_rows_do_not_pass_noise_off_as_a_pattern(are_visits):
    def count_leaves(group):
        chance, person = np.random.default_rng(1), np.arange(240) % 60
        columns = {name: chance.integers(1000, size=60)[person] for name in "ab"}
        if are_visits:
            columns |= {"patient": person, "day": np.arange(240) // 60}
        source = table(**columns, y=chance.choice(["p", "q"], 60)[person])
        return treexml.build(source, algorithm="compact", group=group).n_leaves

    assert count_leaves(group=None) < count_leaves(group=False) / 3


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_table_given_three_times_gives_the_same_splits(task):
    chance = np.random.default_rng(2)
    a, b, c = chance.random((3, 90)).round(3)
    y = a + b * b + chance.normal(0, 0.3, 90)
    source = table(a=a, b=b, c=c, y=y > 0.8 if task == "classification" else y)
    once = treexml.prepare(source)
    trees = [
        treexml.build(rows, algorithm="compact").tree
        for rows in (once, once.take(np.arange(270) % 90))
    ]
    assert len(trees[0].splits) > 1
    assert trees[0].splits == trees[1].splits


def test_one_much_repeated_row_leaves_the_detail_of_the_others():
    a, b = np.random.default_rng(3).random((2, 100)).round(3)
    once = treexml.prepare(table(a=a, b=b, y=a + b))
    repeated = once.take(np.r_[:100, [int((a + b).argmin())] * 60])
    assert repeated.copies() is not None
    assert treexml.build(repeated).evaluate(once.data).r2 > 0.85


def test_shrunk_numbers_stay_near_their_rows_and_add_up_to_the_true_total():
    chance = np.random.default_rng(4)
    car = chance.choice(["small", "van", "sports"], 1000, p=[0.85, 0.11, 0.04])
    has_claim = chance.random(1000) < np.where(car == "sports", 0.6, 0.1)
    paid = (has_claim * chance.lognormal(7, 0.7, 1000) * np.where(car == "sports", 3, 1)).round(2)
    model = treexml.load(treexml.build(table(car=car, paid=paid)).to_xml())
    predicted = np.array(model.predict([{"car": name} for name in car]))
    assert model.n_leaves > 1
    assert predicted.sum() == pytest.approx(paid.sum(), rel=0.005)
    means = []
    for answer in np.unique(predicted):
        own = paid[predicted == answer]
        assert abs(answer - own.mean()) <= 3 * own.std() / len(own) ** 0.5
        means.append(own.mean())
    assert np.sort(model.tree.means[list(model.tree.leaves)]) == pytest.approx(means, rel=0.005)
