"""Installed outside the checkout, the package has all that it needs."""

import os
import shutil
import sys

import pytest

from tests import needs
from tests.helpers import ROOT, SAMPLES, succeed

PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]


def from_wheel(source):
    succeed(*PIP, "wheel", *OFFLINE, "-w", source.parent, source)
    return next(source.parent.glob("*.whl"))


def from_git(source):
    git = [needs.program("git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        succeed(*git, *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("package", [from_wheel, from_git])
def test_an_install_builds_validates_predicts_and_exports(package, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))
    succeed(*PIP, "install", *OFFLINE, "--target", site, package(source))
    shutil.rmtree(source)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}

    def treexml(*arguments):
        return succeed(site / "bin" / "treexml", *arguments, **options)

    assert str(site) in succeed(sys.executable, "-c", "import treexml; print(treexml)", **options)
    assert (site / "treexml" / "py.typed").exists()
    treexml("build", SAMPLES / "weather.arff", "-o", "m.xml")
    assert treexml("validate", "m.xml") == "m.xml: valid\n"
    assert "/root/" in treexml("predict", "m.xml", SAMPLES / "weather.arff", "--proba", "--explain")
    for form in ("html", "sql", "xslt"):
        assert "overcast" in treexml("export", "m.xml", "--to", form)
