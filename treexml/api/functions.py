"""The public functions."""

from collections.abc import Sequence
from dataclasses import replace

from lxml.etree import XMLSchema

from treexml.analyse import evaluate
from treexml.analyse.gains import Gains, gains_below
from treexml.data.dataset import Dataset
from treexml.data.roles import Training, assign_roles
from treexml.document.header import Header
from treexml.document.load import load_document, load_schema
from treexml.document.parse import XmlSource, read_bytes
from treexml.document.xsd import schema_bytes, schema_element
from treexml.errors import Fault, LimitError, ModelError
from treexml.formats.options import ReadOptions, as_names
from treexml.formats.whole import DataSource, read_dataset
from treexml.learn.fit import fit
from treexml.learn.settings import Settings
from treexml.model import Model


def training_rows(
    source: DataSource,
    target: str | None,
    ignore: Sequence[str],
    options: ReadOptions | None = None,
) -> Training:
    data = read_dataset(source, replace(options or ReadOptions(), text=ignore))
    return assign_roles(data, target, as_names(ignore))


def build(
    data: DataSource,
    target: str | None = None,
    algorithm: str = "c45",
    *,
    ignore: Sequence[str] = (),
    max_depth: int | None = None,
    min_leaf: float | None = None,
    confidence: float | None = None,
    prune: bool = True,
) -> Model:
    """Learn a tree that predicts `target`, the last column unless named.

    `algorithm` is c45 (Weka's J48), id3 or compact. docs/learners.md explains the other options.
    """
    settings = Settings(algorithm, max_depth, min_leaf, confidence, prune)
    return Model(fit(training_rows(data, target, ignore), settings))


def cross_validate(
    data: DataSource,
    target: str | None = None,
    algorithm: str = "c45",
    *,
    folds: int = 10,
    seed: int = 1,
    ignore: Sequence[str] = (),
    max_depth: int | None = None,
    min_leaf: float | None = None,
    confidence: float | None = None,
    prune: bool = True,
) -> evaluate.Evaluation:
    """Estimate, by stratified folds, how `build` with these options does on new rows."""
    settings = Settings(algorithm, max_depth, min_leaf, confidence, prune)
    return evaluate.cross_validate(training_rows(data, target, ignore), settings, folds, seed)


def gains(
    data: DataSource,
    target: str | None = None,
    *,
    where: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Gains:
    """The entropy and each attribute's gain, below conditions such as ``"outlook=sunny"``."""
    return gains_below(training_rows(data, target, ignore), as_names(where))


def load(source: XmlSource) -> Model:
    """Load a model file. Raise ModelError, with every fault, unless it is valid."""
    document = load_document(*read_bytes(source))
    return Model(document.tree, document)


def validate(
    source: XmlSource,
    *,
    data: DataSource | None = None,
    xsd: XmlSource | None = None,
    target: str | None = None,
) -> list[Fault]:
    """The faults of a model file, also against the domains of `data` or the schema `xsd`.

    `target` names the class column of `data`, if it is neither the model's nor the last.
    """
    dataset = None if data is None else read_dataset(data, ReadOptions())
    return check_file(source, dataset, None if xsd is None else load_schema(xsd), target)[0]


def check_file(
    source: XmlSource, dataset: Dataset | None, xsd: XMLSchema | None, target: str | None
) -> tuple[list[Fault], Model | None]:
    def domains(own_target: str | None) -> Header:
        assert dataset is not None
        name = own_target if target is None else target
        if not len(dataset):  # An ARFF header alone declares domains too.
            last = len(dataset.attributes) - 1
            return Header(dataset.attributes, last if name is None else dataset.index(name))
        training = assign_roles(dataset, name)
        return Header(training.data.attributes, training.target)

    try:
        document = load_document(*read_bytes(source), None if dataset is None else domains, xsd)
    except ModelError as error:
        return error.faults, None
    except LimitError as error:
        return [Fault(error.file or "", error.line or 1, error.message)], None
    return [], Model(document.tree, document)


def schema(
    source: Model | DataSource,
    target: str | None = None,
    *,
    ignore: Sequence[str] = (),
    version: str = "1.0",
) -> bytes:
    """The self-contained XSD, 1.0 or 1.1, for trees over a model's or a data set's domains."""
    if isinstance(source, Model):
        attributes, index, partial = source.attributes, source.tree.target, source.tree.bare
    else:
        training = training_rows(source, target, ignore)
        attributes, index, partial = training.data.attributes, training.target, False
    features = [a for i, a in enumerate(attributes) if i != index and a.is_testable]
    return schema_bytes(schema_element(features, attributes[index].values, version, partial))
