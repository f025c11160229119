"""The same jobs, done by Weka, scikit-learn, YDF and liac-arff."""

import logging
import sys
from pathlib import Path
from typing import Any

import arff
import numpy as np
import ydf
from sklearn.tree import DecisionTreeClassifier

import treexml
from benchmarks import measure


def weka_build(jar: Path, data: Path, model: Path) -> measure.Cost:
    """As `treexml build`, this reads, fits, scores the training rows and saves."""
    model.unlink(missing_ok=True)
    cost = measure.process(*_j48(jar), "-t", data, "-no-cv", "-d", model)
    if not model.exists():  # Weka exits 0 after most errors.
        sys.exit(f"Weka saved no model of {data}")
    return cost


def weka_predict(jar: Path, model: Path, data: Path) -> measure.Cost:
    return measure.process(*_j48(jar), "-l", model, "-T", data, "-p", 0)


def _j48(jar: Path) -> list[object]:
    return ["java", "-Xmx8g", "-cp", jar, "weka.classifiers.trees.J48"]


def liac_read(path: Path) -> float:
    def read() -> None:
        with open(path, encoding="utf-8") as file:
            arff.load(file, encode_nominal=True)

    return measure.call(read)


def sklearn_fit_and_predict(data: treexml.Dataset) -> tuple[float, float]:
    *features, target = range(len(data.attributes))
    columns = [np.where(data.known(i), data.array(i), np.nan).astype(np.float32) for i in features]
    rows = np.column_stack(columns)
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    fit = measure.call(lambda: tree.fit(rows, data.array(target)))
    return fit, measure.call(lambda: tree.predict(rows))


def ydf_fit(data: treexml.Dataset) -> float:
    columns: dict[str, Any] = {
        a.name: np.array([*a.values, ""], "S")[data.array(i)] if a.is_coded else data.array(i)
        for i, a in enumerate(data.attributes)
    }
    ydf.verbose(0)
    logging.getLogger("absl").setLevel(logging.ERROR)
    learner = ydf.CartLearner(label=data.attributes[-1].name)
    return measure.call(lambda: learner.train(columns))
