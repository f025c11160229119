import numpy as np
import pytest

import treexml
from tests.data.test_groups import visits
from tests.data.test_roles import table
from tests.helpers import SAMPLES

CHANCE = np.random.default_rng(0)
LEFT, MONTHS = CHANCE.random(400) < 0.3, CHANCE.integers(1, 60, 400)


def warnings_of(source, **options):
    return " ".join(treexml.prepare(source, **options).warnings)


@pytest.mark.parametrize(
    "leak",
    [
        LEFT.astype(int),
        (LEFT ^ (np.arange(400) % 150 == 0)).astype(int),
        np.where(LEFT, CHANCE.random(400), ""),
        np.where(LEFT, CHANCE.choice(["moved", "price"], 400), "stayed"),
    ],
    ids=["a copy", "with slips", "filled in afterwards", "a finer label"],
)
def test_a_column_that_gives_the_target_away_is_named(leak):
    said = warnings_of(table(months=MONTHS, closed=leak, left=LEFT))
    assert said.startswith("'closed' all but gives away the target 'left'")
    assert said.endswith("pass ignore='closed'")


def test_so_is_a_number_in_another_unit():
    price = CHANCE.lognormal(10, 1, 400)
    assert "'tax' all but" in warnings_of(table(months=MONTHS, tax=price / 5, price=price))


def test_a_strong_column_is_no_leak_nor_is_the_order_of_the_rows():
    strong = LEFT ^ (np.arange(400) % 25 == 0)
    assert not warnings_of(table(months=MONTHS, strong=strong, left=LEFT))
    assert not warnings_of(table(months=MONTHS, same="x" * 400, left=np.sort(LEFT)))


@pytest.mark.parametrize("name", ["loans.arff", "churn.csv", "rents.csv"])
def test_the_samples_have_none(name):
    said = warnings_of(SAMPLES / name)
    assert "leak" not in said
    assert "group=" not in said


@pytest.mark.parametrize("spell", [str, "K{}".format])
def test_subjects_under_another_name_get_advice_that_works(spell):
    assert warnings_of(visits("kennel", spell=spell)).endswith("pass group='kennel'")
    assert not warnings_of(visits("kennel", spell=spell), group="kennel")
    assert not warnings_of(visits("kennel", spell=spell), group=False)


def test_subjects_that_are_numbered_class_by_class_are_named_too():
    chick = np.arange(400) // 8
    assert warnings_of(table(chick=chick, x=MONTHS, diet=chick // 20)).endswith("group='chick'")


def test_a_number_that_the_target_follows_smoothly_is_no_subject():
    assert "group=" not in warnings_of(table(months=MONTHS, x=LEFT, years=MONTHS / 12))


def test_names_that_are_listed_class_by_class_are_no_leak():
    names = [f"n{row:03}" for row in range(400)]
    source = table(name=names, months=MONTHS, left=np.sort(LEFT))
    assert "leak" not in warnings_of(source, nominal=["name"])


def test_copies_hide_no_subjects_and_pass_for_none():
    rows = np.arange(800) % 400
    twice = {"months": MONTHS[rows], "income": CHANCE.permutation(400)[rows], "left": LEFT[rows]}
    assert not warnings_of(table(**twice))
    kennels = twice | {"kennel": rows // 4, "left": LEFT[rows // 4]}
    assert warnings_of(table(**kennels), target="left").endswith("group='kennel'")
