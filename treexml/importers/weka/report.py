"""Finding the tree in what Weka printed, and what the rest of a run's output says about it."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from treexml.errors import TreeXMLError

SIGN = re.compile(r" (<=|>=|!=|<|>|=)(?= )")

_HEADING = re.compile(r"(J48) (?:un)?pruned tree|(REPTree|Id3)")
_UNDERLINE = re.compile(r"-+|=+")
_SUBTREE = re.compile(r"Sub[tT]ree (\[S\d+\]):?")
_FOOTERS = ("Number of Leaves", "Size of the tree")
_SIZE = re.compile(r"Size of the tree\s*:\s*(\d{1,9})")
_CLASS_KEY = re.compile(r"\| +[a-z]+ = (.*)")  # Ends each row of a confusion matrix.
_ADVICE = "import a plain J48, Id3 or REPTree"
_LINEAR_MODELS = "this tree has regression models in its leaves, which a model cannot carry"
_NOT_CARRIED = {  # By the start of a line that Weka prints.
    "M5 pruned": _LINEAR_MODELS,
    "M5 unpruned": _LINEAR_MODELS,
    "Logistic model tree": _LINEAR_MODELS,
    "NBTree": "NBTree has naive Bayes models in its leaves, which a model cannot carry",
    "Decision Stump": "a DecisionStump's branch for missing values is not read",
    "RandomForest": "RandomForest is an ensemble, and a model is one tree",
    "RandomTree": "RandomTree does not print what its empty leaves answer",
    "FilteredClassifier using": "a FilteredClassifier's derived attributes cannot be carried",
    "CostSensitiveClassifier using minimized": "a CostSensitiveClassifier's costs are not read",
}


class Line(NamedTuple):
    number: int
    text: str


class Report(NamedTuple):
    """A part that the text leaves out is empty."""

    file: str
    learner: str
    is_unpruned: bool
    lines: list[Line]
    subtrees: dict[str, list[Line]]  # By their names, such as [S1].
    n_nodes: int | None
    options: list[str]
    relation: str
    attributes: list[str]
    classes: list[str]


def read_report(lines: Sequence[Line], file: str) -> Report:
    """`lines` are stripped, and none is blank."""
    _refuse_other_models(lines, file)
    heading, start = _find_tree(lines, file)
    blocks, end = _blocks(lines, start)
    before, after = [line.text for line in lines[:start]], lines[end:]
    if not blocks[""]:
        raise TreeXMLError("no tree follows this heading; copy all of it", file, lines[end - 1][0])
    if any(line.text.startswith("|") and SIGN.search(line.text) for line in after):
        message = "this line breaks the tree; give one tree, with each branch on a single line"
        raise TreeXMLError(message, file, after[0].number)
    sizes = [int(size[1]) for line in lines[start:end] if (size := _SIZE.fullmatch(line.text))]
    return Report(
        file,
        learner=heading[1] or heading[2] if heading else "",
        is_unpruned=bool(heading and "unpruned" in heading[0]),
        lines=blocks.pop(""),
        subtrees=blocks,
        n_nodes=sizes[0] if sizes else None,
        options=(_stated(before, "Scheme:") or _stated(before, "Options:")).split(),
        relation=_stated(before, "Relation:"),
        attributes=_attributes(before),
        classes=_classes([line.text for line in after]),
    )


def _refuse_other_models(lines: Sequence[Line], file: str) -> None:
    for number, text in lines:
        for start, reason in _NOT_CARRIED.items():
            if text.startswith(start) and not SIGN.search(text):
                raise TreeXMLError(f"{reason}; {_ADVICE}", file, number)


def _find_tree(lines: Sequence[Line], file: str) -> tuple[re.Match[str] | None, int]:
    """The heading, if it was copied too, and where the tree starts."""
    headings = {i: found for i, line in enumerate(lines) if (found := _HEADING.fullmatch(line[1]))}
    if len(headings) > 1:
        raise TreeXMLError(
            f"this holds {len(headings):,} trees, from an ensemble or several runs, and a model is"
            " one tree; copy one of them to a file of its own",
            file,
            lines[list(headings)[1]].number,
        )
    for index, heading in headings.items():
        return heading, index + 1
    for index, line in enumerate(lines):
        if line.text.startswith("=== Classifier model"):
            raise TreeXMLError(f"this run is of another learner; {_ADVICE}", file, line.number)
        if SIGN.search(line.text):
            return None, index
    raise TreeXMLError(
        "there is no tree here to import; give PMML, a tree that Weka printed, or the folder of a"
        " Spark model",
        file,
        1,
    )


def _blocks(lines: Sequence[Line], start: int) -> tuple[dict[str, list[Line]], int]:
    """The lines of the main tree, named "", and of each subtree; and where they end."""
    blocks: dict[str, list[Line]] = {"": []}
    block: list[Line] | None = blocks[""]
    for index in range(start, len(lines)):
        text = lines[index].text
        if subtree := _SUBTREE.fullmatch(text):
            block = blocks.setdefault(subtree[1], [])
        elif text.startswith(_FOOTERS):
            block = None
        elif block is not None and (SIGN.search(text) or text.startswith(": ")):
            block.append(lines[index])
        elif not _UNDERLINE.fullmatch(text):
            return blocks, index
    return blocks, len(lines)


def _stated(texts: Sequence[str], key: str) -> str:
    return next((text.removeprefix(key).strip() for text in texts if text.startswith(key)), "")


def _attributes(texts: Sequence[str]) -> list[str]:
    """The Explorer lists them under their number, unless they are many."""
    for index, text in enumerate(texts):
        if text.startswith("Attributes:"):
            names = list(takewhile(lambda t: not t.startswith("Test mode:"), texts[index + 1 :]))
            is_whole = text.split()[-1] == str(len(names)) and not names[0].startswith("[list of")
            return names if is_whole else []
    return []


def _classes(texts: Sequence[str]) -> list[str]:
    for index, text in enumerate(texts):
        if text.endswith("<-- classified as"):
            keys = takewhile(bool, map(_CLASS_KEY.search, texts[index + 1 :]))
            return [key[1].strip() for key in keys if key]
    return []
