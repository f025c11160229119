import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import read_text
from treexml.tree import NO_BRANCH, ROOT, SubsetSplit, ThresholdSplit, TreeBuilder
from treexml.tree.routing import (
    Rows,
    branch_rows,
    divide,
    node_statistics,
    partition,
    select_rows,
    walk,
)

DATA = read_text(
    "@relation r\n@attribute x real\n@attribute k {p,q,r}\n@attribute y real\n@attribute c {a,b}\n"
    "@data\n1,p,10,a\n2,q,20,a\n3,?,30,b\n9,p,40,b\n?,q,50,b\n"
)
X, K, Y, C = range(4)


def as_dict(rows):
    return dict(zip(rows.indices.tolist(), rows.weights.tolist(), strict=True))


def divided(weights, branches, n_branches):
    rows = select_rows(np.array(weights, float))
    return list(map(as_dict, divide(rows, np.array(branches), n_branches)))


def make_tree(target, default=None):
    """Nodes 1 and 5 are x <= 5 and x > 5. Nodes 2 to 4 are the values of k below node 1."""
    builder = TreeBuilder(DATA.attributes, target)
    low, high = builder.split(ROOT, ThresholdSplit(X, 5, default=default))
    for leaf in (*builder.split(low, SubsetSplit(K, ((0,), (1,), (2,)))), high):
        builder.leaf(leaf, answer=[1] if target == Y else [1, 0])
    return builder.build()


def test_a_missing_value_is_shared_as_the_known_weight_is_and_skips_empty_branches():
    assert divided([2, 3, 1], [NO_BRANCH, 0, 2], 3) == [{1: 3, 0: 1.5}, {}, {2: 1, 0: 0.5}]


def test_the_shares_are_equal_if_no_value_is_known():
    assert divided([1], [NO_BRANCH], 4) == [{0: 0.25}] * 4


def test_a_missing_value_skips_a_branch_whose_share_is_negligible():
    assert divided([1e7, 1, 1], [0, 1, NO_BRANCH], 2)[1] == {1: 1}


def test_the_unit_of_the_weights_does_not_change_the_shares():
    assert divided([3e-9, 1e-9, 1], [0, 1, NO_BRANCH], 2)[0][2] == pytest.approx(0.75)


@given(st.integers(0, 999), st.integers(0, 40), st.sampled_from([2, 3, 128, 129]))
def test_kernels_and_numpy_move_the_rows_alike(seed, n_rows, n_branches):
    random = np.random.RandomState(seed)
    rows = Rows(random.permutation(n_rows).astype(np.int32), random.rand(n_rows) + 0.01)
    branches = random.choice([NO_BRANCH, 0, 1, n_branches - 1][seed % 2 :], n_rows)
    wanted = divide(rows, branches, n_branches)
    moved = partition(rows, branches, n_branches, np.zeros(0))
    for branch in range(n_branches):
        np.testing.assert_array_equal(branch_rows(moved, branch), wanted[branch])


def test_a_walk_gives_each_node_that_is_reached_its_rows():
    reached = {n: as_dict(rows) for n, rows in walk(make_tree(C), DATA, select_rows(DATA.weights))}
    assert reached.keys() == {0, 1, 2, 3, 5}
    assert reached[5] == {3: 1, 4: 0.25}
    assert reached[3] == pytest.approx({1: 1, 4: 0.75, 2: 1.75 / 2.75})


def test_a_walk_can_follow_other_splits_than_the_trees():
    tree = make_tree(C)

    def split_at(node, rows):
        return ThresholdSplit(X, 2) if node == ROOT else tree.splits[node]

    reached = dict(walk(tree, DATA, select_rows(DATA.weights), split_at))
    assert as_dict(reached[5]) == {2: 1, 3: 1, 4: 0.5}


def test_a_default_branch_takes_a_missing_value_whole():
    counts = node_statistics(make_tree(C, default=1), DATA, DATA.array(C))
    assert counts.tolist() == [[2, 3], [2, 1], [1, 0.5], [1, 0.5], [0, 0], [0, 2]]


def test_the_statistics_of_a_number_are_its_weight_sum_and_sum_of_squares():
    statistics = node_statistics(make_tree(Y), DATA, DATA.array(Y))
    assert statistics[5].tolist() == [1.25, 40 + 50 / 4, 40**2 + 50**2 / 4]
