import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

import treexml
from tests.helpers import SAMPLES
from treexml.sklearn import TreeClassifier, TreeRegressor

LOANS = treexml.read(SAMPLES / "loans.arff")
COLUMNS = {attribute.name: LOANS.column(attribute.name) for attribute in LOANS.attributes}


def expected_failures(estimator):
    if getattr(estimator, "algorithm", None) != "id3":
        return {}
    return {"check_class_weight_classifiers": "id3 grows pure leaves, which no cost can outweigh"}


@pytest.mark.slow
@parametrize_with_checks(
    [*(TreeClassifier(name) for name in ("c45", "id3", "compact")), TreeRegressor()],
    expected_failed_checks=expected_failures,
)
def test_it_keeps_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("library", [pd, pytest.param(pl, marks=pytest.mark.slow)])
def test_a_frame_with_text_dates_and_holes_gives_the_files_tree(library, tmp_path):
    frame = library.DataFrame({name: COLUMNS[name] for name in list(COLUMNS)[:-1]})
    y = library.DataFrame(COLUMNS)["decision"]
    classifier = pickle.loads(pickle.dumps(TreeClassifier().fit(frame, y)))
    classifier.model_.save(tmp_path / "loans.xml")
    saved, wanted = treexml.load(tmp_path / "loans.xml"), treexml.build(LOANS)
    assert (saved.target, saved.n_leaves) == ("decision", wanted.n_leaves)
    order = [wanted.classes.index(label) for label in classifier.classes_]
    np.testing.assert_allclose(
        classifier.predict_proba(frame), wanted.predict_proba(LOANS)[:, order]
    )


def test_the_regressor_answers_each_groups_mean():
    regressor = TreeRegressor().fit([[0], [1]] * 10, [1.5, 9.5] * 10)
    assert regressor.predict([[0], [1]]) == pytest.approx([1.5, 9.5], abs=0.1)


def test_an_index_is_no_feature():
    frame = pd.DataFrame({"x": ["a"] * 8}, index=pd.Index([0] * 4 + [1] * 4, name="leak"))
    assert TreeClassifier().fit(frame, frame.index).model_.n_leaves == 1


def test_lists_may_mix_text_numbers_and_none():
    rows = [["a", 1], ["a", 2], ["a", 8], ["a", 9.5], [None, None]]
    classifier = TreeClassifier("id3").fit(rows, [False, False, True, True, True])
    assert classifier.predict([["new", 1.5], ["a", 8.5]]).tolist() == [False, True]


def test_weights_that_average_below_1_are_relative():
    X, y = load_breast_cancer(return_X_y=True)
    boosted = AdaBoostClassifier(TreeClassifier(max_depth=1), n_estimators=5).fit(X[::3], y[::3])
    assert boosted.score(X[1::3], y[1::3]) > 0.9


def test_a_frame_is_typed_as_build_types_it():
    charges = [f"{n * 37 % 100}.5" for n in range(60)]
    frame = pd.DataFrame({"PassengerId": range(1, 61), "charge": charges})
    with pytest.warns(treexml.TreeXMLWarning, match="PassengerId"):
        classifier = TreeClassifier().fit(frame, [float(charge) > 50 for charge in charges])
    assert classifier.feature_importances_.tolist() == [0, 1]
    assert classifier.apply(frame[:3]).tolist() == [1, 1, 2]
    kept = TreeClassifier(numeric=["PassengerId"]).fit(frame, frame.PassengerId > 30)
    assert kept.feature_importances_.tolist() == [1, 0]


def test_class_weights_move_the_decision_and_leave_the_probabilities_true():
    classifier = TreeClassifier(class_weight={1: 4}).fit([[0]] * 4, [0, 0, 0, 1])
    assert classifier.predict([[0]]).tolist() == [1]
    assert classifier.predict_proba([[0]]).tolist() == [[0.75, 0.25]]


def test_weights_shift_the_answer():
    classifier = TreeClassifier().fit([[0]] * 3, ["a", "a", "b"], sample_weight=[1, 1, 6])
    assert classifier.predict_proba([[0]]).tolist() == [[0.25, 0.75]]


def test_it_works_in_a_pipeline_and_a_grid_search():
    frame = pd.DataFrame(COLUMNS)
    grid = {"treeclassifier__max_depth": [0, 3]}
    search = GridSearchCV(
        make_pipeline(OneHotEncoder(), TreeClassifier()), grid, cv=3, error_score="raise"
    )
    search.fit(frame[["employment", "late payments"]], frame["decision"])
    assert search.best_params_ == {"treeclassifier__max_depth": 3}
    assert search.best_score_ > 0.5


@pytest.mark.parametrize("others", [{}, {"n": 1.0}, {"kind": "a"}], ids=str)
def test_32_bit_numbers_score_alike_in_a_frame_and_in_its_array(others):
    frame = pd.DataFrame({"x": np.float32([0.1, 0.2, 0.7, 0.8] * 5), **others})
    labels = list("abab") * 5
    classifier = TreeClassifier().fit(frame, labels)
    with pytest.warns(UserWarning, match="feature names"):
        assert classifier.score(frame.to_numpy(), labels) == classifier.score(frame, labels) == 1


def test_the_estimators_are_steered_as_build_is():
    frame = pd.read_csv(SAMPLES / "rents.csv").head(100)
    start = b'<root><area le="30" fixed="true">400</area><area gt="30">0</area></root>'
    options = {"start": start, "min_rows": 5, "round_thresholds": True, "monotone": {"area": "up"}}
    X, y = frame.drop(columns="rent"), frame["rent"]
    predicted = clone(TreeRegressor(**options)).fit(X, y).predict(X)
    assert predicted.tolist() == treexml.build(frame, **options).predict(frame)

    options = {"first": "area", "monotone": {"area": "down"}, "positive": False}
    classifier = TreeClassifier(**options).fit(X, y > 1000)
    assert (
        np.diff(classifier.predict_proba(X.iloc[[0] * 9].assign(area=range(20, 200, 20)))[:, 1])
        >= 0
    ).all()

    frame["rent"] = np.where(y > 1000, "high", "low")
    start = b'<root><area le="30" fixed="true">low</area><area gt="30">low</area></root>'
    options = {"start": start, "first": "area", "min_rows": "5%", "round_thresholds": True}
    options |= {"algorithm": "compact", "max_leaves": 5, "monotone": {"area": "up"}}
    classifier = TreeClassifier(class_weight={"high": 3}, positive="high", **options)
    model = treexml.build(frame, cost={"high": 3}, positive="high", **options)
    assert classifier.fit(X, frame["rent"]).predict(X).tolist() == model.predict(frame)


def test_the_column_of_groups_is_not_tested():
    X = pd.DataFrame({"ward": list("abcd") * 5})
    assert TreeClassifier(group="ward").fit(X, X["ward"] == "a").model_.n_leaves == 1
