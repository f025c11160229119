"""Small things that many tests use."""

import io
import subprocess
import sys
from pathlib import Path

import treexml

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


def cli(*arguments, status=0, **options):
    done = run(sys.executable, "-m", "treexml", *arguments, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done
