"""The PMML export, beyond the cases that every export shares."""

import operator
from pathlib import Path
from zipfile import ZipFile

import pytest
from lxml import etree

import treexml
from tests import needs
from tests.export.cases import CASES
from tests.export.engines.pmml import jpmml, pypmml
from tests.export.test_contract import assert_agrees
from tests.helpers import load_text


@pytest.fixture(scope="module")
def schema():
    package = Path(needs.package("jpmml_evaluator").__file__).parent
    (jar,) = package.rglob("pmml-model-[0-9]*.jar")
    with ZipFile(jar) as archive:
        return etree.XMLSchema(etree.fromstring(archive.read("pmml.xsd")))


@pytest.mark.slow
@pytest.mark.parametrize("tree_only", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_it_is_valid_against_the_official_schema(schema, name, tree_only):
    text = CASES[name]().model.export("pmml", tree_only=tree_only)
    schema.assertValid(etree.fromstring(text.encode(), etree.XMLParser(huge_tree=True)))


@pytest.mark.slow
@pytest.mark.parametrize("engine", [pypmml, jpmml])
def test_the_bare_tree_model_answers_rightly_or_not_at_all(engine):
    case = CASES["missing_and_unseen"]()
    root = etree.fromstring(case.model.export("pmml", tree_only=True).encode())
    assert etree.QName(root[-1]).localname == "TreeModel"
    rows = engine(case, tree_only=True)
    answered = [i for i, row in enumerate(rows) if row[0] is not None]
    paths = [explanation.path for explanation in case.model.explain(case.records)]
    assert answered == [i for i, path in enumerate(paths) if "|" not in path]
    assert_agrees(
        case._replace(records=[case.records[i] for i in answered]), [rows[i] for i in answered]
    )


def _meets(node, record):
    predicate = node.find("{*}SimplePredicate")
    value, operand = record[predicate.get("field")], predicate.get("value")
    compare = {"equal": operator.eq, "lessOrEqual": operator.le, "greaterThan": operator.gt}
    return compare[predicate.get("operator")](value, type(value)(operand))


def test_the_tree_models_predicates_lead_complete_records_to_their_class():
    model, records, _ = CASES["costs"]()
    root = etree.fromstring(model.export("pmml", tree_only=True).encode())
    complete = [r for r in records if None not in r.values() and r["u"] != "z"]
    assert len(complete) == 12
    for record in complete:
        node = root.find("{*}TreeModel/{*}Node")
        while children := node.findall("{*}Node"):
            (node,) = [child for child in children if _meets(child, record)]
        assert [node.get("score")] == model.predict([record])


@pytest.mark.parametrize("name", ["dates", "costs", "loose_spellings", "prices_that_stop"])
def test_every_field_is_defined_once_and_before_its_use(name):
    defined = []
    for element in etree.fromstring(CASES[name]().model.export("pmml").encode()).iter():
        if etree.QName(element).localname in ("DataField", "DerivedField"):
            used = set(element.xpath(".//@field"))
            assert used <= set(defined)
            defined.append(element.get("name"))
    assert len(set(defined)) == len(defined) > 5


def test_a_value_that_xml_cannot_hold_is_refused():
    model = load_text('<root><a value="_x0001_">yes</a><a value="y">no</a></root>')
    with pytest.raises(treexml.TreeXMLError, match="PMML cannot hold"):
        model.export("pmml")
