from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import treexml
from tests.helpers import SAMPLES, load_text
from tests.learn.made_up import table


def regression(data, **options):
    return treexml.build(data, task="regression", **options)


def with_target(data, numbers):
    return data.with_columns({-1: (data.attributes[-1], numbers)})


@pytest.fixture(scope="module")
def rents():
    return treexml.read(SAMPLES / "rents.csv").take(range(120))


def test_on_one_number_it_grows_scikit_learns_tree():
    data = table(0, 200, lambda c: (x := c.randrange(10**6), x / 1e5 + c.gauss(0, 1)))
    x, y = data.array(0)[:, None], data.array(1)
    peer = DecisionTreeRegressor(min_samples_leaf=5).fit(x, y)
    model = regression(data, prune=False, min_leaf=5)
    assert model.n_leaves == peer.get_n_leaves()
    assert model.predict(data) == pytest.approx(peer.predict(x), abs=0.005)


@pytest.mark.parametrize("n_rows", [30, 300])
def test_steps_without_noise_come_out_exactly(n_rows):
    data = table(1, n_rows, lambda c: (x := c.randrange(90), (0.1, 20.25, -3.7)[x // 30]))
    model = regression(data)
    assert model.n_leaves == 3
    assert list(model.predict(data)) == data.column("class")
    assert set(model.tree.leaf_deviations.values()) == {0}


@pytest.mark.slow
def test_noise_is_pruned_away():
    data = table(2, 400, lambda c: (c.random(), c.random(), c.choice("pqr"), c.gauss(0, 1)))
    assert regression(data).n_leaves <= 2 < 50 < regression(data, prune=False).n_leaves


def test_a_label_with_many_values_does_not_win_by_chance():
    data = table(3, 300, lambda c: (f"v{c.randrange(100)}", x := c.random(), c.gauss(x, 0.5)))
    assert regression(data).tree.tested == (1,)


def test_a_leaf_states_its_rows_and_spread_and_is_shrunk():
    data = table(4, 40, lambda c: (v := c.choice("pq"), c.gauss(30 * (v == "p"), 10)))
    tree, numbers = regression(data).tree, data.array(1)
    for leaf, (value,) in zip(tree.leaves, tree.splits[0].groups, strict=True):
        own = numbers[data.array(0) == value]
        assert tree.weights[leaf] == len(own)
        assert tree.leaf_deviations[leaf] == pytest.approx(own.std(), rel=0.005)
        assert 0.7 < (tree.decisions[leaf] - numbers.mean()) / (own.mean() - numbers.mean()) < 0.99


def test_the_file_holds_the_models_numbers_in_few_digits(rents):
    model = regression(rents)
    assert model.tree.decimals <= 1
    assert list(load_text(model.to_xml()).predict(rents)) == list(model.predict(rents))


@pytest.mark.parametrize(("unit", "offset"), [(0.01, 1e9), (1e-12, 0), (1e30, 0), (1, -5000)])
def test_the_unit_and_offset_of_the_target_change_nothing(rents, unit, offset):
    plain, moved = regression(rents), regression(with_target(rents, rents.array(5) * unit + offset))
    assert moved.tree.splits == plain.tree.splits
    answers = (np.array(moved.predict(rents)) - offset) / unit
    assert answers == pytest.approx(plain.predict(rents), abs=1e-3)


def test_weights_are_repeats_while_growing(rents):
    weights = np.arange(len(rents)) % 3
    weighted = regression(replace(rents, weights=weights * 1.0), prune=False)
    repeated = regression(rents.take(np.arange(len(rents)).repeat(weights)), prune=False)
    assert weighted.predict(rents) == pytest.approx(repeated.predict(rents))


@pytest.mark.parametrize("n_rows", [1, 2, 60])
@pytest.mark.parametrize("number", [0, 2.5, 1e9 + 0.01])
def test_a_constant_target_gives_one_leaf(n_rows, number):
    model = regression(table(5, n_rows, lambda c: (c.random(), number)))
    assert model.tree.decisions.tolist() == [number]


def test_limits_hold(rents):
    assert regression(rents, max_depth=2).depth == 2
    assert regression(rents, max_leaves=5).n_leaves == 5
    assert regression(rents, min_leaf=40).tree.weights.min() >= 40


@pytest.mark.parametrize(
    "options",
    [{"cost": "balanced"}, {"cost_matrix": "[0 1; 5 0]"}, {"confidence": 0.1}, {"j48": "-B"}],
)
def test_options_for_classes_are_refused(rents, options):
    with pytest.raises(treexml.OptionError, match=r"needs? classes"):
        regression(rents, **options)
