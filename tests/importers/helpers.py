"""What the importers' tests share."""

import io
import json
import re
import warnings

import pytest

import treexml
from tests import needs
from tests.helpers import JAVA, succeed


def imported(source, *arguments, **options):
    """Import a tree, then save and load it, which also validates it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", treexml.TreeXMLWarning)
        model = treexml.import_tree(source, *arguments, **options)
    return treexml.load(io.BytesIO(model.to_xml()))


def refusal(source, *arguments, **options):
    """Return the message with which an import is refused."""
    with pytest.raises(treexml.TreeXMLError) as caught:
        treexml.import_tree(source, *arguments, **options)
    return str(caught.value)


def weka_command(learner="J48"):
    """Return the command that starts Weka. Id3 is in Weka 3.6, but no longer in 3.9."""
    jar = needs.path("WEKA_ID3_JAR" if learner == "Id3" else "WEKA_JAR", "/usr/share/java/weka.jar")
    return [needs.program("java"), "--add-opens", "java.base/java.lang=ALL-UNNAMED", "-cp", jar]


def weka_sample(name):
    return needs.path("WEKA_SAMPLES", "/usr/share/doc/weka/examples") / f"{name}.arff"


def live_weka(learner, options, files):
    """Yield, for each file, the tree as Weka prints it and its answers for the rows."""
    report = JAVA / "WekaReport.java"
    output = succeed(
        *weka_command(learner), report, f"weka.classifiers.trees.{learner}", options, *files
    )
    for text, rows in re.findall(r"(?s)(.*?)\n=== rows\n(.*?)=== end\n", output):
        yield text, list(map(json.loads, rows.splitlines()))
