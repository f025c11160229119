import random
import warnings

import pytest

import treexml
from tests.helpers import named, read_text


def table(**columns):
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return named("\n".join([",".join(columns), *rows]), "data.csv")


def features(training):
    attributes = enumerate(training.data.attributes)
    return [a.name for index, a in attributes if a.is_testable and index != training.target]


def target_of(source, *arguments, **options):
    training = treexml.prepare(source, *arguments, **options)
    return training.data.attributes[training.target]


def test_a_coded_target_is_a_class_and_rows_without_one_are_left_out():
    data = read_text("@attribute x real\n@attribute c integer\n@data\n1,2\n2,0\n3,1\n4,?\n")
    with pytest.warns(treexml.TreeXMLWarning, match="left out 1 row without"):
        training = treexml.prepare(data)
    assert (training.data.attributes[1].values, len(training.data)) == (("0", "1", "2"), 3)


@pytest.mark.parametrize(
    ("cells", "task", "kind"),
    [
        ([0, 1, 2, 3] * 5, None, "nominal"),
        ([0, 1, 2, 3] * 5, "regression", "numeric"),
        ([0.5, 1, 2, 3] * 5, None, "numeric"),
        ([0.5, 1, 2, 3] * 5, "classification", "nominal"),
        (range(0, 60, 3), None, "numeric"),
        (range(20), "regression", "numeric"),
    ],
)
def test_a_numeric_target_is_a_class_or_a_quantity(cells, task, kind):
    assert target_of(table(x="ab" * 10, y=cells), task=task).kind == kind


def test_the_report_says_that_it_is_a_regression():
    lines = treexml.prepare(table(x="ab", y=[0.5, 2]), ignore="x").report()
    assert lines == [
        "Read 2 rows from data.csv",
        "Target: y (a number, so this is a regression)",
        "Left out: x (ignored)",
    ]


@pytest.mark.parametrize(
    ("cells", "task", "problem"),
    [
        (range(1, 21), None, "the target 'y' is a row number; .*target="),
        ([f"n{n}" for n in range(20)], None, "the target 'y' differs in too many rows"),
        ([f"n{n}" for n in range(20)], "classification", "differs in too many rows"),
        (["2024-01-31", "2024-02-01"] * 10, None, "holds dates"),
        ("?" * 20, None, "has no values"),
        ("pq" * 10, "regression", "a regression needs numbers, but 'p'"),
        ([1.5, "inf"] * 10, None, "is infinite"),
    ],
)
def test_a_target_that_cannot_be_learnt_is_refused(cells, task, problem):
    with pytest.raises(treexml.DataError, match=rf"^data\.csv:\d: .*{problem}"):
        treexml.prepare(table(x=[1, 2] * 10, y=cells), task=task)


@pytest.mark.parametrize(
    ("cells", "label_type", "labels"),
    [
        ([10, 9], "integer", ("9", "10")),
        (["TRUE", "FALSE"], "boolean", ("FALSE", "TRUE")),
        ([f"{n:02}" for n in range(20)], None, tuple(f"{n:02}" for n in range(20))),
        (["8:00", "16:30"], None, ("08:00", "16:30")),
    ],
)
def test_classes_remember_what_they_were(cells, label_type, labels):
    training = treexml.prepare(table(x=["true"] * 3 * len(cells), y=cells * 3))
    feature, target = training.data.attributes
    assert (target.label_type, target.values, feature.label_type) == (label_type, labels, None)


@pytest.mark.parametrize(
    ("target", "name"), [("first", "a"), ("LAST", "c"), ("2", "1"), (3, "c"), ("1", "1")]
)
def test_the_target_may_be_a_position_that_no_column_is_named(target, name):
    assert target_of(table(**{"a": "pq", "1": "rs", "c": "tu"}), target).name == name


def test_an_unknown_target_gets_a_suggestion():
    with pytest.raises(treexml.DataError, match="did you mean 'colour'"):
        treexml.prepare(table(colour="rgrg", c="abab"), "color")


def test_a_constant_target_is_pointed_out():
    with pytest.warns(treexml.TreeXMLWarning, match="'remark' is always 'k'.*target="):
        treexml.prepare(table(c="abab", remark="kkkk"))


@pytest.mark.parametrize(
    ("name", "cells", "reason", "keeper"),
    [
        ("X", range(1, 21), "a row number", "numeric"),
        ("n", random.Random(0).sample(range(20), 20), "a row number", "numeric"),
        ("OrderId", range(100, 300, 10), "an identifier", "numeric"),
        ("rownames", range(1, 41, 2), "an identifier", "numeric"),
        ("Unnamed: 0.1", range(1, 41, 2), "an identifier", "numeric"),
        ("who", [f"n{n}" for n in range(20)], "an identifier or free text", "nominal"),
    ],
)
def test_a_column_that_is_left_out_is_named_with_the_way_to_keep_it(name, cells, reason, keeper):
    columns = {name: cells, "x": "pq" * 10, "c": "ab" * 10}
    message = rf"^left out {name} \({reason}\); to keep it, pass {keeper}='{name}'$"
    with pytest.warns(treexml.TreeXMLWarning, match=message):
        assert features(treexml.prepare(table(**columns))) == ["x"]
    with warnings.catch_warnings(action="error"):
        assert features(treexml.prepare(table(**columns), **{keeper: name})) == [name, "x"]


@pytest.mark.parametrize(
    "columns",
    [
        {"n": range(20), "c": "ab" * 10},
        {"n": range(7), "x": "p" * 7, "c": "abababa"},
        {"n": range(2, 22), "x": "p" * 20, "c": "ab" * 10},
        {"n": [f"{hour:02}" for hour in (*range(24), 3, 15)], "x": "p" * 26, "c": "ab" * 13},
    ],
    ids=["the only attribute", "a short table", "from 2", "padded hours"],
)
def test_what_is_no_row_number_is_used(columns):
    assert "n" in features(treexml.prepare(table(**columns)))


def test_what_arff_declares_is_used():
    names = ",".join(f"n{n}" for n in range(20))
    rows = "".join(f"{n},n{n},{'ab'[n % 2]}\n" for n in range(20))
    header = f"@attribute id real\n@attribute name {{{names}}}\n@attribute c {{a,b}}\n@data\n"
    assert features(treexml.prepare(read_text(header + rows))) == ["id", "name"]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"ignore": ["a,b"]}, ["d,e"]),
        ({"ignore": "d,e"}, ["a", "b"]),
        ({"only": ["b", "d,e"]}, ["b", "d,e"]),
        ({"only": "a,b", "ignore": ["B"]}, ["a"]),
    ],
)
def test_columns_are_chosen_by_lists_of_names(options, kept):
    source = named('a,b,"d,e",c\np,q,r,y\np,q,r,n\n', "data.csv")
    assert features(treexml.prepare(source, **options)) == kept


def test_the_cells_of_an_unused_column_need_no_meaning():
    columns = {"price": ["$1", "$2", "$3"], "x": "pqp", "c": "aba"}
    assert features(treexml.prepare(table(**columns), only=["x"])) == ["x"]
    assert [a.name for a in treexml.read(table(**columns), only=["c"]).attributes] == ["c"]


@pytest.mark.parametrize(("cells", "weights"), [([3, 0, 1], [3, 0, 1]), ([0.5, 0, 1], [1, 0, 2])])
def test_weights_count_as_rows_unless_they_average_below_one(cells, weights):
    training = treexml.prepare(table(x="pqp", c="aba", n=cells), weight="n")
    assert (training.data.weights.tolist(), training.target) == (weights, 1)
    assert features(training) == ["x"]


@pytest.mark.parametrize("cell", [-1, "", "inf"])
def test_a_weight_must_be_a_number_of_rows(cell):
    with pytest.raises(treexml.DataError, match=r"^data\.csv:3: the weight in 'n'"):
        treexml.prepare(table(n=[1, cell], c="ab"), weight="n")


@pytest.mark.parametrize("other", ["Gold", "gold.", "ｇold"])
def test_labels_that_look_alike_are_pointed_out(other):
    with pytest.warns(treexml.TreeXMLWarning, match="in 'x' count as two values"):
        treexml.prepare(table(x=["gold", other], c="ab"))


def test_one_column_is_nothing_to_learn_from():
    with pytest.raises(treexml.DataError, match=r"only one column \('a:c'\).*delimiter="):
        treexml.build(read_text("a:c\n" + "p:y\nq:n\n" * 4, "data.csv"))


def test_shuffled_rows_give_the_same_model_file():
    rows = ["sun,TRUE,yes\n", "rain,false,no\n", "fog,true,no\n", "Fog 10,False,maybe\n"] * 4
    files = (named("sky,on,c\n" + "".join(order), "t.csv") for order in (rows, rows[::-1]))
    first, second = (treexml.build(file).to_xml() for file in files)
    assert first == second


def test_prepared_rows_serve_as_data_and_as_records_but_take_no_more_options():
    training = treexml.prepare(table(x="pq" * 5 + "p", c="ab" * 5 + "?"))
    assert training.is_labelled.tolist() == [True] * 10 + [False]
    assert treexml.build(training).evaluate(training).accuracy == 1
    for options in ({"target": "x"}, {"ignore": ["x"]}, {"missing": ["p"]}):
        with pytest.raises(treexml.OptionError, match="prepared already"):
            treexml.build(training, **options)


def test_a_target_whose_square_would_overflow_is_refused():
    with pytest.raises(treexml.DataError, match="'y' is infinite here, or past 1e100"):
        treexml.prepare(table(x="pq" * 10, y=[1.5, 1e300] * 10))


@pytest.mark.parametrize(
    ("cells", "kind", "advice"),
    [
        ([10 + n * n // 400 for n in range(100)] + [50], "numeric", "task='classification'"),
        ([n % 26 + 1 for n in range(104)], "nominal", "task='regression'"),
        ([3] + [4, 5, 5, 5, 6, 6, 7] * 14 + [9], "nominal", "task='regression'"),
    ],
    ids=["a quantity", "codes", "grades"],
)
def test_whole_numbers_are_taken_for_what_they_are_and_the_user_is_told(cells, kind, advice):
    training = treexml.prepare(table(x="p" * len(cells), y=cells))
    assert training.data.attributes[1].kind == kind
    assert advice in " ".join([*training.report(), *training.warnings])
