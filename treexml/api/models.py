"""Loading and checking model files."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Unpack

from lxml.etree import XMLSchema

from treexml.api.reading import domains, read
from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.data.roles import Task
from treexml.document.header import Header
from treexml.document.load import DataHeader, Document, load_document
from treexml.document.parse import XmlSource, read_bytes
from treexml.document.xsd import load_schema, schema_bytes, schema_element
from treexml.errors import Fault, LimitError, ModelError, OptionError, TreeXMLError
from treexml.formats import foreign
from treexml.formats.batches import Reading
from treexml.formats.registry import DataSource
from treexml.model import Model
from treexml.runtime.files import name_of


class Verdict(NamedTuple):
    """What `validate_files` found in one file."""

    file: str
    faults: list[Fault]
    structure_only: bool = False  # A bare model, with nothing to check its names and values by.

    @property
    def valid(self) -> bool:
        return not self.faults


def load(source: XmlSource) -> Model:
    """Load a model.

    Args:
        source: A path, a file open for binary reading, or the file's bytes.

    Raises:
        ModelError: With every fault, unless the model is valid.
    """
    document = _load(source)
    return Model(document.tree, document)


def _load(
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
    """Another program's model has one thing wrong with it, and not a fault on every line."""
    if advice := foreign.recognise(name, content[: foreign.START_BYTES]):
        raise ModelError([Fault(name, 1, advice)]) from None


def validate(
    source: XmlSource,
    *,
    data: DataSource | None = None,
    xsd: XmlSource | None = None,
    target: str | None = None,
    **reading: Unpack[Reading],
) -> list[Fault]:
    """Every fault of a model file. There are none if it is valid.

    Args:
        source: As for `load`.
        data: Also check names, values and labels against this data set's, and that some record
            can take each branch. The remaining keywords say how to `read` it.
        xsd: Also check against this XSD 1.0 schema.
        target: The target column of `data`, if it is neither the model's nor the last.
    """
    return _verdict(source, *_references(data, xsd, target, reading)).faults


def validate_files(
    sources: Iterable[XmlSource],
    *,
    data: DataSource | None = None,
    xsd: XmlSource | None = None,
    target: str | None = None,
    **reading: Unpack[Reading],
) -> list[Verdict]:
    """As `validate`, for several files. One that cannot be read has that as its fault."""
    references, verdicts = _references(data, xsd, target, reading), []
    for source in sources:
        try:
            verdicts.append(_verdict(source, *references))
        except TreeXMLError as error:
            fault = Fault(error.file or _name(source), error.line or 0, error.message)
            verdicts.append(Verdict(_name(source), [fault]))
    return verdicts


def _name(source: XmlSource) -> str:
    return "<bytes>" if isinstance(source, bytes) else name_of(source)


def _references(
    data: DataSource | None, xsd: XmlSource | None, target: str | None, reading: Reading
) -> tuple[DataHeader | None, XMLSchema | None]:
    checker = None if xsd is None else load_schema(xsd)
    if data is None:
        return None, checker
    dataset = read(data, **reading)
    return lambda own: _header_of(dataset, target, own), checker


def _header_of(data: Dataset, target: str | None, own: Header) -> Header:
    """A data set's domains, as a model with the header `own` should see them."""
    if target is None and own.target is not None and not own.about.bare:
        target = own.attributes[own.target].name
    training = domains(data, target, task="regression" if own.predicts_number else "classification")
    # A column that a learner would leave out, such as a row number, can still be tested by hand.
    attributes = [
        replace(given, kind="nominal") if given.kind == "string" else given
        for given in data.attributes
    ]
    attributes[training.target] = training.data.attributes[training.target]
    for binned in (attribute for attribute in own.attributes if attribute.bins):
        index = data.find(binned.name)
        if index is not None and dict(binned.bins).keys() <= set(attributes[index].values):
            attributes[index] = replace(binned, name=attributes[index].name)
    return Header(tuple(attributes), training.target)


def _verdict(source: XmlSource, data: DataHeader | None, xsd: XMLSchema | None) -> Verdict:
    try:
        tree = _load(source, data, xsd).tree
    except ModelError as error:
        return Verdict(_name(source), error.faults)
    except LimitError as error:
        return Verdict(_name(source), [Fault(error.file or "", error.line or 1, error.message)])
    return Verdict(_name(source), [], structure_only=tree.bare and data is None and xsd is None)


def schema(
    source: Model | DataSource,
    target: str | None = None,
    *,
    ignore: Sequence[str] = (),
    only: Sequence[str] = (),
    task: Task | None = None,
    version: str = "1.0",
    **reading: Unpack[Reading],
) -> bytes:
    """The self-contained XSD for trees over some domains.

    Args:
        source: A model, or data. An ARFF file needs only its header.
        target, ignore, only, task: For data, as for `build`.
        version: "1.0", or "1.1" to add assertions.
    """
    attributes: Sequence[Attribute]
    if isinstance(source, Model):
        if target is not None or ignore or only or task:
            raise OptionError("a model has its own target and columns; choose them only for data")
        attributes, index, partial = source.attributes, source.tree.target, source.tree.bare
    else:
        training = domains(source, target, ignore=ignore, only=only, task=task, **reading)
        attributes, index, partial = training.data.attributes, training.target, False
    features = [a for i, a in enumerate(attributes) if i != index and a.is_testable]
    return schema_bytes(schema_element(features, attributes[index], version, partial))
