"""What hand-written format 2 models answer, worked out by hand. The exports are held to these."""

import pytest

import treexml
from tests.export.cases import CASES

pytestmark = pytest.mark.parametrize("engine", ["xpath", "batch"])


def answer(case, engine, **values):
    model, record = CASES[case]().model, {"u": None, "x": None, "y": None} | values
    (label,) = model.predict([record], engine=engine)
    if not model.classes:
        return label
    return label, pytest.approx(model.predict_proba([record], engine=engine)[0].tolist())


def test_a_value_on_a_strict_threshold_goes_right(engine):
    found = [answer("strict_thresholds", engine, x=x, day=None)[0] for x in (17.9, 18, 0.1, 0)]
    assert found == ["b", "c", "a", "c"]


def test_missing_and_unseen_values_take_the_default_branch(engine):
    assert answer("default_branches", engine, u="p", y=0) == ("b", [0, 0.75, 0.25])
    assert answer("default_branches", engine, u="p", x="unknown", y=0) == ("b", [0, 0.75, 0.25])


def test_a_split_without_a_default_branch_still_spreads(engine):
    assert answer("default_branches", engine, u="p", x=1) == ("a", [6 / 7, 1 / 7, 0])
    # 17 of the 29 rows go to the leaf 6 1 0, and the others to the leaf 3 0 4.
    wanted = [(17 * 6 + 12 * 3) / 203, 17 / 203, 12 * 4 / 203]
    assert answer("default_branches", engine, x=1, y=7) == ("a", wanted)


def test_a_record_that_stops_gets_the_nodes_own_answer(engine):
    assert answer("stops_at_missing", engine, x=1, y=7) == ("a", [10 / 29, 9 / 29, 10 / 29])
    assert answer("stops_at_missing", engine, u="p") == ("c", [0, 0.4, 0.6])


def test_stated_probabilities_answer_and_counts_weigh(engine):
    wanted = [7 * 0.7 / 16, 7 * 0.2 / 16, (7 * 0.1 + 9) / 16]
    assert answer("stated_probabilities_and_notes", engine, u="p") == ("c", wanted)


def test_a_record_at_one_leaf_gets_its_label_among_tied_classes(engine):
    case = "stated_probabilities_and_notes"
    assert answer(case, engine, u="q", y=0) == ("b", [0.5, 0.5, 0])
    assert answer(case, engine, u="q") == ("b", [0.5, 0.5, 0])


def test_costs_move_the_decision_and_not_the_probabilities(engine):
    assert answer("costs", engine, u="p", x=5) == ("c", [0.8, 0, 0.2])
    # Answering a costs 10 x 2, b costs 24 + 2.5 x 2, and c costs 24.
    assert answer("costs", engine, u="p") == ("a", [24 / 26, 0, 2 / 26])


def test_numbers_blend_by_their_weighted_mean(engine):
    assert answer("numeric_target", engine, u="p", x=1) == 19.93
    assert answer("numeric_target", engine, u="p") == pytest.approx(-4 * 2.5 / 6.5)
    with pytest.raises(treexml.OptionError, match="probabilities need classes"):
        CASES["numeric_target"]().model.predict_proba([], engine=engine)
