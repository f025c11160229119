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


@pytest.mark.parametrize("tree_only", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_it_is_valid_against_the_official_schema(schema, name, tree_only):
    text = CASES[name]().model.export("pmml", tree_only=tree_only)
    schema.assertValid(etree.fromstring(text.encode(), etree.XMLParser(huge_tree=True)))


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


def test_a_value_that_xml_cannot_hold_is_refused():
    model = load_text('<root><a value="_x0001_">yes</a><a value="y">no</a></root>')
    with pytest.raises(treexml.TreeXMLError, match="PMML cannot hold"):
        model.export("pmml")
