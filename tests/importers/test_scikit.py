"""Imported scikit-learn trees, against the estimators' own answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_diabetes, load_wine
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

import treexml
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


@pytest.mark.parametrize(
    "steps",
    [
        (SimpleImputer(add_indicator=True), StandardScaler()),
        (StandardScaler(with_mean=False), SimpleImputer(strategy="constant", fill_value=4)),
        (MinMaxScaler((-1, 1), clip=True), StandardScaler()),
    ],
    ids=repr,
)
def test_a_scaled_column_is_tested_in_its_own_numbers(steps):
    theirs = make_pipeline(*steps, DecisionTreeRegressor(random_state=0))
    theirs.fit(WITH_MISSING[::2], np.arange(len(X))[::2] % 17)
    assert imported(theirs).predict(WITH_MISSING) == pytest.approx(theirs.predict(WITH_MISSING))


def test_what_is_not_one_fitted_tree_is_refused():
    mixed = make_pipeline(Normalizer(), DecisionTreeClassifier()).fit(X, Y)
    assert "with Normalizer" in refusal(mixed)
    assert "is an ensemble" in refusal(RandomForestClassifier(2).fit(X, Y))
    assert "is an ensemble" in refusal(HistGradientBoostingClassifier())
    assert "not a fitted" in refusal(DecisionTreeClassifier())
    assert "not a fitted" in refusal(LinearRegression().fit(X, Y))
    assert "2 targets" in refusal(DecisionTreeClassifier().fit(X, np.c_[Y, Y]))
    assert "dict is not a tree" in refusal({})


def test_float_classes_come_back_as_equal_numbers():
    tree = DecisionTreeClassifier(max_depth=2).fit(X, Y.astype(float))
    assert imported(tree).predict(X) == tree.predict(X).tolist()


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_dates_and_durations_are_known_from_the_data(unit):
    days = pd.date_range("2020-01-01", periods=40).as_unit(unit)
    y = np.arange(40) // 7 % 2
    for x in (pd.DataFrame({"day": days}), pd.DataFrame({"wait": days - days[0]})):
        tree = DecisionTreeClassifier().fit(x, y)
        assert imported(tree, x).predict(x) == y.tolist()


@pytest.mark.parametrize("unit", ["us", "ns"])
def test_dates_are_known_from_their_thresholds_too(unit):
    x = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=4, unit=unit)})
    with pytest.warns(treexml.TreeXMLWarning, match="look like dates.*data="):
        model = treexml.import_tree(DecisionTreeClassifier().fit(x, [0, 1, 1, 0]))
    assert model.predict(x) == [0, 1, 1, 0]


def customers(seed, n=400):
    chance = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "city": chance.choice(list("pqrstu"), n, p=[0.3, 0.3, 0.2, 0.14, 0.03, 0.03]),
            "grade": chance.integers(1, 5, n).astype(float),
            "age": chance.integers(18, 80, n).astype(float),
            "note": "unused",
        }
    )
    return frame.mask(chance.random(frame.shape) < 0.1), chance.choice(["no", "yes"], n)


LABELS = ["city", "grade"]
PREPARATIONS = {
    "one-hot": [(OneHotEncoder(), LABELS), (SimpleImputer(), ["age"])],
    "dropped and infrequent": [
        (OneHotEncoder(drop="first", min_frequency=20), slice("city", "grade")),
        ("passthrough", [False, False, True, False]),
    ],
    "ordinal": [(OrdinalEncoder(), [0, 1]), (SimpleImputer(add_indicator=True), [2])],
    "ordinal with a code for missing": [
        (OrdinalEncoder(encoded_missing_value=-1, max_categories=4), ["city"]),
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
    ],
    "imputed, then encoded": [
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["city"]),
        (make_pipeline(SimpleImputer(strategy="constant"), OrdinalEncoder()), ["grade"]),
    ],
}


@pytest.mark.parametrize("steps", PREPARATIONS.values(), ids=PREPARATIONS)
def test_a_pipeline_becomes_splits_on_the_original_columns(steps):
    preparation = make_column_transformer(*steps, sparse_threshold=0)
    pipeline = make_pipeline(preparation, DecisionTreeClassifier(max_depth=7, random_state=0))
    model = imported(pipeline.fit(*customers(0)))
    new, _ = customers(1)
    assert [attribute.name for attribute in model.attributes[:-1]] == list(new)
    assert model.predict_proba(new) == pytest.approx(pipeline.predict_proba(new))


def test_unseen_labels_get_the_pipelines_answer_or_a_warning():
    x, y = pd.DataFrame({"city": ["p", "p", "p", "q", "r"]}), [1, 1, 1, 0, 0]
    encoder, unseen = OneHotEncoder(handle_unknown="ignore"), pd.DataFrame({"city": ["z"]})
    pipeline = make_pipeline(encoder, DecisionTreeClassifier()).fit(x, y)
    assert imported(pipeline).predict(unseen) == pipeline.predict(unseen).tolist() == [0]

    imputer = SimpleImputer(strategy="most_frequent")
    with pytest.warns(treexml.TreeXMLWarning, match="in city, a label that training never saw"):
        treexml.import_tree(make_pipeline(imputer, encoder, DecisionTreeClassifier()).fit(x, y))


def test_a_tree_without_names_scores_its_own_array_or_numbered_frame():
    for x in (X.to_numpy(), pd.DataFrame(X.to_numpy())):
        tree = DecisionTreeClassifier(max_depth=3, random_state=0).fit(x, Y)
        assert imported(tree).predict(x) == tree.predict(x).tolist()


def test_an_array_is_matched_by_position_even_if_the_names_were_numbers():
    x = X.set_axis(range(1, X.shape[1] + 1), axis=1)
    tree = DecisionTreeClassifier(max_depth=3, random_state=0).fit(x, Y)
    model = imported(tree)
    assert model.predict(x.to_numpy()) == model.predict(x) == tree.predict(x).tolist()
