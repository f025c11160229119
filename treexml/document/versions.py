"""The format's versions. Each adds to the one before, so one loader reads them all."""

import re
from typing import cast

from treexml.document.header import Header
from treexml.document.names import HEADER
from treexml.document.parse import Element
from treexml.document.report import Report
from treexml.tree import FORMAT_VERSION

_FORMAT_1_KEYS = {
    HEADER: {"version", "relation", "target"}
    | {"algorithm", "min-leaf", "max-depth", "confidence", "prune"},
    "attribute": {"name", "type"},
}
_FORMAT_2_BRANCH_KEYS = ("lt", "ge", "missing", "p", "sd", "note")
_ADVICE = 'needs format 2; write version="2" in the header'


def read_version(header: Element, report: Report) -> int | None:
    """The file's version, or None if it is too new to be read."""
    version = header.get("version", "")
    if version in map(str, range(1, FORMAT_VERSION + 1)):
        return int(version)
    if re.fullmatch(r"[1-9][0-9]*(\.[0-9]+)?", version) and float(version) > FORMAT_VERSION:
        report.add(
            header,
            f"this model is in format version {version}, and this treexml reads up to version"
            f" {FORMAT_VERSION}; upgrade treexml",
        )
        return None
    report.add(header, f'the header must give the format version; write version="{FORMAT_VERSION}"')
    return FORMAT_VERSION


def check_format_1(root: Element, element: Element, header: Header, report: Report) -> None:
    """A file that calls itself format 1 may use nothing that format 2 added."""
    for part in (element, *element.iterchildren("attribute")):
        for key in map(str, part.keys()):
            if key not in _FORMAT_1_KEYS[part.tag] and not key.startswith("{"):
                report.add(part, f"{key}= {_ADVICE}")
    for cost in element.iterchildren("cost"):
        report.add(cost, f"a cost {_ADVICE}")
    if header.predicts_number:
        report.add(element, f"a numeric target {_ADVICE}")
    has_newer_key = " or ".join(f"@{key}" for key in _FORMAT_2_BRANCH_KEYS)
    for branch in cast(list[Element], root.xpath(f"descendant-or-self::*[{has_newer_key}]")):
        key = next(key for key in _FORMAT_2_BRANCH_KEYS if key in branch.attrib)
        report.add(branch, f"{key}= {_ADVICE}")
