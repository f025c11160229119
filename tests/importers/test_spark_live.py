"""Train on Spark, import, and score there with our SQL."""

import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests import needs
from tests.export.engines.sql import spark_session
from tests.importers.helpers import imported, refusal

pytestmark = pytest.mark.slow

N_ROWS = 400


@pytest.fixture(scope="module")
def spark():
    with spark_session():
        yield needs.package("pyspark.sql").SparkSession.active()


@pytest.fixture(scope="module")
def ml():
    for name in ("classification", "feature", "regression"):
        needs.package(f"pyspark.ml.{name}")
    return needs.package("pyspark.ml")


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    plan = random.choice(["basic", "plus", "pro", "it's", None], N_ROWS)
    months = random.integers(1, 60, N_ROWS)
    spend = random.normal(50, 20, N_ROWS)
    risk = np.isin(plan, ["basic", None]) + (months < 20) * 1 + (spend > 60) * random.random(N_ROWS)
    return pa.table(
        {
            "id": range(N_ROWS),
            "plan": plan,
            "months": months,
            "spend": spend,
            "risk": risk,
            "fate": np.array(["stays", "pauses", "leaves"])[np.digitize(risk, [0.7, 1.5])],
        }
    )


@pytest.fixture(scope="module")
def records(rows):
    """With missing numbers, and a label that training did not have."""
    every = np.arange(N_ROWS)
    spend = pa.array(rows["spend"].to_numpy(), mask=every % 7 == 0)
    plan = pa.array(np.where(every % 11 == 0, "new", rows["plan"].to_numpy()))
    return (
        rows.drop_columns(["spend", "plan"])
        .append_column("spend", spend)
        .append_column("plan", plan)
    )


@pytest.fixture
def frame(spark, tmp_path):
    def as_frame(table):
        path = tmp_path / f"{id(table)}.parquet"
        pq.write_table(table, path)
        return spark.read.parquet(str(path))

    return as_frame


def preparation(ml):
    return [
        ml.feature.StringIndexer(
            inputCols=["plan", "fate"], outputCols=["plan_index", "label"], handleInvalid="keep"
        ),
        ml.feature.VectorAssembler(
            inputCols=["months", "plan_index", "spend"], outputCol="features", handleInvalid="keep"
        ),
    ]


def column(frame, name):
    return [row[name] for row in sorted(frame.select("id", name).collect())]


def test_a_pipeline_from_end_to_end(spark, ml, frame, rows, records, tmp_path):
    stages = [*preparation(ml), ml.classification.DecisionTreeClassifier(maxDepth=4)]
    fitted = ml.Pipeline(stages=stages).fit(frame(rows))
    fitted.save(str(tmp_path / "model"))
    model = imported(tmp_path / "model")
    assert model.to_xml() == imported(fitted).to_xml()
    assert (model.target, sorted(model.classes)) == ("fate", ["leaves", "pauses", "stays"])

    scored = fitted.transform(frame(records))
    wanted = [model.classes[int(k)] for k in column(scored, "prediction")]
    probabilities = np.array([p.toArray()[:3] for p in column(scored, "probability")])
    assert model.classes == tuple(fitted.stages[0].labelsArray[1])
    assert model.predict(records) == wanted
    assert model.predict_proba(records) == pytest.approx(probabilities)
    frame(records).createOrReplaceTempView("records")
    assert column(spark.sql(model.export("sql", dialect="spark")), "predicted") == wanted

    fitted.stages[-1].setThresholds([0.9, 0.02, 0.08, 1.0])
    leaning = column(fitted.transform(frame(records)), "prediction")
    assert imported(fitted).predict(records) == [model.classes[int(k)] for k in leaning] != wanted

    shutil.rmtree(next((tmp_path / "model").glob("stages/2_*")) / "data")
    assert "not a whole model" in refusal(tmp_path / "model")


def test_a_regression_tree_in_its_pipeline_and_alone(ml, frame, rows, records, tmp_path):
    stages = [*preparation(ml), ml.regression.DecisionTreeRegressor(labelCol="risk", maxDepth=3)]
    fitted = ml.Pipeline(stages=stages).fit(frame(rows))
    scored = fitted.transform(frame(records))
    wanted = column(scored, "prediction")
    assert imported(fitted).predict(records) == wanted

    fitted.stages[-1].save(str(tmp_path / "tree"))
    names = ["x0", "x1", "x2"]
    vectors = [
        dict(zip(names, v.toArray().tolist(), strict=True)) for v in column(scored, "features")
    ]
    assert imported(tmp_path / "tree").predict(vectors) == wanted


def test_a_float_column_is_compared_in_32_bits(ml, frame):
    tenths = np.arange(10, 80)
    table = pa.table({"id": tenths, "x": np.float32(tenths / 10), "label": np.float64(tenths)})
    assembler = ml.feature.VectorAssembler(inputCols=["x"], outputCol="features")
    tree = ml.regression.DecisionTreeRegressor(maxDepth=6, maxBins=64)
    fitted = ml.Pipeline(stages=[assembler, tree]).fit(frame(table.take(np.arange(0, 70, 2))))
    assert imported(fitted).predict(table) == column(fitted.transform(frame(table)), "prediction")


def test_what_cannot_be_carried_is_refused(ml, frame, rows):
    prepared = ml.Pipeline(stages=preparation(ml)).fit(frame(rows))
    features = prepared.transform(frame(rows))
    forest = ml.classification.RandomForestClassifier(numTrees=2, maxDepth=1).fit(features)
    tree = ml.classification.DecisionTreeClassifier(maxDepth=1)
    scaled = ml.PipelineModel([*prepared.stages, ml.feature.Normalizer(), tree.fit(features)])
    assert "RandomForestClassificationModel is an ensemble" in refusal(forest)
    assert "'Normalizer'" in refusal(scaled)
    assert "0 fitted decision trees" in refusal(tree)
