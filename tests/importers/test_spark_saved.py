"""Folders in the layout that Spark saves, written here so that these tests need no Spark."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.importers.helpers import imported, refusal

TREE_PARAMETERS = {"featuresCol": "features", "labelCol": "label"}


def save_stage(folder, kind, parameters, rows=()):
    metadata = {"class": f"org.apache.spark.ml.{kind}", "paramMap": parameters, "numFeatures": 2}
    (folder / "metadata").mkdir(parents=True)
    (folder / "metadata" / "part-00000").write_text(json.dumps(metadata))
    if rows:
        (folder / "data").mkdir()
        pq.write_table(pa.Table.from_pylist(rows), folder / "data" / "part-00000.parquet")
    return folder


def node(key, prediction, statistics, children=(-1, -1), feature=-1, values=(), n_categories=-1):
    return {
        "id": key,
        "prediction": float(prediction),
        "impurity": 0.0,
        "impurityStats": list(map(float, statistics)),
        "leftChild": children[0],
        "rightChild": children[1],
        "split": {
            "featureIndex": feature,
            "leftCategoriesOrThreshold": list(map(float, values)),
            "numCategories": n_categories,
        },
    }


def save_pipeline(folder, **tree_parameters):
    """Save a pipeline that predicts "leaves" only for the basic plan with at most 12 months."""
    save_stage(folder, "PipelineModel", {"stageUids": ["indexer", "assembler", "tree"]})
    keep = {"handleInvalid": "keep"}
    save_stage(
        folder / "stages" / "0_indexer",
        "feature.StringIndexerModel",
        {"inputCols": ["plan", "fate"], "outputCols": ["plan_index", "label"], **keep},
        [{"labelsArray": [["basic", "pro"], ["stays", "leaves"]]}],
    )
    save_stage(
        folder / "stages" / "1_assembler",
        "feature.VectorAssembler",
        {"inputCols": ["months", "plan_index"], "outputCol": "features", **keep},
    )
    save_stage(
        folder / "stages" / "2_tree",
        "classification.DecisionTreeClassificationModel",
        TREE_PARAMETERS | tree_parameters,
        [
            node(0, 0, [10, 4, 0], children=(1, 4), feature=1, values=[0], n_categories=3),
            node(1, 0, [5, 4, 0], children=(2, 3), feature=0, values=[12]),
            node(2, 1, [1, 3, 0]),
            node(3, 0, [4, 1, 0]),
            node(4, 0, [5, 0, 0]),
        ],
    )
    return folder


def test_a_pipeline_gives_the_names_and_labels_that_went_into_it(tmp_path):
    model = imported(save_pipeline(tmp_path))
    assert (model.target, model.classes) == ("fate", ("stays", "leaves"))
    records = [{"plan": "basic", "months": 12}, {"plan": "basic", "months": 13}]
    assert model.predict_proba(records).tolist() == [[0.25, 0.75], [0.8, 0.2]]


def test_missing_and_unseen_values_go_where_spark_sends_them(tmp_path):
    records = [{"plan": "basic", "months": None}, {"plan": "new", "months": 1}]
    assert imported(save_pipeline(tmp_path)).predict_proba(records).tolist() == [[0.8, 0.2], [1, 0]]


def test_class_thresholds_move_the_prediction(tmp_path):
    model = imported(save_pipeline(tmp_path, thresholds=[0.9, 0.1, 1.0]))
    records = [{"plan": "basic", "months": 13}, {"plan": "pro", "months": 13}]
    assert model.predict(records) == ["leaves", "stays"]  # 0.2 / 0.1 is more than 0.8 / 0.9.


def test_a_regression_tree_without_its_pipeline_has_numbered_features(tmp_path):
    nodes = [
        node(0, 2, [4, 8, 20], children=(1, 2), feature=1, values=[0.5]),
        node(1, 1, [2, 2, 2]),
        node(2, 3, [2, 6, 18]),
    ]
    save_stage(tmp_path, "regression.DecisionTreeRegressionModel", TREE_PARAMETERS, nodes)
    assert imported(tmp_path).predict([{"x1": 0.5}, {"x1": 0.6}]) == [1, 3]


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("classification.RandomForestClassificationModel", "is an ensemble"),
        ("feature.Normalizer", "0 fitted decision trees"),
    ],
)
def test_what_is_not_one_tree_is_refused(kind, message, tmp_path):
    assert message in refusal(save_stage(tmp_path, kind, {}, [{"id": 0}]))


def test_an_incomplete_copy_is_refused(tmp_path):
    shutil.rmtree(save_pipeline(tmp_path) / "stages" / "2_tree" / "data")
    assert "not a whole model" in refusal(tmp_path)


@pytest.mark.parametrize("column_type", [np.float32, np.float64])
def test_values_are_compared_in_the_precision_of_their_column(column_type, tmp_path):
    for tenths in range(11, 40):
        low, x, high = (float(column_type(k / 10)) for k in (tenths - 1, tenths, tenths + 1))
        cut = (low + high) / 2
        nodes = [
            node(0, 2, [4, 8, 20], children=(1, 2), feature=0, values=[cut]),
            node(1, 1, [2, 2, 2]),
            node(2, 3, [2, 6, 18]),
        ]
        kind = "regression.DecisionTreeRegressionModel"
        folder = save_stage(tmp_path / str(tenths), kind, TREE_PARAMETERS, nodes)
        assert imported(folder).predict({"x0": tenths / 10}) == [1 if x <= cut else 3]
