"""Reading records from XML, in the shape that the XSLT export takes.

Each child of the root is a record. It gives a value as ``<outlook>sunny</outlook>``, as
``<field name="outlook">sunny</field>``, or as an attribute, ``outlook="sunny"``.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from treexml.errors import DataError, phrased, quoted
from treexml.formats.batches import RawBatch, ReadRequest
from treexml.formats.mappings import Record, batch_keyed_records
from treexml.formats.source import Source, translate_read_errors
from treexml.runtime import safe_xml
from treexml.runtime.safe_xml import Element, line_of, unescape

_CHUNK_BYTES = 2**16
_RESERVED_NAMESPACES = (
    "{http://www.w3.org/2001/XMLSchema-instance}",
    "{http://www.w3.org/XML/1998/",
)
_ESCAPED_SURROGATE = re.compile("_x(?:0000)?D[89A-F][0-9A-F]{2}_")
_SHAPE = "give each record as a child of the root, with one element or attribute per value"


def read(source: Source, request: ReadRequest) -> Iterator[RawBatch]:
    file = source.name
    elements = safe_xml.iter_elements(xml_chunks(source), file, _SHAPE, lambda _, depth: depth == 1)
    return batch_keyed_records(((line_of(e), _read_record(e, file)) for e in elements), file)


def xml_chunks(source: Source) -> Iterator[bytes]:
    if source.was_text:
        raise DataError("XML declares its own encoding; open the file in binary mode", source.name)
    with translate_read_errors(source.name):
        while chunk := source.stream.read(_CHUNK_BYTES):
            yield chunk


def _read_record(element: Element, file: str) -> Record:
    if (element.text or "").strip() or any(len(field) for field in element):
        raise DataError(
            f"<{_local_name(element.tag)}> is not a record; {_SHAPE}. If this is a model, it"
            f" belongs {phrased('in treexml.load', 'before the data')}",
            file,
            line_of(element),
        )
    record: Record = {
        _local_name(key): str(text).strip()
        for key, text in element.items()
        if not str(key).startswith(_RESERVED_NAMESPACES)
    }
    for field in element:
        name = _field_name(field)
        if name in record:
            message = f"this record gives {quoted(name)} twice; {_SHAPE}"
            raise DataError(message, file, line_of(field))
        if field.text is None and field.get("value") is not None:
            message = f"{quoted(name)} has no text; write its value between the tags"
            raise DataError(message, file, line_of(field))
        record[name] = (field.text or "").strip() or None
    return record


def _field_name(field: Element) -> str:
    name = _local_name(field.tag)
    if name == "probability" and (label := field.get("class")) is not None:
        return f"p_{label}"  # The XSLT export writes probabilities in this form.
    return field.get("name", name)


@lru_cache(maxsize=2**12)
def _local_name(tag: str) -> str:
    """Return a tag without its namespace, and with escapes such as ``_x0020_`` decoded."""
    local = tag.rpartition("}")[2]
    return local if _ESCAPED_SURROGATE.search(local) else unescape(local)
