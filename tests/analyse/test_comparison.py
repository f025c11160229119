"""Comparing learners: the scores, the t-test, and the forms of the result."""

import csv
import json
import math

import numpy as np
import pytest
from scipy import stats

import treexml
from tests import needs
from tests.helpers import JAVA, SAMPLES, cli, succeed
from tests.learn.made_up import table
from treexml.analyse.comparison import MEASURES, corrected_t_test
from treexml.analyse.evaluation import Trial, compute_metrics
from treexml.runtime import jobs

LENSES, WEATHER = SAMPLES / "contact-lenses.arff", SAMPLES / "weather-numeric.arff"
SHORT = {"folds": 3, "repeats": 2}


def row_with_gaps(chance):
    x, label = chance.randrange(30), chance.choice("pqr")
    truth = "ab"[(x > 12) != (chance.random() < 0.1)]
    return [*("?" if chance.random() < 0.1 else cell for cell in (x, label)), truth]


CLASSES = table(0, 90, row_with_gaps)
NUMBERS = table(0, 60, lambda chance: [x := chance.random(), (x > 0.5) + chance.random() / 5])


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr(jobs, "core_count", lambda: 1)


@pytest.mark.parametrize(("n", "n_folds"), [(2, 2), (3, 3), (15, 5), (100, 10), (1000, 10)])
@pytest.mark.parametrize("shift", [0, 0.5, -2])
def test_the_p_value_is_that_of_nadeau_and_bengio(n, n_folds, shift):
    differences = np.random.RandomState(n).normal(shift, size=n)
    plain = stats.ttest_1samp(differences, 0).statistic
    corrected = plain / math.sqrt(1 + n / (n_folds - 1))
    wanted = 2 * stats.t.sf(abs(corrected), n - 1)
    assert corrected_t_test(differences, n_folds) == pytest.approx(wanted, abs=1e-12)


def test_differences_without_spread():
    assert [corrected_t_test(np.full(10, step), 10) for step in (0, 0.1)] == [1, 0]


@pytest.mark.slow
def test_scores_and_p_value_are_those_of_wekas_experimenter():
    path = needs.path("WEKA_SAMPLES", "/usr/share/doc/weka/examples") / "labor.arff"
    java = [needs.program("java"), "-cp", needs.path("WEKA_JAR"), JAVA / "WekaExperiment.java"]
    *wanted, p_value = map(float, succeed(*java, path, "-M 2", "-M 10").split())
    first, second = treexml.compare(path, [{}, {"min_leaf": 10}], group=False).results
    found = [first.score, first.spread, second.score, second.spread]
    assert found == pytest.approx(wanted)
    assert second.p_value == pytest.approx(p_value)


@pytest.mark.parametrize(
    ("data", "measure", "learner"),
    [
        *((CLASSES, name, {}) for name, measure in MEASURES.items() if measure.for_classes),
        *((NUMBERS, name, {}) for name, measure in MEASURES.items() if measure.for_numbers),
        (CLASSES, "rmse", {"j48": "-A"}),
        (CLASSES, "rmse", {"algorithm": "id3"}),
        (CLASSES, "rmse", {"prune": False, "max_leaves": 3}),
        (CLASSES, "accuracy", {"cost": {"a": 20}}),
        (CLASSES, "accuracy", {"first": "a1"}),
    ],
)
def test_a_score_is_the_mean_over_the_folds_of_cross_validation(data, measure, learner):
    scores, leaves = [], []
    for seed in (5, 6):
        whole = treexml.cross_validate(data, folds=3, seed=seed, **learner)
        for fold, tree in enumerate(whole.trial.trees):
            scored = whole.scored.take(whole.trial.fold_of == fold)
            scores.append(getattr(compute_metrics(scored, "", whole.target, Trial(())), measure))
            leaves.append(len(tree.leaves))
    (result,) = treexml.compare(data, [learner], measure=measure, seed=5, **SHORT).results
    wanted = np.mean(scores), np.std(scores, ddof=1), np.mean(leaves)
    assert (result.score, result.spread, result.leaves) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("data", "measure"), [(CLASSES, None), (CLASSES, "brier_score"), (NUMBERS, "rmse")]
)
def test_a_single_leaf_is_the_baseline_and_loses(data, measure):
    learners = {"tree": {}, "leaf": {"max_depth": 0}, "again": {}}
    comparison = treexml.compare(data, learners, measure=measure, **SHORT)
    tree, leaf, again = comparison.results
    assert leaf.score == pytest.approx(tree.baseline, abs=2e-3)
    assert (leaf.verdict, again.verdict, again.p_value) == ("worse", "same", 1)
    assert comparison.totals[1] == {"options": "leaf", "wins": 0, "ties": 0, "losses": 1}
    swapped = treexml.compare(data, [{"max_depth": 0}, {}], measure=measure, **SHORT)
    assert swapped.results[1].verdict == "better"


def test_the_command_gives_pythons_results_as_text_json_and_a_table(tmp_path):
    command = ["compare", LENSES, WEATHER, "--folds", 3, "--repeats", 2]
    command += ["--with", "", "--with", "--j48 '-U -M 1'"]
    learners = {"": {}, "--j48 '-U -M 1'": {"j48": "-U -M 1"}}
    wanted = treexml.compare([LENSES, WEATHER], learners, **SHORT)
    assert json.loads(cli(*command, "--json").stdout) == wanted.to_dict()
    assert cli(*command, "-o", tmp_path / "out.csv").stdout == f"{wanted}\n"
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [(row["file"], float(row["score"]), row["verdict"]) for row in rows] == [
        (result.file, result.score, result.verdict) for result in wanted.results
    ]


def test_a_bad_table_stops_no_other(tmp_path):
    (tmp_path / "short.csv").write_text("a,c\np,y\nq,n\n")
    done = cli("compare", tmp_path / "short.csv", LENSES, "--repeats", 1, "--json", status=1)
    assert [result["file"] for result in json.loads(done.stdout)["results"]] == [str(LENSES)]
    assert "short.csv:1: 2 rows cannot fill 10 folds" in done.stderr


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--measure", "luck"], 2, "'luck' is not a measure"),
        (["--measure", "r2"], 1, "holds classes, which have no r2"),
        (["--repeats", 0], 2, "--repeats must be"),
        (["--with", "--cv 3"], 2, "in --with '--cv 3'"),
        (["--with", "--max-leaves 0"], 2, "--max-leaves must be"),
        (["-o", "absent/out.csv"], 1, "its folder does not exist"),
    ],
)
def test_a_wrong_option_is_named(flags, status, message):
    assert message in cli("compare", LENSES, *flags, status=status).stderr


def test_the_output_may_not_be_a_table_of_the_folder(tmp_path):
    (tmp_path / "a.csv").write_text("precious")
    assert "also an input" in cli("compare", tmp_path, "-o", tmp_path / "a.csv", status=1).stderr
    assert (tmp_path / "a.csv").read_text() == "precious"


def test_a_subjects_rows_stay_together_and_the_result_says_so():
    data = table(0, 80, lambda chance: [n := chance.randrange(20), n % 7 + 0.5, "ab"[n % 2]])
    comparison = treexml.compare(data, group="a0", **SHORT)
    assert comparison.results[0].grouping == "grouped by a0"
    assert "The folds are not Weka's" in str(comparison)


@pytest.mark.slow
def test_workers_change_no_result(monkeypatch):
    monkeypatch.setenv("TREEXML_COMPILE", "never")
    arguments = [CLASSES, NUMBERS, LENSES], [{}, {"max_leaves": 2}]
    wanted = treexml.compare(*arguments, folds=5, repeats=4).to_dict()
    monkeypatch.setattr(jobs, "core_count", lambda: 3)
    assert treexml.compare(*arguments, folds=5, repeats=4).to_dict() == wanted
