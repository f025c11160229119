"""What holds for every algorithm, and what sets id3 and c45 apart."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treexml
from tests.helpers import SAMPLES, cli, read_text
from tests.tables import tables

ALGORITHMS = ["c45", "id3", "compact"]
LOANS = treexml.read(SAMPLES / "loans.arff")
any_algorithm = st.sampled_from(ALGORITHMS)


def shape(model):
    tree = model.tree
    return (
        tree.parents,
        tree.old_labels,
        {node: test[:3] for node, test in tree.old_conditions.items()},
    )


def build(text, algorithm="c45", **options):
    return treexml.build(read_text(text, "data.csv"), algorithm=algorithm, **options)


@given(tables(), any_algorithm, st.integers(0, 999))
def test_row_order_does_not_change_the_tree(table, algorithm, seed):
    shuffled = table._replace(rows=random.Random(seed).sample(table.rows, len(table.rows)))
    first, second = (treexml.build(t.read(), algorithm=algorithm) for t in (table, shuffled))
    assert shape(first) == shape(second)


@given(
    tables(numbers=st.integers(-999, 999)), any_algorithm, st.sampled_from([1e-9, 0.1, 2.54, 1e12])
)
def test_the_unit_of_a_column_does_not_change_the_tree(table, algorithm, unit):
    rows = [[cell * unit if isinstance(cell, int) else cell for cell in row] for row in table.rows]
    first, second = (
        treexml.build(t.read(), algorithm=algorithm) for t in (table, table._replace(rows=rows))
    )
    assert shape(first) == shape(second)


@given(tables(), any_algorithm)
def test_sparse_and_dense_rows_give_one_tree(table, algorithm):
    first, second = (
        treexml.build(read_text(t), algorithm=algorithm) for t in (table.dense(), table.sparse())
    )
    assert shape(first) == shape(second)


@given(tables(), any_algorithm)
def test_no_row_is_lost(table, algorithm):
    assert treexml.build(table.read(), algorithm=algorithm).tree.weights[0] == pytest.approx(
        len(table.rows)
    )


@given(tables(), any_algorithm)
def test_compiled_and_plain_loops_give_the_same_bytes(table, algorithm):
    found = []
    for mode in ("never", "always"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TREEXML_COMPILE", mode)
            model = treexml.build(table.read(), algorithm=algorithm)
            found.append(
                (model.to_xml(), model.predict_proba(table.read(), engine="batch").tolist())
            )
    assert found[0] == found[1]


@pytest.mark.parametrize("mode", ["never", "always"])
def test_the_sample_model_is_what_its_data_gives(mode, monkeypatch):
    monkeypatch.setenv("TREEXML_COMPILE", mode)
    assert cli("build", SAMPLES / "loans.arff").stdout == (SAMPLES / "loans.xml").read_text()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_depth_and_leaf_limits(algorithm):
    assert [treexml.build(LOANS, algorithm=algorithm, max_depth=d).depth for d in (0, 2)] == [0, 2]
    tree = treexml.build(LOANS, algorithm=algorithm, min_leaf=60).tree
    assert len(tree) > 1
    for children in filter(None, tree.children):
        assert sorted(tree.weights[list(children)])[-2] >= 60


@pytest.mark.parametrize("algorithm", ["c45", "compact"])
def test_pruning_makes_the_tree_smaller(algorithm):
    pruned, grown = (treexml.build(LOANS, algorithm=algorithm, prune=p) for p in (True, False))
    assert pruned.n_leaves < grown.n_leaves


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("low", [1e-300, 1e-7, 1.0, -1e308, 1.7e308])
def test_any_two_numbers_can_be_told_apart(algorithm, low):
    high = math.nextafter(low, math.inf)
    model = build("x,c\n" + f"{low},a\n{high},b\n" * 6, algorithm)
    assert model.predict([{"x": low}, {"x": high}]) == ["a", "b"]


def test_id3_learns_xor_where_c45_sees_no_gain():
    xor = "a,b,c\n" + "f,f,n\nf,t,y\nt,f,y\nt,t,n\n" * 2
    assert (build(xor, "id3").n_leaves, build(xor).n_leaves) == (4, 1)


def test_the_majority_decides_when_attributes_run_out():
    model = build("a,c\np,n\np,y\np,y\nq,n\n", "id3")
    assert model.predict_proba([{"a": "p"}]).tolist() == [pytest.approx([1 / 3, 2 / 3])]


def test_the_first_attribute_wins_a_tie():
    assert build("a,b,c\n" + "p,p,y\nq,q,n\n" * 2, "id3").importance == {"a": 1}


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "cart"},
        {"max_depth": -1},
        {"min_leaf": 0},
        {"confidence": 0.9},
        {"min_leaf": math.nan},
    ],
)
def test_a_bad_setting_is_refused(options):
    with pytest.raises(treexml.OptionError):
        treexml.build(LOANS, **options)
