"""Walking a document's branches, with every fault of their structure on the way."""

from typing import NamedTuple

from treexml import limits
from treexml.document.domains import Domains
from treexml.document.names import HEADER
from treexml.document.parse import Element, line_of
from treexml.document.report import Report, own_text
from treexml.document.spelling import LEAF_KEYS
from treexml.document.splits import SplitReader
from treexml.errors import quoted
from treexml.tree import NO_NODE, Split


class Outline(NamedTuple):
    """A document's nodes, numbered as in a `Tree`."""

    elements: list[Element]
    parents: list[int]
    splits: dict[int, Split]  # Where they are sound.
    leaves: list[int]


def walk(root: Element, branches: list[Element], domains: Domains) -> Outline:
    """`branches` are the root's children, without any header."""
    outline, report, reader = Outline([], [], {}, []), domains.report, SplitReader(domains)
    waiting = [(root, NO_NODE, 0)]
    while waiting:
        element, parent, depth = waiting.pop()
        node = len(outline.elements)
        outline.elements.append(element)
        outline.parents.append(parent)
        if not (len(element) if node else branches):
            outline.leaves.append(node)
            continue
        children = list(element) if node else branches
        if depth >= limits.DEPTH.most:
            raise limits.DEPTH.error(report.file, line_of(children[0]))
        if node + len(waiting) + len(children) >= limits.NODES.most:
            raise limits.NODES.error(report.file, line_of(element))
        _check_inner(element, report)
        if siblings := reader.read(children):
            outline.splits[node] = siblings.split
            if siblings.is_reversed:
                children = children[::-1]
        else:  # What a misplaced header holds is no branch.
            children = [child for child in children if child.tag != HEADER]
        waiting += [(child, node, depth + 1) for child in reversed(children)]
    return outline


def _check_inner(element: Element, report: Report) -> None:
    if label := own_text(element):
        message = f"the label {quoted(label)} stands beside branches; keep one or the other"
        report.add(element, message)
    for key in element.keys():  # noqa: SIM118  An element is no dict.
        if key in LEAF_KEYS:
            report.add(element, f"{key}= stands on leaves only, and this has branches; delete it")
