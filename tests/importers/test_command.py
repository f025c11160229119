"""The `treexml import` command, run as a program."""

import pytest

import treexml
from tests.helpers import SAMPLES, cli
from tests.importers.pmml_files import compound, node, pmml, root, simple
from tests.importers.test_weka_text import TREE, WEATHER

pytestmark = pytest.mark.slow


def test_the_line_that_another_command_suggests_makes_a_model(tmp_path):
    (tmp_path / "my tree.txt").write_text(TREE, "utf-8")
    refused = cli("show", "my tree.txt", status=1, cwd=tmp_path)
    assert refused.stderr.endswith("treexml import 'my tree.txt' -o model.xml\n")
    done = cli("import", "my tree.txt", "-o", "model.xml", cwd=tmp_path)
    assert "thresholds are rounded" in done.stderr
    assert "--data" in done.stderr
    assert treexml.load(tmp_path / "model.xml").predict(SAMPLES / "new-days.csv") == [
        "yes",
        "no",
        "no",
    ]


def test_standard_input_with_data():
    done = cli("import", "-", "--data", WEATHER, input=TREE)
    assert done.stderr == "Tree: 5 leaves, depth 2, predicting play\n"
    assert treexml.load(done.stdout.encode()).export("j48") == TREE


def test_a_refusal_names_the_flag_and_overwrites_nothing(tmp_path):
    either = compound("surrogate", simple("x", "lessThan", 1), simple("n", "lessThan", 2))
    source, output = tmp_path / "pmml.xml", tmp_path / "tree.xml"
    source.write_bytes(pmml(root("a", node(either, "a"), node("<True/>", "b"))))
    output.write_text("kept")
    assert "--drop-surrogates" in cli("import", source, "-o", output, status=1).stderr
    assert "also an input" in cli("import", source, "-o", source, status=1).stderr
    assert output.read_text() == "kept"
    cli("import", source, "-o", output, "--drop-surrogates")
    assert treexml.load(output).n_leaves == 2
