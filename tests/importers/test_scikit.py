"""Imported scikit-learn trees, against the estimators' own answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

from tests.importers.helpers import imported, refusal

X, Y = load_wine(return_X_y=True, as_frame=True)
WITH_MISSING = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)


@pytest.mark.parametrize(
    "tree",
    [
        DecisionTreeClassifier(random_state=0),
        DecisionTreeClassifier(max_depth=3, class_weight="balanced", random_state=0),
        ExtraTreeClassifier(min_samples_leaf=3, random_state=0),
    ],
    ids=repr,
)
@pytest.mark.parametrize("training", [X, WITH_MISSING], ids=["complete", "with missing values"])
def test_classes_and_probabilities_are_the_same(tree, training):
    model = imported(tree.fit(training[::2], Y[::2]))
    assert model.predict(WITH_MISSING) == tree.predict(WITH_MISSING).tolist()
    assert model.predict_proba(WITH_MISSING) == pytest.approx(tree.predict_proba(WITH_MISSING))


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_numbers_are_the_same(criterion):
    x, y = load_diabetes(return_X_y=True, as_frame=True)
    tree = DecisionTreeRegressor(criterion=criterion, max_depth=5, random_state=0).fit(x, y)
    assert imported(tree).predict(x) == tree.predict(x).tolist()


@pytest.mark.parametrize("pair", [(0.1, 0.2), (-3, 2), (-1, 1), (2**24, 2**24 + 2), (-1e30, -1e29)])
def test_values_are_compared_as_32_bit_numbers(pair):
    tree = DecisionTreeClassifier().fit(pd.DataFrame({"x": pair}), ["low", "high"])
    model = imported(tree)
    ours, theirs = model.tree.splits[0].threshold, tree.tree_.threshold[0]
    near = [np.nextafter(t, to) for t in (ours, theirs) for to in (-np.inf, t, np.inf)]
    records = pd.DataFrame({"x": near})
    assert model.predict(records) == tree.predict(records).tolist()
    assert model.predict(records)[1:3] == ["low", "high"]


def test_a_split_that_only_tells_missing_from_known():
    x = pd.DataFrame({"x": [1, 2, 3, np.nan, np.nan]})
    tree = DecisionTreeClassifier().fit(x, [True, True, True, False, False])
    assert imported(tree).predict(x * 1e30) == [True, True, True, False, False]


def test_boolean_features():
    x = pd.DataFrame({"flag": [True, False, True, False]})
    assert imported(DecisionTreeClassifier().fit(x, list("abab")), x).predict(x) == list("abab")


def test_names_come_from_the_data_where_the_tree_has_none():
    tree = DecisionTreeClassifier(max_depth=2).fit(X.to_numpy(), Y)
    assert imported(tree).attributes[1].name == "x1"
    model = imported(tree, X.assign(kind=Y))
    assert model.target == "kind"
    assert model.predict(X) == tree.predict(X.to_numpy()).tolist()
    assert "13 features without names" in refusal(tree, X.iloc[:, :3])


def test_the_tree_is_taken_out_of_a_search():
    pipeline = make_pipeline(DecisionTreeClassifier(random_state=0))
    search = GridSearchCV(pipeline, {"decisiontreeclassifier__max_depth": [1, 2]}, cv=2).fit(X, Y)
    assert imported(search).predict(X) == search.predict(X).tolist()


def test_what_is_not_one_fitted_tree_is_refused():
    scaled = make_pipeline(StandardScaler(), DecisionTreeClassifier()).fit(X, Y)
    assert "StandardScaler" in refusal(scaled)
    assert "is an ensemble" in refusal(RandomForestClassifier(2).fit(X, Y))
    assert "is an ensemble" in refusal(HistGradientBoostingClassifier())
    assert "not a fitted" in refusal(DecisionTreeClassifier())
    assert "not a fitted" in refusal(LinearRegression().fit(X, Y))
    assert "2 targets" in refusal(DecisionTreeClassifier().fit(X, np.c_[Y, Y]))
    assert "dict is not a tree" in refusal({})
