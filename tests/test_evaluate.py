import numpy as np
import pytest
from sklearn import metrics

import treexml
from tests.helpers import SAMPLES, read_text
from treexml.learn.folds import stratified_folds

LOANS = treexml.read(SAMPLES / "loans.arff")


@pytest.mark.parametrize("weighted", [False, True])
def test_the_figures_equal_scikit_learns(weighted):
    model, test = treexml.build(LOANS.take(range(600))), LOANS.take(range(600, 1000))
    test.weights[:] = np.arange(400) % 3 + 0.5 if weighted else 1
    truth, found = np.array(test.column("decision")), model.evaluate(test)
    pair, weights = (truth, model.predict(test)), {"sample_weight": test.weights}
    assert found.accuracy == pytest.approx(metrics.accuracy_score(*pair, **weights))
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(*pair, **weights))
    constant = (metrics.accuracy_score(truth, [label] * 400, **weights) for label in model.classes)
    assert found.baseline == pytest.approx(max(constant))
    by_class = {"labels": list(model.classes), **weights}
    np.testing.assert_allclose(found.confusion, metrics.confusion_matrix(*pair, **by_class))
    *scores, support = metrics.precision_recall_fscore_support(*pair, average=None, **by_class)
    columns = zip(model.classes, model.predict_proba(test).T, strict=True)
    areas = [metrics.roc_auc_score(truth == label, p, **weights) for label, p in columns]
    np.testing.assert_allclose(
        list(found.per_class.values()), np.transpose([*scores, areas, support])
    )


def test_a_class_that_the_model_lacks_counts_as_wrong():
    model = treexml.build(read_text("x,c\n1,a\n1,a\n", "t.csv"))
    found = model.evaluate([{"c": "a"}, {"c": "b"}, {"c": None}])
    assert (found.n_rows, found.accuracy, found.per_class["b"].precision) == (2, 0.5, None)


def test_folds_are_stratified():
    classes = np.repeat([0, 1, 2], [50, 31, 4])
    counts = np.zeros((10, 3))
    np.add.at(counts, (stratified_folds(classes, 10, seed=3), classes), 1)
    assert np.ptp(counts, axis=0).max() == np.ptp(counts.sum(axis=1)) == 1


def test_cross_validation_is_seeded_and_scores_unseen_rows():
    first, again, other = (treexml.cross_validate(LOANS, folds=3, seed=s) for s in (1, 1, 2))
    assert first.to_dict() == again.to_dict()
    assert first.confusion.tolist() != other.confusion.tolist()
    assert first.baseline < first.accuracy < treexml.build(LOANS).evaluate(LOANS).accuracy - 0.05


def test_more_folds_than_rows_are_refused():
    with pytest.raises(treexml.DataError, match="14 rows cannot fill 20 folds"):
        treexml.cross_validate(SAMPLES / "weather.arff", folds=20)
