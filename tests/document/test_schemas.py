"""The generated schemas, in checkers that are not ours."""

import re
from itertools import product

import pytest
import xmlschema
from hypothesis import given, settings

import treexml
from tests import needs
from tests.document.faults import FAULTS, VALID
from tests.export.cases import CASES
from tests.helpers import JAVA, ROOT, SAMPLES, load_text, run, succeed
from tests.tables import tables

FORMAT_2 = [
    *("strict_thresholds", "stops_at_missing", "stated_probabilities_and_notes", "costs"),
    *("numeric_target", "single_number"),
]


def by_xmllint(schema, files):
    command = [needs.program("xmllint"), "--noout", "--schema", schema]
    return [run(*command, file).returncode == 0 for file in files]


def by_java(schema, files):
    output = succeed(needs.program("java"), JAVA / "Validate.java", schema, *files)
    return [word == "valid" for word in output.split()]


def by_xmlschema(schema, files):
    checker = xmlschema.XMLSchema11(schema)
    return [checker.is_valid(file) for file in files]


def by_treexml(_, files):
    return [not treexml.validate(file) for file in files]


CHECKERS = {
    by_xmllint: ("XSD 1.0", "1.0"),
    by_java: ("XSD 1.0", "1.0"),
    by_xmlschema: ("XSD 1.1", "1.1"),
    by_treexml: ("`validate`", "1.0"),
}


def verdicts(checker, model, contents, folder):
    schema = folder / "schema.xsd"
    schema.write_bytes(treexml.schema(model, version=CHECKERS[checker][1]))
    files = [folder / f"{number}.xml" for number in range(len(contents))]
    for file, content in zip(files, contents, strict=True):
        file.write_bytes(content)
    return checker(schema, files)


@pytest.mark.slow
@pytest.mark.parametrize("checker", CHECKERS)
def test_each_checker_catches_what_the_docs_say(checker, tmp_path):
    page = (ROOT / "docs" / "format.md").read_text(encoding="utf-8")
    table = page[page.index("| XSD 1.0 |") :].split("\n\n")[0]
    rows = re.findall(r"(?m)^\| (.*?) \| (.*?) \|$", table)
    last = {by_xmllint: "XSD 1.0 in `xmllint`"}.get(checker, CHECKERS[checker][0])
    n_rows = [name for name, _ in rows].index(last) + 1
    promised = {
        fault: row < n_rows for row, (_, faults) in enumerate(rows) for fault in faults.split("; ")
    }
    contents = [text.encode() for text in (VALID, *(edit.applied() for edit in FAULTS.values()))]
    sound, *broken = verdicts(checker, load_text(VALID), contents, tmp_path)
    assert sound
    names = [name[0].lower() + name[1:] for name in FAULTS]
    assert {name: not valid for name, valid in zip(names, broken, strict=True)} == promised


@pytest.mark.slow
@pytest.mark.parametrize(
    ("checker", "case"),
    [
        *product(
            [by_xmllint, by_java, by_xmlschema],
            ["dates", "ties_empty_leaves_and_groups", "single_leaf", "thresholds", *FORMAT_2],
        ),
        *product([by_xmllint, by_java], ["awkward_text"]),
    ],
)
def test_sound_models_pass_in_full_and_bare(checker, case, tmp_path):
    model = CASES[case]().model
    contents = [model.to_xml(), model.to_xml(plain=bool(model.classes))]
    assert verdicts(checker, model, contents, tmp_path) == [True, True]


@pytest.mark.slow
@settings(max_examples=15)
@given(tables())
def test_the_assertions_take_awkward_names_and_values(table):
    model = treexml.build(table.read(), algorithm="compact", prune=False, max_depth=2)
    xmlschema.XMLSchema11(treexml.schema(model, version="1.1")).validate(model.to_xml())


def test_the_assertions_catch_thresholds_that_do_not_pair():
    checker = xmlschema.XMLSchema11(treexml.schema(load_text(VALID), version="1.1"))
    assert checker.is_valid(VALID)
    assert not checker.is_valid(VALID.replace('gt="75"', 'gt="80"'))


def test_the_sample_schema_is_what_its_data_and_its_model_give():
    wanted = (SAMPLES / "loans.xsd").read_bytes()
    assert treexml.schema(SAMPLES / "loans.arff") == wanted
    assert treexml.schema(treexml.load(SAMPLES / "loans.xml")) == wanted


@pytest.mark.slow
@pytest.mark.parametrize("checker", [by_xmllint, by_java, by_xmlschema])
@pytest.mark.parametrize("name", ["classes", "number", "bare"])
def test_the_format_3_files_pass(checker, name, tmp_path):
    content = (ROOT / "tests" / "document" / "format3" / f"{name}.xml").read_bytes()
    assert verdicts(checker, treexml.load(content), [content], tmp_path) == [True]
