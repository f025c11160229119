"""Small things that many tests use."""

import contextlib
import io
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

import treexml
import treexml.cli

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
JAVA = ROOT / "tests" / "java"


def named(content, name):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


def read_text(content, name="data.arff", **options):
    return treexml.read(named(content, name), **options)


def load_text(content):
    return treexml.load(named(content, "model.xml"))


def rows_of(data):
    return [list(row) for row in zip(*(data.column(a.name) for a in data.attributes), strict=True)]


def quote(text):
    """A text as an ARFF value."""
    escaped = (f"\\{ord(c):03o}" if c < " " or c in "\\'" else c for c in text)
    return f"'{''.join(escaped)}'"


def run(*command, **options):
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 600} | options
    return subprocess.run([str(part) for part in command], check=False, **options)


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def cli(*arguments, status=0, input="", cwd=".", **process_options):
    """Run a treexml command, check its exit status, and return its `stdout` and `stderr`.

    The command runs inside the test's own process, which saves starting Python. Any further
    option of `subprocess.run`, such as `env` or `timeout`, gives it a real process instead.
    """
    if process_options:
        command = [sys.executable, "-m", "treexml", *arguments]
        done = run(*command, input=input, cwd=cwd, **process_options)
    else:
        done = _run_in_this_process(list(map(str, arguments)), input, cwd)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


class _Pipe(io.BytesIO):
    name = "<stdin>"

    def seekable(self):
        return False


def _run_in_this_process(arguments, text, folder):
    stdin = io.TextIOWrapper(io.BufferedReader(_Pipe(text.encode())), "utf-8")
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace") for _ in range(2))
    with (
        contextlib.chdir(folder),
        mock.patch.multiple(sys, stdin=stdin, stdout=stdout, stderr=stderr),
        pytest.raises(SystemExit) as stopped,
    ):
        treexml.cli.run(arguments)
    stdout.seek(0)
    stderr.seek(0)
    return subprocess.CompletedProcess(arguments, stopped.value.code, stdout.read(), stderr.read())
