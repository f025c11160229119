"""`Model`, the object through which users work with a tree.

Its methods hand the work to the packages below: saving to `document`, predicting to `predict`,
evaluating to `analyse`, and so on. Those that a plain prediction does not need are imported late.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.document.load import Document, load_document
from treexml.document.write import serialise
from treexml.errors import OptionError, quoted
from treexml.formats.batches import ReadKeywords, ReadOptions
from treexml.formats.records import RecordReader
from treexml.formats.registry import RecordSource, is_loaded_arff
from treexml.predict.batch import BatchPredictor
from treexml.predict.predictions import (
    Explanation,
    Predictions,
    require_classes,
    warn_if_out_of_range,
)
from treexml.predict.walk import Answers, Walk, walk
from treexml.runtime.files import PathLike, open_replacement
from treexml.tree import Tree
from treexml.tree.outcomes import python_labels
from treexml.tree.rules import format_size
from treexml.tree.tree import importance

if TYPE_CHECKING:
    from treexml.analyse.drift import Drift
    from treexml.analyse.evaluation import Evaluation
    from treexml.analyse.recount import Changes
    from treexml.interview import Interview
    from treexml.learn.settings import Settings
    from treexml.predict.xpath import XPathPredictor

Engine = Literal["auto", "xpath", "batch"]

_MAX_XPATH_ROWS = 200  # For more rows, it is quicker to convert the tree to arrays first.
_UNSAVED = "<new model>"  # The file name in messages about a model that has no file yet.


class Model:
    """A decision tree. Make one with `treexml.build`, `treexml.load` or `treexml.import_tree`.

    Records are a path, an open file, a frame, a `Dataset`, a dict or a list of dicts. Methods that
    take them also take the options of `treexml.read` that say how a file is to be read.
    """

    def __init__(
        self,
        tree: Tree,
        document: Document | None = None,
        changes: "Changes | None" = None,
        learnt_with: "Settings | None" = None,
    ) -> None:
        self.tree, self._document = tree, document
        self._learnt_with = learnt_with  # An evaluation can use it to learn again.
        self.changes = changes
        """On the result of `recount`: the answers that changed, and the leaves left empty."""

    def __reduce__(self) -> tuple[type["Model"], tuple[Tree]]:
        """Pickle only the tree. The parsed XML cannot be pickled, and is rebuilt when needed."""
        return Model, (self.tree,)

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        return self.tree.attributes

    @property
    def target(self) -> str:
        return self.attributes[self.tree.target].name

    @cached_property
    def classes(self) -> tuple[Any, ...]:
        """The class labels, or an empty tuple for a numeric target.

        They are text, unless the target held integers or booleans in training.
        """
        return python_labels(self.attributes[self.tree.target])

    @property
    def n_leaves(self) -> int:
        return len(self.tree.leaves)

    @property
    def depth(self) -> int:
        return self.tree.depth

    @property
    def settings(self) -> dict[str, str]:
        """How the tree was made, as the header of its file says."""
        return dict(self.tree.about.settings)

    @property
    def importance(self) -> dict[str, float]:
        """Each tested attribute's share of the entropy or variance removed, largest first."""
        return importance(self.tree)

    def __repr__(self) -> str:
        return f"<Model of {self.target!r}: {format_size(self.tree)}>"

    def __str__(self) -> str:
        return self.outline()

    def _repr_html_(self) -> str:
        from treexml.export.picture import notebook_html

        return notebook_html(self.tree)

    def outline(self, max_depth: int | None = None) -> str:
        """Return the tree as text, down to `max_depth` tests, and its attributes' importance."""
        from treexml.export.text import outline

        return outline(self.tree, max_depth)

    def to_xml(self, *, plain: bool = False, xsd: str | None = None) -> bytes:
        """Return the content of the model's file, after validating it.

        Args:
            plain: Leave out the header and the counts.
            xsd: The address of a schema to link, so that an editor can check the file.
        """
        tree = self.tree
        if xsd is not None:
            tree = replace(tree, about=replace(tree.about, schema_location=xsd))
        content = serialise(tree, plain)
        document = load_document(content, _UNSAVED)  # Loading it validates it.
        if not plain and self._document is None:
            self._document = document
        return content

    def save(self, path: PathLike, *, plain: bool = False, xsd: str | None = None) -> None:
        """Write the result of `to_xml`. A file at `path` is replaced only if that succeeds.

        A table that this program has read is never replaced.
        """
        content = self.to_xml(plain=plain, xsd=xsd)
        with open_replacement(path) as file:
            file.write(content)

    def export(self, to: str, **options: Any) -> Any:
        """Return the tree in another format, as text, or as bytes for a PNG.

        Args:
            to: One of `treexml.EXPORT_FORMATS`, such as "rules", "svg", "sql" or "python".
            options: That format's options, such as `dialect` or `max_depth`. See docs/exports.md.
        """
        from treexml import export

        return export.render(self.tree, to, options)

    def rules(self) -> Dataset:
        """Return a row for each leaf, with its rule, answer and rows. `treexml.write` saves it."""
        from treexml.export.leaf_table import leaf_table

        return leaf_table(self.tree)

    def predict(
        self,
        records: RecordSource,
        *,
        engine: Engine = "auto",
        strict: bool = False,
        **reading: Unpack[ReadKeywords],
    ) -> list[Any]:
        """Return the predicted class or number for each record.

        Args:
            engine: "xpath" walks the XML and "batch" uses arrays. They always agree.
            strict: Make a value that the model does not know an error. Otherwise it counts as
                missing, with a warning.
        """
        if walked := self._walk_one(records, engine, strict, reading):
            decision = walked.decision(self.tree)
            return [self.classes[decision] if self.classes else decision]
        batches = self._predict_in_batches(records, engine, strict, reading)
        labels = next(batches).labels
        for batch in batches:
            labels += batch.labels
        return labels

    def predict_proba(
        self,
        records: RecordSource,
        *,
        engine: Engine = "auto",
        strict: bool = False,
        **reading: Unpack[ReadKeywords],
    ) -> NDArray[np.float64]:
        """Return the probabilities, as records x `classes`. The options are those of `predict`."""
        require_classes(self.tree)
        if walked := self._walk_one(records, engine, strict, reading):
            return walked.blend(self.tree)[None]
        batches = self._predict_in_batches(records, engine, strict, reading)
        return Answers.concatenate([batch.answers for batch in batches]).vectors(self.tree)

    def predict_batches(
        self,
        records: RecordSource,
        *,
        engine: Engine = "auto",
        strict: bool = False,
        keep_input: bool = True,
        **reading: Unpack[ReadKeywords],
    ) -> Iterator[Predictions]:
        """Yield the answers a batch at a time, so that a file of any length fits in memory.

        Args:
            engine, strict: As for `predict`.
            keep_input: Keep the cells as they were typed, for `treexml.write` to repeat.
        """
        return self._predict_in_batches(records, engine, strict, reading, echo=keep_input)

    def explain(self, records: RecordSource, **reading: Unpack[ReadKeywords]) -> list[Explanation]:
        """Return each record's answer, its leaf, the reason in words, and the leaf's XPath."""
        batches = self._predict_in_batches(records, "auto", False, reading)
        return [explanation for batch in batches for explanation in batch.explanations()]

    def interview(self) -> "Interview":
        """Start classifying one record by answering the tree's questions one at a time."""
        from treexml.interview import Interview

        return Interview(self.tree, self._reader)

    def evaluate(
        self,
        records: RecordSource,
        *,
        target: str | None = None,
        group: str | None = None,
        leaves: bool = False,
        **reading: Unpack[ReadKeywords],
    ) -> "Evaluation":
        """Compare the answers with the true values that the records hold.

        Args:
            target: The column of the true values, if its name is not that of the model's target.
            group: A column whose rows belong together, such as a patient's visits. The intervals
                allow for it.
            leaves: Also compare, leaf by leaf, the predicted rate with the observed one.
        """
        from treexml.analyse.evaluation import evaluate

        if target is None and self.tree.bare:
            from treexml.analyse.label_column import duplicate_source, find_label_column

            records, copy = duplicate_source(records)
            target = find_label_column(self.attributes, copy, ReadOptions(**reading))
        return evaluate(
            self.tree,
            self._reader,
            records,
            reading,
            target=target,
            group=group,
            leaves=leaves,
            learnt_with=self._learnt_with,
        )

    def recount(
        self, data: RecordSource, *, target: str | None = None, **reading: Unpack[ReadKeywords]
    ) -> "Model":
        """Return a model with the same splits and notes, but its counts and header from `data`.

        Fixed answers stay, and a monotone model stays in order. Its `changes` say which labels
        changed, and which leaves no row reached.

        Args:
            target: The column of the true values, if its name is not that of the model's target.
        """
        from treexml.analyse.completion import read_for_recount
        from treexml.analyse.recount import recount

        tree, changes = recount(*read_for_recount(self.tree, data, target, ReadOptions(**reading)))
        return Model(tree, changes=changes)

    def drift(self, records: RecordSource, **reading: Unpack[ReadKeywords]) -> "Drift":
        """Measure how far records differ from the training rows, by tested column and by leaf."""
        from treexml.analyse.drift import measure_drift

        batches = self._reader.read_batches(records, ReadOptions(**reading))
        return measure_drift(self.tree, self._batch_predictor, (batch.data for batch in batches))

    @cached_property
    def _reader(self) -> RecordReader:
        tree = self.tree
        return RecordReader(
            tree.attributes, tree.target, tree.tested, tree.bare, tree.tested_for_presence
        )

    @cached_property
    def _batch_predictor(self) -> BatchPredictor:
        return BatchPredictor(self.tree)

    @cached_property
    def _xpath_predictor(self) -> "XPathPredictor":
        from treexml.predict.xpath import XPathPredictor

        return XPathPredictor(self._ensure_document())

    def _ensure_document(self) -> Document:
        """Return the model as parsed XML. One that was built in memory is serialised first."""
        if self._document is None:
            self._document = load_document(serialise(self.tree), _UNSAVED)
        return self._document

    def _walk_one(
        self, records: RecordSource, engine: Engine, strict: bool, reading: ReadKeywords
    ) -> Walk | None:
        """Walk the tree for a single dict, or return None if `records` is anything else.

        This skips building a table, which keeps one call quick enough for a web service.
        """
        if (
            engine == "auto"
            and not reading
            and isinstance(records, Mapping)
            and not is_loaded_arff(records)
        ):
            return walk(self.tree, self._reader.convert_record(records, strict=strict))
        return None

    def _predict_in_batches(
        self,
        source: RecordSource,
        engine: Engine,
        strict: bool,
        reading: ReadKeywords,
        echo: bool = False,
    ) -> Iterator[Predictions]:
        """Read and answer records batch by batch. `echo` keeps the cells as they were typed."""
        if engine not in ("auto", "xpath", "batch"):
            raise OptionError(f"{quoted(str(engine))} is not an engine; use auto, xpath or batch")
        batches = self._reader.read_batches(
            source, ReadOptions(**reading), strict=strict, echo=echo
        )
        for records in warn_if_out_of_range(self.tree, batches):
            is_small = self._document is not None and len(records.data) <= _MAX_XPATH_ROWS
            by_xpath = engine == "xpath" or (engine == "auto" and is_small)
            predictor = self._xpath_predictor if by_xpath else self._batch_predictor
            answers = predictor.answers(records.data)
            yield Predictions(self.tree, records, answers, self._locate)

    def _locate(self, node: int, max_operators: int) -> str:
        return self._ensure_document().locate(node, max_operators)
