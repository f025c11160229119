import numpy as np
import pytest

import treexml
from tests.helpers import SAMPLES, load_text
from tests.learn.made_up import table

ALGORITHMS = ["c45", "id3", "compact"]
WEATHER = SAMPLES / "weather.arff"  # The classes are yes and no.


@pytest.fixture(scope="module")
def rare():
    """One in five is b where a0 is q, and one in a hundred elsewhere."""
    rates = {"p": 0.01, "q": 0.2, "r": 0.01}
    return table(0, 1500, lambda c: (v := c.choice("pqr"), "ab"[c.random() < rates[v]]))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("cost", [{"b": 10}, "balanced"])
def test_costs_move_the_decision_and_leave_the_probabilities_true(rare, algorithm, cost):
    model = load_text(treexml.build(rare, algorithm=algorithm, cost=cost).to_xml())
    assert list(model.predict([{"a0": value} for value in "pqr"])) == ["a", "b", "a"]
    counts = np.bincount(rare.array(1))
    assert model.tree.counts[0].tolist() == counts.tolist()
    assert model.predict_proba(rare).mean(axis=0) == pytest.approx(counts / len(rare), abs=0.005)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_costs_choose_the_split(algorithm):
    """a0 tells a from b, and a1 finds the rare c."""

    def row(chance):
        label = chance.choice("aaaaabbbbbc")
        return label if label != "c" else chance.choice("ab"), "pq"[label == "c"], label

    data, options = table(1, 300, row), {"algorithm": algorithm, "max_leaves": 2}
    assert "c" not in treexml.build(data, **options).predict(data)
    assert treexml.build(data, cost={"c": 20}, **options).tree.tested == (1,)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_huge_cost_still_lets_clean_classes_be_parted(algorithm):
    data = table(2, 200, lambda c: (v := c.choice("ab"), v))
    tree = treexml.build(data, algorithm=algorithm, cost={"b": 1000}).tree
    assert len(tree.leaves) == 2


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_min_leaf_counts_true_rows(algorithm):
    data = table(3, 400, lambda c: (x := c.randrange(400), "ab"[x > 390]))
    tree = treexml.build(data, algorithm=algorithm, cost={"b": 5}, min_leaf=12).tree
    assert tree.splits
    assert tree.weights.min() >= 12


def test_equal_costs_of_one_are_no_costs():
    assert treexml.build(WEATHER, cost={"no": 1}).to_xml() == treexml.build(WEATHER).to_xml()


def test_a_class_may_be_named_by_its_number():
    data = table(4, 20, lambda c: (c.random(), c.randrange(2)))
    assert treexml.build(data, cost={1: 3}).tree.outcome.costs.tolist() == [[0, 1], [3, 0]]


def costs_in(tmp_path, text):
    (tmp_path / "c.cost").write_bytes(text.encode())
    return treexml.build(WEATHER, cost_matrix=tmp_path / "c.cost").tree.outcome.costs.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "% Rows\tColumns\n2\t2\n% Matrix elements\n0.0\t1.0\t\n5.0\t0.0\t\n",  # As Weka saves it.
        "\ufeff2 2 % size\r\n\r\n0 1 % yes\r\n5e0 0",
        "[0 1; 5 0]\n",
        "% actual, predicted, cost\n1 0 5\n",
    ],
)
def test_wekas_cost_files_are_read(tmp_path, text):
    assert costs_in(tmp_path, text) == [[0, 1], [5, 0]]


@pytest.mark.parametrize("matrix", ["[0 1; 5 0]", {"no": {"yes": 5}}])
def test_a_matrix_needs_no_file(matrix):
    by_class = treexml.build(WEATHER, cost={"no": 5})
    assert treexml.build(WEATHER, cost_matrix=matrix).to_xml() == by_class.to_xml()


def test_gains_become_costs_that_decide_alike(tmp_path):
    with pytest.warns(treexml.TreeXMLWarning, match="negative"):
        assert costs_in(tmp_path, "2 2\n-1 2\n5 0\n") == [[0, 3], [5, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("% nothing\n", "c.cost:1: there are no costs"),
        ("3 3\n0 1 1\n1 0 1\n1 1 0\n", "c.cost:1: .* must be '2 2' for these classes: yes, no"),
        ("2 2\n0 1\n5\n", "c.cost:3: this row has 1 cost"),
        ("2 2\n0 1\n", "c.cost:1: the matrix has 1 row"),
        ("2 2\n0 a1*2\n5 0\n", r"c.cost:2: 'a1\*2' is not a number"),
        ("2 2\n0 NaN\n5 0\n", "c.cost:2: 'NaN' is not a number"),
        ("0 1 5\n0 2 5\n", "c.cost:2: .* numbered from 0 to 1"),
    ],
)
def test_a_bad_cost_file_is_refused_at_its_line(tmp_path, text, message):
    with pytest.raises(treexml.DataError, match=message):
        costs_in(tmp_path, text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost": {"noo": 2}}, "not a class of 'play'.*did you mean 'no'"),
        ({"cost": {"no": 2, "NO": 3}}, "twice"),
        ({"cost": {"no": -1}}, "must be a number from 0"),
        ({"cost": {"no": float("nan")}}, "must be a number from 0"),
        ({"cost": {"no": 0, "yes": 0}}, "every decision is as good"),
        ({"cost": "even"}, "takes 'balanced'"),
        ({"cost": "balanced", "cost_matrix": "c.cost"}, "not both"),
        ({"cost_matrix": [[0, 1], [5, 0]]}, "takes a file's path"),
        ({"cost_matrix": "nowhere.cost"}, "nowhere.cost: cannot read"),
    ],
)
def test_bad_costs_are_refused(options, message):
    with pytest.raises(treexml.TreeXMLError, match=message):
        treexml.build(WEATHER, **options)
