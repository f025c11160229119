"""Loading a model file, which is the same work as validating it.

The loader's own checks come first, because their messages use the data's words. A file that passes
them is then checked against its generated XSD.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from lxml import etree

from treexml import limits
from treexml.document.branches import DomainLookup, Outline, read_outline
from treexml.document.header import Header, check_version, read_header, read_version
from treexml.document.leaves import LeafReader, check_empty_leaves, check_leaves
from treexml.document.parse import Element, FaultLog, line_of, parse
from treexml.document.syntax import (
    HEADER_TAG,
    LEAF_KEYS,
    ROOT_TAG,
    SCHEMA_LOCATION,
    count_operators,
    unescape,
    xpath_step,
)
from treexml.document.xsd import loading_schema, schema_faults
from treexml.errors import ModelError, quoted
from treexml.tree import NO_NODE, ROOT, Tree, TreeBuilder, rules

# Given a model's header, returns a header with the domains of a data set.
DataHeader = Callable[[Header], Header]


@dataclass(frozen=True, eq=False)
class Document:
    """A valid model file: its tree, and the XML element of each node."""

    tree: Tree
    elements: list[Element]  # By node.
    original_steps: Mapping[Element, str]  # A bare tree's XPath steps, as its file has them.

    @cached_property
    def nodes(self) -> dict[Element, int]:
        return {element: node for node, element in enumerate(self.elements)}

    def locate(self, node: int, max_operators: int | None = None) -> str:
        """Return the XPath that selects a node in the file, with a step for each test on the way.

        To stay within `max_operators`, the first steps give way to one that selects by position.
        """
        elements = [self.elements[on_path] for on_path in [ROOT, *self.tree.path(node)]]
        steps = list(map(self._step, elements))
        if max_operators is None or count_operators("".join(steps)) <= max_operators:
            return "".join(steps)
        path = self._jumps[elements.pop()]
        for first in reversed(range(len(elements))):
            longer = self._jumps[elements[first]] + "".join(steps[first + 1 :])
            if count_operators(longer) > max_operators:
                break
            path = longer
        return path

    def _step(self, element: Element) -> str:
        return self.original_steps.get(element) or xpath_step(element)

    @cached_property
    def _jumps(self) -> dict[Element, str]:
        """For each element, an XPath that finds it by its position in the file."""
        elements = enumerate(self.elements[ROOT].getroottree().iter(), 1)
        return {element: f"/descendant::*[{position}]" for position, element in elements}


def load_document(
    content: bytes,
    file: str,
    data: DataHeader | None = None,
    schema: etree.XMLSchema | None = None,
) -> Document:
    """Load a model, or raise ModelError with all of its faults.

    `file` is its name for messages. If `data` or `schema` is given, the model must fit that too.
    """
    root, log = parse(content, file), FaultLog(file)
    xsd_faults = [] if schema is None else schema_faults(schema, root)
    schema_location = root.get(SCHEMA_LOCATION)
    header_element = root.find(HEADER_TAG)
    original_steps: Mapping[Element, str] = {}
    if header_element is None:
        from treexml.document import bare

        root, header, original_steps = bare.normalise(root, log)
    else:
        header = _check_and_read_header(root, header_element, log)
    header = replace(header, about=replace(header.about, schema_location=schema_location))

    branches = [child for child in root if child is not header_element]
    domains = DomainLookup(header, log)
    outline = read_outline(root, branches, domains)
    tree = _build_tree(outline, domains)
    if tree and not log:
        xsd_faults += schema_faults(loading_schema(tree), root)
    if data:
        _check_against_data(root, branches, DomainLookup(data(header), log, from_data=True))
    if data and tree:
        _check_reachable(tree, outline, log)
    for line, message in xsd_faults:
        log.add(line, message)
    if log or tree is None:
        raise ModelError(log.faults())
    return Document(tree, outline.elements, original_steps)


def _check_and_read_header(root: Element, element: Element, log: FaultLog) -> Header:
    if (version := read_version(element, log)) is None:
        raise ModelError(log.faults())
    if root.tag != ROOT_TAG:
        log.add(root, f"a model's outer element is <{ROOT_TAG}>, not <{root.tag}>; rename it")
    if element is not root[0]:
        log.add(element, f"the header must be the first element in <{ROOT_TAG}>; move it up")
    log.check_xml_attributes(root, LEAF_KEYS)
    header = read_header(element, version, log)
    check_version(root, element, header, log)
    return header


def _build_tree(outline: Outline, domains: DomainLookup) -> Tree | None:
    """Read and check the leaves. Return the tree, or None if any fault has been found so far."""
    header, log = domains.header, domains.log
    if header.target is None:
        return None
    n_classes = len(header.attributes[header.target].values)
    limits.COUNTS.check(len(outline.parents) * n_classes, log.file, 1)
    reader = LeafReader(domains, header.target)
    leaves = {node: reader.read(outline.elements[node]) for node in outline.leaves}
    check_leaves(outline, leaves, header, log)
    if log:
        return None
    builder = TreeBuilder(
        header.attributes, header.target, costs=header.costs, missing=header.missing
    )
    # For each node of the outline: its children in the builder that are still to be filled in.
    unfilled: dict[int, Iterator[int]] = {NO_NODE: iter([ROOT])}
    for node, parent in enumerate(outline.parents):
        built = next(unfilled[parent])
        if node in leaves:
            builder.leaf(built, **leaves[node]._asdict())
        else:
            unfilled[node] = iter(builder.split(built, outline.splits[node]))
        if note := outline.elements[node].get("note"):
            builder.note(built, unescape(note))
    tree = builder.build(header.about, verbatim=True)
    check_empty_leaves(tree, outline, log)
    if tree.about.monotone and not log:
        _check_monotone(tree, outline, log)
    return tree


def _check_monotone(tree: Tree, outline: Outline, log: FaultLog) -> None:
    from treexml.tree.monotone import broken_pair, describe_broken_pair

    if pair := broken_pair(tree):
        other_line = line_of(outline.elements[pair.greater])
        log.add(
            outline.elements[pair.lesser],
            f"{describe_broken_pair(tree, pair)}; correct the answer here or on line {other_line},"
            " or delete monotone= in the header",
        )


def _check_against_data(root: Element, branches: list[Element], domains: DomainLookup) -> None:
    """Read the tree again with a data set's domains, to log what the data does not have."""
    outline, header = read_outline(root, branches, domains), domains.header
    if header.target is not None and not header.predicts_number:
        reader = LeafReader(domains, header.target)
        for node in outline.leaves:
            reader.read_label(outline.elements[node])


def _check_reachable(tree: Tree, outline: Outline, log: FaultLog) -> None:
    for node in rules.dead_branches(tree):
        name = quoted(tree.attributes[tree.conditions[node].attribute].name)
        log.add(
            outline.elements[node],
            f"no record can take the branch {rules.format_branch(tree, node)}, since the tests of"
            f" {name} above it rule that out; correct one of them, or remove this split",
        )
