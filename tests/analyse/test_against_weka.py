"""Our metrics on held-out rows beside those that a live Weka prints."""

import re

import pytest

import treexml
from tests import needs
from tests.helpers import succeed

pytestmark = pytest.mark.slow


@pytest.fixture(params=["whole", "with gaps"])
def iris(request, tmp_path):
    """With gaps, some rows have no class and some no weight."""
    folder = needs.path("WEKA_SAMPLES", "/usr/share/doc/weka/examples")
    header, rows = (folder / "iris.arff").read_text().split("@DATA")
    rows = [row for row in rows.splitlines() if "Iris" in row]
    if request.param == "with gaps":
        rows[3::11] = [row.rpartition(",")[0] + ",?" for row in rows[3::11]]
        rows[5::23] = [f"{row},{{0}}" for row in rows[5::23]]
    (tmp_path / "iris.arff").write_text("\n".join([header, "@DATA", *rows]))
    return tmp_path / "iris.arff"


def assert_as_weka_prints(found, *options):
    command = [needs.program("java"), "-cp", needs.path("WEKA_JAR"), "weka.classifiers.trees.J48"]
    printed = succeed(*command, "-v", *options)

    def printed_number(title):
        return pytest.approx(float(re.search(rf"{title} +([\d.]+)", printed)[1]), abs=1e-4)

    assert found.confusion.trace() == printed_number("Correctly Classified Instances")
    assert found.kappa == printed_number("Kappa statistic")
    assert (found.mae, found.rmse) == (
        printed_number("Mean absolute error"),
        printed_number("Root mean squared error"),
    )
    assert (100 * found.relative_absolute_error, 100 * found.root_relative_squared_error) == (
        printed_number("Relative absolute error"),
        printed_number("Root relative squared error"),
    )
    _, fp_rate, *averages, mcc, area, _ = re.search(r"Weighted Avg\.(.*)", printed)[1].split()
    ours = found.weighted_average
    assert [*ours[:3], ours.fp_rate, ours.mcc] == pytest.approx(
        list(map(float, [*averages, fp_rate, mcc])), abs=1e-3
    )
    if "Ignored Class Unknown" not in printed:  # Weka's ROC area counts such rows, and ours not.
        assert found.weighted_average.roc_area == pytest.approx(float(area), abs=1e-3)
    rows = re.findall(r"(?m)^([ \d.]+)\| +[a-z] = ", printed)
    assert found.confusion.tolist() == [list(map(float, row.split())) for row in rows]


def test_cross_validation(iris):
    assert_as_weka_prints(
        treexml.cross_validate(iris, folds=7, seed=3), "-t", iris, "-x", 7, "-s", 3
    )


def test_the_percentage_split(iris):
    rest, held_out = treexml.holdout(iris, 34)
    found = treexml.build(rest).evaluate(held_out)
    assert_as_weka_prints(found, "-t", iris, "-split-percentage", 66)
