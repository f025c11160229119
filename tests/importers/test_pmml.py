"""PMML that no evaluator at hand scores, and what is refused."""

import numpy as np
import pytest

import treexml
from tests.helpers import named
from tests.importers.helpers import imported, refusal
from tests.importers.pmml_files import compound, node, pmml, root, simple, simple_set

LOW, HIGH = simple("x", "lessOrEqual", 1), simple("x", "greaterThan", 1)
STUMP = root("a", node(LOW, "a", counts=(3, 1)), node(HIGH, "b", counts=(0, 2)), counts=(3, 3))
STOPS = 'missingValueStrategy="lastPrediction"'


@pytest.mark.parametrize("namespace", ["http://www.dmg.org/PMML-3_0", "https://x.org/4_4", None])
def test_any_version_is_read(namespace):
    declared = f'xmlns="{namespace}"' if namespace else ""
    text = pmml(STUMP).decode().replace('xmlns="http://www.dmg.org/PMML-4_4"', declared)
    model = imported(text.replace('"target"', '"predicted"').encode("utf-16"))
    assert model.predict_proba([{"x": 1}, {"x": 2}]).tolist() == [[0.75, 0.25, 0], [0, 1, 0]]


def test_a_plain_tree_keeps_its_shape_and_counts():
    tree = imported(pmml(STUMP, STOPS)).tree
    assert tree.counts.tolist() == [[3, 3, 0], [3, 1, 0], [0, 2, 0]]
    assert tree.stops_at(0)


def test_a_record_that_stops_gets_the_nodes_own_choice_among_ties():
    model = imported(pmml(STUMP.replace('score="a"', 'score="b"', 1), STOPS))
    assert model.predict([{"x": None}, {"x": 0}, {"x": 2}]) == ["b", "a", "b"]


def test_values_that_cannot_get_to_a_node_add_no_leaf():
    below = node(simple("k", "equal", "p"), "a"), node(simple("k", "equal", "q r"), "b")
    first = node(simple_set("k", "isIn", ["p", "q r"]), "a", *below)
    tree = root("a", first, node(simple("k", "equal", "s"), "c"))
    assert imported(pmml(tree, 'missingValueStrategy="nullPrediction"')).n_leaves == 3


def test_integers_leave_no_gap_between_ranges():
    tree = root(
        "a", node(simple("n", "lessOrEqual", 1), "a"), node(simple("n", "greaterOrEqual", 2), "b")
    )
    assert imported(pmml(tree)).n_leaves == 2


def test_weighted_confidence_blends_the_branches():
    below = (
        node(simple("k", "equal", "p"), "a", counts=(9, 1)),
        node(simple("k", "notEqual", "p"), "b", counts=(0, 20)),
    )
    tree = root("b", node(LOW, "b", *below, counts=(9, 21)), node(HIGH, "c", counts=(0, 0, 10)))
    model = imported(pmml(tree, 'missingValueStrategy="weightedConfidence"'))
    [blend] = model.predict_proba({"x": None, "k": "p"})
    assert blend == pytest.approx([0.75 * 0.9, 0.75 * 0.1, 0.25])


def test_a_score_against_the_counts_is_kept():
    content = pmml(STUMP.replace('score="b"', 'score="c"'))
    with pytest.warns(treexml.TreeXMLWarning, match="at 1 leaf the source does not answer"):
        treexml.import_tree(content)
    assert imported(content).predict({"x": 2}) == ["c"]


def test_targets_rescale_and_supply_a_default():
    rules = '<Targets><Target field="y" max="5" rescaleFactor="2" rescaleConstant="0.3" castInteger="floor"><TargetValue defaultValue="-1"/></Target></Targets>'  # noqa: E501
    content = pmml(root(0, node(LOW, 1.5), node(HIGH, 9)), extra=rules, task="regression")
    assert imported(content).predict([{"x": 0}, {"x": 2}, {"x": None}]) == [3, 10, -1]


def test_dates_and_marks_for_missing_values():
    tree = root(
        "c",
        *(
            node(simple("x", o, "2024-03-01"), y)
            for o, y in [("lessThan", "a"), ("greaterOrEqual", "b")]
        ),
    )
    declared = b'dataType="date"><Value value="never" property="missing"/>'
    declared += b'<Value value="" property="missing"/></DataField>'
    model = imported(pmml(tree, STOPS).replace(b'dataType="double"/>', declared))
    days = [{"x": day} for day in ("2024-02-29", "2024-03-01", "never")]
    assert model.predict(days, strict=True) == ["a", "b", "c"]


def derived(expression, data_type="float"):
    field = f'<DerivedField name="d" optype="continuous" dataType="{data_type}">{expression}'
    extra = f"<LocalTransformations>{field}</DerivedField></LocalTransformations>"
    return pmml(STUMP.replace('field="x"', 'field="d"'), extra=extra)


def test_a_cast_is_carried():
    model = imported(derived('<FieldRef field="x"/>'))
    assert model.predict([{"x": 1.00000001}, {"x": 1.000001}]) == ["a", "b"]


@pytest.mark.parametrize("x", [1.2, 2.3, 4.6, 7.7])
@pytest.mark.parametrize("offset", [-1e-9, 1e-9])
def test_a_float_that_is_cast_to_a_double_meets_an_exact_constant(x, offset):
    cut = float(np.float32(x)) + offset
    content = derived('<FieldRef field="x"/>', "double").replace(b'value="1"', b'value="%r"' % cut)
    content = content.replace(b'dataType="double"/>', b'dataType="float"/>')
    assert imported(content).predict({"x": x}) == ["a" if offset > 0 else "b"]


def test_surrogates_are_refused_or_dropped():
    low = node(compound("surrogate", LOW, simple("k", "equal", "p")), "a", more='id="low"')
    high = node(compound("surrogate", HIGH, simple("k", "notEqual", "p")), "b", more='id="high"')
    tree = root("a", low, high, more='defaultChild="high"')
    content = pmml(tree, 'missingValueStrategy="defaultChild"')
    assert "surrogate splits" in refusal(content)
    assert "drop_surrogates=True" in refusal(content)
    with pytest.warns(treexml.TreeXMLWarning, match="surrogate splits were dropped"):
        model = treexml.import_tree(content, drop_surrogates=True)
    assert model.predict([{"x": 0}, {"x": 2}, {"x": None}]) == ["a", "b", "b"]


@pytest.mark.filterwarnings("ignore:.*counts as missing")
def test_undeclared_labels_go_where_the_source_sends_them():
    tree = root(
        "c", node(simple("open", "equal", "u"), "a"), node(simple("open", "notEqual", "u"), "b")
    )
    records = [{"open": "u"}, {"open": "w"}, {"open": None}]
    with pytest.warns(treexml.TreeXMLWarning, match="missing values from unlisted ones in open"):
        model = treexml.import_tree(pmml(tree, STOPS))
    assert model.predict(records[:2]) == ["a", "b"]
    assert imported(pmml(tree, STOPS), records).predict(records) == ["a", "b", "c"]


def test_the_target_can_be_renamed():
    assert imported(pmml(STUMP), target="churn").target == "churn"


ENSEMBLE = '<MiningModel functionName="regression"><Segmentation><Segment/><Segment/></Segmentation></MiningModel>'  # noqa: E501
REFUSED = {
    "ensemble or chain of 2 models": f"<PMML>{ENSEMBLE}</PMML>".encode(),
    "holds NeuralNetwork": b'<PMML><NeuralNetwork functionName="regression"/></PMML>',
    "derived field 'd' (Apply)": derived('<Apply function="ln"><FieldRef field="x"/></Apply>'),
    "(a cast to integer)": derived('<FieldRef field="x"/>', "integer"),
    "'d' is not an input": derived('<FieldRef field="d"/>'),
    "'aggregateNodes' cannot be carried": pmml(STUMP, 'missingValueStrategy="aggregateNodes"'),
    "weightedConfidence cannot be carried": pmml(
        root("a", node(LOW, "a"), node(simple("n", "equal", 1), "b")),
        'missingValueStrategy="weightedConfidence"',
    ),
    "holds a Regression model": pmml(root(1, "<Regression/>"), task="regression"),
    "several targets": pmml(STUMP, uses={"n": 'usageType="target"'}),
    "'one' is not a number": pmml(STUMP.replace('value="1"', 'value="one"')),
    "cannot be negative": pmml(STUMP.replace('recordCount="1"', 'recordCount="-1"')),
    "has no score": pmml(root("a", node(LOW, None))),
    "has no predicate": pmml(root("a", node("", "a"))),
    "needs no import": b'<root><x value="a">yes</x><x value="b">no</x></root>',
    "export the tree as PMML": b"<process><operator name='tree'/></process>",
    "DTDs and entities are refused": b'<!DOCTYPE PMML [<!ENTITY e "e">]>' + pmml(STUMP),
    "not well-formed": pmml(STUMP)[:-20],
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_its_cause_and_line(message):
    found = refusal(named(REFUSED[message], "tree.pmml"))
    assert message in found
    assert found.startswith("tree.pmml:")
    assert found.split(":")[1].isdigit()


@pytest.mark.slow
def test_repeats_cannot_grow_without_bound():
    tree = node("<True/>", "a")
    for level in range(30):
        either = compound(
            "xor", simple(f"u{level}", "lessThan", 0), simple(f"v{level}", "lessThan", 0)
        )
        tree = node(either, "a", tree, node("<True/>", "b"))
    fields = "".join(
        f'<DataField name="{letter}{level}" optype="continuous"/>'
        for letter in "uv"
        for level in range(30)
    )
    content = pmml(root("a", tree)).replace(
        b"<DataDictionary>", f"<DataDictionary>{fields}".encode()
    )
    assert "repeat too many branches" in refusal(content)


@pytest.mark.slow
def test_a_deep_tree_needs_no_recursion():
    tree = node("<True/>", "a")
    for level in range(1500):
        tree = root("a", node(simple("x", "lessThan", -level), "b"), tree)
    assert imported(pmml(tree)).depth == 1500
