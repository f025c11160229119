from dataclasses import replace

import numpy as np
import pytest

import treexml
from tests.helpers import SAMPLES, load_text
from tests.learn.made_up import branches, shuffled, table


def compact(data, **options):
    return treexml.build(data, algorithm="compact", **options)


@pytest.mark.parametrize("n_values", [12, 200])
def test_values_with_one_answer_share_a_branch(n_values):
    def row(chance):
        value = chance.randrange(n_values)
        return f"v{value}", chance.choice("pq"), "abc"[value % 3]

    data = table(0, 3000, row)
    model = compact(data)
    assert (model.n_leaves, model.depth) == (3, 1)
    assert model.evaluate(data).accuracy == 1


@pytest.mark.slow
def test_noise_gives_a_far_smaller_tree_than_c45s():
    data = table(1, 600, lambda c: [*(c.choice("pqr") for _ in range(8)), c.choice("ab")])
    assert compact(data).n_leaves < treexml.build(data).n_leaves / 5


def test_a_threshold_is_exact_although_the_priors_are_binned():
    data = table(2, 2000, lambda c: (x := c.randrange(1000), "ab"[x > 617]))
    model = compact(data)
    assert model.n_leaves == 2
    assert model.evaluate(data).accuracy == 1


@pytest.mark.slow
def test_on_the_sample_it_is_smaller_than_c45_and_as_accurate():
    data = treexml.read(SAMPLES / "loans.arff")
    ours, c45 = (treexml.cross_validate(data, algorithm=a, folds=5) for a in ("compact", "c45"))
    assert ours.accuracy > c45.accuracy - 0.01
    assert compact(data).n_leaves < treexml.build(data).n_leaves


def test_the_weather_table_gives_a_real_tree():
    data = treexml.read(SAMPLES / "weather.arff")
    assert compact(data).evaluate(data).accuracy >= 12 / 14


def test_leaves_with_one_label_stay_apart_if_their_rates_differ():
    rates = {"p": 0.01, "q": 0.01, "r": 0.1, "s": 0.1, "t": 0.35}
    data = table(3, 5000, lambda c: (v := c.choice("pqrst"), "ab"[c.random() < rates[v]]))
    model, records = compact(data), [{"a0": value} for value in rates]
    assert (model.n_leaves, model.depth) == (3, 1)
    assert set(model.predict(records)) == {"a"}
    chances = model.predict_proba(records)[:, model.classes.index("b")]
    assert chances == pytest.approx(list(rates.values()), rel=0.2)


def test_a_small_pure_leaf_is_not_sure():
    model = compact(table(4, 12, lambda c: (v := c.choice("pq"), v)))
    assert model.n_leaves == 2
    assert 0.7 < model.predict_proba([{"a0": "p"}]).max() < 0.95


def test_the_file_holds_the_models_probabilities_in_few_digits():
    data = treexml.read(SAMPLES / "loans.arff").take(range(45))
    model = compact(data)
    stated = model.tree.leaf_answers[list(model.tree.leaves)]
    assert np.array_equal(stated, stated.round(3))
    assert stated.sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert np.array_equal(load_text(model.to_xml()).predict_proba(data), model.predict_proba(data))


def test_a_very_rare_class_gets_the_digits_to_show():
    rows = iter([("p", "b")] * 2 + [("p", "a")] * 9000 + [("q", "b"), ("q", "a")] * 5)
    model = compact(table(0, 9012, lambda _: next(rows)))
    assert model.predict_proba([{"a0": "p"}]).min() == pytest.approx(2 / 9002, rel=0.2)


def test_without_pruning_nothing_is_shrunk():
    data = treexml.read(SAMPLES / "weather.arff")
    assert b' p="' not in compact(data, prune=False).to_xml()


@pytest.mark.parametrize("answers", [("a", "b"), (1.5, 9.5)])
def test_ordered_labels_are_split_as_ranges(answers):
    data = table(5, 600, lambda c: (f"v{(v := c.randrange(6))}", answers[v in (2, 3)]))
    label, codes = data.attributes[0], data.array(0)
    values = tuple(sorted(label.values))
    codes = np.array([values.index(value) for value in label.values], codes.dtype)[codes]
    ordered = data.with_columns({0: (replace(label, values=values, ordered=True), codes)})
    assert compact(ordered).tree.splits[0].groups == ((0, 1), (2, 3), (4, 5))
    assert compact(data).n_leaves == 2


@pytest.mark.parametrize("answers", [("a", "b"), (1.5, 9.5)])
@pytest.mark.parametrize("cells", [(1, 2), ("p", "q")])
def test_missing_values_that_tell_something_get_a_branch(cells, answers):
    def row(chance):
        kind = chance.choice([0, 0, 0, 0, 1, 2])
        return [*cells, "?"][kind], answers[kind > 0]

    model = compact(table(6, 300, row))
    assert model.n_leaves == 2
    assert model.predict([{"a0": None}]) == model.predict([{"a0": cells[1]}])


def test_values_that_are_missing_by_chance_are_shared():
    def row(chance):
        value = chance.choice("pq")
        return "?" if chance.random() < 0.2 else value, value

    assert compact(table(7, 500, row)).tree.splits[0].default is None


@pytest.mark.parametrize("name", ["loans.arff", "rents.csv"])
def test_the_order_of_the_rows_changes_nothing(name):
    data = treexml.read(SAMPLES / name).take(range(60))
    assert compact(shuffled(data)).to_xml() == compact(data).to_xml()


def test_in_a_small_table_weights_are_repeats():
    weights = np.arange(16) % 4
    data = table(8, 16, lambda c: (x := c.randrange(9), "ab"[x + c.randrange(4) > 5]))
    repeated = data.take(np.arange(16).repeat(weights))
    assert branches(compact(replace(data, weights=weights * 1.0))) == branches(compact(repeated))


@pytest.mark.slow
def test_survey_weights_do_not_make_noise_look_real():
    data = table(9, 400, lambda c: [*(c.choice("pqr") for _ in range(6)), c.choice("ab")])
    assert compact(replace(data, weights=data.weights * 1000)).n_leaves <= 5
