"""Loading a model file, which is the same work as validating it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from lxml import etree

from treexml import limits
from treexml.document import bare, names
from treexml.document import leaves as answers
from treexml.document.branches import Outline, walk
from treexml.document.header import Domains, Header, check_format_1, read_header, read_version
from treexml.document.leaves import LeafReader
from treexml.document.names import step
from treexml.document.parse import Element, Report, parse
from treexml.document.spelling import LEAF_KEYS, SCHEMA_LOCATION
from treexml.document.xsd import loading_schema, schema_faults
from treexml.errors import ModelError, quoted
from treexml.tree import NO_NODE, ROOT, Tree, TreeBuilder, words
from treexml.tree.paths import dead_branches

DataHeader = Callable[[Header], Header]  # Gives a data set's domains, for a model's header.


@dataclass(frozen=True, eq=False)
class Document:
    """A valid model file."""

    tree: Tree
    elements: list[Element]  # By node.
    respelt: Mapping[Element, str]  # A bare tree's XPath steps, as its file has them.

    @cached_property
    def nodes(self) -> dict[Element, int]:
        return {element: node for node, element in enumerate(self.elements)}

    def locate(self, node: int) -> str:
        """The XPath that selects a node in the file."""
        elements = (self.elements[on_path] for on_path in [ROOT, *self.tree.path(node)])
        return "".join(self.respelt.get(element) or step(element) for element in elements)


def load_document(
    content: bytes,
    file: str,
    data: DataHeader | None = None,
    schema: etree.XMLSchema | None = None,
) -> Document:
    """Raise ModelError with every fault, also against a data set's domains or a `schema`."""
    root, report = parse(content, file), Report(file)
    against_schema = [] if schema is None else schema_faults(schema, root)
    schema_location = root.get(SCHEMA_LOCATION)
    header_element = root.find(names.HEADER)
    respelt: Mapping[Element, str] = {}
    if header_element is None:
        root, header, respelt = bare.normalise(root, report)
    else:
        header = _full_header(root, header_element, report)
    header = replace(header, about=replace(header.about, schema_location=schema_location))

    branches = [child for child in root if child is not header_element]
    domains = Domains(header, report)
    outline = walk(root, branches, domains)
    tree = _tree(outline, domains)
    if tree and not report:
        against_schema += schema_faults(loading_schema(tree), root)
    if data:
        _check_against_data(root, branches, Domains(data(header), report, of_data=True))
    if data and tree:
        _check_reachable(tree, outline, report)
    for line, message in against_schema:
        report.add(line, message)
    if report or tree is None:
        raise ModelError(report.faults())
    return Document(tree, outline.elements, respelt)


def _full_header(root: Element, element: Element, report: Report) -> Header:
    if (version := read_version(element, report)) is None:
        raise ModelError(report.faults())
    if root.tag != names.ROOT:
        report.add(root, f"a model's outer element is <{names.ROOT}>, not <{root.tag}>; rename it")
    if element is not root[0]:
        report.add(element, f"the header must be the first element in <{names.ROOT}>; move it up")
    report.stray_attributes(root, LEAF_KEYS)
    header = read_header(element, version, report)
    if version == 1:
        check_format_1(root, element, header, report)
    return header


def _tree(outline: Outline, domains: Domains) -> Tree | None:
    """Check the leaves, and give the tree if all so far is sound."""
    header, report = domains.header, domains.report
    if header.target is None:
        return None
    n_classes = len(header.attributes[header.target].values)
    limits.COUNTS.check(len(outline.parents) * n_classes, report.file, 1)
    reader = LeafReader(domains, header.target)
    leaves = {node: reader.read(outline.elements[node]) for node in outline.leaves}
    answers.check_leaves(outline, leaves, header, report)
    if report:
        return None
    builder = TreeBuilder(
        header.attributes, header.target, costs=header.costs, missing=header.missing
    )
    unfilled: dict[int, Iterator[int]] = {NO_NODE: iter([ROOT])}
    for node, parent in enumerate(outline.parents):
        place = next(unfilled[parent])
        if node in leaves:
            counts, answer, label, deviation = leaves[node]
            builder.leaf(place, counts=counts, answer=answer, label=label, deviation=deviation)
        else:
            unfilled[node] = iter(builder.split(place, outline.splits[node]))
        if note := outline.elements[node].get("note"):
            builder.note(place, names.unescape(note))
    tree = builder.build(header.about, as_given=True)
    answers.check_empty_leaves(tree, outline, report)
    return tree


def _check_against_data(root: Element, branches: list[Element], domains: Domains) -> None:
    outline, header = walk(root, branches, domains), domains.header
    if header.target is not None and not header.predicts_number:
        reader = LeafReader(domains, header.target)
        for node in outline.leaves:
            reader.label(outline.elements[node])


def _check_reachable(tree: Tree, outline: Outline, report: Report) -> None:
    for node in dead_branches(tree):
        name = quoted(tree.attributes[tree.conditions[node].attribute].name)
        report.add(
            outline.elements[node],
            f"no record can take the branch {words.branch(tree, node)}, since the tests of {name}"
            " above it rule that out; correct one of them, or remove this split",
        )
