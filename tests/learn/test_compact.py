import random

import pytest

import treexml
from tests.helpers import SAMPLES, read_text


def table(seed, n_rows, row):
    chance = random.Random(seed)
    rows = [row(chance) for _ in range(n_rows)]
    names = [*(f"a{i}" for i in range(len(rows[0]) - 1)), "class"]
    return read_text("\n".join(",".join(map(str, r)) for r in [names, *rows]), "t.csv")


@pytest.mark.parametrize("n_values", [12, 200])
def test_values_with_one_answer_share_a_branch(n_values):
    def row(chance):
        value = chance.randrange(n_values)
        return f"v{value}", chance.choice("pq"), "abc"[value % 3]

    data = table(0, 3000, row)
    model = treexml.build(data, algorithm="compact")
    assert (model.n_leaves, model.depth) == (3, 1)
    assert model.evaluate(data).accuracy == 1


def test_noise_gives_a_far_smaller_tree_than_c45s():
    data = table(1, 600, lambda c: [*(c.choice("pqr") for _ in range(8)), c.choice("ab")])
    assert treexml.build(data, algorithm="compact").n_leaves < treexml.build(data).n_leaves / 10


def test_a_threshold_is_exact_although_evidence_is_binned():
    data = table(2, 2000, lambda c: (x := c.randrange(1000), "ab"[x > 617]))
    model = treexml.build(data, algorithm="compact")
    assert model.n_leaves == 2
    assert model.evaluate(data).accuracy == 1


def test_on_the_sample_it_is_smaller_than_c45_and_as_accurate():
    data = treexml.read(SAMPLES / "loans.arff")
    compact, c45 = (treexml.cross_validate(data, algorithm=a, folds=5) for a in ("compact", "c45"))
    assert compact.accuracy > c45.accuracy - 0.01
    assert treexml.build(data, algorithm="compact").n_leaves < treexml.build(data).n_leaves
