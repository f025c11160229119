"""Reading C4.5's files.

``x.names`` declares the attributes, and ``x.data`` or ``x.test`` holds the rows, with the class
last. The user may name either file.
"""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset, concatenate
from treexml.data.notation import SCALAR_READERS
from treexml.errors import DataError, quoted
from treexml.formats.batches import ReadRequest
from treexml.formats.declared import Declarations, DeclaredRow, batch_declared_rows, check_names
from treexml.formats.source import Source, TextReader, open_source

_CLASS = "class"
_ORDERED, _NOT_APPLICABLE = "[ordered]", "N/A"  # C5.0 adds these, and dates and times.
# An escaped character, a comment, a separator, or other text. A period separates only at the
# end of a word.
_TOKEN = re.compile(r"\\(?P<escaped>.)|\|.*|(?P<mark>[,:]|\.(?![^\s|]))|(?P<text>[^\\|,:.]+|.)")
_NEEDS_TOKENS = re.compile(r"[\\|]|\.(?!\S)")


class _NamesFile(NamedTuple):
    header: Declarations
    open_domains: list[int]  # The attributes that are declared as "discrete N".


class _Entry(NamedTuple):
    """One declaration of a ``.names`` file. The list of classes has no name."""

    line: int
    name: str | None
    values: list[str]


def has_names(source: Source, request: ReadRequest) -> bool:
    """Whether a data file has a ``.names`` file with declarations. Many hold only prose."""
    if not request.options.header:  # The user has said how to read it.
        return False
    try:
        _read_sibling_names(source, request)
    except DataError:
        return False
    return True


def read(source: Source, request: ReadRequest) -> Iterator[Dataset]:
    if source.suffix != ".names":
        yield from _read_data(_read_sibling_names(source, request), source.text, request)
        return
    names = _read_names(source.text)
    with open_source(_sibling_path(source, ".data"), request.options.encoding) as data:
        yield from _read_data(names, data.text, request)


def _sibling_path(source: Source, extension: str) -> str:
    name = re.sub(r"(?i)\.gz$", "", source.name)
    stem, own_extension = os.path.splitext(name)
    path = stem + (extension.upper() if own_extension.isupper() else extension)
    return f"{path}.gz" if not os.path.exists(path) and os.path.exists(f"{path}.gz") else path


def _read_sibling_names(source: Source, request: ReadRequest) -> _NamesFile:
    with open_source(_sibling_path(source, ".names"), request.options.encoding) as names:
        return _read_names(names.text)


def _read_names(text: TextReader) -> _NamesFile:
    classes, *others = list(_entries(text)) or [_Entry(1, None, [])]
    misplaced = (
        classes if classes.name is not None else next((e for e in others if not e.name), None)
    )
    if misplaced or not others:
        raise DataError(
            "C4.5 declares the classes first, as in 'yes, no.', and then each attribute, as in"
            " 'age: continuous.'; write that here, or give the .data file as CSV",
            text.name,
            (misplaced or classes).line,
        )
    if formula := next((entry for entry in others if entry.values[0].startswith("=")), None):
        message = f"{quoted(formula.name or '')} is defined by a formula; delete this declaration"
        raise DataError(message, text.name, formula.line)
    attributes = [_attribute(entry) for entry in others]
    names = [attribute.name for attribute in attributes]
    if len(classes.values) == 1 and classes.values[0] in names:  # C5.0 names its class column.
        target = classes.values[0]
    else:
        target = _CLASS
        while target in names:
            target += "_"
        attributes.append(_attribute(classes._replace(name=target)))
    check_names(attributes, text.name)
    relation = os.path.basename(text.name).partition(".")[0]
    open_domains = [index for index, entry in enumerate(others) if _is_open(entry)]
    return _NamesFile(Declarations(relation, tuple(attributes), target), open_domains)


def _is_open(entry: _Entry) -> bool:
    return re.fullmatch("discrete [0-9]+", ",".join(entry.values)) is not None


def _attribute(entry: _Entry) -> Attribute:
    name = entry.name or ""
    if entry.values == ["continuous"]:
        return Attribute(name, "numeric", line=entry.line)
    if entry.values in (["date"], ["timestamp"]):
        return Attribute(name, "date", line=entry.line)
    if entry.values == ["time"]:
        return Attribute(name, "numeric", notation="clock", line=entry.line)
    if entry.values in (["ignore"], ["label"]) or _is_open(entry):
        return Attribute(name, "string", line=entry.line)
    first, *others = entry.values
    labels = tuple(filter(None, dict.fromkeys([first.removeprefix(_ORDERED).strip(), *others])))
    return Attribute(name, "nominal", labels, ordered=first.startswith(_ORDERED), line=entry.line)


def _entries(text: TextReader) -> Iterator[_Entry]:
    """Yield the declarations.

    Each ends at a period, or at a line end that follows no comma or colon.
    """
    entry = _Entry(0, None, [])
    for line in text.lines():
        for word, mark in _words(line, text):
            if mark == "" and not word:
                continue
            entry = entry._replace(line=entry.line or text.line)
            if mark == ":" and entry.name is None and not entry.values:
                entry = entry._replace(name=word)
                continue
            if mark == ":":
                message = f"a colon follows the value {quoted(word)}; write it as \\:"
                raise DataError(message, text.name, text.line)
            if word:
                entry.values.append(word)
            if mark != ",":
                if entry.values:
                    yield entry
                entry = _Entry(0, None, [])
    if entry.values:
        yield entry


def _words(line: str, text: TextReader, marks: str = ",:.") -> Iterator[tuple[str, str]]:
    """Yield each word of a line with the mark that follows it, which is "" after the last."""
    pieces: list[str] = []
    for token in _TOKEN.finditer(line):
        if token["mark"] and token["mark"] in marks:
            yield _word("".join(pieces), text), token["mark"]
            pieces = []
        else:
            pieces.append(token["escaped"] or token["text"] or token["mark"] or "")
    yield _word("".join(pieces), text), ""


def _word(word: str, text: TextReader) -> str:
    text.check_decoded(word, text.line)
    return " ".join(word.split())


def _read_data(names: _NamesFile, text: TextReader, request: ReadRequest) -> Iterator[Dataset]:
    rows = _rows(text, names.header.attributes)
    batches = batch_declared_rows(names.header, rows, text.name, request.faults)
    if not names.open_domains:
        return batches
    # All batches must have the same values for a nominal attribute.
    data = concatenate(list(batches))
    return iter([data.with_columns({i: data.as_nominal(i) for i in names.open_domains})])


def _rows(text: TextReader, attributes: Sequence[Attribute]) -> Iterator[DeclaredRow]:
    missing = [
        ("?",) if _NOT_APPLICABLE in a.values else ("?", _NOT_APPLICABLE) for a in attributes
    ]
    dates_and_times = [(i, a) for i, a in enumerate(attributes) if a.measure != "number"]
    for line in text.lines():
        line = line.rstrip()
        if line.endswith(".") and "\\" not in line:
            line = line[:-1]
        if line.isascii() and not _NEEDS_TOKENS.search(line):  # The usual case, done quickly.
            words = [" ".join(word.split()) for word in line.split(",")]
        else:
            words = [word for word, mark in _words(line, text, ",.") if word or mark]
        if not any(words):
            continue
        if len(words) == len(attributes):
            for index, attribute in dates_and_times:
                words[index] = _canonical(words[index], attribute)
            cells = zip(words, missing, strict=True)
            yield DeclaredRow(text.line, [None if word in marks else word for word, marks in cells])
        else:
            yield DeclaredRow(text.line, words)  # It will be refused for its length.


def _canonical(word: str, attribute: Attribute) -> str:
    """Rewrite a date such as ``2005/09/30``, or a time, as ARFF would hold it."""
    value = SCALAR_READERS[attribute.measure](word).get(None)
    return word if value is None else attribute.format_value(value)
