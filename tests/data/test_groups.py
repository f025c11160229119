import itertools

import numpy as np
import pytest

import treexml
from tests.data.test_roles import features, table
from tests.helpers import read_text
from treexml.learn.folds import grouped_folds, grouped_holdout


def visits(name="patient", n_people=60, n_visits=5, spell="P{}".format):
    chance, person = np.random.default_rng(0), np.arange(n_people).repeat(n_visits)
    status = chance.choice(["ill", "well"], n_people)[person]
    pulse = chance.integers(55, 100, len(person))
    return table(**{name: map(spell, person)}, pulse=pulse, ward=pulse % 3, status=status)


def same_groups(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@pytest.mark.parametrize("name", ["patient", "Subject ID", "id", "customerId", "case_id"])
@pytest.mark.parametrize("spell", [str, "P{}".format])
def test_a_column_of_subjects_is_the_group_and_is_not_tested(name, spell):
    with pytest.warns(treexml.TreeXMLWarning, match=f"same '{name}' .* pass group=False"):
        training = treexml.prepare(visits(name, spell=spell))
    assert (training.group_name, features(training)) == (name, ["pulse", "ward"])
    assert same_groups(training.groups, np.arange(60).repeat(5))


@pytest.mark.parametrize("options", [{"ignore": ["patient"]}, {"only": ["pulse"]}])
def test_subjects_stay_together_though_their_column_is_left_out(options):
    assert treexml.prepare(visits(), **options).group_name == "patient"


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (visits(), {"group": False}),
        (visits("patient age", spell=str), {}),
        (visits("store_id", n_people=5, n_visits=30), {}),
        (visits("patient", n_people=16, n_visits=60), {}),
        (visits("store_id", n_people=20, n_visits=40), {}),
    ],
    ids=["plain folds", "another name", "few values", "many rows to each", "shops"],
)
def test_what_is_no_group_is_tested(source, options):
    training = treexml.prepare(source, **options)
    assert (training.groups, len(features(training))) == (None, 3)


def test_a_small_study_has_subjects_too():
    assert treexml.prepare(visits("Subject", n_people=12, n_visits=20)).group_name == "Subject"


def test_arff_has_no_default_group():
    rows = "".join(f"{n // 4},{n},{'ab'[n % 2]}\n" for n in range(100))
    header = "@attribute id real\n@attribute x real\n@attribute c {a,b}\n@data\n"
    assert features(treexml.prepare(read_text(header + rows))) == ["id", "x"]


def test_a_named_group_follows_its_rows_and_a_blank_is_alone():
    source = table(x=range(6), c="ab?aba", kennel="kkm??m")
    training = treexml.prepare(source, group="kennel")
    assert (training.target, features(training)) == (1, ["x"])
    assert same_groups(training.groups, [0, 0, 1, 2, 3])
    assert same_groups(training.take(np.array([4, 0, 1])).groups, [3, 0, 0])


def noise(n_rows, n_columns, n_values, rare=0.5):
    chance = np.random.default_rng(1)
    columns = {f"x{i}": chance.integers(n_values, size=n_rows) for i in range(n_columns)}
    return treexml.prepare(table(**columns, c=np.where(chance.random(n_rows) < rare, "a", "b")))


def test_copies_share_a_group_however_often_each_is_repeated():
    rows = np.random.default_rng(2).integers(300, size=600)
    training = noise(300, 6, 20).take(rows)
    assert same_groups(training.copies(), rows)
    assert training._replace(is_plain=True).copies() is None


def test_a_short_table_given_ten_times_is_found_although_its_rows_have_names():
    rows, (a, b) = np.arange(200) % 20, np.random.default_rng(0).random((2, 20))
    source = table(name=[f"n{row}" for row in rows], a=a[rows], b=b[rows], c=rows % 2)
    assert same_groups(treexml.prepare(source).copies(), rows)


def test_an_oversampled_rare_class_is_found():
    training = noise(2000, 6, 20, rare=0.02)
    rows = np.r_[:2000, np.flatnonzero(training.data.array(6) == 0)]
    assert same_groups(training.take(rows).copies(), rows)


@pytest.mark.parametrize(("n_columns", "n_values"), [(3, 2), (6, 2), (4, 8)])
def test_rows_that_coincide_by_nature_are_no_copies(n_columns, n_values):
    assert noise(2000, n_columns, n_values).copies() is None


def test_such_a_table_given_twice_has_pairs():
    copies = noise(1000, 6, 2).take(np.arange(2000) % 1000).copies()
    assert set(np.unique(copies, return_counts=True)[1]) == {2}


def test_a_price_list_and_a_replicated_experiment_hold_no_copies():
    product = np.random.default_rng(3).integers(50, size=600)
    prices = table(name=[f"p{n}" for n in product], a=product * 3, b=-product, c=product % 2)
    assert treexml.prepare(prices).copies() is None
    bits = np.array(list(itertools.product((0, 1), repeat=5)) * 10)
    parity = table(**dict(zip("abcde", bits.T, strict=True)), odd=bits.sum(axis=1) % 2)
    assert treexml.prepare(parity).copies() is None


def test_folds_and_a_holdout_keep_groups_whole():
    training = treexml.prepare(visits())
    groups, is_ill = training.groups, training.data.array(training.target) == 0
    folds = grouped_folds(training, groups, 6, seed=1)
    assert len(set(zip(groups, folds, strict=True))) == 60
    assert np.bincount(folds).tolist() == [50] * 6
    assert np.ptp(np.bincount(folds, is_ill)) <= 5
    assert (folds != grouped_folds(training, groups, 6, seed=2)).any()
    held_out = grouped_holdout(groups, 25, seed=1)
    assert held_out.sum() == 75
    assert not set(groups[held_out]) & set(groups[~held_out])
