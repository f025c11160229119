"""Growing below the user's own splits: `start` and `first`."""

import numpy as np
import pandas as pd
import pytest
from lxml import etree
from sklearn.tree import DecisionTreeClassifier

import treexml
from tests.helpers import SAMPLES, cli, read_text
from tests.learn.made_up import branches, table

pytestmark = pytest.mark.filterwarnings("ignore::treexml.TreeXMLWarning")

LOANS = treexml.read(SAMPLES / "loans.arff").take(range(48))
WEATHER = SAMPLES / "weather.arff"
POLICY = b"""<root>
  <housing value="own" note="Owners">
    <age lt="30" fixed="true" note="Policy 4">decline</age><age ge="30">?</age>
  </housing>
  <housing value="rent">approve</housing>
</root>"""


def xpath(model, path):
    return etree.fromstring(model.to_xml()).xpath(path)


@pytest.mark.parametrize("algorithm", ["c45", "id3", "compact"])
def test_the_splits_notes_and_fixed_answers_of_a_bare_tree_stay(algorithm):
    model = treexml.build(LOANS, algorithm=algorithm, start=POLICY, max_leaves=7, prune=False)
    assert 4 < model.n_leaves <= 7
    assert xpath(model, "/root/housing/@note | /root/housing/age/@note") == ["Owners", "Policy 4"]
    assert xpath(model, "/root/housing[1]/age[@lt='30'][not(*)]/text()") == ["decline"]
    assert len(xpath(model, "/root/housing")) == 3  # A label without a branch gets one.
    np.testing.assert_allclose(model.tree.counts, model.recount(LOANS).tree.counts, atol=1e-6)


def test_what_a_start_does_not_pass_on_is_said():
    with pytest.warns(treexml.TreeXMLWarning, match="note where housing = own and age < 30, but"):
        treexml.build(LOANS, start=POLICY.replace(b'fixed="true"', b""))
    monotone = treexml.build(LOANS, "monthly income", monotone={"age": "up"})
    with pytest.warns(treexml.TreeXMLWarning, match="monotone in 'age', but the new tree"):
        treexml.build(LOANS, "monthly income", start=monotone)
    with pytest.warns(treexml.TreeXMLWarning, match="pass target='monthly income'"):
        treexml.build(LOANS, start=treexml.edit(LOANS, "monthly income").model)


def test_a_small_fixed_leaf_is_named_once_in_a_cross_validation():
    policy = b'<root><age lt="30" fixed="true">decline</age><age ge="30">?</age></root>'
    result = treexml.cross_validate(LOANS, start=policy, min_rows="40%", folds=2)
    (warning,) = (text for text in result.warnings if "min_rows" in text)
    assert warning.endswith("does not apply to fixed leaves, and these hold fewer rows: age < 30")


def test_below_a_leaf_c45_grows_what_it_would_from_those_rows_alone():
    data = table(1, 200, lambda r: [a := r.choice("pq"), b := r.choice("uvw"), (a + b in "pu qw")])
    start = b'<root><a0 value="p">x</a0><a0 value="q">x</a0></root>'
    model = treexml.build(data, start=start)
    rows = data.take(np.flatnonzero(np.array(data.column("a0")) == "q"))
    assert xpath(model, "/root/a0[2]/*/@counts") == xpath(treexml.build(rows), "/root/*/@counts")


def test_a_full_model_whose_labels_come_in_another_order_keeps_its_meaning():
    old = treexml.build(WEATHER, algorithm="id3", max_depth=1)
    text = WEATHER.read_text().replace("{sunny, overcast, rainy}", "{rainy, sunny, overcast}")
    model = treexml.build(read_text(text), start=old)
    assert xpath(model, "/root/outlook/@value") == ["sunny", "overcast", "rainy"]
    assert branches(model) == branches(treexml.build(WEATHER))


def test_a_useless_split_is_never_pruned_or_pooled():
    start = treexml.edit(WEATHER).split((), "temperature").model
    for options in ({}, {"algorithm": "compact"}, {"max_leaves": 3}):
        assert len(xpath(treexml.build(WEATHER, start=start, **options), "/root/temperature")) == 3


def test_the_learner_gives_no_branch_to_a_label_that_cannot_come():
    start = (
        b'<root><outlook in="sunny overcast">x</outlook><outlook value="rainy">x</outlook></root>'
    )
    model = treexml.build(WEATHER, algorithm="id3", start=start)
    assert xpath(model, "/root/outlook/outlook")
    assert min(model.tree.weights) > 0


def test_a_start_may_test_a_column_of_numbers_as_labels():
    data = table(2, 60, lambda r: [code := r.choice([0, 1]), r.random(), "ny"[code]])
    start = b'<root><a0 value="1" fixed="true">n</a0><a0 value="0">n</a0></root>'
    assert treexml.build(data, start=start).predict({"a0": 1, "a1": 0.5}) == ["n"]


def test_numbers_that_a_start_tests_as_labels_can_be_given_an_order():
    data = table(2, 60, lambda r: [code := r.choice([0, 1]), r.random(), "ny"[code]])
    start = b'<root><a0 value="1">n</a0><a0 value="0">n</a0></root>'
    model = treexml.build(data, start=start, monotone={"a0": [1, 0]}, positive="y")
    assert len(set(model.predict(data))) == 1  # The order opposes the rows.


def test_an_order_of_labels_must_hold_those_that_only_the_start_has():
    start = b'<root><windy in="TRUE gale">no</windy><windy value="FALSE">no</windy></root>'
    with pytest.raises(treexml.OptionError, match="every label of 'windy'; add gale"):
        treexml.build(WEATHER, start=start, monotone={"windy": ["FALSE", "TRUE"]})
    model = treexml.build(WEATHER, start=start, monotone={"windy": ["FALSE", "TRUE", "gale"]})
    assert xpath(model, "/root/windy")


def test_an_imported_tree_is_a_start_but_its_estimator_is_not():
    rows = pd.DataFrame({"x": np.arange(40) + 0.5, "z": [0, 1] * 20})
    rows["y"] = np.where((rows.x >= 20) & (rows.z == 1), "yes", "no")
    theirs = DecisionTreeClassifier(max_depth=1).fit(rows[["x"]], rows.y)
    with pytest.raises(treexml.OptionError, match=r"with treexml\.import_tree"):
        treexml.build(rows, start=theirs)
    model = treexml.build(rows, start=treexml.import_tree(theirs))
    assert model.tree.splits[0].threshold == pytest.approx(theirs.tree_.threshold[0])
    assert model.predict(rows) == rows.y.tolist()


def test_a_fixed_number_keeps_the_mean_of_its_rows():
    data = table(3, 80, lambda r: [x := r.randrange(10), 10 * x + r.random()])
    start = b'<root><a0 le="1" fixed="true">50.5</a0><a0 gt="1">0</a0></root>'
    model = treexml.build(data, start=start)
    low = [y for x, y in zip(data.column("a0"), data.column("class"), strict=True) if x <= 1]
    assert model.predict({"a0": 0}) == [50.5]
    assert float(xpath(model, "/root/a0[1]/@mean")[0]) == pytest.approx(np.mean(low), abs=0.01)


def test_first_gives_the_learners_own_tree_if_it_names_the_learners_column():
    assert branches(treexml.build(WEATHER, first="outlook")) == branches(treexml.build(WEATHER))


@pytest.mark.parametrize("algorithm", ["c45", "compact"])
@pytest.mark.parametrize("column", ["applied", "housing"])
def test_first_is_split_however_little_it_gains(algorithm, column):
    model = treexml.build(LOANS, algorithm=algorithm, first=column, max_leaves=2)
    assert len(xpath(model, f"/root/{column}")) == model.n_leaves == 2


def test_with_a_start_first_splits_each_leaf_that_is_not_fixed():
    model = treexml.build(LOANS, start=POLICY, first="applied")
    assert len(xpath(model, "/root/housing/applied | /root/housing/age/applied")) == 2 * 3


def test_sizes_begin_with_the_leaves_of_the_start():
    result = treexml.sizes(LOANS, start=POLICY, folds=2, max_leaves=6, prune=False)
    assert [size.max_leaves for size in result.sizes] == [4, 6]
    assert result.sizes[0].leaves == 4


def test_cross_validation_keeps_the_fixed_answer_in_every_fold():
    start = (
        b'<root><windy value="TRUE" fixed="true">no</windy><windy value="FALSE">no</windy></root>'
    )
    result = treexml.cross_validate(WEATHER, start=start, folds=3, predictions=True)
    pairs = zip(
        treexml.read(WEATHER).column("windy"), result.predictions.column("predicted"), strict=True
    )
    assert {answer for windy, answer in pairs if windy == "TRUE"} == {"no"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": POLICY, "max_leaves": 3}, "start= needs 4 leaves, more than max_leaves=3"),
        ({"start": POLICY, "max_depth": 1}, "start= needs a depth of 2, more than max_depth=1"),
        ({"first": "age", "max_leaves": 1}, "first= needs 2 leaves, more than max_leaves=1"),
        ({"start": POLICY, "min_rows": 20}, "start= leaves .* rows where housing = .*min_rows=20"),
        ({"first": "age", "min_rows": "60%"}, "first= needs a split on 'age'.* min_rows='60%'"),
        ({"start": POLICY, "ignore": ["age"]}, "start= needs 'age', but that is left out"),
        ({"first": 0}, "first= takes a column's name as text, not 0"),
        ({"start": b'<root fixed="true">decline</root>', "first": "age"}, "every leaf of start="),
        ({"first": "decision"}, "first= needs 'decision', but that is the target"),
        ({"start": POLICY.replace(b"decline", b"deny")}, "names 'deny', which is not a class"),
    ],
)
def test_wishes_that_clash_are_named(options, message):
    with pytest.raises(treexml.OptionError, match=message):
        treexml.build(LOANS, **options)


@pytest.mark.slow
def test_the_command_line_takes_every_option_at_once(tmp_path):
    (tmp_path / "policy.xml").write_text(
        '<root><months le="1" fixed="true">left</months><months gt="1">stayed</months></root>'
    )
    options = "--first fee --monotone complaints=up --positive left --min-rows 20% --max-leaves 4"
    arguments = *options.split(), "--round-thresholds", "--cost", "left=10"
    done = cli("build", SAMPLES / "churn.csv", "--start", tmp_path / "policy.xml", *arguments)
    model = treexml.load(done.stdout.encode())
    assert xpath(model, "/root/months[2]/fee")
    assert model.settings["min-rows"] == "20%"
    assert "--min-rows does not apply to fixed leaves" in done.stderr
