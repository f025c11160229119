"""Monotone answers. `test_random_wishes` checks the promise itself on many tables."""

import numpy as np
import pytest
from sklearn.isotonic import isotonic_regression

import treexml
from tests.helpers import SAMPLES, read_text
from tests.learn.made_up import table

pytestmark = pytest.mark.filterwarnings("ignore::treexml.TreeXMLWarning")


def with_rates(rates, n_rows=20):
    """A table in which x = 0, 1, ... has these rates of "yes"."""
    rows = [
        f"{x},{'yes' if i < n_rows * rate else 'no'}"
        for x, rate in enumerate(rates)
        for i in range(n_rows)
    ]
    return read_text("\n".join(["x,y", *rows]), "t.csv")


def steps(n_steps, **fixed):
    """A bare tree with a leaf for each of x = 0, 1, ... Keywords such as at0="yes" fix answers."""

    def leaf(x):
        return f' fixed="true">{fixed[f"at{x}"]}' if f"at{x}" in fixed else ">0"

    below = leaf(n_steps - 1)
    for x in reversed(range(n_steps - 1)):
        below = f'><x le="{x}"{leaf(x)}</x><x gt="{x}"{below}</x>'
    return f"<root{below}</root>".encode()


def chances(model, n_steps):
    return model.predict_proba([{"x": x} for x in range(n_steps)])[:, model.classes.index("yes")]


@pytest.mark.parametrize("way", ["up", "down"])
def test_leaves_out_of_order_answer_as_isotonic_regression_does(way):
    rates = [0.1, 0.4, 0.2, 0.15, 0.7, 0.9, 0.5][:: 1 if way == "up" else -1]
    model = treexml.build(with_rates(rates), start=steps(7), monotone={"x": way}, positive="yes")
    wanted = isotonic_regression(rates, increasing=way == "up")
    np.testing.assert_allclose(chances(model, 7), wanted, atol=1e-3)
    assert model.tree.counts[list(model.tree.leaves), 1].tolist() == [20 * rate for rate in rates]


@pytest.mark.parametrize("algorithm", ["c45", "id3", "compact"])
def test_of_a_valley_only_the_side_that_goes_the_right_way_is_learnt(algorithm):
    data = with_rates([1, 1, 0, 0, 0, 0, 0, 0, 1], n_rows=15)
    rising = treexml.build(data, algorithm=algorithm, monotone={"x": "up"}, group=False)
    assert rising.n_leaves == 2  # The rarer class is the positive one.
    assert rising.predict([{"x": 0}, {"x": 7}, {"x": 8}]) == ["no", "no", "yes"]


def test_leaves_that_no_record_moves_between_stay_as_they_are():
    """scikit-learn's bounds would keep every leaf at x = 0 below every leaf at x = 1."""
    means = {(0, "a"): 1, (0, "b"): 5, (1, "a"): 2, (1, "b"): 6}
    data = read_text(
        "x,k,y\n" + "".join(f"{x},{k},{y}.5\n" * 9 for (x, k), y in means.items()), "t.csv"
    )
    model = treexml.build(data, first="x", monotone={"x": "up"}, task="regression", group=False)
    assert model.predict([{"x": x, "k": k} for x, k in means]) == [1.5, 5.5, 2.5, 6.5]


@pytest.mark.parametrize("algorithm", ["c45", "compact"])
def test_listed_labels_get_their_order_from_the_list(algorithm):
    rates = {"high": 0.9, "low": 0.3, "middle": 0.1}
    rows = [{"g": g, "y": "ny"[i < 50 * rate]} for g, rate in rates.items() for i in range(50)]
    order = ["low", "MIDDLE", "high", "unheard of"]
    model = treexml.build(rows, algorithm=algorithm, monotone={"g": order}, positive="y")
    chances = treexml.load(model.to_xml()).predict_proba([{"g": g} for g in order])
    chances = chances[:, model.classes.index("y")]
    np.testing.assert_allclose(chances[:3], [0.2, 0.2, 0.9], atol=0.03)
    assert chances[0] == chances[1] < chances[2] <= chances[3]


def test_the_outline_names_the_class_that_is_kept_in_order():
    model = treexml.build(SAMPLES / "weather-numeric.arff", monotone={"humidity": "up"})
    assert "With all else equal, the chance of no never falls with humidity." in str(model)


def test_pooling_keeps_the_total_and_each_leafs_mean():
    data = table(1, 90, lambda r: [x := r.randrange(3), [10, 30, 20][x] + r.random()])
    start = steps(3).replace(b"x ", b"a0 ").replace(b"/x", b"/a0")
    model = treexml.build(data, start=start, monotone={"a0": "up"})
    assert len(set(model.predict(data))) == 2
    assert sum(model.predict(data)) == pytest.approx(sum(data.column("class")), rel=1e-3)
    assert model.tree.means[list(model.tree.leaves)] == pytest.approx([10.5, 30.5, 20.5], abs=0.2)


def test_a_fixed_class_keeps_its_rate_and_bounds_the_decisions_beyond_it():
    options = {"monotone": {"x": "up"}, "positive": "yes"}
    model = treexml.build(with_rates([0.1, 0.2, 0.3, 0.8]), start=steps(4, at1="yes"), **options)
    assert model.predict([{"x": x} for x in range(4)]) == ["no", "yes", "yes", "yes"]
    assert chances(model, 4) == pytest.approx([0.1, 0.2, 0.501, 0.8])


def test_the_advice_for_a_fixed_leaf_below_a_shared_record_works():
    def fix_the_dry_days(**missing):
        editor = treexml.edit(SAMPLES / "weather-numeric.arff", monotone={"humidity": "down"})
        editor.split((), "windy", **missing).split((0,), "humidity", at=80)
        return editor.fix((0, 0), "yes").model

    with pytest.raises(treexml.OptionError, match="send missing values of 'windy' down one branch"):
        fix_the_dry_days()
    assert fix_the_dry_days(missing=0).predict({"windy": "TRUE", "humidity": 90}) == ["yes"]


def test_fixed_answers_in_the_wrong_order_are_named():
    message = r"monotone= and the fixed answers .*x <= 0: fixed at yes.*x > 0: fixed at no"
    start = steps(2, at0="yes", at1="no")
    with pytest.raises(treexml.OptionError, match=message):
        treexml.build(with_rates([0.1, 0.2]), start=start, monotone={"x": "up"})


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("loans.arff", {"monotone": {"age": "up"}}, "needs two classes, and 'decision' has 3"),
        ("weather.arff", {"monotone": {"outlook": "up"}}, "the labels of 'outlook' have none"),
        ("weather.arff", {"monotone": {"outlook": 1}}, "or a list of labels for 'outlook'"),
        ("weather.arff", {"monotone": {"outlook": ["sunny", "rain"]}}, "add overcast, rainy"),
        ("weather.arff", {"monotone": {"windy": [True, "TRUE"]}}, "a label of 'windy' twice"),
        ("rents.csv", {"monotone": {"area": [1, 2]}}, "'area' has an order of its own"),
        ("weather.arff", {"monotone": ["outlook"]}, "takes a dict"),
        ("weather.arff", {"positive": "yess"}, "did you mean 'yes'"),
        ("rents.csv", {"positive": "high"}, "'rent' is a number; leave out positive="),
    ],
)
def test_an_order_that_means_nothing_is_refused(file, options, message):
    with pytest.raises(treexml.OptionError, match=message):
        treexml.build(SAMPLES / file, **options)


def test_a_holdout_can_learn_again_with_listed_labels():
    rest, held_out = treexml.holdout(SAMPLES / "churn.csv", 80, group="fee")
    order = {"contract": ["two-year", "yearly", "monthly"]}
    result = treexml.build(rest, algorithm="compact", monotone=order).evaluate(held_out)
    assert result.plain is not None


@pytest.mark.slow
def test_a_tree_with_too_many_pairs_of_leaves_is_refused():
    def halves(name, low, high):
        if high - low == 1:
            return "no"
        cut = (low + high) // 2
        below, above = halves(name, low, cut), halves(name, cut, high)
        return f'<{name} lt="{cut}">{below}</{name}><{name} ge="{cut}">{above}</{name}>'

    # A step in x can move a record from any of 6,000 leaves to any of 6,000 others.
    start = f'<root><x le="0">{halves("a", 0, 6000)}</x><x gt="0">{halves("b", 0, 6000)}</x></root>'
    rows = [{"x": i % 2, "a": i, "b": i, "y": ["no", "yes"][i % 2]} for i in range(4)]
    with pytest.raises(treexml.LimitError, match="30,000,000 pairs of leaves"):
        treexml.build(rows, start=start.encode(), monotone={"x": "up"})
