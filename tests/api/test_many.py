"""Building many tables at once, from Python and from the command line."""

import gzip
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path

import pytest

import treexml
from tests.helpers import SAMPLES, cli, succeed
from treexml.runtime import jobs

NAMES = ["contact-lenses", "weather", "weather-numeric"]
PROCESSES = Path("/proc")
BROKEN = "@attribute a {p}\n@data\nq\n"
# Like Windows, this has no fork. Like many a user's script, it has no test for __main__.
SCRIPT = """
import os, sys
import treexml
from treexml.runtime import jobs

os.fork, jobs.core_count = None, lambda: 3
print(len(treexml.build_many(sys.argv[1], sys.argv[2])), any(os.times()[2:4]) or os.name == "nt")
"""


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr(jobs, "core_count", lambda: 1)


@pytest.fixture
def tables(tmp_path):
    (folder := tmp_path / "tables").mkdir()
    for name in NAMES:
        shutil.copy(SAMPLES / f"{name}.arff", folder)
    return folder


@pytest.fixture
def models(tmp_path):
    return tmp_path / "models"


@pytest.fixture
def slow_tables(tmp_path):
    """In plain Python, these take long enough for the workers to start."""
    (folder := tmp_path / "slow").mkdir()
    for number in range(12):
        shutil.copy(SAMPLES / "loans.arff", folder / f"{number}.arff")
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("flags", [[], ["--plain"], ["--algorithm", "id3", "--max-depth", "1"]])
def test_each_model_has_the_bytes_of_one_built_alone(tables, models, flags):
    done = cli("build", tables, "-o", f"{models}/", *flags)
    alone = {f"{n}.xml": cli("build", tables / f"{n}.arff", *flags).stdout.encode() for n in NAMES}
    assert contents(models) == alone
    assert "Saved 3 models" in done.stderr


@pytest.mark.slow
def test_workers_give_the_same_bytes_and_never_run_the_users_script(slow_tables, models, tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    env = os.environ | {"TREEXML_COMPILE": "never"}
    assert succeed(sys.executable, script, slow_tables, models, env=env) == "12 True\n"
    assert set(contents(models).values()) == {treexml.build(SAMPLES / "loans.arff").to_xml()}


def test_the_results_describe_each_model(tables, models):
    built = treexml.build_many(tables, models, folds=3, seed=2)
    assert [os.path.basename(one.model_file) for one in built] == [
        "contact-lenses.xml",
        "weather-numeric.xml",
        "weather.xml",
    ]
    for one in built:
        model = treexml.load(one.model_file)
        assert (one.leaves, one.depth) == (model.n_leaves, model.depth)
        assert one.on_training == model.evaluate(one.file).accuracy
        assert one.cross_validated == treexml.cross_validate(one.file, folds=3, seed=2).accuracy


def test_a_bad_table_stops_no_other_and_leaves_its_old_model(tables, models):
    (tables / "broken.arff").write_text(BROKEN)
    models.mkdir()
    (models / "broken.xml").write_text("precious")
    done = cli("build", tables, tables / "absent.csv", "-o", models, status=1)
    assert "broken.arff:3: " in done.stderr
    assert "absent.csv" in done.stderr
    assert contents(models).keys() == {f"{name}.xml" for name in [*NAMES, "broken"]}
    assert (models / "broken.xml").read_text() == "precious"
    with pytest.raises(treexml.TablesError) as raised:
        treexml.build_many(tables, models)
    assert [error.line for error in raised.value.errors] == [3]
    assert len(raised.value.result) == 3


def test_an_error_that_names_no_file_gets_the_tables_name(tables, models):
    done = cli("build", tables, "-o", models, "--target", "play", status=1)
    assert done.stderr.splitlines()[-1].startswith(f"{tables / 'contact-lenses.arff'}:")


@pytest.mark.parametrize("name", ["weather.csv", "WEATHER.tsv", "weather.arff.gz"])
def test_two_tables_with_one_name_are_refused_before_any_work(tables, models, name):
    (tables / name).write_text("a,b\n1,2\n")
    assert "would both be" in cli("build", tables, "-o", models, status=1).stderr
    assert not models.exists()


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_no_input_is_overwritten(tables, models, link):
    models.mkdir()
    link(tables / "contact-lenses.arff", models / "weather.xml")
    before = contents(tables)
    assert "also an input" in cli("build", tables, "-o", models, status=1).stderr
    assert (contents(tables), os.listdir(models)) == (before, ["weather.xml"])


def test_models_may_lie_beside_their_tables_and_be_built_again(tables):
    for _ in range(2):
        assert "Warning" not in cli("build", tables, "-o", tables).stderr
    assert len(os.listdir(tables)) == 6


def test_a_folder_offers_its_tables_and_names_what_it_passes_over(tables, models):
    (tables / "zipped.arff.gz").write_bytes(gzip.compress((tables / "weather.arff").read_bytes()))
    for name in ("notes.md", ".hidden.csv", "~$lock.xlsx"):
        (tables / name).write_text("no table")
    with pytest.warns(treexml.TreeXMLWarning, match=r"passed over 'notes\.md';"):
        treexml.build_many(tables, models)
    assert contents(models).keys() == {f"{name}.xml" for name in [*NAMES, "zipped"]}


def test_python_gets_each_tables_warnings_once_with_its_name(tables, models):
    rows = (f"{i},{'ab'[i % 2]},{'yn'[i % 2]}\n" for i in range(1, 11))
    (path := tables / "numbered.csv").write_text("id,x,class\n" + "".join(rows))
    with warnings.catch_warnings(record=True) as alone:
        warnings.simplefilter("always")
        treexml.build(path)
    with pytest.warns(treexml.TreeXMLWarning) as together:
        treexml.build_many(tables, models)
    wanted = [f"{path}: {str(one.message).removeprefix(f'{path}: ')}" for one in alone]
    assert [str(one.message) for one in together] == wanted != []
    assert {one.filename for one in together} == {__file__}
    assert f"Warning: {path}: left out id" in cli("build", tables, "-o", models).stderr


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ([], "-o models/"),
        (["-o", "one.xml"], "-o models/"),
        (["-o", "models/", "--holdout", 30], "--holdout is for one model"),
        (["-o", "models/", "--max-leaves", 0], "--max-leaves must be"),
        (["-o", "models/", "--cv", 1], "2 or more"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(tables, tmp_path, flags, advice):
    assert advice in cli("build", tables, *flags, cwd=tmp_path, status=2).stderr
    assert os.listdir(tmp_path) == ["tables"]


def status(process, field):
    """One word of what Linux says about a process, or "" if it has ended."""
    with suppress(OSError):
        return re.search(rf"{field}:\s*(\S+)", (process / "status").read_text())[1]
    return ""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="looks for the workers in /proc")
def test_ctrl_c_leaves_only_whole_models_and_no_worker(slow_tables, models):
    command = [sys.executable, "-m", "treexml", "build", slow_tables, "-o", models]
    env = os.environ | {"TREEXML_COMPILE": "never"}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE) as process:
        while len(list(models.glob("*.xml"))) < 3 and process.poll() is None:
            time.sleep(0.01)
        children = [p for p in PROCESSES.glob("[0-9]*") if status(p, "PPid") == str(process.pid)]
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (128 + signal.SIGINT, b"")
    deadline = time.monotonic() + 30
    while any(status(child, "State") not in ("", "Z") for child in children):
        assert time.monotonic() < deadline
    assert set(contents(models).values()) == {treexml.build(SAMPLES / "loans.arff").to_xml()}
    assert len(contents(models)) < 12
