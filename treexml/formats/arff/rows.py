"""The general reader of rows: dense or sparse, in any dialect, and the source of every error."""

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import DataError
from treexml.formats.arff import tokens
from treexml.formats.arff.builder import RowBuilder, Texts
from treexml.formats.arff.decoder import RowDecoder, is_safe_row
from treexml.formats.arff.tokens import SyntaxFault
from treexml.formats.source import Block, Text


def read_rows(
    block: Block, attributes: tuple[Attribute, ...], decoder: RowDecoder, text: Text
) -> Dataset:
    builder = RowBuilder(attributes)
    for number, line in enumerate(block.text.split("\n"), block.first_line):
        row = tokens.without_comment(line)
        if not row.strip(tokens.BLANKS + ","):
            continue
        text.check_decoded(row, number)
        try:
            row, weight = tokens.split_weight(row)
            builder.add(number, _texts(row, len(attributes), decoder), weight)
        except SyntaxFault as fault:
            raise DataError(str(fault), text.name, number) from None
    return builder.finish()


def _texts(row: str, width: int, decoder: RowDecoder) -> Texts:
    if row.startswith("{"):
        return decoder.sparse(tokens.sparse_values(row, width))
    if is_safe_row(row, width):
        return decoder.safe_row(row)
    return decoder.dense(tokens.dense_values(row, width))
