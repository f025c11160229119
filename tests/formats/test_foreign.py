import pickle

import pytest

from tests.helpers import SAMPLES, named
from tests.importers.helpers import refusal
from tests.importers.pmml_files import pmml, root
from tests.importers.test_weka_text import BRANCHES, RUN
from treexml.formats.foreign import foreign_model_advice


@pytest.mark.parametrize(
    ("start", "what"),
    [
        (pmml(root("a")), "a PMML file"),
        (b'<?xml version="1.0"?>\n<!-- ours -->\n<p:PMML xmlns:p="x">', "a PMML file"),
        (RUN.encode("utf-16"), "a tree that Weka printed"),
        (BRANCHES.encode(), "a tree that Weka printed"),
        (b"\nId3\n\n\nk = p: a\nk = q: b", "a tree that Weka printed"),
    ],
)
def test_a_file_that_can_be_imported_gets_the_call_to_make(start, what):
    assert foreign_model_advice("my tree", start) == (
        f"this is {what}; make a model of it with: treexml.import_tree('my tree')"
    )


def test_a_spark_folder(tmp_path):
    assert foreign_model_advice(str(tmp_path), b"") is None
    assert "not a Spark model" in refusal(tmp_path)
    (tmp_path / "metadata").mkdir()
    (tmp_path / "stages").mkdir()
    assert "a saved Spark model" in foreign_model_advice(str(tmp_path), b"")


@pytest.mark.parametrize(
    ("name", "start", "what"),
    [
        ("tree.bin", pickle.dumps({}), "Python pickle"),
        ("tree.joblib", b"x^compressed", "Python pickle"),
        ("j48.model", b"\xac\xed\x00\x05sr", "Weka's binary model"),
        ("tree.rds", b"\x1f\x8b", "saved by R"),
        ("tree.txt", b"|--- x <= 0.80\n|   |--- class: 0\n", "scikit-learn printed"),
    ],
)
def test_a_file_that_cannot_gets_the_same_advice_from_import(name, start, what):
    assert what in foreign_model_advice(name, start)
    assert refusal(named(start, name)) == f"{name}: {foreign_model_advice(name, start)}"


def test_data_and_our_own_models_are_not_foreign():
    others = [b"Id3\n1\n2\n", b"| a | b |\n|   x = 1: 2 | 3 |", b"<DecisionTree/>", b"a\n<PMML>\n"]
    others += [path.read_bytes() for path in SAMPLES.iterdir() if path.suffix in (".csv", ".arff")]
    assert [start for start in others if foreign_model_advice("data", start)] == []
