"""What the report says, and what it keeps to itself."""

import hashlib
import pickle
import re
import tracemalloc
from dataclasses import replace

import lxml.html
import numpy as np
import pytest
from sklearn import metrics

import treexml
from tests.analyse.report.helpers import judged, made_up, number, page_of, records, table
from tests.helpers import SAMPLES, cli, load_text, read_text
from treexml.tree import MissingRule


def opening(page):
    return " ".join(paragraph.text_content() for paragraph in page.find_class("opening"))


def test_the_opening_gives_the_score_its_margin_the_baseline_and_the_method():
    evaluation = treexml.cross_validate(
        records(made_up(200, "two")), folds=2, only=["x"], max_depth=1
    )
    text, (low, high) = opening(page_of(evaluation)), evaluation.intervals["accuracy"]
    assert "predicts whether “t” is “bad”" in text
    assert (
        f"right for {evaluation.accuracy:.1%} of held-out rows (95% interval {low:.1%} to"
        f" {high:.1%}), against {evaluation.baseline:.1%} for always answering “good”."
        " The tree does better"
    ) in text
    assert "each of 200 rows was held out" in text


@pytest.mark.parametrize("target", ["two", "number"])
def test_a_tree_of_noise_is_not_said_to_do_better(target):
    rows = records(made_up(40, target))
    evaluation = treexml.cross_validate(rows, folds=2, only=["noise"], prune=False, max_depth=2)
    assert re.search("does worse|small enough to be chance", opening(page_of(evaluation)))


def test_each_warning_stands_in_the_opening():
    rows = records({"id": np.arange(1, 101)} | made_up(100, "two"))
    with pytest.warns(treexml.TreeXMLWarning) as given:
        evaluation = treexml.cross_validate(rows, folds=2, max_depth=0)
    shown = [item.text_content() for item in page_of(evaluation).xpath("//header//li")]
    assert shown == [f"Warning: {warning.message}" for warning in given]


def test_only_rows_that_are_known_to_be_new_are_called_held_out():
    rows = records(made_up(100, "two"))

    def sources(evaluation):
        headings = page_of(evaluation).xpath("//h2[span]")
        return {heading.text.strip(): heading[0].text for heading in headings}

    folded = sources(treexml.cross_validate(rows, folds=2, max_depth=0))
    assert folded["The tree"] == "training rows"
    assert folded["How good the answers are"] == "held-out rows"
    assert not any(
        "held" in text for text in sources(treexml.build(rows, max_depth=0).evaluate(rows)).values()
    )


def test_a_holdout_is_not_called_held_out_for_a_tree_of_all_the_rows():
    rows = records(made_up(100, "two"))
    rest, held_out = treexml.holdout(rows, 30)
    assert "were held out" in treexml.build(rest, max_depth=1).evaluate(held_out).report()
    model = treexml.build(rows, max_depth=1)
    with pytest.warns(treexml.TreeXMLWarning, match="learnt from these rows too"):
        assert "were held out" not in model.evaluate(held_out).report()


def test_the_cut_offs_and_their_costs_equal_scikit_learns():
    model, new, evaluation = judged("two", cost_of_bad=4)
    chances = model.predict_proba(records(new))[:, model.classes.index("bad")]
    _, *cut, _, own = rows = table(page_of(evaluation), "Cut-offs")
    assert len(cut) >= 2
    flags = [chances > 1, *(chances >= number(row["Chance"]) for row in cut), chances >= 0]
    flags.append(np.array(model.predict(records(new))) == "bad")
    for row, flagged in zip(rows, flags, strict=True):
        matrix = metrics.confusion_matrix(new["t"] == "bad", flagged, sample_weight=new["w"])
        (_, false_alarms), (misses, hits) = matrix
        shown = [number(row[name]) for name in ("Rows flagged", "Caught", "False alarms")]
        assert shown == [hits + false_alarms, hits, false_alarms]
        cost = (4 * misses + false_alarms) / matrix.sum()
        assert number(row["Cost per row"]) == pytest.approx(cost, abs=5e-4)
    assert own["Cost per row"] == f"{evaluation.mean_cost:.3f}"


def test_many_classes_get_their_matrix_their_areas_and_cut_offs_for_doubt():
    model, new, evaluation = judged("many")
    page, weights = page_of(evaluation), new["w"]
    answers, chances = np.array(model.predict(records(new))), model.predict_proba(records(new))
    matrix = metrics.confusion_matrix(
        new["t"], answers, labels=model.classes, sample_weight=weights
    )
    shown = [[number(row[c]) for c in model.classes] for row in table(page, "Confusion matrix")]
    assert shown == matrix.tolist()
    for label, column in zip(model.classes, chances.T, strict=True):
        area = metrics.roc_auc_score(new["t"] == label, column, sample_weight=weights)
        assert f"{label}, AUC {area:.3f}" in page.text_content()
    _, *rows = table(page, "Cut-offs")
    assert rows
    for row in rows:
        rest = 1 - chances.max(axis=1) < number(row["Chance of error"]) - 1e-9
        accuracy = metrics.accuracy_score(new["t"], answers, sample_weight=weights * rest)
        assert row["Accuracy of the rest"] == f"{accuracy:.1%}"


@pytest.mark.parametrize("target", ["two", "number"])
def test_the_leaf_table_has_the_pictures_numbers_and_the_new_rows_figures(target):
    model, new, evaluation = judged(target)
    page, leaf_of = page_of(evaluation), np.array([e.leaf for e in model.explain(records(new))])
    rows = table(page, "Leaves")
    assert [row["Leaf"] for row in rows] == [str(n + 1) for n in range(model.n_leaves)]
    values = new["t"] == "bad" if target == "two" else new["t"]
    for row in rows:
        weights = new["w"] * (leaf_of == int(row["Leaf"]))
        assert f"leaf {row['Leaf']}" in page.find_class("tree")[0].text_content()
        assert number(row["Rows"]) == weights.sum()
        observed = np.average(values, weights=weights)
        assert number(row["Observed"]) == pytest.approx(observed, abs=5e-4, rel=1e-3)
        if target == "number":
            promised = np.full(len(values), number(row["Promised"]))
            rmse = metrics.root_mean_squared_error(values, promised, sample_weight=weights)
            assert number(row["RMSE"]) == pytest.approx(rmse, rel=5e-3)


@pytest.mark.parametrize("weight", [1, 40])
def test_a_leaf_with_one_training_row_is_not_shown(weight):
    header = "@attribute job {clerk,nurse,cook,judge}\n@attribute ill {no,yes}\n@data\n"
    rows = "clerk,no\n" * 20 + "nurse,yes\n" * 20 + "cook,no\n" * 9 + f"judge,yes,{{{weight}}}\n"
    evaluation = treexml.cross_validate(
        read_text(header + rows), algorithm="id3", folds=2, group=False
    )
    assert len(evaluation.tree.leaves) == 4
    assert "job = nurse" in (report := evaluation.report())
    assert "judge" not in report
    assert "cook" not in report  # Or the judge would be what is left of the totals.


@pytest.mark.parametrize("rare", [[7777], [7777, 7779]], ids=["one row", "two numbers"])
def test_a_leaf_that_few_new_rows_reach_can_be_neither_read_nor_worked_out(rare):
    rows = [{"x": x, "t": 10.0 * x} for x in (0.5, 1.5, 2.5) * 20]
    model = treexml.build(rows, task="regression", group=False)
    new = [{"x": 0.5 + (t > 5), "t": t} for t in range(10)] + [{"x": 2.5, "t": t} for t in rare]
    page = page_of(model.evaluate(new))
    assert [row["Leaf"] for row in table(page, "Leaves")] == ["1"]
    assert not re.search("7,?77", page.text_content())


def test_a_leaf_that_holds_one_persons_visits_is_not_shown():
    jobs = ["clerk"] * 8 + ["nurse"] * 6 + ["cook"] * 3 + ["judge"]
    rows = [
        {"person": f"p{i}", "job": job, "ill": "no" if job == "clerk" else "yes"}
        for i, job in enumerate(jobs)
    ] * 6
    grouped = treexml.cross_validate(rows, algorithm="id3", folds=2, group="person")
    assert "job = nurse" in grouped.report()
    assert "job = judge" not in grouped.report()
    model = treexml.build(rows, algorithm="id3", only=["job"], group=False)
    for group, jobs_listed in ((None, 4), ("person", 2)):
        assert len(table(page_of(model.evaluate(rows, group=group)), "Leaves")) == jobs_listed


def test_the_charts_and_the_leaves_follow_one_class_whichever_is_rarer_in_the_new_rows():
    model, new, _ = judged("two")
    rows = [row for row in records(new) if row["x"] > 0.6]
    assert np.mean([row["t"] == "bad" for row in rows]) > 0.5
    text = page_of(model.evaluate(rows)).text_content()
    assert "rate of “bad”" in text
    assert "chance of “bad”" in text


def test_rows_that_stop_at_a_split_get_a_line():
    model = treexml.build(SAMPLES / "weather.arff", algorithm="id3", only=["outlook"])
    model = treexml.Model(replace(model.tree, missing=MissingRule.STOP))
    new = [{"outlook": outlook, "play": "yes"} for outlook in ["sunny"] * 3 + [None] * 4]
    rows = table(page_of(model.evaluate(new)), "Leaves")
    assert [row["Rows"] for row in rows] == ["4", "3"]


def test_a_tree_of_sixteen_leaves_is_drawn_whole():
    rows = records(made_up(400, "number"))
    model = treexml.build(rows, max_leaves=16, min_leaf=10, prune=False)
    picture = page_of(model.evaluate(rows)).find_class("landscape")[0].text_content()
    assert all(f"leaf {n}" in picture for n in range(1, 17))


def test_a_warning_stands_once_and_no_folder_is_named(tmp_path):
    treexml.convert(records(made_up(30, "two")), path := tmp_path / "new.csv")
    evaluation = judged("two")[0].evaluate(path)
    evaluation.method, evaluation.warnings = f"Test on {path}", (f"{path}:3: odd",) * 2
    page = page_of(evaluation)
    assert [item.text_content() for item in page.xpath("//header//li")] == [
        "Warning: new.csv:3: odd"
    ]
    assert str(tmp_path) not in page.text_content()


def test_a_test_files_report_has_the_training_rows_checksum_and_stability(tmp_path):
    train, test, model = (tmp_path / name for name in ("train.csv", "test.csv", "tree.xml"))
    for seed, path in enumerate((train, test)):
        treexml.convert(records(made_up(40, "two", seed)), path)
    built = treexml.build(training := treexml.prepare(train), max_depth=1)
    built.save(model)
    cli("evaluate", model, test, "-o", tmp_path / "r.html")
    reports = {
        train: built.evaluate(test).report(training),
        model: (tmp_path / "r.html").read_text("utf-8"),
    }
    for source, report in reports.items():
        assert all(hashlib.sha256(p.read_bytes()).hexdigest() in report for p in (source, test))
        assert "held-out" not in report
    assert "was learnt 20 times" in reports[train]


@pytest.mark.slow
def test_a_large_files_columns_are_not_kept_but_read_again(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "wide.csv"
    cells = random.random((100_000, 20))
    header = ",".join([*(f"x{i}" for i in range(20)), "t"])
    np.savetxt(path, np.c_[cells, cells.sum(axis=1)], "%.4f", ",", header=header, comments="")
    model = treexml.build(treexml.read(path).take(range(500)), prune=False)
    wanted = model.evaluate(path, leaves=True).leaves
    tracemalloc.start()
    evaluation = model.evaluate(path)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < cells.nbytes / 2
    assert pickle.loads(pickle.dumps(evaluation)).leaf_table == wanted
    evaluation = model.evaluate(path)
    path.write_text(header)
    with pytest.raises(treexml.DataError, match="has changed"):
        evaluation.report()


def test_a_numbers_unit_is_kept():
    text = "x,price\n" + "".join(f"{x % 2},${100 + 50 * (x % 2) + x}\n" for x in range(20))
    data = read_text(text, "prices.csv")
    page = page_of(treexml.build(data, max_depth=1).evaluate(data))
    assert [row["Observed"] for row in table(page, "Leaves")] == ["$109", "$160"]
    assert "predicted price ($)" in page.text_content()


def test_a_handful_of_rows_is_refused():
    model, new, _ = judged("two")
    with pytest.raises(treexml.DataError, match="at least 5 rows"):
        model.evaluate(records(new)[:4]).report()


def test_users_text_stays_text():
    texts = ["<script>alert(1)</script>", '"><img src=x>', "{{ 7 * 7 }} & </svg>"]
    rows = [{texts[0]: texts[i % 3], texts[1]: texts[i % 3 > 0]} for i in range(30)]
    report = treexml.cross_validate(rows, folds=2, group=False).report()
    page = lxml.html.fromstring(str(report))
    assert not page.xpath("//script|//img|//*[@src or @href]")
    assert all(text in page.text_content() for text in texts)
    frame = lxml.html.fromstring(report._repr_html_())
    assert (frame.tag, frame.get("srcdoc")) == ("iframe", report)


def test_the_report_says_how_to_repeat_the_run_and_repeats_to_the_byte(tmp_path):
    data = SAMPLES / "weather.arff"
    for name in ("a.html", "b.html"):
        cli("cv", data, "--folds", 3, "--max-depth", 1, "-o", tmp_path / name)
    text = (tmp_path / "a.html").read_text("utf-8")
    assert text == (tmp_path / "b.html").read_text("utf-8")
    checksum = hashlib.sha256(data.read_bytes()).hexdigest()
    for fact in ("weather.arff", checksum, "--max-depth 1", treexml.__version__):
        assert fact in text
    assert str(SAMPLES) not in text


def test_later_rows_are_shown_by_period(tmp_path):
    rows = records({"day": np.arange(200) // 5} | made_up(200, "two"))
    evaluation = treexml.cross_validate(rows, folds=3, by_time="day", only=["x"], max_depth=1)
    evaluation.report().save(tmp_path / "r.html")
    page = lxml.html.fromstring((tmp_path / "r.html").read_text("utf-8"))
    shown = [(row["From"], row["Accuracy"]) for row in table(page, "Over time")]
    assert shown == [(p.first, f"{p.scores['accuracy']:.1%}") for p in evaluation.periods]
    assert table(page, "Over time")[0]["AUC"] == f"{evaluation.periods[0].scores['auc']:.3f}"
    assert "only from earlier rows" in opening(page)


ODD_CASES = {
    "one class": ("two", lambda new: np.full(600, "good")),
    "only the rare class": ("two", lambda new: np.full(600, "bad")),
    "a new class": ("two", lambda new: np.where(new["x"] < 0.1, "other", new["t"])),
    "very many classes": (
        "many",
        lambda new: np.where(new["x"] < 0.3, new["y"].astype(str), new["t"]),
    ),
    "a constant": ("number", lambda new: np.full(600, 5.5)),
    "huge numbers": ("number", lambda new: new["t"] * 1e100),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("target", "change"), ODD_CASES.values(), ids=ODD_CASES)
def test_odd_rows_give_a_report_without_broken_figures(target, change):
    model, new, _ = judged(target)
    report = model.evaluate(records(new | {"t": change(new)})).report()
    assert "<svg" in report
    assert not re.search(r"\b(nan|inf|None)\b", report)


def test_a_bare_tree_is_shown_whole():
    model = load_text(treexml.build(SAMPLES / "weather.arff").to_xml(plain=True))
    assert len(table(page_of(model.evaluate(SAMPLES / "weather.arff")), "Leaves")) == 5


@pytest.mark.slow
def test_thousands_of_leaves_make_a_small_file():
    rows = records(made_up(20_000, "number"))
    evaluation = treexml.cross_validate(rows, folds=2, prune=False)
    assert len(evaluation.tree.leaves) > 3000
    assert len(evaluation.report().encode()) < 200_000
