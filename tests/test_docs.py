"""The commands and code in the docs run, and print what the docs show after them."""

import os
import re
import shutil
import sys
import sysconfig

import pytest

import treexml
from tests import needs
from tests.helpers import ROOT, SAMPLES, succeed

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```\n(?:```text\n(.*?)```)?", re.DOTALL)
PROGRAMS = re.compile(r"(?m)(?:^|&& |\| )(dot|git|java|javac|node|sqlite3|xmllint|xsltproc) ")


@pytest.fixture
def shell(tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "samples")
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    env = os.environ | {"PATH": path, "SPARK_LOCAL_IP": "127.0.0.1"}
    runners = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}
    return lambda language, code: succeed(*runners[language], code, cwd=tmp_path, env=env)


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.parent != ROOT and EXAMPLE.search(text_of(page))],
    ids=lambda page: page.stem,
)
def test_a_pages_examples(page, shell):
    for language, code, shown in EXAMPLE.findall(text_of(page)):
        for program in PROGRAMS.findall(code):
            needs.program(program)
        if "pyspark" in code or "pypmml" in code:
            needs.program("java")
        for package in re.findall(r"pyspark|pypmml", code):
            needs.package(package)
        assert shown in shell(language, code).replace("\r", "")


def test_the_readmes_first_command(shell):
    """.ci/run runs it whole. Here the environment at hand stands in for a new one."""
    command = EXAMPLE.search(text_of("README.md"))[2]
    own_part = command[command.index(".venv/bin/treexml") :].replace(".venv/bin/", "")
    assert shell("sh", own_part).splitlines()[1] == "Mon,sunny,70,FALSE,yes,"


@pytest.mark.parametrize(("page", "plain"), [("README.md", True), ("docs/format.md", False)])
def test_the_weather_tree_is_shown_as_it_is_saved(page, plain):
    shown = re.search(r"```xml\n(.*?)```", text_of(page), re.DOTALL)[1]
    saved = treexml.build(SAMPLES / "weather-numeric.arff").to_xml(plain=plain)
    assert saved.decode().endswith(shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
