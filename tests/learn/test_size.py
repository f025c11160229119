from itertools import product

import pytest

import treexml
from tests.helpers import SAMPLES, load_text
from tests.learn.made_up import branches, table
from treexml.learn.fit import fit, fit_sizes
from treexml.learn.settings import Settings

ALGORITHMS = ["c45", "id3", "compact"]


@pytest.fixture(scope="module")
def loans():
    return treexml.read(SAMPLES / "loans.arff").take(range(45))


def errors(tree, nodes):
    return sum(tree.weights[node] - tree.counts[node].max() for node in nodes)


def prunings(tree, node=0):
    """The leaves of every subtree."""
    yield [node]
    if tree.children[node]:
        for parts in product(*(list(prunings(tree, child)) for child in tree.children[node])):
            yield [leaf for part in parts for leaf in part]


@pytest.mark.parametrize("seed", range(4))
def test_no_pruning_of_that_size_makes_fewer_errors(seed):
    data = table(seed, 60, lambda c: (c.choice("pqr"), c.random(), c.choice("stu"), c.choice("ab")))
    whole = treexml.build(data, algorithm="id3", max_depth=3).tree
    every = [(len(leaves), errors(whole, leaves)) for leaves in prunings(whole)]
    for size in range(1, len(whole.leaves)):
        tree = treexml.build(data, algorithm="id3", max_depth=3, max_leaves=size).tree
        assert len(tree.leaves) <= size
        assert errors(tree, tree.leaves) <= min(wrong for n, wrong in every if n <= size)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_split_with_too_many_branches_is_grouped(algorithm):
    data = table(0, 400, lambda c: (f"v{(v := c.randrange(20))}", "abc"[v % 3]))
    model = treexml.build(data, algorithm=algorithm, max_leaves=3)
    assert (model.n_leaves, model.depth) == (3, 1)
    assert model.evaluate(data).accuracy == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_tree_that_fits_is_left_as_it_is(loans, algorithm):
    whole = treexml.build(loans, algorithm=algorithm)
    limited = treexml.build(loans, algorithm=algorithm, max_leaves=whole.n_leaves)
    assert branches(limited) == branches(whole)


@pytest.mark.parametrize(
    "options", [*({"algorithm": a} for a in ALGORITHMS), {"j48": "-B -A"}, {"cost": "balanced"}]
)
def test_one_growth_gives_the_tree_of_each_size(loans, options):
    training, sizes = treexml.prepare(loans), [1, 2, 3, 7, 12]
    for size, tree in zip(sizes, fit_sizes(training, Settings(**options), sizes), strict=True):
        alone = fit(training, Settings(**options, max_leaves=size))
        content = treexml.Model(tree).to_xml()
        assert content == treexml.Model(alone).to_xml()
        assert load_text(content).n_leaves <= size
        assert tree.weights[0] == pytest.approx(len(loans))


@pytest.mark.parametrize("size", [0, -1, 2.5, float("nan")])
def test_a_size_must_be_a_count(loans, size):
    with pytest.raises(treexml.OptionError, match="whole number, 1 or more"):
        treexml.build(loans, max_leaves=size)
