"""Our trees and folds beside those of a live Weka 3.9. Id3 and the samples are Debian's Weka's."""

import json
import random
import re

import numpy as np
import pytest

import treexml
from tests import needs
from tests.helpers import JAVA, SAMPLES, succeed
from treexml.learn.folds import weka_folds, weka_holdout
from treexml.tree import ThresholdSplit

pytestmark = pytest.mark.slow

# Left out is glass.arff, since J48 takes numbers closer than 1e-5 as equal and we do not.
WEKA_SAMPLES = [
    *("breast-cancer", "contact-lenses", "credit-g", "diabetes", "ionosphere", "iris", "labor"),
    *("segment-challenge", "soybean", "supermarket", "unbalanced", "vote", "weather.numeric"),
]


def java(jar=None):
    return needs.program("java"), "-cp", jar or needs.path("WEKA_JAR")


def sample(name):
    return needs.path("WEKA_SAMPLES", "/usr/share/doc/weka/examples") / f"{name}.arff"


def weka(classifier, options, files, jar=None):
    """For each file: the branches as Weka prints them, and the probabilities of its rows."""
    command = [*java(jar), JAVA / "WekaReport.java"]
    output = succeed(*command, f"weka.classifiers.trees.{classifier}", options, *files)
    for report in output.split("=== end")[:-1]:
        tree, rows = report.split("=== rows")
        lines = re.findall(
            r"(?m)^((?:\| +)*)(.+?) (=|!=|<=|>) (.*?)(?:: (.*?)(?: \([\d./E]+\))?)?$", tree
        )
        branches = [
            (
                bars.count("|"),
                name,
                sign,
                value if sign in ("=", "!=") else pytest.approx(float(value), abs=2e-6),
                label,
            )
            for bars, name, sign, value, label in lines
        ]
        yield branches, list(map(json.loads, rows.strip().splitlines()))


def branches_of(tree, empty=None):
    is_binary = "binary" in tree.about.settings
    for node, parent in list(enumerate(tree.parents))[1:]:
        split, branch = tree.splits[parent], tree.children[parent].index(node)
        attribute = tree.attributes[split.attribute]
        if isinstance(split, ThresholdSplit):
            test = ("<=", ">")[branch], split.threshold
        elif is_binary:
            test = ("=", "!=")[branch], attribute.values[split.groups[0][0]]
        else:
            test = "=", attribute.values[split.groups[branch][0]]
        label = "" if tree.children[node] else tree.classes[tree.decisions[node]]
        label = label if tree.weights[node] else empty or label
        yield tree.depths[node] - 1, attribute.name, *test, label


def assert_same_as_j48(files, flags="", **options):
    for file, (branches, probabilities) in zip(files, weka("J48", flags, files), strict=True):
        data = treexml.read(file)
        model = treexml.build(data, **options)
        assert list(branches_of(model.tree)) == branches, file.name
        found = model.predict_proba(data, engine="batch")
        np.testing.assert_allclose(found, probabilities, atol=1e-6, err_msg=file.name)


def test_j48_on_wekas_samples():
    assert_same_as_j48([sample(name) for name in WEKA_SAMPLES])


@pytest.mark.parametrize(
    "flags", ["-C 0.1 -M 5", "-U", "-U -O", "-O", "-B", "-S", "-A", "-J", "-C 0.4 -M 1 -B -A -J -S"]
)
def test_each_option_of_j48(tmp_path, flags):
    files = [sample(name) for name in ("breast-cancer", "credit-g", "labor", "soybean", "vote")]
    assert_same_as_j48([*files, _generated(tmp_path, 1)], flags, j48=flags)


def _generated(folder, seed):
    """Weighted rows with missing values, as sparse ARFF for every second seed.

    No weight is above 1: J48 will not cut a few heavy rows, and we do.
    """
    chance, rows = random.Random(seed), []
    for _ in range(300):
        x, y = (chance.choice([0, round(chance.gauss(0, 40))]) for _ in "xy")
        u, v = chance.randrange(3), chance.randrange(5)
        label = "abc"[((x > 10) + (y < 0) * (u > 0) + (v == 2) + (chance.random() < 0.15)) % 3]
        cells = [*("?" if chance.random() < 0.08 else cell for cell in (x, y, u, v)), label]
        sparse = "{" + ",".join(f"{i} {cell}" for i, cell in enumerate(cells) if cell) + "}"
        row = sparse if seed % 2 else ",".join(map(str, cells))
        rows.append(f"{row},{{{chance.choice([0.25, 0.5, 1, 1])}}}\n")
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
    jar = needs.path("WEKA_ID3_JAR", "/usr/share/java/weka.jar")
    for file, (branches, _) in zip(files, weka("Id3", "", files, jar), strict=True):
        assert list(branches_of(treexml.build(file, algorithm="id3").tree, "null")) == branches


def held_out_by_weka(folder, target, n_rows, *flags):
    """The training rows, and the numbers of the rows in each set that Weka tests on."""
    chance, file = random.Random(n_rows), folder / "numbered.arff"
    rows = "".join(f"{row},{chance.choice([0.5, 1, 1, 2, 3])}\n" for row in range(n_rows))
    file.write_text(f"@relation r\n@attribute row real\n@attribute y {target}\n@data\n{rows}")
    output = succeed(*java(), "weka.classifiers.rules.ZeroR", "-t", file, "-p", 1, *flags)
    sets = []
    for position, row in re.findall(r"(?m)^ *(\d+) .*\((\d+)\)$", output):
        if position == "1":
            sets.append(set())
        sets[-1].add(int(row))
    return treexml.prepare(file, only=["row"]), sets


@pytest.mark.parametrize(
    ("target", "n_rows", "n_folds", "seed"),
    [("{0.5,1,2,3}", 203, 10, 1), ("{0.5,1,2,3}", 64, 7, -123456), ("real", 203, 10, 42)],
)
def test_the_folds_are_wekas(tmp_path, target, n_rows, n_folds, seed):
    training, wanted = held_out_by_weka(tmp_path, target, n_rows, "-x", n_folds, "-s", seed)
    fold_of = weka_folds(training, n_folds, seed)
    assert [set(np.flatnonzero(fold_of == fold)) for fold in range(n_folds)] == wanted


@pytest.mark.parametrize(("n_rows", "percent", "seed"), [(203, 34, 1), (50, 25, 7)])
def test_the_held_out_rows_are_wekas(tmp_path, n_rows, percent, seed):
    flags = "-split-percentage", 100 - percent, "-s", seed
    _, wanted = held_out_by_weka(tmp_path, "{0.5,1,2,3}", n_rows, *flags)
    assert [set(np.flatnonzero(weka_holdout(n_rows, percent, seed)))] == wanted
