"""What holds for every algorithm, and what sets id3 and c45 apart."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treexml
from tests.helpers import SAMPLES, cli, read_text
from tests.tables import tables
from treexml.learn.cross_fit import fit_folds
from treexml.learn.fit import fit
from treexml.learn.settings import Settings
from treexml.tree import ThresholdSplit

ALGORITHMS = ["c45", "id3", "compact"]
LOANS = treexml.read(SAMPLES / "loans.arff")
FEW_LOANS = LOANS.take(range(60))
any_algorithm = st.sampled_from(ALGORITHMS)
quick = settings(max_examples=30)


def assert_same_tree(first, second, unit=1):
    """The same tests, counts and answers, where the second's numbers are `unit` times as large."""
    first, second = first.tree, second.tree
    scaled = {
        node: replace(split, threshold=split.threshold * unit)
        if isinstance(split, ThresholdSplit)
        else split
        for node, split in first.splits.items()
    }
    assert (first.parents, scaled) == (second.parents, second.splits)
    np.testing.assert_allclose(first.counts, second.counts, rtol=1e-8)
    np.testing.assert_allclose(first.answers, second.answers, atol=1e-8)
    assert first.decisions.tolist() == second.decisions.tolist()


def build(text, algorithm="c45", **options):
    return treexml.build(read_text(text, "data.csv"), algorithm=algorithm, **options)


@quick
@given(tables(), any_algorithm, st.integers(0, 999))
def test_row_order_does_not_change_the_tree(table, algorithm, seed):
    shuffled = table._replace(rows=random.Random(seed).sample(table.rows, len(table.rows)))
    first, second = (treexml.build(t.read(), algorithm=algorithm) for t in (table, shuffled))
    assert_same_tree(first, second)


@quick
@given(
    tables(numbers=st.integers(-999, 999)), any_algorithm, st.sampled_from([1e-9, 0.1, 2.54, 1e12])
)
def test_the_unit_of_a_column_does_not_change_the_tree(table, algorithm, unit):
    rows = [[cell * unit if isinstance(cell, int) else cell for cell in row] for row in table.rows]
    first, second = (
        treexml.build(t.read(), algorithm=algorithm) for t in (table, table._replace(rows=rows))
    )
    assert_same_tree(first, second, unit)


@quick
@given(tables(), any_algorithm)
def test_sparse_and_dense_rows_give_one_tree(table, algorithm):
    first, second = (
        treexml.build(read_text(t), algorithm=algorithm) for t in (table.dense(), table.sparse())
    )
    assert_same_tree(first, second)


@quick
@given(tables(), st.sampled_from(["c45", "id3"]), st.integers(2, 11))
def test_a_weight_counts_as_that_many_rows(table, algorithm, weight):
    data = table.read()
    weighted = treexml.build(replace(data, weights=data.weights * weight), algorithm=algorithm)
    repeated = treexml.build(table._replace(rows=table.rows * weight).read(), algorithm=algorithm)
    assert_same_tree(weighted, repeated)


def test_a_few_heavy_rows_are_split():
    rows = "".join(f"{x},{'ab'[x >= 20]},{{11}}\n" for x in range(40))
    data = read_text(f"@relation r\n@attribute x real\n@attribute c {{a,b}}\n@data\n{rows}")
    assert treexml.build(data).n_leaves == 2


@pytest.mark.parametrize("weight", [1, 0.001])
def test_id3_splits_no_less_than_one_rows_weight(weight):
    chance = random.Random(0)
    rows = (",".join([*chance.choices("ab??", k=8), chance.choice("yn")]) for _ in range(100))
    data = read_text("s,t,u,v,w,x,y,z,c\n" + "\n".join(rows), "data.csv")
    tree = treexml.build(replace(data, weights=data.weights * weight), algorithm="id3").tree
    assert weight * 0.999 <= tree.weights[list(tree.splits)].min() < weight * 1.5


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_fold_gets_the_tree_of_the_other_rows(algorithm):
    training, options = treexml.prepare(FEW_LOANS), Settings(algorithm, max_depth=3)
    fold_of = np.arange(len(FEW_LOANS)) % 3
    trees = list(fit_folds(training, options, fold_of))
    assert len(trees) == 3
    for fold, tree in enumerate(trees):
        wanted = fit(training.take(np.flatnonzero(fold_of != fold)), options)
        assert_same_tree(treexml.Model(tree), treexml.Model(wanted))


@quick
@given(tables(), any_algorithm)
def test_no_row_is_lost(table, algorithm):
    assert treexml.build(table.read(), algorithm=algorithm).tree.weights[0] == pytest.approx(
        len(table.rows)
    )


@pytest.mark.slow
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


@pytest.mark.parametrize("mode", ["never", pytest.param("always", marks=pytest.mark.slow)])
def test_the_sample_model_is_what_its_data_gives(mode, monkeypatch):
    monkeypatch.setenv("TREEXML_COMPILE", mode)
    assert cli("build", SAMPLES / "loans.arff").stdout == (SAMPLES / "loans.xml").read_text()


@pytest.mark.parametrize(
    "algorithm", ["c45", "id3", pytest.param("compact", marks=pytest.mark.slow)]
)
def test_depth_and_leaf_limits(algorithm):
    assert [treexml.build(LOANS, algorithm=algorithm, max_depth=d).depth for d in (0, 2)] == [0, 2]
    tree = treexml.build(LOANS, algorithm=algorithm, min_leaf=60).tree
    assert len(tree) > 1
    for children in filter(None, tree.children):
        assert sorted(tree.weights[list(children)])[-2] >= 60


@pytest.mark.parametrize("algorithm", ["c45", "compact"])
def test_pruning_makes_the_tree_smaller(algorithm):
    pruned, grown = (treexml.build(FEW_LOANS, algorithm=algorithm, prune=p) for p in (True, False))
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
    ("options", "message"),
    [
        ({"algorithm": "cart"}, "'cart' is not an algorithm; use c45, id3, compact"),
        ({"max_depth": -1}, "maximum depth must be a whole number, 0 or more"),
        ({"min_leaf": 0}, "minimum leaf size must be a number above 0"),
        ({"confidence": 0.9}, "confidence must be above 0 and at most 0.5"),
        ({"min_leaf": math.nan}, "minimum leaf size must be a number above 0"),
    ],
)
def test_a_bad_setting_is_refused(options, message):
    with pytest.raises(treexml.OptionError, match=message):
        treexml.build(LOANS, **options)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"j48": "-R -N 3"}, "'-R' .reduced-error pruning"),
        ({"j48": "-C 0.1 -Z"}, "'-Z'"),
        ({"j48": "-M"}, "a number after -M"),
        ({"j48": "-C 2"}, "at most 0.5"),
        ({"j48": "-U -C 0.1"}, "would do nothing"),
        ({"j48": "-M 3", "min_leaf": 4}, "only once"),
        ({"j48": "-B", "algorithm": "id3"}, "not of id3"),
    ],
)
def test_a_bad_j48_string_is_refused_by_name(options, named):
    with pytest.raises(treexml.OptionError, match=named):
        treexml.build(LOANS, **options)


def test_the_scheme_line_of_wekas_output_can_be_pasted():
    pasted = treexml.build(LOANS, algorithm="j48", j48="weka.classifiers.trees.J48 -C 0.1 -M 20")
    assert pasted.to_xml() == treexml.build(LOANS, confidence=0.1, min_leaf=20).to_xml()


@pytest.mark.parametrize("options", [{"algorithm": "c45"}, {"algorithm": "id3"}, {"j48": "-B"}])
def test_the_learners_of_classes_refuse_a_number(options):
    with pytest.raises(treexml.OptionError, match="needs classes"):
        treexml.build(LOANS, "debt ratio", **options)


def test_row_order_does_not_show_in_laplaces_probabilities():
    weighted = replace(FEW_LOANS, weights=np.random.RandomState(0).rand(len(FEW_LOANS)) * 3)
    backwards = weighted.take(range(len(FEW_LOANS))[::-1])
    assert treexml.build(weighted, j48="-A").to_xml() == treexml.build(backwards, j48="-A").to_xml()
