"""The source code exports, beyond the cases that every export shares."""

from dataclasses import replace
from datetime import date, time, timedelta

import numpy as np
import pytest

import treexml
from tests.export.cases import AWKWARD, CASES, Case
from tests.export.engines import mark_slow
from tests.export.engines.code import ALONE, javac, python_module
from tests.export.test_contract import assert_agrees
from tests.helpers import SAMPLES, cli
from treexml import limits
from treexml.data.attribute import Attribute
from treexml.tree import ROOT, About, SubsetSplit, ThresholdSplit, TreeBuilder

TARGET = Attribute("class", "nominal", ("a", "b", "c"))
BREAKS_OUT = '*/ \\u000a " \\u0022 """ \n \r \u2028 \\ ${x} \0 \u202e 😀 \\'


def chain(attributes, tests, target=TARGET, note=""):
    """Each test is an attribute and a threshold, whose low branch is a leaf."""
    builder, node = TreeBuilder([*attributes, target], len(attributes)), ROOT
    one_row_of = np.eye(len(target.values))
    for level, test in enumerate(tests):
        leaf, node = builder.split(node, ThresholdSplit(*test))
        builder.leaf(leaf, counts=one_row_of[level % len(one_row_of)])
        if note:
            builder.note(leaf, note)
    builder.leaf(node, counts=one_row_of[-1])
    return treexml.Model(builder.build(About(note=note)))


def names_and_notes():
    names = [
        *AWKWARD,
        "class_",
        "if",
        "None",
        "let",
        "String",
        "row",
        "walk",
        "weight0",
        "subtree1",
    ]
    names += [
        "Subtree1",
        "_subtree1",
        "missing",
        "share",
        "a_b",
        "a-b",
        "a_b_2",
        "2nd",
        "größe",
        "ﬁ",
    ]
    names += ["fi", "__proto__", "constructor", "NaN", "undefined", "Double", "Map", BREAKS_OUT]
    attributes = [Attribute(name, "numeric") for name in names]
    target = replace(TARGET, name=BREAKS_OUT + "?", values=(BREAKS_OUT, "b", "c"))
    model = chain(attributes, [(index, 0) for index in range(len(names))], target, BREAKS_OUT)
    return Case(model, [dict.fromkeys(names, 1.0) | {name: 0.0} for name in names])


def deepest():
    model = chain([Attribute("x", "numeric")], [(0, t) for t in range(limits.DEPTH.maximum)])
    return Case(model, [{"x": x} for x in (0.0, 1000.0, 1e9, None)])


def many_columns():
    names = [f"pixel {index}" for index in range(2000)]
    model = chain([Attribute(name, "numeric") for name in names], [(i, 0) for i in range(2000)])
    return Case(model, [dict.fromkeys(names, value) for value in (0.0, 1.0, None)])


def many_labels():
    """A group and a label too long for a Java constant, and more branches than a method holds."""
    labels = (*(f"post code {index}" for index in range(12_000)), "a,b;c" * 20_000)
    builder = TreeBuilder([Attribute("v", "nominal", labels), TARGET], 1)
    groups = (tuple(range(9000)), *((code,) for code in range(9000, len(labels))))
    for index, leaf in enumerate(builder.split(ROOT, SubsetSplit(0, groups))):
        builder.leaf(leaf, counts=np.eye(3)[index % 3])
    records = [{"v": v} for v in (labels[8999], *labels[-3:], "other")]
    return Case(treexml.Model(builder.build()), records)


def many_classes():
    """More costs than a Java method holds, and more numbers than its class."""
    chance, n_classes = np.random.default_rng(0), 300
    target = replace(TARGET, values=tuple(f"k{index}" for index in range(n_classes)))
    costs = chance.integers(1, 9, (n_classes, n_classes)) * (1 - np.eye(n_classes))
    builder, node = TreeBuilder([Attribute("x", "numeric"), target], 1, costs=costs), ROOT
    for threshold in range(120):
        leaf, node = builder.split(node, ThresholdSplit(0, threshold))
        builder.leaf(leaf, counts=chance.random(n_classes))
    builder.leaf(node, counts=chance.random(n_classes))
    return Case(treexml.Model(builder.build()), [{"x": x} for x in (0.0, 60.0, 500.0, None)])


@pytest.mark.parametrize("engine", mark_slow(ALONE))
def test_no_name_or_note_breaks_the_code(engine):
    case = names_and_notes()
    assert_agrees(case, engine(case))


@pytest.mark.slow
@pytest.mark.parametrize("make", [deepest, many_columns, many_labels, many_classes])
@pytest.mark.parametrize("engine", ALONE)
def test_no_limit_of_the_language_is_in_the_way(engine, make):
    case = make()
    assert_agrees(case, engine(case))


@pytest.mark.parametrize(
    ("language", "lines"),
    [
        ("python", ['    if outlook == "sunny" or', "        if humidity <= 75 or"]),
        ("javascript", ['  if (outlook === "sunny" ||', "    if (humidity <= 75 ||"]),
        ("java", ['        if ("sunny".equals(outlook) ||', "            if (humidity <= 75 ||"]),
    ],
)
def test_the_ifs_nest_as_the_tree_does_in_the_names_of_the_data(language, lines):
    text = treexml.build(SAMPLES / "weather-numeric.arff").export(language)
    assert all(f"\n{line}" in text for line in lines)


def test_notes_become_comments():
    text = CASES["stated_probabilities_and_notes"]().model.export("python")
    assert '# Note: "a remark"' in text
    assert '# Note: "overridden"' in text


@pytest.mark.parametrize(
    ("label_type", "texts", "wanted"),
    [("integer", ("0", "7"), [0, 7]), ("boolean", ("FALSE", "TRUE"), [False, True])],
)
@pytest.mark.parametrize("engine", mark_slow(ALONE[:2]))
def test_classes_keep_their_type_in_python_and_javascript(engine, label_type, texts, wanted):
    target = Attribute("class", "nominal", texts, label_type=label_type)
    model = chain([Attribute("x", "numeric")], [(0, 0)], target)
    found = [row[0] for row in engine(Case(model, [{"x": 0}, {"x": 1}]))]
    assert list(map(repr, found)) == list(map(repr, wanted))


@pytest.mark.parametrize(
    ("attribute", "threshold", "low", "high"),
    [
        (Attribute("x", "numeric"), 0.1, np.float32(0.1), np.float64(0.1000000001)),
        (Attribute("x", "numeric"), 0.5, np.False_, np.int8(1)),
        (Attribute("x", "date"), 0, date(1970, 1, 1), np.datetime64("1970-01-01T00:01")),
        (Attribute("x", "numeric", notation="clock"), 60, time(0, 1), 61),
        (Attribute("x", "numeric", unit="seconds"), 60, timedelta(0, 60), timedelta(0, 61)),
    ],
)
def test_python_takes_the_usual_types(attribute, threshold, low, high):
    predict = python_module(chain([attribute], [(0, threshold)]))["predict"]
    assert [predict({"x": low}), predict({"x": high})] == ["a", "c"]


@pytest.mark.slow
def test_java_reads_a_float_as_its_shortest_decimal():
    model = chain([Attribute("x", "numeric")], [(0, 0.1)])
    case = Case(model, [{"x": np.float32(0.1)}, {"x": np.float32(0.1000001)}])
    assert_agrees(case, javac(case))


@pytest.mark.parametrize("engine", mark_slow(ALONE))
def test_a_record_without_a_tested_column_is_refused(engine):
    model = chain([Attribute("x", "numeric")], [(0, 0)])
    assert [row[0] for row in engine(Case(model, [{"x": 1.0}, {"y": 1.0}]))] == ["c", None]


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        (["my-tree", "2nd", "Bäume", ""], "that must start with a letter"),
        (["class", "record"], "Java reserves that word"),
        (["List", "String", "Walk", "Subtree2"], "the generated code uses another class"),
    ],
)
def test_a_name_that_the_java_class_cannot_have_is_refused_with_the_reason(names, reason):
    for name in names:
        with pytest.raises(treexml.OptionError, match=f"name of the class, because {reason}"):
            CASES["single_leaf"]().model.export("java", class_name=name)


@pytest.mark.parametrize("name", ["A", "Z", "Infinity", "TARGET"])
def test_a_word_from_a_comment_string_or_constant_may_name_the_java_class(name):
    assert f"class {name} {{" in CASES["single_leaf"]().model.export("java", class_name=name)


@pytest.mark.slow
def test_the_java_class_is_named_after_its_file(tmp_path):
    cli("export", SAMPLES / "loans.xml", "-o", tmp_path / "Loans.java")
    assert "public final class Loans {" in (tmp_path / "Loans.java").read_text()
