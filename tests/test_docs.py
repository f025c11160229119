"""The commands and code in the docs run, and print what the docs show after them."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest

import treexml
from tests import needs
from tests.helpers import ROOT, SAMPLES

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```\n(?:```text\n(.*?)```)?", re.DOTALL)
PROGRAMS = re.compile(r"(?m)(?:^|&& |\| )(dot|git|java|javac|node|sqlite3|xmllint|xsltproc) ")
JAVA_PACKAGES = re.compile(r"pyspark|pypmml")
# Left out of the quick run, to keep it within ten seconds.
SLOW_PAGES = {
    *("api", "cli", "comparing", "evidence", "exports", "importing", "other-programs"),
    *("risk-model", "steering"),
}


@pytest.fixture
def shell(tmp_path):
    """Run an example beside a copy of the samples, and return what a terminal would show."""
    shutil.copytree(SAMPLES, tmp_path / "samples")
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    env = os.environ | {"PATH": path, "SPARK_LOCAL_IP": "127.0.0.1"}
    runners = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}

    def run(language, code):
        done = subprocess.run(
            [*runners[language], code],
            cwd=tmp_path,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert done.returncode == 0, code + done.stdout
        return done.stdout

    return run


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def needs_another_program(code):
    return bool(PROGRAMS.search(code) or JAVA_PACKAGES.search(code))


def example_runs():
    """Each page's quick examples, and a slow run of the whole page if those leave any out."""
    for page in MANUAL:
        examples = EXAMPLE.findall(text_of(page))
        quick = [example for example in examples if not needs_another_program(example[1])]
        if page.stem in SLOW_PAGES:
            quick = []
        if quick:
            yield pytest.param(quick, id=page.stem)
        if quick != examples:
            yield pytest.param(examples, id=f"{page.stem}-whole", marks=pytest.mark.slow)


@pytest.mark.parametrize("examples", list(example_runs()))
def test_a_pages_examples(examples, shell):
    """The output shown is an excerpt, in which a line "..." stands for a gap."""
    for language, code, shown in examples:
        for program in PROGRAMS.findall(code):
            needs.program(program)
        for package in JAVA_PACKAGES.findall(code):
            needs.program("java")
            needs.package(package)
        printed = shell(language, code)
        for excerpt in re.split(r"(?m)^\.\.\.\n", shown):
            assert excerpt in printed
            printed = printed[printed.index(excerpt) + len(excerpt) :]


def test_the_readmes_first_command(shell):
    """.ci/run runs it whole. Here the environment at hand stands in for a new one."""
    command = EXAMPLE.search(text_of("README.md"))[2]
    own_part = command[command.index(".venv/bin/treexml") :].replace(".venv/bin/", "")
    assert "Mon,sunny,70,FALSE,yes," in shell("sh", own_part).splitlines()


@pytest.mark.parametrize(("page", "plain"), [("README.md", True), ("docs/format.md", False)])
def test_the_weather_tree_is_shown_as_it_is_saved(page, plain):
    shown = re.search(r"```xml\n(.*?)```", text_of(page), re.DOTALL)[1]
    saved = treexml.build(SAMPLES / "weather-numeric.arff").to_xml(plain=plain)
    assert saved.decode().endswith(shown)


def anchors_of(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", text_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*sorted(ROOT.glob("*.md")), *MANUAL], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)
