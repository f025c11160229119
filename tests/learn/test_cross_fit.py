"""Sharing one layout among the folds changes no tree and no answer."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treexml
from tests.helpers import read_text
from tests.learn.made_up import table
from tests.tables import tables
from treexml.learn.cross_fit import answer_folds, fit_folds
from treexml.learn.fit import fit
from treexml.learn.settings import Settings
from treexml.predict.batch import BatchPredictor

LEARNERS = [
    Settings(),
    Settings("id3"),
    Settings(j48="-B -U -M 1"),
    Settings(j48="-A -M 1"),
    Settings(min_leaf=1, max_leaves=3),
]


def assert_as_if_alone(data, learner, fold_of):
    training = treexml.prepare(data)
    answered = answer_folds(training, learner, fold_of)
    for fold, tree in enumerate(fit_folds(training, learner, fold_of)):
        wanted = fit(training.take(np.flatnonzero(fold_of != fold)), learner)
        assert treexml.Model(tree).to_xml() == treexml.Model(wanted).to_xml()
        if answered:
            (probabilities, leaves), rows = answered, np.flatnonzero(fold_of == fold)
            answers = BatchPredictor(wanted).answers(training.data.take(rows))
            assert probabilities[rows] == pytest.approx(answers.vectors(wanted))
            assert leaves[fold] == len(wanted.leaves)
    return answered


@settings(max_examples=20)
@given(tables(), st.sampled_from(LEARNERS))
def test_on_awkward_tables(table, learner):
    assert_as_if_alone(table.read(), learner, np.arange(len(table.rows)) % 3)


@pytest.mark.parametrize("learner", LEARNERS[:3])
def test_no_threshold_is_a_value_that_only_held_out_rows_have(learner):
    def row(chance):
        x, y = chance.random(), chance.random()
        return [x, "?" if chance.random() < 0.1 else y, "ab"[x + y + chance.random() > 1.5]]

    assert assert_as_if_alone(table(1, 90, row), learner, np.arange(90) % 3)


def test_held_out_rows_do_not_count_when_a_label_has_many_values():
    """Five values are few in 24 rows, and many in 16. That decides the mean gain."""
    rows = (f"{'vwxyz'[i * 5 // 24]},{'pq'[i < 4]},{'ab'[i < 5 or i > 18]}\n" for i in range(24))
    header = "@attribute m {v,w,x,y,z}\n@attribute f {p,q}\n@attribute c {a,b}\n@data\n"
    assert assert_as_if_alone(read_text(header + "".join(rows)), Settings(), np.arange(24) % 3)


def test_a_column_that_is_a_tick_box_only_without_one_fold():
    data = read_text("box,c\n2,a\n" + "1,a\n,b\n" * 10, "t.csv")
    assert_as_if_alone(data, Settings(), np.arange(21) % 3)
