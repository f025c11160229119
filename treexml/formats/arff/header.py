"""The declarations above ``@data``."""

import re
from typing import NamedTuple

from treexml import limits
from treexml.data.attribute import Attribute, Kind
from treexml.data.date_patterns import date_parser
from treexml.errors import DataError, quoted
from treexml.formats.arff import tokens
from treexml.formats.arff.tokens import SyntaxFault, decode_labels
from treexml.formats.source import Text

_KEYWORD = re.compile(r"@([A-Za-z]+)[\0- ]*(.*)", re.DOTALL)
_TYPE = re.compile(r"(numeric|real|integer|string|date|relational)(?:[\[(;].*)?", re.IGNORECASE)


class Header(NamedTuple):
    relation: str
    attributes: tuple[Attribute, ...]
    target: str | None  # Only KEEL's dialect declares one.


def read_header(text: Text) -> Header:
    """Take the lines of `text` up to its first row."""
    relation, target = "", None
    attributes: dict[str, Attribute] = {}
    try:
        for line in text.lines():
            if not (line := _statement(line, text)):
                continue
            if not (declaration := _KEYWORD.match(line)):
                raise SyntaxFault(_stray_line(line, bool(attributes)))
            keyword, rest = declaration[1].lower(), declaration[2]
            if keyword == "data":
                if not attributes:
                    raise SyntaxFault("no attribute is declared; add @attribute lines above @data")
                text.put_back(rest)
                return Header(relation, tuple(attributes.values()), target)
            if keyword == "attribute":
                attribute = _attribute(rest, text)
                if first := attributes.get(attribute.name):
                    name = quoted(attribute.name)
                    raise SyntaxFault(f"{name} is also declared on line {first.line}; rename one")
                attributes[attribute.name] = attribute
                limits.ATTRIBUTES.check(len(attributes), text.name, text.line)
            elif keyword == "relation":
                relation = _name(rest)
            elif keyword in ("output", "outputs"):
                target = _name(rest) if _name(rest) in attributes else None
            elif keyword not in ("input", "inputs"):
                raise SyntaxFault(
                    f"{quoted('@' + declaration[1])} is not @relation, @attribute or @data"
                )
    except SyntaxFault as fault:
        raise DataError(str(fault), text.name, text.line) from None
    if not text.line:
        raise DataError("the file is empty; save or export it again", text.name, 1)
    raise DataError("the file ends in its header; add a line @data", text.name, text.line)


def _statement(line: str, text: Text) -> str:
    line = tokens.without_comment(line)
    text.check_decoded(line, text.line)
    return line


def _stray_line(line: str, after_attributes: bool) -> str:
    if after_attributes:
        return f"expected @attribute or @data, not {quoted(line)}; put @data above the rows"
    return (
        f"expected @relation or @attribute, not {quoted(line)}; start a comment with %, or if"
        " this is a CSV file, name it .csv"
    )


def _name(text: str) -> str:
    return decode_labels([text])[0] if tokens.is_value(text) else text


def _attribute(declaration: str, text: Text) -> Attribute:
    line = text.line
    words = tokens.split(declaration)
    if len(words) < 2 or not tokens.is_value(words[0]):
        raise SyntaxFault("an attribute needs a name and a type, as in: @attribute age numeric")
    start = _type_position(words)
    name = " ".join(decode_labels(words[:start]))
    if words[start] == "{":
        return Attribute(name, "nominal", _domain(words[start + 1 :], text), line=line)
    declared, rest = re.split(r"\W", words[start])[0].lower(), words[start + 1 :]
    if declared == "relational":
        raise SyntaxFault(
            f"{quoted(name)} is relational, and a tree needs one value per cell; flatten it first"
        )
    if declared == "date":
        return Attribute(name, "date", date_format=_date_format(rest), line=line)
    _check_remainder(rest)
    kind: Kind = "string" if declared == "string" else "numeric"
    return Attribute(name, kind, line=line)


def _type_position(words: list[str]) -> int:
    """Where the type starts: after one word, or after more in a name that lacks its quotes."""
    for position, word in enumerate(words[1:], 1):
        if word == "{" or _TYPE.fullmatch(word):
            return position
        if tokens.is_quoted(words[0]) or not tokens.is_value(word):
            break
    raise SyntaxFault(
        f"{quoted(words[1])} is not a type; write numeric, string, date or values like {{a, b}}"
    )


def _check_remainder(words: list[str]) -> None:
    """A range, a weight or a remark may follow the type. More declarations may not."""
    if any(word.startswith("@") or _TYPE.fullmatch(word) for word in words):
        raise SyntaxFault(
            "this line has a second type; put a name with spaces in quotes, and each declaration"
            " on its own line"
        )


def _domain(words: list[str], text: Text) -> tuple[str, ...]:
    opened_on, latest = text.line, words
    while "}" not in latest:
        line = next(text.lines(), "@")
        if line.lstrip(tokens.BLANKS).startswith("@"):
            raise DataError("this list of values is never closed; add }", text.name, opened_on)
        latest = tokens.split(_statement(line, text))
        words += latest
    end = words.index("}")
    remainder = "".join(words[end + 1 :])
    if "{" in words[:end] or not re.fullmatch(r"(\{[0-9.]+\})?[;,.]?", remainder):
        raise SyntaxFault("the list of values must end the line; quote values that hold braces")
    return tuple(dict.fromkeys(decode_labels(word for word in words[:end] if word != ",")))


def _date_format(words: list[str]) -> str:
    pattern = " ".join(decode_labels(words[: words.index("{")] if "{" in words else words))
    try:
        date_parser(pattern)
    except ValueError as error:
        raise SyntaxFault(f"the date pattern {quoted(pattern)} {error}") from None
    return pattern
