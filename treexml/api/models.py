"""The public functions that load, validate and compare model files, and write their schemas."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Unpack

import numpy as np
from lxml.etree import XMLSchema

from treexml.api.reading import read, read_attributes
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.data.roles import Task
from treexml.document.header import Header
from treexml.document.load import DataHeader, Document, load_document
from treexml.document.parse import XmlSource, line_of, read_bytes, source_name
from treexml.document.xsd import build_schema, load_schema, schema_bytes
from treexml.errors import DataError, Fault, LimitError, ModelError, OptionError, TreeXMLError
from treexml.formats import foreign
from treexml.formats.batches import ReadKeywords, ReadOptions
from treexml.formats.registry import DataSource, RecordSource
from treexml.model import Model

if TYPE_CHECKING:
    from treexml.analyse.diff import Difference


class Verdict(NamedTuple):
    """What `validate_files` found in one file."""

    file: str
    faults: list[Fault]
    # True for a bare model when there was no data or schema to check its names and values against.
    structure_only: bool = False

    @property
    def valid(self) -> bool:
        return not self.faults


def load(source: XmlSource) -> Model:
    """Load a model.

    Args:
        source: A path, a file open for binary reading, or the file's bytes.

    Raises:
        ModelError: If the model is invalid. It holds every fault.
    """
    document = _load_document(source)
    return Model(document.tree, document)


def _load_document(
    source: XmlSource, data: DataHeader | None = None, xsd: XMLSchema | None = None
) -> Document:
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        _refuse_foreign(os.fspath(source), b"")
    content, name = read_bytes(source)
    try:
        return load_document(content, name, data, xsd)
    except ModelError:
        _refuse_foreign(name, content)
        raise


def _refuse_foreign(name: str, content: bytes) -> None:
    """If this is another program's model, say so in one fault instead of one for every line."""
    if advice := foreign.foreign_model_advice(name, content[: foreign.START_BYTES]):
        raise ModelError([Fault(name, 1, advice)]) from None


def validate(
    source: XmlSource,
    *,
    data: DataSource | None = None,
    xsd: XmlSource | None = None,
    target: str | None = None,
    **reading: Unpack[ReadKeywords],
) -> list[Fault]:
    """Return every fault of a model file. The list is empty if the file is valid.

    Args:
        source: As for `load`.
        data: Also check names, values and labels against this data set's, and that some record
            can take each branch. If these are the training rows, check the counts too. The
            remaining keywords say how to `read` it.
        xsd: Also check against this XSD 1.0 schema.
        target: The target column of `data`, if it is not the model's.
    """
    return _check_file(source, _read_references(data, xsd, target, reading)).faults


def validate_files(
    sources: Iterable[XmlSource],
    *,
    data: DataSource | None = None,
    xsd: XmlSource | None = None,
    target: str | None = None,
    **reading: Unpack[ReadKeywords],
) -> list[Verdict]:
    """Validate several files, as `validate` does. Being unreadable counts as a file's fault."""
    references, verdicts = _read_references(data, xsd, target, reading), []
    for source in sources:
        try:
            verdicts.append(_check_file(source, references))
        except TreeXMLError as error:
            fault = Fault(error.file or source_name(source), error.line or 0, error.message)
            verdicts.append(Verdict(source_name(source), [fault]))
    return verdicts


class _References(NamedTuple):
    """What models are to be checked against."""

    data: Dataset | None
    target: str | None
    xsd: XMLSchema | None


def _read_references(
    data: DataSource | None, xsd: XmlSource | None, target: str | None, reading: ReadKeywords
) -> _References:
    checker = None if xsd is None else load_schema(xsd)
    return _References(None if data is None else read(data, **reading), target, checker)


def _header_of(data: Dataset, target: str | None, declared: Header) -> Header:
    """Return the header that a data set implies for a model whose own header is `declared`."""
    from treexml.analyse.label_column import find_label_column

    if target is None and declared.about.bare:
        with suppress(DataError):  # Then the labels are checked against the last column.
            target = find_label_column(declared.attributes, data, ReadOptions())
    elif target is None and declared.target is not None:
        target = declared.attributes[declared.target].name
    task: Task = "regression" if declared.predicts_number else "classification"
    training = read_attributes(data, target, task=task)
    # A column that a learner would leave out, such as a row number, can still be tested by hand.
    attributes = [
        replace(attribute, kind="nominal") if attribute.kind == "string" else attribute
        for attribute in data.attributes
    ]
    attributes[training.target] = training.data.attributes[training.target]
    # Where the data holds the names of the model's bins, the model's attribute describes it.
    for binned in (attribute for attribute in declared.attributes if attribute.bins):
        index = data.find(binned.name)
        if index is not None and dict(binned.bins).keys() <= set(attributes[index].values):
            attributes[index] = replace(binned, name=attributes[index].name)
    return Header(tuple(attributes), training.target)


def _check_file(source: XmlSource, references: _References) -> Verdict:
    name, (data, target, xsd) = source_name(source), references
    data_header = None if data is None else partial(_header_of, data, target)
    try:
        document = _load_document(source, data_header, xsd)
    except ModelError as error:
        return Verdict(name, error.faults)
    except LimitError as error:
        return Verdict(name, [Fault(error.file or "", error.line or 1, error.message)])
    if data is None:
        return Verdict(name, [], structure_only=document.tree.bare and xsd is None)
    from treexml.analyse.stale_counts import find_stale_counts

    stale = find_stale_counts(document.tree, data, target)
    return Verdict(name, [Fault(name, line_of(document.elements[n]), text) for n, text in stale])


def schema(
    source: Model | DataSource,
    target: str | None = None,
    *,
    ignore: Sequence[str] = (),
    only: Sequence[str] = (),
    task: Task | None = None,
    version: str = "1.0",
    **reading: Unpack[ReadKeywords],
) -> bytes:
    """Return a self-contained XSD for trees over the attributes of a model or a data set.

    Args:
        source: A model, or data. An ARFF file needs only its header.
        target, ignore, only, task: For data, as for `build`.
        version: "1.0", or "1.1" to add assertions.
    """
    attributes: Sequence[Attribute]
    tested = source.tree.tested if isinstance(source, Model) else ()
    if isinstance(source, Model):
        if target is not None or ignore or only or task:
            raise OptionError("a model has its own target and columns; choose them only for data")
        attributes, index, is_partial = source.attributes, source.tree.target, source.tree.bare
    else:
        training = read_attributes(source, target, ignore=ignore, only=only, task=task, **reading)
        attributes, index, is_partial = training.data.attributes, training.target, False
    features = [
        attribute
        for position, attribute in enumerate(attributes)
        if position != index and (attribute.is_testable or position in tested)
    ]
    return schema_bytes(build_schema(features, attributes[index], version, is_partial))


def diff(
    old: Model | XmlSource,
    new: Model | XmlSource,
    data: RecordSource | None = None,
    **reading: Unpack[ReadKeywords],
) -> "Difference":
    """Find what changed in meaning between two trees: tests, thresholds and answers.

    Args:
        old, new: Models, or what `load` takes.
        data: Records on which to count the answers that change, rule by rule. The remaining
            keywords say how to `read` them.
    """
    from treexml.analyse.diff import (
        Difference,
        TreeAnswers,
        compare_answers,
        find_changes,
        match_spelling,
    )
    from treexml.analyse.label_column import duplicate_source

    old, new = (model if isinstance(model, Model) else load(model) for model in (old, new))
    if bool(old.classes) != bool(new.classes):
        raise OptionError(
            "one tree predicts classes and the other a number; they cannot be compared"
        )
    old_tree = match_spelling(old.tree, new.tree)
    changes = tuple(find_changes(old_tree, new.tree))
    if data is None:
        return Difference(changes)
    for_old, for_new = duplicate_source(data)
    before = TreeAnswers(old_tree, *_ends_and_decisions(old, for_old, reading))
    after = TreeAnswers(new.tree, *_ends_and_decisions(new, for_new, reading))
    return compare_answers(changes, before, after)


def _ends_and_decisions(
    model: Model, data: RecordSource, reading: ReadKeywords
) -> tuple[Array, Array]:
    """Return, for each record, the node at which it ends and the model's decision."""
    batches = model.predict_batches(data, keep_input=False, **reading)
    by_batch = ((batch.answers.ends, batch.decisions) for batch in batches)
    ends, decisions = zip(*by_batch, strict=True)
    return np.concatenate(ends), np.concatenate(decisions)
