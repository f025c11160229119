"""When kernels are compiled, how that is cached, and that neither changes a result."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

import treexml
from tests.helpers import ROOT, SAMPLES, cli, run, succeed
from treexml.learn.engine import grow
from treexml.runtime import jit, jobs, machine_code

# This kernel is quick to compile, and holds a constant from another module.
SCRIPT = """
import sys
import numpy as np
from treexml.learn.engine.targets import ClassTarget
from treexml.runtime import jit, jobs

class Listener(jobs.Listener):
    notice = staticmethod(lambda message: print("once" if "only once" in message else "again"))

def is_impure(target, counts, meter):
    return target.is_impure(counts)

arguments = ClassTarget(np.zeros(1, np.int16), 2), np.array([5, 0.01])
with jobs.listening(Listener()):
    print(jit.run("", float(sys.argv[1]), is_impure, *arguments))
print("compiled" if "llvmlite" in sys.modules else "plain")
"""
# This one never looks at its meter, as if a single node were huge.
ENDLESS = """
import functools
from treexml.runtime import jit

def spin(meter):
    while meter[0] >= 0:
        meter[0] = meter[0] / 2 + 1

try:
    list(jit.run_many("", 1, spin, [()], functools.cache(lambda: print("running", flush=True))))
except KeyboardInterrupt:
    print("interrupted")
"""
# The estimate says that this job is no work at all, so it starts in plain Python.
UNDERESTIMATED = """
import sys
import treexml
from treexml.runtime import jit

jit.SECONDS_PER_STEP, jit.PYTHON_BUDGET, jit.FIRST_LOAD_SECONDS = 0, 1000, 1e-9
ran_as_python = set()
sys.setprofile(lambda frame, *_: ran_as_python.add(frame.f_code.co_name))
sys.stdout.write(treexml.build(sys.argv[1], algorithm="id3").to_xml().decode())
print("choose_split" in ran_as_python, "llvmlite" in sys.modules)
"""
# Every kernel of every learner runs. Numba must still work afterwards.
LOADED = """
import sys
import treexml
from treexml.runtime import jit

jit.LINKS_WITHOUT_NUMBA &= sys.argv[2] == "linker"
for options in [{}, {"algorithm": "id3"}, {"algorithm": "compact"}, {"target": "age"}]:
    print(treexml.build(sys.argv[1], max_depth=3, **options).to_xml())
print(treexml.compare(sys.argv[1], folds=2, repeats=1))
print("numba" in sys.modules, file=sys.stderr)
import numba
assert numba.njit(lambda n: [n])(3)[0] == 3
"""
ALWAYS = {"TREEXML_COMPILE": "always"}
FEW, SOME, MID_SIZED, MANY = 1e3, 3e5, 1e6, 1e12  # Steps.


@pytest.fixture
def job(tmp_path):
    """Run the script on a copy of the package, and give the words that it prints."""
    shutil.copytree(ROOT / "treexml", tmp_path / "treexml", ignore=lambda *_: ["__pycache__"])
    own = ("NUMBA", "TREEXML", "XDG_CACHE", "LOCALAPPDATA", "PYTHONPATH")
    env = {key: value for key, value in os.environ.items() if not key.startswith(own)}
    env |= {"HOME": str(tmp_path / "home"), "PYTHONDONTWRITEBYTECODE": "1"}

    def job(steps, **variables):
        done = run(sys.executable, "-c", SCRIPT, steps, cwd=tmp_path, env=env | variables)
        assert not done.stderr
        return done.stdout.split()

    return job


@pytest.mark.slow
def test_a_job_compiles_only_if_large_but_uses_the_cache_sooner(job):
    assert job(SOME) == ["True", "plain"]
    assert job(MANY) == ["once", "True", "compiled"]
    assert job(SOME) == ["True", "compiled"]
    assert job(FEW) == ["True", "plain"]


@pytest.mark.slow
def test_a_mid_sized_job_is_compiled_on_its_first_day(job):
    assert job(MID_SIZED) == ["once", "True", "compiled"]
    assert job(MID_SIZED) == ["True", "compiled"]


def test_jobs_that_are_not_compiled_leave_nothing_behind(job, tmp_path):
    before = set(tmp_path.rglob("*"))
    assert job(SOME) == ["True", "plain"]
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.slow
def test_the_cache_notices_a_constant_from_another_file(job, tmp_path):
    assert job(MANY) == ["once", "True", "compiled"]
    source = tmp_path / "treexml" / "learn" / "engine" / "arrays.py"
    source.write_text(source.read_text().replace("EQUAL = 1e-6", "EQUAL = 1e-1"))
    assert job(MANY) == ["once", "False", "compiled"]


@pytest.mark.slow
def test_a_damaged_cache_is_rebuilt(job, tmp_path):
    job(MANY)
    (file,) = tmp_path.rglob("*.kernel")
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    assert job(MANY) == ["once", "True", "compiled"]
    assert job(MANY) == ["True", "compiled"]


@pytest.mark.slow
def test_a_read_only_install_caches_in_the_users_folder_or_nowhere(job, tmp_path):
    # A file in the folder's place stops even the superuser.
    (tmp_path / "treexml" / "runtime" / "__pycache__").touch()
    (tmp_path / "blocked").touch()
    assert [job(MANY), job(MANY)] == [["once", "True", "compiled"], ["True", "compiled"]]
    nowhere = {"HOME": str(tmp_path / "blocked")}
    assert job(MID_SIZED, **nowhere) == ["True", "plain"]
    assert job(MANY, **nowhere) == ["again", "True", "compiled"]
    advised = nowhere | {"NUMBA_CACHE_DIR": str(tmp_path / "chosen")}
    assert job(MANY, **advised) == ["once", "True", "compiled"]
    assert job(MANY, **advised) == ["True", "compiled"]


def test_numbas_own_switch_is_obeyed(job):
    assert job(MANY, NUMBA_DISABLE_JIT="1", TREEXML_COMPILE="always") == ["True", "plain"]


@pytest.mark.slow
def test_numbas_configuration_is_left_alone():
    from numba.core import config, event

    from treexml.learn.engine.arrays import total

    def settings():
        return {name: value for name, value in vars(config).items() if name.isupper()}

    config.reload_config()
    before, during = settings(), []

    class Listener(event.Listener):
        on_start = on_end = staticmethod(lambda _: during.append(settings()))

    with event.install_listener("numba:compile", Listener()):
        assert machine_code.compile_kernel(total, (np.ones(3),), jit.allocates)[0](np.ones(3)) == 3
    assert during[0] == during[-1] == before


@pytest.mark.slow
def test_work_that_outgrows_plain_python_goes_on_compiled():
    wanted = cli("build", SAMPLES / "loans.arff", "--algorithm", "id3", env=os.environ | ALWAYS)
    done = succeed(sys.executable, "-c", UNDERESTIMATED, SAMPLES / "loans.arff")
    assert done == wanted.stdout + "True True\n"


@pytest.mark.slow
def test_cached_code_gives_the_same_results_whoever_loads_it():
    def results(loader, mode):
        env = os.environ | {"TREEXML_COMPILE": mode}
        done = run(
            sys.executable, "-Wignore", "-c", LOADED, SAMPLES / "loans.arff", loader, env=env
        )
        assert done.returncode == 0, done.stderr
        return done.stdout, done.stderr.strip() == "True"

    wanted, _ = results("linker", "never")
    assert results("numba", "always") == (wanted, True)  # This also fills the cache.
    assert results("linker", "always") == (wanted, not jit.LINKS_WITHOUT_NUMBA)
    assert results("numba", "always") == (wanted, True)


def test_growth_that_is_handed_back_unfinished_gives_the_same_tree(monkeypatch):
    wanted = treexml.build(SAMPLES / "weather-numeric.arff").to_xml()
    monkeypatch.setattr(jit, "PYTHON_BUDGET", 1)
    assert treexml.build(SAMPLES / "weather-numeric.arff").to_xml() == wanted


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["c45", "id3", "compact"])
@pytest.mark.parametrize("n_threads", [1, 4])
def test_threads_give_the_bytes_that_one_call_does(algorithm, n_threads, monkeypatch):
    monkeypatch.setenv("TREEXML_COMPILE", "always")
    data = treexml.read(SAMPLES / "loans.arff")
    wanted = treexml.build(data, algorithm=algorithm, max_depth=8).to_xml()
    monkeypatch.setattr(grow, "LEAST_CELLS", 0)
    monkeypatch.setattr(jobs, "core_count", lambda: n_threads)
    assert treexml.build(data, algorithm=algorithm, max_depth=8).to_xml() == wanted


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        jobs.map_in_order(lambda number: 1 / number, [1, 0, 2], in_threads=True)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.slow
def test_ctrl_c_is_taken_while_machine_code_runs_without_end(tmp_path):
    env = os.environ | {"TREEXML_COMPILE": "always", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", ENDLESS]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[0] == "interrupted\n"
        finally:
            process.kill()
    assert process.returncode == 0
