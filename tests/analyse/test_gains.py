import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treexml
from tests.helpers import SAMPLES, cli, read_text
from tests.tables import tables


def gains(name, **options):
    found = treexml.gains(SAMPLES / name, **options)
    return round(found.entropy, 3), {a.name: round(a.gain, 3) for a in found.attributes}


def test_quinlans_figures():
    wanted = {"outlook": 0.247, "temperature": 0.029, "humidity": 0.152, "windy": 0.048}
    assert gains("weather.arff") == (0.940, wanted)
    assert treexml.gains(SAMPLES / "weather.arff").attributes[0].gain_ratio == pytest.approx(
        0.156, abs=5e-4
    )


def test_below_a_condition():
    wanted = {"temperature": 0.571, "humidity": 0.971, "windy": 0.02}
    assert gains("weather.arff", where=["outlook=sunny"]) == (0.971, wanted)
    assert gains("weather-numeric.arff", where=["outlook=sunny", "humidity>75"])[0] == 0


@pytest.mark.parametrize("condition", ["outlook=foggy", "outlook", "humidity>200", "humidity=wet"])
def test_a_condition_that_cannot_hold_is_named(condition):
    with pytest.raises(treexml.TreeXMLError, match=condition):
        gains("weather-numeric.arff", where=[condition])


@settings(max_examples=30)
@given(tables())
def test_sparse_rows_give_the_figures_of_dense_ones(table):
    dense, sparse = (treexml.gains(read_text(text)) for text in (table.dense(), table.sparse()))
    assert [a[1:4] for a in sparse.attributes] == [pytest.approx(a[1:4]) for a in dense.attributes]


def test_c45_shows_the_price_the_mean_and_the_winner():
    found = treexml.gains(SAMPLES / "weather-numeric.arff")
    outlook, temperature, _, windy = found.attributes
    assert temperature.price == pytest.approx(math.log2(9) / 14)
    assert found.mean_gain == pytest.approx((outlook.gain + windy.gain) / 2)
    assert max(found.attributes, key=lambda a: a.gain_ratio).name == found.chosen == "outlook"
    assert (temperature.remark, windy.remark) == ("does not pay its price", "below the mean gain")


def test_the_threshold_is_the_trees():
    found = treexml.gains(SAMPLES / "weather-numeric.arff", where=["outlook=sunny"])
    assert [a.threshold for a in found.attributes if a.remark == "chosen"] == ["75"]


def test_a_gain_counts_only_for_the_known_part():
    data = read_text("a,c\n" + "p,y\nq,n\n" * 3 + "?,y\n?,n\n", "data.csv")
    (found,) = treexml.gains(data).attributes
    assert (found.known, found.gain) == pytest.approx((0.75, 0.75))


def test_a_number_shows_the_variance_removed():
    x, y = np.arange(40), np.sin(np.arange(40)) + 1e6 + 9.5 * (np.arange(40) >= 25)
    found = treexml.gains([{"x": a / 2, "y": b} for a, b in zip(x, y, strict=True)])
    within = (25 * y[:25].var() + 15 * y[25:].var()) / 40
    assert (found.variance, found.attributes[0].gain) == pytest.approx((y.var(), y.var() - within))
    assert (found.chosen, found.attributes[0].threshold) == ("x", "12")
    assert found.rows.answer is None


def test_a_wild_number_counts_in_the_mean_and_is_limited_in_the_answer():
    y = np.append(100.0 + np.arange(199) % 20, 50_000)
    found = treexml.gains([{"x": a, "y": b} for a, b in enumerate(y)], task="regression")
    assert (found.rows.mean, found.rows.answer) == pytest.approx((y.mean(), y.clip(0, 119).mean()))
    assert "(mean 359, answer 109, weight 200)" in repr(found)


LEARNERS = [{"algorithm": "id3"}, {"j48": "-U -O"}, {"j48": "-U -O -B -M 1"}, {"j48": "-U -O -J"}]


@settings(max_examples=30)
@given(tables(), st.sampled_from(LEARNERS))
def test_at_every_node_the_figures_choose_what_the_tree_has(table, options):
    tree = treexml.build(table.read(), **options).tree
    trace = treexml.gains(read_text(table.sparse()), trace=True, **options)
    nodes = [trace, *trace.below]
    tested = {node: tree.attributes[split.attribute].name for node, split in tree.splits.items()}
    assert [node.chosen for node in nodes] == [tested.get(node) for node in range(len(tree))]
    assert [node.rows.weight for node in nodes] == pytest.approx(tree.weights, abs=1e-5)
    assert not any("evidence" in node.verdict for node in nodes)  # Said where the two differ.


def test_a_trace_gives_each_values_entropy_and_then_the_pruning():
    text = cli("gains", SAMPLES / "weather.arff", "--trace").stdout
    assert "outlook = sunny     0.971 (yes 2, no 3)\noutlook = overcast  0.000" in text
    assert text.index("Node 8: outlook = rainy and windy = FALSE") < text.index("Node 1 is kept")


@pytest.mark.parametrize("options", [{"j48": "-S"}, {"algorithm": "compact"}])
def test_a_trace_as_json_has_the_trees_root_and_both_verdicts(options):
    options |= {"max_depth": 4}
    loans = treexml.read(SAMPLES / "loans.arff").take(range(100))
    tree = treexml.build(loans, **options).tree
    trace = json.loads(json.dumps(treexml.gains(loans, trace=True, **options).to_dict()))
    assert trace["chosen"] == tree.attributes[tree.splits[0].attribute].name
    assert {decision["action"] for decision in trace["pruning"]} == {"kept", "made a leaf"}


def test_a_split_that_changes_no_answer_is_pruned_for_its_estimated_errors():
    rows = [("a", "y")] * 4 + [("a", "n")] * 2 + [("b", "y"), ("b", "n")]
    rows += [("c", "y")] * 4 + [("c", "n")] * 2
    trace = treexml.gains([{"plan": a, "c": c} for a, c in rows], j48="-O", trace=True)
    (decision,) = trace.pruning
    assert decision.action == "made a leaf"
    assert decision.errors["leaf"] < decision.errors["subtree"]


@pytest.mark.parametrize(
    "options", [{"cost": "balanced"}, {"max_leaves": 3}, {"trace": True, "where": ["windy=TRUE"]}]
)
def test_what_gains_cannot_explain_is_refused(options):
    with pytest.raises(treexml.OptionError, match="leave"):
        treexml.gains(SAMPLES / "weather.arff", **options)
