"""Held-out importance, and the stability of the columns and of the first split."""

from collections import Counter

import numpy as np
import pytest
from sklearn import metrics
from sklearn.inspection import permutation_importance

import treexml
from tests.analyse.report.helpers import judged, made_up, number, page_of, records, table
from tests.helpers import cli
from treexml.analyse.report.columns import trees_of_halves
from treexml.learn.settings import Settings

COLUMNS = ["x", "y", "noise"]


class Fitted:
    """The least that scikit-learn takes for an estimator."""

    def fit(self):
        raise NotImplementedError


@pytest.mark.parametrize("target", ["two", "number"])
def test_importance_agrees_with_scikit_learns(target):
    model, new, _ = judged(target)

    def score(_, matrix, truth):
        rows = records(dict(zip(COLUMNS, matrix.T, strict=True)))
        if target == "number":
            return metrics.r2_score(truth, model.predict(rows))
        chances = model.predict_proba(rows)[:, model.classes.index("bad")]
        return -metrics.brier_score_loss(truth == "bad", chances)

    matrix = np.column_stack([new[name] for name in COLUMNS])
    theirs = permutation_importance(
        Fitted(), matrix, new["t"], scoring=score, n_repeats=3, random_state=0
    )
    rows = table(page_of(model.evaluate(records(new))), "Which columns matter")
    ours = {name: number(value) for name, value in map(dict.values, rows)}
    assert list(ours)[:2] == ["x", "y"]
    tolerance = theirs.importances_mean.max() / 15  # The two shuffle differently.
    assert [ours.get(name, 0) for name in COLUMNS] == pytest.approx(
        theirs.importances_mean, abs=tolerance
    )


@pytest.mark.slow
def test_a_column_that_only_fits_the_training_rows_has_no_importance():
    rows = records(made_up(200, "number"))
    evaluation = treexml.cross_validate(rows, folds=3, prune=False, ignore=["w"])
    falls = {
        r["Column"]: r["Fall in R²"] for r in table(page_of(evaluation), "Which columns matter")
    }
    assert abs(number(falls["noise"])) < 0.05 < 1 < number(falls["x"])


@pytest.mark.slow
def test_folds_of_one_row_are_still_shuffled():
    evaluation = treexml.cross_validate(
        records(made_up(20, "number")), folds=20, only=["x"], max_depth=1, prune=False
    )
    assert number(table(page_of(evaluation), "Which columns matter")[0]["Fall in R²"]) > 0.3


def twins(n_rows):
    """Rows in which two columns are equally good."""
    columns = made_up(n_rows, "two", seed=3)
    blurs = np.random.default_rng(0).normal(0, 0.05, (2, n_rows))
    a, b = (columns["x"] + blurs).round(2)
    return {"a": a, "b": b, "noise": columns["noise"], "t": columns["t"]}


def recurrences(page, title):
    return {row["Column"].split(",")[0]: number(row["Trees"]) for row in table(page, title)}


def test_the_first_split_wavers_between_twins_and_holds_without_one():
    rows = records(twins(120))
    both = page_of(treexml.cross_validate(rows, folds=2, max_depth=1))
    roots = recurrences(both, "The first split")
    assert min(roots["a"], roots["b"]) >= 3
    assert sum(roots.values()) == 20
    assert recurrences(both, "Columns in use") == roots
    alone = page_of(treexml.cross_validate(rows, folds=2, max_depth=1, ignore=["b"]))
    assert recurrences(alone, "The first split") == {"a": 20}


def test_halves_part_all_the_rows_and_keep_groups_whole():
    groups = np.repeat(["p", "q", "r", "s"], [2, 4, 8, 16])
    training = treexml.prepare(records({"g": groups} | made_up(30, "number")), group="g")
    sizes = [tree.weights[0] for tree in trees_of_halves(training, Settings(max_depth=0), seed=1)]
    assert set(np.add(sizes[::2], sizes[1::2])) == {30}
    assert len(set(sizes)) > 2
    assert set(sizes) <= {6, 10, 18, 12, 20, 24}


@pytest.mark.slow
def test_a_large_table_counts_the_trees_of_its_folds():
    rows = records(twins(60_000))
    evaluation = treexml.cross_validate(rows, folds=4, max_depth=1, predictions=True)
    fold_of, roots = evaluation.predictions.column("fold"), Counter()
    for fold in set(fold_of):
        rest = [row for row, its_fold in zip(rows, fold_of, strict=True) if its_fold != fold]
        roots.update(treexml.build(rest, max_depth=1).importance.keys())
    assert recurrences(page_of(evaluation), "The first split") == roots


def test_a_half_that_cannot_take_the_first_split_is_passed_over():
    rows = records({"k": ["u"] * 28 + ["v"] * 2} | made_up(30, "two"))
    options = {"first": "k", "only": ["k"], "min_leaf": 1, "group": False}
    page = page_of(treexml.cross_validate(rows, folds=30, **options))
    assert 0 < recurrences(page, "The first split")["k"] < 20
    assert "bound to recur" in page.text_content()


@pytest.mark.slow
def test_a_holdout_learns_again_for_stability_and_a_saved_model_cannot(tmp_path):
    treexml.write(treexml.read(records(made_up(30, "two"))), tmp_path / "t.csv")
    cli("build", "t.csv", "--holdout", 30, "--report", "a.html", "-o", "t.xml", cwd=tmp_path)
    assert "learnt 20 times" in (tmp_path / "a.html").read_text("utf-8")
    cli("evaluate", "t.xml", "t.csv", "-o", "b.html", cwd=tmp_path)
    assert "This was not measured" in (tmp_path / "b.html").read_text("utf-8")
