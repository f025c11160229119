"""What the formats share that declare their attributes, as ARFF does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import DataError, quoted
from treexml.formats.arff.builder import RowBuilder, Texts
from treexml.formats.arff.header import Header
from treexml.formats.arff.tokens import SyntaxFault
from treexml.formats.source import CELLS_PER_PART


class Row(NamedTuple):
    line: int
    texts: Texts
    weight: str | None = None


def declared_parts(header: Header, rows: Iterable[Row], source: str) -> Iterator[Dataset]:
    """The rows, in one part or more."""
    remaining = iter(rows)
    has_ended = False
    while not has_ended:
        builder, n_cells = RowBuilder(header.attributes), 0
        for row in remaining:
            try:
                builder.add(*row)
            except SyntaxFault as fault:
                raise DataError(str(fault), source, row.line) from None
            n_cells += len(row.texts) + 1
            if n_cells >= CELLS_PER_PART:
                break
        else:
            has_ended = True
        yield replace(
            builder.finish(), source=source, relation=header.relation, declared_target=header.target
        )


def check_names(attributes: Sequence[Attribute], source: str) -> None:
    """Refuse declarations that are none, too many, or named alike."""
    if not attributes:
        raise DataError("no attribute is declared; export the file again", source, 1)
    limits.ATTRIBUTES.check(len(attributes), source, attributes[-1].line)
    seen = set()
    for attribute in attributes:
        if attribute.name in seen:
            message = f"{quoted(attribute.name)} is declared twice; rename one"
            raise DataError(message, source, attribute.line)
        seen.add(attribute.name)
