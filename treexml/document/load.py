"""Loading a model file, which is the same work as validating it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from lxml import etree

from treexml.document import bare
from treexml.document.branches import walk, weigh
from treexml.document.header import Header, is_later_format, read_header
from treexml.document.names import HEADER, ROOT
from treexml.document.parse import Element, XmlSource, line_of, parse, read_bytes
from treexml.document.paths import step
from treexml.document.report import Report
from treexml.document.splits import Splits
from treexml.document.xsd import XS, schema_element
from treexml.errors import ModelError, TreeXMLError
from treexml.tree import Tree

# Gives a data set's domains, for the target that a model names, if it names one.
DomainsFor = Callable[[str | None], Header]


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
        elements = (self.elements[on_path] for on_path in [0, *self.tree.path(node)])
        return "".join(self.respelt.get(element) or step(element) for element in elements)


def load_document(
    content: bytes,
    file: str,
    domains: DomainsFor | None = None,
    schema: etree.XMLSchema | None = None,
) -> Document:
    """Raise ModelError with every fault, also against a data set's `domains` or a `schema`."""
    root, report = parse(content, file), Report(file)
    against_schema = [] if schema is None else _schema_faults(schema, root)
    headers = root.findall(HEADER)
    respelt: dict[Element, str] = {}
    if not headers:
        root, respelt = bare.normalise(root, report)
        header = bare.infer_header(root, report)
    elif is_later_format(headers[0], report):
        raise ModelError(report.faults())
    else:
        header = _full_header(root, headers[0], report)
    branches = [child for child in root if child not in headers[:1]]
    splits = Splits(header, report, loose=False, partial=not headers)
    outline = walk(root, branches, splits)
    tree = weigh(outline, splits)
    if tree and not report:
        features = [tree.attributes[index] for index in tree.tested]
        own = schema_element(features, tree.classes, partial=True)
        # The walk has covered these, and they take libxml2 several times as long as all the rest.
        etree.strip_elements(own, *(f"{{{XS}}}{tag}" for tag in ("key", "keyref", "unique")))
        against_schema += _schema_faults(etree.XMLSchema(own), root)
    if domains:
        named = headers and header.target is not None
        data = domains(header.attributes[header.target or 0].name if named else None)
        walk(root, branches, Splits(data, report, loose=True, partial=False))
    for line, message in against_schema:
        report.add(line, message)
    if report or tree is None:
        raise ModelError(report.faults())
    return Document(tree, outline.elements, respelt)


def _full_header(root: Element, header: Element, report: Report) -> Header:
    if root.tag != ROOT:
        report.add(root, f"a model's outer element is <{ROOT}>, not <{root.tag}>; rename it")
    if header is not root[0]:
        report.add(header, f"the header must be the first element in <{ROOT}>; move it up")
    report.stray_attributes(root, ["counts"])
    return read_header(header, report)


def _schema_faults(schema: etree.XMLSchema, root: Element) -> list[tuple[int, str]]:
    try:
        if schema.validate(root):
            return []
    except etree.XMLSchemaValidateError:  # Its log says why.
        pass
    faults: list[tuple[int, str]] = []
    for entry in cast(Any, schema.error_log):
        line = entry.line or 1
        # A bad value also upsets each identity constraint that reads it, which is no news.
        if entry.type_name == "SCHEMAV_CVC_IDC" and faults and faults[-1][0] == line:
            continue
        message = re.sub(r"\[facet '\w+'\] ", "", entry.message).rstrip(".\n")
        message = re.sub(r"^Element '([^']*)'(?:, attribute '([^']*)')?:", _subject, message)
        faults.append((line, f"the schema does not allow this {message}"))
    return faults


def _subject(match: re.Match[str]) -> str:
    return f"{match[2]}= of <{match[1]}>:" if match[2] else f"<{match[1]}>:"


def load_schema(source: XmlSource) -> etree.XMLSchema:
    """A user's XSD. It must be whole in itself."""
    content, file = read_bytes(source)
    root = parse(content, file)
    for element in root.iter(
        *(f"{{{XS}}}{t}" for t in ("include", "import", "redefine", "override"))
    ):
        message = "this schema refers to another one, which is never loaded; paste that in instead"
        raise TreeXMLError(message, file, line_of(element))
    for element in root.iter(f"{{{XS}}}assert"):
        message = "this is XSD 1.1, which libxml2 cannot run; use the 1.0 schema here"
        raise TreeXMLError(message, file, line_of(element))
    try:
        return etree.XMLSchema(root)
    except etree.XMLSchemaParseError as error:
        line = next((entry.line for entry in cast(Any, error).error_log if entry.line > 0), 1)
        raise TreeXMLError(f"this is not a usable XSD ({error}); repair it", file, line) from None
