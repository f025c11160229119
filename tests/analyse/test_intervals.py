"""The 95% intervals: against SciPy where it has the same method, and by their coverage."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import r2_score, roc_auc_score

import treexml
from tests.helpers import load_text
from treexml.analyse.intervals import t_percentile

HEADER = (
    '<treexml-model version="2" target="y"><attribute name="x" type="numeric"/>{}</treexml-model>'
)
CLASSIFIER = load_text(
    "<root>"
    + HEADER.format(
        '<attribute name="y" type="nominal"><value>a</value><value>b</value></attribute>'
    )
    + '<x le="0.6"><x le="0.3" counts="97 3">a</x><x gt="0.3" counts="80 20">a</x></x>'
    + '<x gt="0.6" counts="35 65">b</x></root>'
)
REGRESSOR = load_text(
    "<root>"
    + HEADER.format('<attribute name="y" type="numeric"/>')
    + '<x le="0.5" counts="9">1</x><x gt="0.5" counts="9">3</x></root>'
)


def sample(model, chance, n_groups, size=1, weighted=False):
    """The rows of a group share their x and most of their noise."""
    groups = np.arange(n_groups).repeat(size)
    x = chance.rand(n_groups)[groups]
    noise = 0.9 * chance.randn(n_groups)[groups] + 0.436 * chance.randn(len(groups))
    y = (stats.norm.cdf(noise) < x**2).astype(np.int8) if model.classes else 4 * x + noise
    weights = chance.lognormal(3, 1, len(x)) if weighted else np.ones(len(x))
    attributes = (*model.attributes, treexml.Attribute("g", "numeric"))
    return treexml.Dataset(attributes, (x, y, groups * 1.0), weights, np.arange(len(x)) + 1)


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 5, 6, 7.5, 30, 10**6])
def test_students_percentile_is_scipys(degrees):
    assert t_percentile(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-4)


@pytest.mark.parametrize("n_rows", [1, 3, 40, 500])
def test_plain_rows_get_wilsons_interval_for_the_accuracy_and_for_each_leaf(n_rows):
    def wilson(rate, n):
        return pytest.approx(stats.binomtest(round(rate * n), n).proportion_ci(method="wilson"))

    found = CLASSIFIER.evaluate(sample(CLASSIFIER, np.random.RandomState(0), n_rows), leaves=True)
    assert found.to_dict()["intervals"]["accuracy"] == wilson(found.accuracy, n_rows)
    for leaf in found.leaves:
        assert leaf.interval == (wilson(leaf.observed, int(leaf.rows)) if leaf.rows else None)


def test_a_leafs_mean_gets_students_interval():
    data = sample(REGRESSOR, np.random.RandomState(0), 30)
    values = data.array(1)[data.array(0) <= 0.5]
    leaf = REGRESSOR.evaluate(data, leaves=True).leaves[0]
    wanted = stats.ttest_1samp(values, 0).confidence_interval()
    assert leaf.interval == pytest.approx(tuple(wanted), abs=1e-5)
    assert leaf.rmse == pytest.approx(np.sqrt(np.mean((values - 1) ** 2)))


@pytest.mark.parametrize("name", ["auc", "auc of three classes", "r2"])
def test_an_interval_on_many_rows_is_as_wide_as_the_jackknife_says(name):
    chance = np.random.RandomState(0)
    x = chance.randint(6, size=2000)
    y = np.round(x / 2 + chance.randn(2000))
    y = {"auc": y > 1, "auc of three classes": y.clip(0, 2).astype(int), "r2": y + 0.5}[name]
    rows = [{"x": a, "y": b} for a, b in zip(x.tolist(), y.tolist(), strict=True)]
    model = treexml.build(rows[:200], algorithm="compact", prune=False, group=False)
    answers = np.array(model.predict(rows)) if name == "r2" else model.predict_proba(rows)

    def score(kept):
        if name == "r2":
            return r2_score(y[kept], answers[kept])
        chances = answers[kept, 1] if name == "auc" else answers[kept]
        return roc_auc_score(y[kept], chances, average="weighted", multi_class="ovr")

    # Equal rows have equal effects, so one of each kind is left out.
    _, firsts, counts = np.unique(np.c_[x, y], axis=0, return_index=True, return_counts=True)
    scores = np.repeat([score(np.arange(2000) != row) for row in firsts], counts)
    interval = model.evaluate(rows).intervals[name.split()[0]]
    assert np.ptp(interval) == pytest.approx(2 * 1.96 * np.sqrt(1999 * scores.var()), rel=0.02)


@pytest.mark.parametrize("model", [CLASSIFIER, REGRESSOR], ids=["classes", "number"])
def test_larger_weights_and_copies_within_groups_add_no_evidence(model):
    data = sample(model, np.random.RandomState(0), 400)
    wanted, copies = model.evaluate(data, leaves=True), data.take(np.arange(400).repeat(5))
    data.weights[:] = 1000
    for found in (
        model.evaluate(data, leaves=True),
        model.evaluate(copies, group="g", leaves=True),
    ):
        for name, interval in wanted.intervals.items():
            assert found.intervals[name] == pytest.approx(interval, abs=0.001)
        assert found.leaves[0].interval == pytest.approx(wanted.leaves[0].interval, abs=0.002)


@pytest.mark.slow
@pytest.mark.parametrize("model", [CLASSIFIER, REGRESSOR], ids=["classes", "number"])
@pytest.mark.parametrize(
    "design", [(200, 1, False), (200, 1, True), (60, 8, False), (60, 8, True)], ids=str
)
def test_the_intervals_cover_the_truth_about_95_times_in_100(model, design):
    def figures(found):
        pairs = [(getattr(found, name), ends) for name, ends in found.intervals.items()]
        return [*pairs, (found.leaves[-1].observed, found.leaves[-1].interval)]

    chance, covered = np.random.RandomState(0), []
    truths = np.array(
        [x for x, _ in figures(model.evaluate(sample(model, chance, 10**6), leaves=True))]
    )
    for _ in range(400):
        data = sample(model, chance, *design)
        found = model.evaluate(data, group="g" if design[1] > 1 else None, leaves=True)
        low, high = np.transpose([ends for _, ends in figures(found)])
        covered.append((low <= truths) & (truths <= high))
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.04)


def test_folds_count_as_half_as_many_rows_but_later_periods_count_in_full():
    data = sample(CLASSIFIER, np.random.RandomState(0), 300)
    for by_time, n_rows in ((None, 150), ("g", 200)):
        found = treexml.cross_validate(data, "y", folds=2, max_depth=1, only=["x"], by_time=by_time)
        wanted = stats.binomtest(round(found.accuracy * n_rows), n_rows).proportion_ci(
            0.95, "wilson"
        )
        assert found.intervals["accuracy"] == pytest.approx(tuple(wanted), abs=0.004)
