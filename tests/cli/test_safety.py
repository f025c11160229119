"""Failures, signals, pipes and terminals."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import pytest

import treexml
from tests.helpers import SAMPLES, cli, run

TREEXML = [sys.executable, "-m", "treexml"]
HEADER, ROW = b"outlook,humidity,windy\n", b"sunny,70,TRUE\n"
PIPES = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.mark.slow
def test_a_late_failure_leaves_the_old_output(weather, tmp_path):
    (tmp_path / "out.csv").write_text("precious")
    records = (HEADER + ROW * 400_000 + b"a,b,c,d\n").decode()
    done = cli("predict", weather, "-", "-o", tmp_path / "out.csv", input=records, status=1)
    assert done.stderr.splitlines()[-1].startswith("<stdin>:400002: ")
    assert (tmp_path / "out.csv").read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == ["out.csv", "weather.xml"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interruption_is_quiet_and_leaves_the_old_output(weather, tmp_path, number):
    (tmp_path / "out.csv").write_text("precious")
    command = [*TREEXML, "predict", weather, "-", "-o", tmp_path / "out.csv"]
    heed = partial(signal.signal, number, signal.SIG_DFL)  # The tests may run under nohup.
    with subprocess.Popen(command, preexec_fn=heed, **PIPES) as process:
        while len(os.listdir(tmp_path)) < 3 and process.poll() is None:  # Until it has a draft.
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (128 + number, b"")
    assert (tmp_path / "out.csv").read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == ["out.csv", "weather.xml"]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_output_that_is_an_input_is_refused_under_any_name(weather, tmp_path, link):
    before = weather.read_bytes()
    link(weather, tmp_path / "other")
    done = cli("predict", weather, SAMPLES / "new-days.csv", "-o", tmp_path / "other", status=1)
    assert "also an input" in done.stderr
    assert weather.read_bytes() == before


def test_a_closed_pipe_is_quiet(weather):
    command = [*TREEXML, "predict", weather, "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **PIPES) as process:
        process.stdout.close()
        process.stdin.write(HEADER + ROW)
        process.stdin.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")


@pytest.mark.slow
@pytest.mark.parametrize(("closing", "status"), [(">&-", 1), (">/dev/full", 1), ("2>&- <&-", 0)])
def test_a_closed_or_full_stream_gives_no_traceback(closing, status):
    done = run("bash", "-c", f'"$@" {closing}', "-", *TREEXML, "build", SAMPLES / "weather.arff")
    assert done.returncode == status
    if status:
        assert done.stderr.splitlines()[-1].startswith("standard output: ")
    else:
        assert done.stdout.startswith("<?xml")


def as_on_windows(preparation, *arguments, **options):
    program = f"import sys\n{preparation}\nfrom treexml.cli import main\nmain()"
    return run(sys.executable, "-c", program, *arguments, **options)


def test_wildcards_are_expanded_where_the_shell_does_not(weather):
    preparation = "import click.core, os, types; click.core.os = types.ModuleType('os')\n"
    preparation += "vars(click.core.os).update(vars(os), name='nt')"
    done = as_on_windows(preparation, "validate", "w*.xml", cwd=weather.parent)
    assert done.stdout == "weather.xml: valid\n"


def test_a_closed_pipe_is_quiet_when_it_is_reported_as_on_windows(weather):
    preparation = "import errno\ndef fail(_): raise OSError(errno.EINVAL, 'Invalid argument')\n"
    done = as_on_windows(preparation + "sys.stdout.buffer.write = fail", "show", weather)
    assert (done.returncode, done.stderr) == (141, "")


def on_a_terminal(*arguments, feed=lambda stdin: None):
    ours, theirs = pty.openpty()
    options = {"stdout": theirs, "stderr": theirs, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen([*TREEXML, *arguments], stdin=subprocess.PIPE, **options) as process:
        os.close(theirs)
        feed(process.stdin)
        process.stdin.close()
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert process.returncode == 0
    return shown


@pytest.mark.slow
def test_a_long_job_shows_a_bar_on_a_terminal(weather):
    def slowly(stdin):
        stdin.write(HEADER + ROW * 1_000_000)
        time.sleep(0.6)
        stdin.write(ROW)

    assert b"Predicting" in on_a_terminal("predict", weather, "-", "-o", os.devnull, feed=slowly)


def test_a_models_control_characters_are_escaped_on_a_terminal(tmp_path):
    treexml.build([{"x": "a", "c": "p\x9b"}]).save(tmp_path / "m.xml")
    assert b"p\\x9b" in on_a_terminal("export", tmp_path / "m.xml", "--to=sql")


@pytest.mark.slow
def test_control_characters_never_reach_a_terminal(tmp_path):
    data, model = tmp_path / "t.csv", tmp_path / "m.xml"
    data.write_text("a\x1b[2J,c\x9b\n" + "x\x1b[1m,p\x07\ny,q\n" * 3, encoding="utf-8")
    for arguments in (
        *(["build", data, "-o", model], ["info", data], ["gains", data], ["show", model]),
        *(["predict", model, data], ["evaluate", model, data], ["export", model, "--to=sql"]),
    ):
        assert not set(on_a_terminal(*arguments).decode()) & set("\x1b\x9b\x07"), arguments
