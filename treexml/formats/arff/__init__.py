"""ARFF files, block by block."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.formats.arff.header import Header, read_header
from treexml.formats.arff.rows import read_rows
from treexml.formats.arff.tokens import RowDecoder
from treexml.formats.batches import Request, Spelt
from treexml.formats.source import Block, Source, Text, read_ahead

PLAIN_READER_PAYS_FROM = 2**18  # Characters; below this, importing PyArrow takes longer.


def read(source: Source, request: Request) -> Iterator[Dataset]:
    header = read_header(source.text)
    return _as_typed(source.text, header) if request.as_typed else read_body(source.text, header)


def _as_typed(text: Text, header: Header) -> Iterator[Spelt]:
    numeric = [index for index, a in enumerate(header.attributes) if a.kind == "numeric"]
    declared = list(header.attributes)
    for index in numeric:  # A sparse row omits the first value.
        declared[index] = replace(declared[index], kind="string", values=("0",))
    for typed in read_body(text, header._replace(attributes=tuple(declared))):
        data = typed.with_columns({index: typed.as_numeric(index) for index in numeric})
        yield Spelt(data.attributes, data.columns, data.weights, data.lines, text.name, typed=typed)


def read_body(text: Text, header: Header) -> Iterator[Dataset]:
    """The rows after the header, in one part or more."""
    decoder = RowDecoder(len(header.attributes))
    read_fast = partial(_plain_rows, attributes=header.attributes)
    for block, part in read_ahead(text.blocks(), read_fast, PLAIN_READER_PAYS_FROM):
        if part is None:
            part = read_rows(block, header.attributes, decoder, text)
        yield replace(
            part, source=text.name, relation=header.relation, declared_target=header.target
        )


def _plain_rows(block: Block, attributes: tuple[Attribute, ...]) -> Dataset | None:
    from treexml.formats.arff.arrow_reader import read_plain_rows

    return read_plain_rows(block, attributes)
