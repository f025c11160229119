"""Interpreters and compilers. A record that the code refuses gets the row `[None]`."""

import json
import tempfile
from pathlib import Path
from urllib.parse import quote_plus, unquote_plus

from tests import needs
from tests.export.cases import to_iso
from tests.helpers import JAVA, succeed

_NODE_SCRIPT = """
import { readFileSync } from "node:fs";
import * as tree from "./tree.mjs";

function row(record) {
  try {
    return [tree.predict(record), ...(tree.CLASSES ? tree.predictProba(record) : [])];
  } catch (error) {
    if (!/^(cannot read "|the record has no)/.test(error.message)) throw error;
    return [null];
  }
}
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf-8")).map(row)));
"""


def python_module(model):
    module = {}
    exec(model.export("python").encode(), module)
    return module


def python(case):
    module = python_module(case.model)

    def row(record):
        try:
            decision = module["predict"](record)
        except ValueError as error:
            if not str(error).startswith(("cannot read ", "the record has no")):
                raise
            return [None]
        return [decision, *(module["predict_proba"](record) if case.model.classes else [])]

    return list(map(row, case.records))


def node(case):
    records = [{name: to_iso(value) for name, value in r.items()} for r in case.records]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tree.mjs").write_text(case.model.export("javascript"), "utf-8")
        Path(folder, "score.mjs").write_text(_NODE_SCRIPT)
        output = succeed(needs.program("node"), "score.mjs", cwd=folder, input=json.dumps(records))
    return json.loads(output)


def javac(case):
    lines = "".join(f"{_java_line(record)}\n" for record in case.records)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "DecisionTree.java").write_text(case.model.export("java"), "ascii")
        strictly = ["--release", "11", "-Xlint:all,-options", "-Werror"]
        files = ["DecisionTree.java", JAVA / "Score.java"]
        succeed(needs.program("javac"), *strictly, "-d", ".", *files, cwd=folder)
        output = succeed(needs.program("java"), "-cp", ".", "Score", cwd=folder, input=lines)
    return list(map(_java_row, output.splitlines()))


def _java_line(record):
    return " ".join(
        f"{quote_plus(name)}={type(value).__name__}={quote_plus(str(to_iso(value)))}"
        for name, value in record.items()
    )


def _java_row(line):
    if not line:
        return [None]
    kind, decision, *probabilities = line.split(" ")
    if kind == "number":
        return [float(decision)]
    return [unquote_plus(decision), *map(float, probabilities)]


ALONE = [python, node, javac]
