"""Our trees beside those of a live Weka, by default Debian's."""

import json
import random
import re

import numpy as np
import pytest

import treexml
from tests import needs
from tests.helpers import JAVA, SAMPLES, succeed

# Left out are glass.arff, since J48 takes numbers closer than 1e-5 as equal and we do not, and
# diabetes.arff, where Weka 3.6 has the threshold 0.561 and Weka 3.9 has our 0.56.
WEKA_SAMPLES = [
    *("breast-cancer", "contact-lenses", "credit-g", "ionosphere", "iris", "labor"),
    *("segment-challenge", "soybean", "supermarket", "unbalanced", "vote", "weather.numeric"),
]


def weka(classifier, options, files):
    """For each file: the branches as Weka prints them, and the probabilities of its rows."""
    jar = needs.path("WEKA_JAR", "/usr/share/java/weka.jar")
    command = [needs.program("java"), "-cp", jar, JAVA / "WekaReport.java"]
    output = succeed(*command, f"weka.classifiers.trees.{classifier}", options, *files)
    for report in output.split("=== end")[:-1]:
        tree, rows = report.split("=== rows")
        lines = re.findall(
            r"(?m)^((?:\| +)*)(.+?) (=|<=|>) (.*?)(?:: (.*?)(?: \([\d./E]+\))?)?$", tree
        )
        branches = [
            (
                bars.count("|"),
                name,
                sign,
                value if sign == "=" else pytest.approx(float(value), abs=2e-6),
                label,
            )
            for bars, name, sign, value, label in lines
        ]
        yield branches, list(map(json.loads, rows.strip().splitlines()))


def branches_of(tree, empty=None):
    for node, condition in sorted(tree.old_conditions.items()):
        attribute = tree.attributes[condition.attribute]
        sign = {"in": "=", "le": "<=", "gt": ">"}[condition.operator]
        value = attribute.values[condition.values[0]] if sign == "=" else condition.threshold
        label = "" if tree.children[node] else tree.classes[tree.old_labels[node]]
        yield (
            tree.depths[node] - 1,
            attribute.name,
            sign,
            value,
            label if tree.weights[node] else empty or label,
        )


def assert_same_as_j48(files, flags="", **options):
    for file, (branches, probabilities) in zip(files, weka("J48", flags, files), strict=True):
        data = treexml.read(file)
        model = treexml.build(data, **options)
        assert list(branches_of(model.tree)) == branches, file.name
        for engine in ("xpath", "batch"):
            found = model.predict_proba(data, engine=engine)
            np.testing.assert_allclose(found, probabilities, atol=1e-6, err_msg=file.name)


def test_j48_on_wekas_samples():
    folder = needs.path("WEKA_SAMPLES", "/usr/share/doc/weka/examples")
    assert_same_as_j48([folder / f"{name}.arff" for name in WEKA_SAMPLES])


def _generated(folder, seed):
    """Weighted rows with missing values, as sparse ARFF for every second seed."""
    chance, rows = random.Random(seed), []
    for _ in range(300):
        x, y = (chance.choice([0, round(chance.gauss(0, 40))]) for _ in "xy")
        u, v = chance.randrange(3), chance.randrange(5)
        label = "abc"[((x > 10) + (y < 0) * (u > 0) + (v == 2) + (chance.random() < 0.15)) % 3]
        cells = [*("?" if chance.random() < 0.08 else cell for cell in (x, y, u, v)), label]
        sparse = "{" + ",".join(f"{i} {cell}" for i, cell in enumerate(cells) if cell) + "}"
        row = sparse if seed % 2 else ",".join(map(str, cells))
        rows.append(f"{row},{{{chance.choice([0.5, 1, 1, 3])}}}\n")
    kinds = {"x": "real", "y": "real", "u": "{0,1,2}", "v": "{0,1,2,3,4,5}", "class": "{a,b,c}"}
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    (folder / f"{seed}.arff").write_text(f"@relation r\n{header}@data\n{''.join(rows)}")
    return folder / f"{seed}.arff"


@pytest.mark.parametrize(
    ("flags", "options"),
    [("", {}), ("-U", {"prune": False}), ("-C 0.05 -M 7", {"confidence": 0.05, "min_leaf": 7})],
)
def test_j48_with_options_weights_and_sparse_rows(tmp_path, flags, options):
    assert_same_as_j48([_generated(tmp_path, seed) for seed in range(8)], flags, **options)


def test_id3_where_no_gains_tie_or_vanish():
    files = [SAMPLES / "weather.arff", SAMPLES / "contact-lenses.arff"]
    for file, (branches, _) in zip(files, weka("Id3", "", files), strict=True):
        assert list(branches_of(treexml.build(file, algorithm="id3").tree, "null")) == branches
