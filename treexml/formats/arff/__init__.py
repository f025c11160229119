"""ARFF, Weka's own format, with the dialects of KEEL and other programs.

This module reads the header, and then the body block by block. Large blocks of regular rows take
the fast path in `arrow_reader`. All others take the general one here, which splits them with
`tokens`. `read_loaded` takes the dict that liac-arff loads. The writer is in `writer`.
"""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

from treexml import limits
from treexml.data.attribute import Attribute, Kind
from treexml.data.dataset import Dataset
from treexml.errors import DataError, quoted
from treexml.formats.arff import tokens
from treexml.formats.arff.tokens import RowDecoder, decode_labels, is_safe_row
from treexml.formats.batches import ReadRequest
from treexml.formats.declared import (
    Declarations,
    DeclaredRow,
    RowBuilder,
    RowTexts,
    SyntaxFault,
    batch_declared_rows,
    check_names,
)
from treexml.formats.source import Block, Source, TextReader, read_ahead

ARROW_PAYS_FROM = 2**18  # Characters; below this, importing PyArrow takes longer.
_PAYS_SOONER_ONCE_IMPORTED = 16  # By this factor, which matters in a folder of tables.

_KEYWORD = re.compile(r"@([A-Za-z]+)[\0- ]*(.*)", re.DOTALL)
_TYPE = re.compile(r"(numeric|real|integer|string|date|relational)(?:[\[(;].*)?", re.IGNORECASE)


def read(source: Source, request: ReadRequest) -> Iterator[Dataset]:
    return _read_body(source.text, _read_header(source.text), request)


def _read_header(text: TextReader) -> Declarations:
    """Read the declarations, and consume the lines above the first row."""
    relation, target = "", None
    attributes: dict[str, Attribute] = {}
    try:
        for line in text.lines():
            if not (line := _strip_line(line, text)):
                continue
            if not (declaration := _KEYWORD.match(line)):
                raise SyntaxFault(_unexpected_line_message(line, bool(attributes)))
            keyword, rest = declaration[1].lower(), declaration[2]
            if keyword == "data":
                if not attributes:
                    raise SyntaxFault("no attribute is declared; add @attribute lines above @data")
                text.put_back(rest)
                return Declarations(relation, tuple(attributes.values()), target)
            if keyword == "attribute":
                attribute = _parse_attribute(rest, text)
                if first := attributes.get(attribute.name):
                    name = quoted(attribute.name)
                    raise SyntaxFault(f"{name} is also declared on line {first.line}; rename one")
                attributes[attribute.name] = attribute
                limits.ATTRIBUTES.check(len(attributes), text.name, text.line)
            elif keyword == "relation":
                relation = _parse_name(rest)
            elif keyword in ("output", "outputs"):
                name = _parse_name(rest)
                target = name if name in attributes else None
            elif keyword not in ("input", "inputs"):
                raise SyntaxFault(
                    f"{quoted('@' + declaration[1])} is not @relation, @attribute or @data"
                )
    except SyntaxFault as fault:
        raise DataError(str(fault), text.name, text.line) from None
    if not text.line:
        raise DataError("the file is empty; save or export it again", text.name, 1)
    raise DataError("the file ends in its header; add a line @data", text.name, text.line)


def _strip_line(line: str, text: TextReader) -> str:
    line = tokens.strip_comment(line)
    text.check_decoded(line, text.line)
    return line


def _unexpected_line_message(line: str, after_attributes: bool) -> str:
    if after_attributes:
        return f"expected @attribute or @data, not {quoted(line)}; put @data above the rows"
    return (
        f"expected @relation or @attribute, not {quoted(line)}; start a comment with %, or if"
        " this is a CSV file, name it .csv"
    )


def _parse_name(text: str) -> str:
    return decode_labels([text])[0] if tokens.is_value(text) else text


def _parse_attribute(declaration: str, text: TextReader) -> Attribute:
    """Parse what follows ``@attribute``. A list of values may go on over more lines of `text`."""
    line = text.line
    words = tokens.split(declaration)
    if len(words) < 2 or not tokens.is_value(words[0]):
        raise SyntaxFault("an attribute needs a name and a type, as in: @attribute age numeric")
    start = _type_position(words)
    name = " ".join(decode_labels(words[:start]))
    if words[start] == "{":
        return Attribute(name, "nominal", _parse_domain(words[start + 1 :], text), line=line)
    declared, rest = re.split(r"\W", words[start])[0].lower(), words[start + 1 :]
    if declared == "relational":
        raise SyntaxFault(
            f"{quoted(name)} is relational, and a tree needs one value per cell; flatten it first"
        )
    if declared == "date":
        return Attribute(name, "date", date_format=_parse_date_format(rest), line=line)
    _check_remainder(rest)
    kind: Kind = "string" if declared == "string" else "numeric"
    return Attribute(name, kind, line=line)


def _type_position(words: list[str]) -> int:
    """Find the word at which the type starts. A name that lacks its quotes may be several words."""
    for position, word in enumerate(words[1:], 1):
        if word == "{" or _TYPE.fullmatch(word):
            return position
        if tokens.is_quoted(words[0]) or not tokens.is_value(word):
            break
    raise SyntaxFault(
        f"{quoted(words[1])} is not a type; write numeric, string, date or values like {{a, b}}"
    )


def _check_remainder(words: list[str]) -> None:
    """Refuse a second declaration after the type. A range, a weight or a remark is allowed."""
    if any(word.startswith("@") or _TYPE.fullmatch(word) for word in words):
        raise SyntaxFault(
            "this line has a second type; put a name with spaces in quotes, and each declaration"
            " on its own line"
        )


def _parse_domain(words: list[str], text: TextReader) -> tuple[str, ...]:
    opened_on, latest = text.line, words
    while "}" not in latest:
        line = next(text.lines(), "@")
        if line.lstrip(tokens.BLANKS).startswith("@"):
            raise DataError("this list of values is never closed; add }", text.name, opened_on)
        latest = tokens.split(_strip_line(line, text))
        words += latest
    end = words.index("}")
    remainder = "".join(words[end + 1 :])
    if "{" in words[:end] or not re.fullmatch(r"(\{[0-9.]+\})?[;,.]?", remainder):
        raise SyntaxFault("the list of values must end the line; quote values that hold braces")
    return tuple(dict.fromkeys(decode_labels(word for word in words[:end] if word != ",")))


def _parse_date_format(words: list[str]) -> str:
    from treexml.data.date_patterns import date_parser

    pattern = " ".join(decode_labels(words[: words.index("{")] if "{" in words else words))
    try:
        date_parser(pattern)
    except ValueError as error:
        raise SyntaxFault(f"the date pattern {quoted(pattern)} {error}") from None
    return pattern


def _read_body(text: TextReader, header: Declarations, request: ReadRequest) -> Iterator[Dataset]:
    """Yield the rows after the header, in at least one batch."""
    decoder = RowDecoder(len(header.attributes))
    read_fast = partial(_read_block_fast, attributes=header.attributes, verbatim=request.verbatim)
    sooner = _PAYS_SOONER_ONCE_IMPORTED if "pyarrow.compute" in sys.modules else 1
    for block, batch in read_ahead(text.blocks(), read_fast, ARROW_PAYS_FROM // sooner):
        if batch is None:
            batch = _read_block(block, header.attributes, decoder, text, request)
        yield replace(
            batch, source=text.name, relation=header.relation, declared_target=header.target
        )


def _read_block_fast(
    block: Block, attributes: tuple[Attribute, ...], verbatim: bool
) -> Dataset | None:
    from treexml.formats.arff.arrow_reader import read_regular_block

    return read_regular_block(block, attributes, verbatim)


def _read_block(
    block: Block,
    attributes: tuple[Attribute, ...],
    decoder: RowDecoder,
    text: TextReader,
    request: ReadRequest,
) -> Dataset:
    """Read dense or sparse rows in any dialect.

    This is the general reader. All errors about rows come from it, and none from the fast one.
    """
    builder = RowBuilder(attributes, request.verbatim)
    for number, line in enumerate(block.text.split("\n"), block.first_line):
        row = tokens.strip_comment(line)
        if not row.strip(tokens.BLANKS + ","):
            continue
        text.check_decoded(row, number)
        try:
            row, weight = tokens.split_weight(row)
            builder.add(number, _decode_row(row, len(attributes), decoder), weight)
        except SyntaxFault as fault:
            request.faults.add_row(DataError(str(fault), text.name, number))
    return builder.finish()


def _decode_row(row: str, width: int, decoder: RowDecoder) -> RowTexts:
    if row.startswith("{"):
        return decoder.sparse(tokens.sparse_values(row, width))
    if is_safe_row(row, width):
        return decoder.safe_row(row)
    return decoder.dense(tokens.dense_values(row, width))


_LOADED_SOURCE = "<arff>"
_COO_LENGTH = 3  # liac-arff's COO layout is a tuple of values, rows and columns.


def read_loaded(loaded: Mapping[str, Any], request: ReadRequest) -> Iterator[Dataset]:
    """Read the dict that liac-arff's ``load`` returns. A row's number stands for its line."""
    attributes = tuple(map(_loaded_attribute, loaded["attributes"]))
    check_names(attributes, _LOADED_SOURCE)
    data = loaded["data"]
    if isinstance(data, tuple) and len(data) == _COO_LENGTH:
        message = "arff.COO does not say how many rows there are; load with return_type=arff.LOD"
        raise DataError(message, _LOADED_SOURCE)
    rows = (_loaded_row(number, values, attributes) for number, values in enumerate(data, 1))
    header = Declarations(loaded.get("relation", ""), attributes, None)
    return batch_declared_rows(header, rows, _LOADED_SOURCE, request.faults)


def _loaded_attribute(declaration: Any) -> Attribute:
    match declaration:
        case (str(name), [*labels]):
            return Attribute(name, "nominal", tuple(dict.fromkeys(map(str, labels))))
        case (str(name), str(kind)) if kind.upper() in ("NUMERIC", "REAL", "INTEGER"):
            return Attribute(name, "numeric")
        case (str(name), str(kind)) if kind.upper() == "STRING":
            return Attribute(name, "string")
    message = f"{quoted(repr(declaration))} is not an attribute like ('age', 'NUMERIC')"
    raise DataError(message, _LOADED_SOURCE)


def _loaded_row(number: int, values: Any, attributes: Sequence[Attribute]) -> DeclaredRow:
    positions = range(len(attributes))
    if isinstance(values, Mapping) and all(index in positions for index in values):
        return DeclaredRow(
            number, {i: _loaded_text(value, attributes[i]) for i, value in values.items()}
        )
    if isinstance(values, list | tuple) and len(values) == len(attributes):
        return DeclaredRow(number, list(map(_loaded_text, values, attributes)))
    raise DataError(
        "a row must be a list with one value for each attribute", _LOADED_SOURCE, number
    )


def _loaded_text(value: object, attribute: Attribute) -> str | None:
    if isinstance(value, Integral) and int(value) in range(len(attribute.values)):
        return attribute.values[int(value)]  # With encode_nominal=True, a label is its index.
    return None if value is None else str(value)
