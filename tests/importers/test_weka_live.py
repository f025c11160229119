"""Trees that a live Weka printed, by default Debian's, against its own answers."""

import numpy as np
import pytest

import treexml
from tests.helpers import succeed
from tests.importers.helpers import imported, live_weka, weka_command, weka_sample

pytestmark = pytest.mark.slow

WITH_MISSING = ["labor", "soybean", "vote"]
COMPLETE = ["credit-g", "glass", "ionosphere", "iris", "segment-challenge"]


def run_weka(learner, options, names):
    """Yield the rows of each sample, the tree that Weka prints, and Weka's answers."""
    files = list(map(weka_sample, names))
    for file, (text, answers) in zip(files, live_weka(learner, options, files), strict=True):
        yield treexml.read(file), text, np.array(answers)


@pytest.mark.parametrize("options", ["", "-B", "-U -M 1"])
def test_j48_with_its_data_gives_wekas_probabilities(options):
    for data, text, answers in run_weka("J48", options, WITH_MISSING + COMPLETE):
        assert imported(text, data).predict_proba(data) == pytest.approx(answers, abs=1e-6)


@pytest.mark.filterwarnings("ignore::treexml.TreeXMLWarning")
@pytest.mark.parametrize("options", ["", "-B"])
def test_j48_without_its_data_gives_wekas_classes(options):
    for data, text, answers in run_weka("J48", options, ["credit-g", "iris", "contact-lenses"]):
        predicted = map(data.attributes[-1].values.index, imported(text).predict(data))
        assert all(row[k] == row.max() for row, k in zip(answers, predicted, strict=True))


def test_id3_with_its_data_gives_wekas_probabilities():
    for data, text, answers in run_weka("Id3", "", ["contact-lenses", "weather.nominal"]):
        assert imported(text, data).predict_proba(data) == pytest.approx(answers)


@pytest.mark.parametrize("options", ["", "-P"])
def test_reptrees_two_decimals_are_restored(options):
    for data, text, answers in run_weka("REPTree", options, COMPLETE):
        assert imported(text, data).predict_proba(data) == pytest.approx(answers, abs=1e-6)


def test_reptrees_numbers_are_restored():
    for data, text, answers in run_weka("REPTree", "", ["cpu", "cpu.with.vendor"]):
        assert imported(text, data).predict(data) == pytest.approx(answers[:, 0])
        assert imported(text).predict(data) == pytest.approx(answers[:, 0], abs=0.0051)


def test_reptrees_shares_for_missing_values_get_a_warning():
    [(data, text, _)] = run_weka("REPTree", "", ["labor"])
    with pytest.warns(treexml.TreeXMLWarning, match="REPTree shares a missing value"):
        treexml.import_tree(text, data)


def test_a_whole_run_gives_the_order_of_the_classes_and_laplaces_correction():
    file = weka_sample("iris")
    run = succeed(*weka_command(), "weka.classifiers.trees.J48", "-A", "-t", file)
    [(data, _, answers)] = run_weka("J48", "-A", ["iris"])
    assert imported(run).classes == data.attributes[-1].values
    assert imported(run, data).predict_proba(data) == pytest.approx(answers)
