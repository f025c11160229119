"""A damaged file gives a valid model or a refusal, and never a traceback."""

import os
import random
import re

import pytest

import treexml
from tests.importers.pmml_files import pmml
from tests.importers.test_pmml_against_jpmml import random_node
from tests.importers.test_weka_text import RUN, WEATHER, WITH_SUBTREES

N_COPIES = int(os.environ.get("DAMAGED_COPIES", "100"))
REPTREE = "REPTree\n====\nhumidity < 82.5 : 1.5 (5/0.2) [2/1]\nhumidity >= 82.5 : 7 (4/0) [3/0]\n"
ODD_WORDS = ["", "0", "-1", "1e999", "INF", "nan", "null", "!=", "|", "\n"]


def foreign(task):
    tree = random_node(random.Random(3), "<True/>", "r", task, has_counts=True)
    return pmml(tree, 'missingValueStrategy="lastPrediction"', task=task).decode()


SOURCES = {
    "run": lambda: RUN,
    "subtrees": lambda: WITH_SUBTREES,
    "reptree": lambda: REPTREE,
    "classes": lambda: foreign("classification"),
    "numbers": lambda: foreign("regression"),
    "our export": lambda: treexml.build(WEATHER).export("pmml", tree_only=True),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SOURCES)
def test_changed_words_give_a_model_or_a_refusal_with_its_line(name):
    text, rng = SOURCES[name](), random.Random(name)
    is_pmml = text.startswith("<")
    pieces = re.split(r'(?<==")([^"]*)' if is_pmml else r"([^\s():/]+)", text)
    weather, refusals = treexml.read(WEATHER), []
    for _ in range(N_COPIES):
        damaged = list(pieces)
        for place in rng.sample(range(1, len(pieces), 2), rng.randint(1, 3)):
            damaged[place] = rng.choice(rng.choice([ODD_WORDS, pieces[1::2]]))
        data = None if is_pmml else rng.choice([None, weather])
        try:
            model = treexml.import_tree("".join(damaged).encode(), data)
        except treexml.TreeXMLError as error:
            refusals.append(error)
        else:
            model.to_xml()
    assert 0 < len(refusals) < N_COPIES
    assert [str(error) for error in refusals if not (error.file and error.line)] == []
