"""The options of `build`, `cv` and `evaluate` that judge a tree."""

import hashlib
import json

import pytest

import treexml
from tests.helpers import SAMPLES, cli

WEATHER = SAMPLES / "weather.arff"
TABLE = "site,week,x,c\n" + "".join(
    f"s{i % 8},{i // 6},{i % 5},{'ab'[i % 5 > 1 or i % 7 == 0]}\n" for i in range(60)
)


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    return tmp_path / "t.csv"


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        (["--group=site", "--repeats=2"], {"group": "site", "repeats": 2}),
        (["--no-group"], {"group": False}),
        (["--by-time=week", "--only=x"], {"by_time": "week", "only": ["x"]}),
    ],
)
def test_cv_gives_what_python_gives(table, flags, keywords):
    found = json.loads(cli("cv", table, "--folds=3", "--json", *flags).stdout)
    wanted = json.loads(json.dumps(treexml.cross_validate(table, folds=3, **keywords).to_dict()))
    assert len(found.pop("notes", ())) == len(wanted.pop("notes", ()))  # They spell options apart.
    assert found == wanted


def test_a_holdout_and_a_test_file_can_give_the_leaf_table(table):
    said = cli("build", table, "--holdout=30", "--by-time=week", "--test", table, "--leaves").stderr
    assert said.count("Each leaf's rate of a") == 2
    assert "Held out: the latest 30% by week, 18 rows" in said
    assert "The saved tree saw only 42 of the 60 rows" in said


def test_evaluate_allows_for_groups(table, tmp_path):
    treexml.build(table).save(tmp_path / "m.xml")
    printed = cli("evaluate", tmp_path / "m.xml", "-", "--group=site", input=TABLE).stdout
    assert "which groups of rows were sampled" in printed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--leaves"], "add --holdout 30"),
        (["--by-time=windy"], "add --holdout 30 or --cv 10"),
        (["--group=windy", "--no-group"], "contradict each other"),
        (["--report=r.pdf"], "end the name in .html"),
    ],
)
def test_build_refuses_options_that_cannot_work(flags, message):
    assert message in cli("build", WEATHER, *flags, status=2).stderr


def test_no_output_replaces_the_start(table, tmp_path):
    treexml.build(table).save(start := tmp_path / "start.xml")
    assert "also an input" in cli("build", table, "--start", start, "-o", start, status=1).stderr


def test_each_command_writes_a_report_that_says_how_to_repeat_it(table, tmp_path):
    cli("build", table, "-o", "m.xml", "--report=build.html", "--cost=a=2", cwd=tmp_path)
    assert "accuracy" in cli("cv", table, "-o", "cv.html", "--no-group", cwd=tmp_path).stdout
    cli("evaluate", "m.xml", table, "-o", "evaluate.html", "--missing=x", cwd=tmp_path)
    for name, flag in (("build", "--cost a=2"), ("cv", "--no-group"), ("evaluate", "--missing x")):
        page = (tmp_path / f"{name}.html").read_text("utf-8")
        assert flag in page
        assert hashlib.sha256(table.read_bytes()).hexdigest() in page
        assert str(tmp_path) not in page
