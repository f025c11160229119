"""Checking a model against an XSD, ours or a user's."""

import re
from typing import Any, cast

from lxml import etree

from treexml.document.parse import Element, XmlSource, line_of, parse, read_bytes
from treexml.document.xsd import XS
from treexml.errors import TreeXMLError


def schema_faults(schema: etree.XMLSchema, root: Element) -> list[tuple[int, str]]:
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
