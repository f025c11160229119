"""Shaping a tree by hand."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import treexml
from tests.helpers import SAMPLES, read_text

pytestmark = pytest.mark.filterwarnings("ignore::treexml.TreeXMLWarning")

LOANS = treexml.read(SAMPLES / "loans.arff").take(range(48))
WEATHER = treexml.read(SAMPLES / "weather-numeric.arff")
RENTS = treexml.read(SAMPLES / "rents.csv").take(range(48))


def branches(editor, node=()):
    return [editor.node(child).branch for child in editor.node(node).children]


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (LOANS, {}),
        (LOANS, {"algorithm": "compact", "cost": "balanced", "max_leaves": 5}),
        (RENTS, {"first": "area", "min_rows": 9, "monotone": {"area": "up"}}),
    ],
)
def test_growing_from_the_root_gives_the_tree_of_build(data, options):
    wanted = treexml.build(data, **options).to_xml()
    assert treexml.edit(data, **options).grow().model.to_xml() == wanted


def test_a_saved_model_opens_as_it_was():
    model = treexml.edit(RENTS).grow().note((), "Draft").fix((0,), 500).note((0,), "Cap").model
    assert treexml.edit(RENTS, start=model.to_xml()).model.to_xml() == model.to_xml()


def test_the_candidates_come_in_the_learners_order_with_their_branches_rates():
    candidates = treexml.edit(SAMPLES / "weather.arff", algorithm="id3").candidates(())
    assert [c.attribute for c in candidates] == ["outlook", "humidity", "windy", "temperature"]
    assert candidates[0].gain == pytest.approx(0.247 / 0.940, abs=1e-3)  # Quinlan's figures.
    sunny = candidates[0].branches[0]
    assert (sunny.rule, sunny.rows, sunny.rates) == ("outlook = sunny", 5, {"yes": 0.4, "no": 0.6})
    assert "outlook = overcast     4  100.0% yes, 0.0% no" in repr(candidates)


@pytest.mark.parametrize("options", [{}, {"algorithm": "compact", "round_thresholds": True}])
def test_each_candidate_is_the_split_that_its_arguments_make(options):
    editor = treexml.edit(LOANS, min_rows=4, **options).split((), "age", at=35)
    candidates = editor.candidates((1,))
    assert len(candidates) == len(LOANS.attributes) - 1
    for candidate in candidates:
        assert editor.preview((1,), candidate.attribute) == candidate
        editor.split((1,), candidate.attribute, candidate.at, missing=candidate.missing)
        made = [editor.node(child).rows for child in editor.node((1,)).children]
        assert made == pytest.approx([branch.rows for branch in candidate.branches])
        assert editor.current_split((1,)) == candidate


@pytest.mark.parametrize(
    ("attribute", "at", "wanted"),
    [
        ("age", 30, ["age <= 30", "age > 30"]),
        ("age", "< 30", ["age < 30", "age >= 30"]),
        ("age", "known", ["age is known", "age is missing"]),
        ("applied", date(2024, 3, 1), ["applied <= 2024-03-01", "applied > 2024-03-01"]),
        ("housing", "rent", ["housing = rent", "housing in {own, with family}"]),
        ("housing", ["rent", "OWN"], ["housing in {own, rent}", "housing = with family"]),
        (
            "housing",
            [["rent"], "own"],
            ["housing = rent", "housing = own", "housing = with family"],
        ),
    ],
)
def test_a_split_is_made_where_it_is_asked_for(attribute, at, wanted):
    assert branches(treexml.edit(LOANS).split((), attribute, at)) == wanted


def test_a_cut_may_be_given_in_the_columns_unit():
    editor = treexml.edit(read_text("rate,y\n" + "3%,a\n9%,b\n" * 3, "t.csv"))
    assert branches(editor.split((), "rate", "5%", missing=1)) == [
        "rate <= 5%",
        "rate > 5% (or missing)",
    ]


def test_moving_a_cut_keeps_and_recounts_the_subtrees():
    editor = treexml.edit(WEATHER).split((), "humidity", 70).split((1,), "windy")
    editor.fix((1, 0), "no").split((), "humidity", 85)
    frame = pd.DataFrame({name: WEATHER.column(name) for name in ("humidity", "windy")})
    node = editor.node((1, 0))
    assert (node.rule, node.is_fixed) == ("humidity > 85 and windy = TRUE", True)
    assert node.rows == len(frame.query("humidity > 85 and windy == 'TRUE'"))


def test_growing_a_node_leaves_the_others_and_keeps_to_max_leaves():
    editor = treexml.edit(LOANS, algorithm="id3", max_leaves=6).split((), "age", 30).grow((1,))
    assert (editor.model.n_leaves, editor.node((0,)).children) == (6, ())
    assert editor.prune((1,)).model.n_leaves == 2


def test_a_fixed_leaf_keeps_its_true_rates_until_it_is_freed():
    editor = treexml.edit(WEATHER).split((), "outlook").fix((1,), "no").grow()
    assert (editor.node((1,)).answer, editor.node((1,)).rates) == ("no", {"yes": 1, "no": 0})
    assert editor.model.predict(WEATHER.take([2])) == ["no"]
    assert editor.fix((1,), None).node((1,)).answer == "yes"


def test_the_steps_repeat_the_work_and_follow_undo_and_redo():
    editor = treexml.edit(WEATHER).split((), "humidity", at=80).note((0,), "Dry").grow((1,))
    whole = editor.model.to_xml()
    assert editor.undo().undo().node((0,)).note == ""
    assert list(map(str, editor.steps)) == ["split((), attribute='humidity', at=80)"]
    assert editor.redo().redo().model.to_xml() == whole
    again = treexml.edit(WEATHER)
    for step in editor.steps:
        getattr(again, step.action)(step.node, **step.arguments)
    assert again.model.to_xml() == whole
    assert not editor.undo().prune().can_redo


@pytest.mark.parametrize(("data", "column"), [(LOANS, "housing"), (RENTS, "area")])
def test_observing_the_training_rows_gives_each_nodes_own_figures(data, column):
    editor = treexml.edit(data, max_leaves=5).split((), column).grow()
    for node in editor.nodes():
        seen = editor.observe(node.path, data)
        assert seen.rows == pytest.approx(node.rows)
        assert (seen.mean or 0) == pytest.approx(node.mean or 0, rel=1e-3)
        assert seen.rates == pytest.approx(node.rates)


def test_other_records_are_shared_as_the_training_rows_were():
    editor = treexml.edit(WEATHER).split((), "windy")
    seen = editor.observe((0,), [{"windy": None, "play": "no"}, {"windy": "FALSE", "play": "yes"}])
    assert (seen.rows, seen.rates) == (pytest.approx(6 / 14), {"yes": 0, "no": 1})


def test_a_profile_has_every_row_once():
    area, rent = np.array(RENTS.column("area"), float), np.array(RENTS.column("rent"))
    bins = treexml.edit(RENTS).profile((), "area")
    assert sum(found.rows for found in bins) == len(RENTS)
    middle = bins[5]
    assert middle.mean == pytest.approx(rent[(area > middle.low) & (area <= middle.high)].mean())
    housing = treexml.edit(LOANS).profile((), "housing")
    assert [found.label for found in housing] == ["own", "rent", "with family", None]


def test_a_profile_and_a_preview_print_as_tables():
    editor = treexml.edit(SAMPLES / "weather.arff")
    assert "outlook = overcast     4  100.0% yes, 0.0% no" in repr(editor.profile((), "outlook"))
    assert "outlook = overcast     4  100.0% yes, 0.0% no" in repr(editor.preview((), "outlook"))


def test_it_prints_each_nodes_path_and_draws_in_a_notebook():
    editor = treexml.edit(WEATHER).split((), "windy").fix((0,), "no").note((0,), "<b>Rule</b>")
    assert "(0,)    windy = TRUE      6  50.0% yes, 50.0% no  no (fixed)  # <b>Rule</b>" in str(
        editor
    )
    assert "<svg" in editor._repr_html_()
    assert "<b>" not in editor._repr_html_()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda e: e.split((0,), "windy", "TRUE"),
            r"node \(0,\) is fixed; free it with fix\(\(0,\), None",
        ),
        (lambda e: e.prune(()), r"node \(0,\) is fixed"),
        (lambda e: e.split((), "windy"), r"node \(0,\) is fixed"),
        (lambda e: e.grow((2,)), r"no node \(2,\): \(\) has 2 branches"),
        (lambda e: e.grow(1), "a node is a tuple"),
        (lambda e: e.split((1,), "temperature", 64), "this edit leaves 0 rows where .*min_rows=2"),
        (lambda e: e.split((1,), "outlook", ["sunny", "foggy"]), "'foggy' is not a label"),
        (lambda e: e.split((1,), "windy", ["TRUE", "FALSE"]), "needs two groups"),
        (lambda e: e.split((1,), "windy", [["TRUE"], ["TRUE"]]), "'TRUE' is in two groups"),
        (lambda e: e.split((1,), "outlook"), "needs 4 leaves, more than max_leaves=3"),
        (lambda e: e.split((1,), "temperature", float("nan")), "takes a number, not 'nan'"),
        (lambda e: e.split((1,), "windy", missing=2), "position of a branch, from 0 to 1"),
        (lambda e: e.fix((1,), "maybe"), "'maybe', which is not a class"),
        (lambda e: e.redo(), "no edit to redo"),
    ],
)
def test_an_edit_that_cannot_be_made_changes_nothing(edit, message):
    editor = (
        treexml.edit(WEATHER, min_rows=2, max_leaves=3).split((), "humidity", 70).fix((0,), "no")
    )
    before = editor.model
    with pytest.raises(treexml.OptionError, match=message):
        edit(editor)
    assert editor.model is before


def test_a_branch_that_no_record_can_take_is_refused():
    editor = treexml.edit(WEATHER).split((), "humidity", 80)
    with pytest.raises(treexml.OptionError, match="humidity > 90, where humidity <= 80"):
        editor.split((0,), "humidity", 90)


@pytest.mark.parametrize(
    "options",
    [
        {
            "algorithm": "c45",
            "cost": {"yes": 1, "no": 3},
        },  # No `min_leaf`, which would alter costs.
        {"algorithm": "c45", "j48": "-O -B -S -A -J", "confidence": 0.1, "min_leaf": 1},
        {"algorithm": "compact", "prune": False, "min_rows": "20%", "max_depth": 2},
    ],
)
def test_a_model_gives_back_the_options_that_it_was_made_with(options):
    model = treexml.build(SAMPLES / "weather.arff", **options)
    roles = {"target": "play", "task": "classification"}
    assert treexml.Editor.options_of(model) == roles | options


def test_a_start_with_no_room_to_grow_keeps_its_answers():
    editor = treexml.edit(SAMPLES / "rents.csv", max_leaves=2).split((), "area")
    again = treexml.build(SAMPLES / "rents.csv", max_leaves=2, start=editor.model)
    assert again.to_xml() == editor.model.to_xml()


def test_the_root_shows_the_note_on_the_model():
    assert treexml.edit(SAMPLES / "weather.arff").note((), "Draft").node(()).note == "Draft"
