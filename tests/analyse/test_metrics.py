import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import treexml
from tests.export.cases import CASES
from tests.helpers import SAMPLES, load_text, read_text

LOANS = treexml.read(SAMPLES / "loans.arff")


def held_out(weighted, **options):
    model = treexml.build(LOANS.take(range(600)), **options)
    test = LOANS.take(range(600, 1000))
    test = test.take(np.flatnonzero([cell is not None for cell in test.column(model.target)]))
    test.weights[:] = np.arange(len(test)) % 3 + 0.5 if weighted else 1
    truth = np.array(test.column(model.target))
    return model, test, truth, {"sample_weight": test.weights}


@pytest.mark.parametrize("weighted", [False, True])
def test_the_metrics_equal_scikit_learns(weighted):
    model, test, truth, weights = held_out(weighted)
    found, pair = model.evaluate(test), (truth, model.predict(test))
    assert found.accuracy == pytest.approx(metrics.accuracy_score(*pair, **weights))
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(*pair, **weights))
    assert found.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(*pair, **weights)
    )
    constant = (metrics.accuracy_score(truth, [label] * 400, **weights) for label in model.classes)
    assert found.baseline == pytest.approx(max(constant))
    by_class = {"labels": list(model.classes), **weights}
    np.testing.assert_allclose(found.confusion, metrics.confusion_matrix(*pair, **by_class))
    *scores, support = metrics.precision_recall_fscore_support(*pair, average=None, **by_class)
    chances = model.predict_proba(test)
    columns = zip(model.classes, chances.T, strict=True)
    areas = [metrics.roc_auc_score(truth == label, p, **weights) for label, p in columns]
    np.testing.assert_allclose(
        [of[:5] for of in found.per_class.values()], np.transpose([*scores, areas, support])
    )
    assert found.auc == pytest.approx(np.average(areas, weights=support))
    assert found.mcc == pytest.approx(metrics.matthews_corrcoef(*pair, **weights))
    for label, of_class in found.per_class.items():
        against_the_rest = [np.array(side) == label for side in pair]
        assert (of_class.mcc, 1 - of_class.fp_rate) == pytest.approx(
            (
                metrics.matthews_corrcoef(*against_the_rest, **weights),
                metrics.recall_score(*against_the_rest, pos_label=False, **weights),
            )
        )
    averages = metrics.precision_recall_fscore_support(*pair, average="weighted", **by_class)
    assert found.weighted_average[:3] == pytest.approx(averages[:3])
    in_sorted_order = chances[:, np.argsort(model.classes)].clip(0, 1)
    assert found.brier_score == pytest.approx(
        metrics.brier_score_loss(truth, in_sorted_order, **weights)
    )


def test_two_classes_get_gini_ks_and_the_average_precision_of_the_rarer():
    chance = np.random.RandomState(0)
    x = chance.randint(12, size=500)
    rows = [{"x": a, "c": "bad" if chance.rand() < a / 30 else "ok"} for a in x.tolist()]
    model = treexml.build(rows[:300], algorithm="id3")
    found, is_bad = model.evaluate(rows[300:]), [row["c"] == "bad" for row in rows[300:]]
    chances = model.predict_proba(rows[300:])[:, model.classes.index("bad")]
    assert found.average_precision == pytest.approx(
        metrics.average_precision_score(is_bad, chances)
    )
    assert found.brier_score == pytest.approx(metrics.brier_score_loss(is_bad, chances))
    assert found.gini == pytest.approx(2 * metrics.roc_auc_score(is_bad, chances) - 1)
    sides = chances[is_bad], chances[np.logical_not(is_bad)]
    assert found.ks == pytest.approx(stats.ks_2samp(*sides).statistic)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_numeric_targets_metrics_equal_scikit_learns(weighted):
    model, test, truth, weights = held_out(weighted, target="debt ratio", prune=False, max_depth=4)
    found, pair = model.evaluate(test), (truth.astype(float), model.predict(test))
    assert found.r2 == pytest.approx(metrics.r2_score(*pair, **weights))
    assert found.rmse == pytest.approx(metrics.root_mean_squared_error(*pair, **weights))
    assert found.mae == pytest.approx(metrics.mean_absolute_error(*pair, **weights))
    if not weighted:
        assert found.correlation == pytest.approx(stats.pearsonr(*pair).statistic)
        assert found.baseline_rmse == pytest.approx(np.std(pair[0]))
    assert json.loads(json.dumps(found.to_dict()))["r2"] == found.r2


def test_relative_errors_are_against_the_mean_of_the_training_rows():
    rows = [{"x": i % 2, "y": 10.5 + 20 * (i % 2)} for i in range(40)]
    model = treexml.build(rows)  # It answers 10.5 or 30.5, and their mean is 20.5.
    found = model.evaluate([{"x": 0, "y": 13.5}, {"x": 1, "y": 34.5}])
    assert found.relative_absolute_error == pytest.approx((3 + 4) / (7 + 14))
    assert found.root_relative_squared_error == pytest.approx(5 / np.hypot(7, 14))
    uncounted = load_text('<root><x le="0">a</x><x gt="0">b</x></root>')
    assert uncounted.evaluate([{"x": 1, "c": "b"}], target="c").relative_absolute_error is None


def test_the_mean_cost_is_at_the_models_costs():
    actual = ["a", "c", "c", "b"]  # Each is answered a, which costs 0, 10, 10 and 0.
    found = CASES["costs"]().model.evaluate(
        [{"u": "r", "x": 1, "y": 1, "class": c} for c in actual]
    )
    assert (found.mean_cost, found.baseline_cost) == (5, 0.5)


def test_a_class_that_the_model_lacks_counts_as_wrong():
    model = treexml.build(read_text("x,c\n1,a\n1,a\n", "t.csv"))
    found = model.evaluate([{"c": "a"}, {"c": "b"}, {"c": None}])
    assert (found.n_rows, found.accuracy, found.per_class["b"].precision) == (2, 0.5, None)


def test_each_leaf_gets_its_promised_and_observed_rate_of_the_rarer_class():
    model = load_text("""<root><treexml-model version="2" target="c">
        <attribute name="x" type="numeric"/>
        <attribute name="c" type="nominal"><value>bad</value><value>ok</value></attribute>
        </treexml-model><x le="0" counts="1 29">ok</x><x gt="0" counts="4 6">ok</x></root>""")
    rows = [(0, "ok"), (0, "ok"), (1, "bad"), (1, "ok"), (None, "bad")]
    low, high = model.evaluate([{"x": x, "c": c} for x, c in rows], leaves=True).leaves
    assert (low.leaf, low.rule, low.rate_of, high.rule) == (1, "x <= 0", "bad", "x > 0")
    # Three quarters of the last row go to the first leaf.
    assert low[4:9] == pytest.approx((2.75, 0.55, 1 / 30, 0.75 / 2.75, 0.75 / 2.75 / 0.4))
    assert high[4:9] == pytest.approx((2.25, 0.45, 0.4, 1.25 / 2.25, 1.25 / 2.25 / 0.4))


def test_a_fixed_leaf_is_judged_by_its_answer_and_ranked_by_its_true_rate():
    model = load_text("""<root><treexml-model version="3" target="c" positive="ok">
        <attribute name="x" type="numeric"/>
        <attribute name="c" type="nominal"><value>bad</value><value>ok</value></attribute>
        </treexml-model><x le="0" counts="1 29" fixed="true">bad</x><x gt="0" counts="4 6">ok</x>
        </root>""")
    rows = [(0, "ok"), (0, "ok"), (1, "bad"), (None, "ok")]
    found = model.evaluate([{"x": x, "c": c} for x, c in rows], leaves=True)
    assert found.confusion.tolist() == [[0, 1], [3, 0]]
    assert found.auc == 1
    first = found.leaves[0]
    assert (first.answer, first.fixed, first.rate_of, first.observed) == ("bad", True, "ok", 1)
    assert first.promised == pytest.approx(29 / 30)
    assert "bad (fixed)" in str(found)
