"""The pooled rows behind a report's curves, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import calibration, metrics

import treexml
from tests.analyse.report.helpers import judged, made_up, records
from treexml.analyse.report.bands import MIN_ROWS, Bands, curve, cut_offs


@pytest.fixture(scope="module")
def two_classes():
    model, new, evaluation = judged("two")
    chances = model.predict_proba(records(new))[:, model.classes.index("bad")]
    return model, new, evaluation, chances, new["t"] == "bad"


def test_the_curves_equal_scikit_learns_with_weights(two_classes):
    _, new, evaluation, chances, is_bad = two_classes
    ours = curve(evaluation, chances, is_bad)
    assert len(ours.hits) > 2
    weights = {"sample_weight": new["w"]}
    false_alarms, recall, _ = metrics.roc_curve(is_bad, chances, drop_intermediate=False, **weights)
    assert ours.false_alarm_rate == pytest.approx(false_alarms[1:])
    assert ours.recall == pytest.approx(recall[1:])
    precision, _, thresholds = metrics.precision_recall_curve(is_bad, chances, **weights)
    assert ours.precision == pytest.approx(precision[-2::-1])
    flagged = [np.average(chances >= cut, weights=new["w"]) for cut in thresholds[::-1]]
    assert ours.share == pytest.approx(flagged)


def test_calibration_equals_scikit_learns_and_has_wilsons_intervals(two_classes):
    model, new, _, _, is_bad = two_classes
    chances = np.random.default_rng(0).random(len(is_bad))
    bands = Bands(model.evaluate(records(new)), chances, 10)
    observed, promised = calibration.calibration_curve(
        is_bad, chances, n_bins=10, strategy="quantile"
    )
    assert bands.means(chances) == pytest.approx(promised[::-1])
    assert bands.means(is_bad) == pytest.approx(observed[::-1])
    wanted = [binomtest(round(60 * rate), 60).proportion_ci(method="wilson") for rate in observed]
    assert np.array(bands.rate_intervals(is_bad)) == pytest.approx(np.array(wanted[::-1]))


def test_pooling_all_different_scores_hardly_moves_the_area(two_classes):
    _, new, evaluation, _, is_bad = two_classes
    scores = new["x"] + new["noise"] / 7
    ours = curve(evaluation, scores, is_bad)
    area = metrics.auc([0, *ours.false_alarm_rate], [0, *ours.recall])
    exact = metrics.roc_auc_score(is_bad, scores, sample_weight=new["w"])
    assert area == pytest.approx(exact, abs=0.002)


@pytest.mark.parametrize("most", [3, 10, 400])
def test_no_band_or_cut_off_sets_a_few_rows_apart_however_often_they_were_scored(most):
    rows = records(made_up(63, "two"))
    evaluation = treexml.cross_validate(rows, folds=2, repeats=5, max_depth=0)
    for seed in range(20):
        scores = np.tile(np.random.default_rng(seed).exponential(0.1, 63).round(2), 5)
        band_of = Bands(evaluation, scores, most).band_of[:63]
        assert np.bincount(band_of).min() >= MIN_ROWS
        assert 1 <= band_of.max() < most
        flagged = [np.count_nonzero(scores[:63] >= cut) for cut in cut_offs(evaluation, scores)]
        assert np.diff([0, *flagged, 63]).min() >= MIN_ROWS


def test_rows_without_weight_do_not_fill_a_band(two_classes):
    model, new, *_ = two_classes
    weights = np.arange(600) % 10 == 0
    evaluation = model.evaluate(records(new | {"w": 2 * weights}), weight="w")
    band_of = Bands(evaluation, np.arange(600.0), 400).band_of
    assert np.bincount(band_of[weights]).tolist() == [MIN_ROWS] * 12
