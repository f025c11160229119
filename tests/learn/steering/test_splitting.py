"""The least rows of a leaf, and round thresholds."""

from datetime import date, timedelta

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import treexml
from tests.helpers import SAMPLES, read_text
from tests.learn.made_up import table
from treexml.tree import rules

pytestmark = pytest.mark.filterwarnings("ignore::treexml.TreeXMLWarning")

LOANS = treexml.read(SAMPLES / "loans.arff").take(range(100))


def leaf_weights(model):
    return model.tree.weights[list(model.tree.leaves)]


def first_branch(data, **options):
    model = treexml.build(data, max_depth=1, round_thresholds=True, **options)
    return rules.format_branch(treexml.load(model.to_xml()).tree, 1)


def test_every_leaf_has_the_rows_that_min_leaf_gives_only_two_branches():
    assert leaf_weights(treexml.build(LOANS, min_leaf=10, prune=False)).min() < 10
    model = treexml.build(LOANS, min_rows=10, prune=False)
    assert model.n_leaves > 3
    assert leaf_weights(model).min() >= 10


def test_the_cut_is_scikit_learns_best_among_those_with_enough_rows():
    data = table(1, 100, lambda r: [x := r.random(), x < 0.1 or r.random() < 0.1])
    x, y = np.array(data.column("a0"))[:, None], data.column("class")
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=1, min_samples_leaf=25).fit(x, y)
    model = treexml.build(data, algorithm="id3", max_depth=1, min_rows="25%")
    assert leaf_weights(model).tolist() == peer.tree_.n_node_samples[1:].tolist()


@pytest.mark.parametrize("algorithm", ["c45", "compact"])
def test_with_costs_the_rows_are_still_true_rows(algorithm):
    rows = [f"{x},{'rare' if x < 10 else 'usual'}" for x in range(100, -1, -1) for _ in "ab"]
    data = read_text("\n".join(["x,y", *rows]), "t.csv")
    model = treexml.build(data, algorithm=algorithm, cost={"rare": 20}, min_rows=30, group=False)
    assert 30 <= leaf_weights(model)[0] <= 34


def test_a_small_branch_joins_the_sibling_most_like_it():
    counts = {"a,yes": 20, "b,no": 30, "c,yes": 3}
    data = read_text("k,y\n" + "".join(f"{row}\n" * n for row, n in counts.items()), "t.csv")
    tree = treexml.build(data, min_rows=10).tree
    assert [rules.format_branch(tree, leaf) for leaf in tree.leaves] == ["k in {a, c}", "k = b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_leaf": 0.05}, "min_leaf= counts rows.* pass min_rows='5%'"),
        ({"j48": "-M 0.5"}, "min_leaf= counts rows.* pass min_rows='50%'"),
        ({"min_rows": 0.07}, "min_rows= counts rows.* pass min_rows='7%'"),
        ({"min_rows": "many"}, "a number of rows such as 50, or a percentage"),
        ({"min_rows": "120%"}, "a number of rows such as 50, or a percentage"),
        ({"min_rows": 0}, "a number of rows such as 50, or a percentage"),
        ({"min_rows": 101}, "there are 100 rows, but min_rows=101 asks for 101"),
    ],
)
def test_a_size_that_cannot_be_meant_is_refused(options, message):
    with pytest.raises(treexml.OptionError, match=message):
        treexml.build(LOANS, **options)


@pytest.mark.parametrize("algorithm", ["c45", "compact"])
def test_a_round_cut_keeps_min_leaf(algorithm):
    data = table(4, 100, lambda r: [x := r.uniform(0, 100), (x < 8) != (r.random() < 0.1)])
    least = sum(x <= 10 for x in data.column("a0")) + 1  # The cut at 10 is just too low.
    model = treexml.build(data, algorithm=algorithm, min_leaf=least, round_thresholds=True)
    assert model.n_leaves > 1
    assert leaf_weights(model).min() >= least


def test_a_first_split_that_the_learner_passes_over_keeps_min_leaf():
    data = table(4, 100, lambda r: [x := r.random(), x > 0.97])
    model = treexml.build(data, algorithm="compact", first="a0", min_leaf=40, max_leaves=2)
    assert leaf_weights(model).min() >= 40
    with pytest.raises(treexml.OptionError, match="divides the rows and meets min_leaf=51"):
        treexml.build(data, first="a0", min_leaf=51)


def noisy_step(cut, value):
    """A table whose class changes at `cut`, a fraction of the way along its column."""
    return table(5, 300, lambda r: [value(u := r.random()), (u > cut) != (r.random() < 0.2)])


@pytest.mark.parametrize("algorithm", ["c45", "compact"])
def test_a_cut_in_noisy_data_is_round(algorithm):
    data = noisy_step(0.503, lambda u: round(5000 * u, 2))
    assert first_branch(data, algorithm=algorithm) == "a0 <= 2500"


def test_a_date_is_cut_before_the_first_of_a_month():
    data = noisy_step(0.335, lambda u: date(2023, 1, 1) + timedelta(int(365 * u)))
    assert first_branch(data) == "a0 < 2023-05-01"


@pytest.mark.parametrize(
    ("low", "high", "branch"),
    [
        (29, 30, "x < 30"),
        (30, 31, "x <= 30"),
        (2487.35, 2487.61, "x <= 2487.5"),
        (-0.00312, -0.0029, "x <= -0.003"),
        (-7, 4, "x <= 0"),
        (1.2e308, 1.7e308, "x <= 1.5e+308"),
        (12, "inf", "x <= 100"),
        ("09:52", "10:07", "x <= 10:00"),
    ],
)
def test_a_clean_cut_moves_no_row(low, high, branch):
    data = read_text("x,y\n" + f"{low},a\n{high},b\n" * 10, "t.csv")
    assert first_branch(data) == branch


def test_a_numeric_target_gets_round_cuts_in_any_unit():
    for unit in (1e-6, 1e6):
        data = table(
            6, 200, lambda r, unit=unit: [x := 80 * r.random(), unit * r.gauss(x > 39.6, 1)]
        )
        assert first_branch(data) == "a0 <= 40"
