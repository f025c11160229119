import os
import shutil
import sys

import pytest

import treexml
from tests.helpers import ROOT, SAMPLES, run
from treexml.learn import subtrees
from treexml.runtime import cores, jit


def test_a_job_that_outruns_its_budget_starts_again_unharmed(monkeypatch):
    real_run = jit.run

    def underestimating(title, steps, function, *arguments):
        return real_run(title, 1, function, *arguments)

    monkeypatch.setattr(jit, "run", underestimating)
    monkeypatch.setattr(jit, "is_long", lambda steps: False)
    monkeypatch.setattr(jit, "PLAIN_STEPS", 1000)
    monkeypatch.setattr(jit, "_loaded", {})
    monkeypatch.setattr(jit, "_plain_steps_taken", {})
    assert treexml.build(SAMPLES / "loans.arff").to_xml() == (SAMPLES / "loans.xml").read_bytes()
    run_both_ways = jit._loaded.keys() & jit._plain_steps_taken.keys()
    assert {"grow", "prune"} <= {job[0].__name__ for job in run_both_ways}


@pytest.mark.parametrize("algorithm", ["c45", "id3", "compact"])
@pytest.mark.parametrize("n_threads", [1, 4])
def test_threads_give_the_bytes_that_one_call_does(algorithm, n_threads, monkeypatch):
    data = treexml.read(SAMPLES / "loans.arff")
    wanted = treexml.build(data, algorithm=algorithm, max_depth=8).to_xml()
    monkeypatch.setattr(jit, "is_long", lambda steps: True)
    monkeypatch.setattr(subtrees, "_LEAST_CELLS", 0)
    monkeypatch.setattr(cores, "count", lambda: n_threads)
    assert treexml.build(data, algorithm=algorithm, max_depth=8).to_xml() == wanted


def test_a_read_only_install_caches_in_the_users_folder_or_nowhere(tmp_path):
    for folder in ("treexml", "schemas"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=lambda *_: ["__pycache__"])
    # A file in the folder's place stops even the superuser.
    (tmp_path / "treexml" / "predict" / "__pycache__").touch()
    (tmp_path / "blocked").touch()

    def announces(home):
        env = {key: value for key, value in os.environ.items() if "CACHE" not in key}
        env |= {"HOME": str(tmp_path / home), "TREEXML_COMPILE": "always"}
        arguments = ["predict", SAMPLES / "loans.xml", SAMPLES / "loans.arff"]
        done = run(sys.executable, "-m", "treexml", *arguments, cwd=tmp_path, env=env)
        assert done.stdout.count("\n") == 1001, done.stderr
        return "Compiling" in done.stderr

    assert [announces(home) for home in ("home", "home", "blocked")] == [True, False, True]
