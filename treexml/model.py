"""A tree with what users do to it: save, predict, explain, judge and export."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treexml import export
from treexml.analyse.evaluate import Evaluation, score
from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.document.load import Document, load_document
from treexml.document.write import serialise
from treexml.errors import OptionError, quoted
from treexml.export.text import importance, outline
from treexml.formats.matching import Matched, match
from treexml.formats.options import ReadOptions
from treexml.formats.records import Records, read_records
from treexml.formats.truth import Truth
from treexml.formats.whole import DataSource
from treexml.predict.batch import BatchPredictor
from treexml.predict.xpath import XPathPredictor
from treexml.runtime.files import PathLike, replacing
from treexml.tree import Tree, most_probable

Engine = Literal["auto", "xpath", "batch"]
RecordSource = DataSource | Mapping[str, Any] | Iterable[Mapping[str, Any]]

_MOST_ROWS_BY_XPATH = 200  # Past this, laying the tree out in arrays pays.


class Explanation(NamedTuple):
    """One record's answer, and how it came about."""

    label: str
    probabilities: dict[str, float]
    path: str  # An XPath that selects the record's leaves in the model file.
    note: str  # Names any value that the model does not know.


class Model:
    """A decision tree. Make one with `treexml.build` or `treexml.load`."""

    def __init__(self, tree: Tree, document: Document | None = None) -> None:
        self.tree = tree
        self._document = document

    def __reduce__(self) -> tuple[type["Model"], tuple[Tree]]:
        return Model, (self.tree,)

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        return self.tree.attributes

    @property
    def target(self) -> str:
        return self.attributes[self.tree.target].name

    @property
    def classes(self) -> tuple[str, ...]:
        return self.tree.classes

    @property
    def n_leaves(self) -> int:
        return len(self.tree.leaves)

    @property
    def depth(self) -> int:
        return self.tree.depth

    @property
    def importance(self) -> dict[str, float]:
        """Each tested attribute's share of the information that the tree gains, largest first."""
        return importance(self.tree)

    def __repr__(self) -> str:
        return f"<Model of {self.target!r}: {self.n_leaves:,} leaves, depth {self.depth}>"

    def __str__(self) -> str:
        return outline(self.tree)

    def _repr_html_(self) -> str:
        from treexml.export.html import embedded

        return embedded(self.tree)

    def to_xml(self, *, plain: bool = False) -> bytes:
        """The validated content of the model's file. `plain` leaves out the header and counts."""
        content = serialise(self.tree, plain)
        document = load_document(content, "<new model>")
        if not plain and self._document is None:
            self._document = document
        return content

    def save(self, path: PathLike, *, plain: bool = False) -> None:
        content = self.to_xml(plain=plain)
        with replacing(path) as file:
            file.write(content)

    def export(self, to: str, **options: Any) -> Any:
        """The tree as rules, sql, pmml, xslt, dot, svg or html. See docs/exports.md."""
        return export.render(self.tree, to, options)

    def predict(
        self, records: RecordSource, *, engine: Engine = "auto", strict: bool = False
    ) -> list[str]:
        """One label per record. A value that the model does not know counts as missing or,
        with `strict`, is an error."""
        winners = most_probable(self.predict_proba(records, engine=engine, strict=strict))
        labels: list[str] = np.array(self.classes, object)[winners].tolist()
        return labels

    def predict_proba(
        self, records: RecordSource, *, engine: Engine = "auto", strict: bool = False
    ) -> NDArray[np.float64]:
        """Records x `classes`."""
        parts = self._matched(records, strict=strict)
        found = [self._probabilities(matched.data, engine) for _, matched in parts]
        return found[0] if len(found) == 1 else np.concatenate(found)

    def explain(self, records: RecordSource) -> list[Explanation]:
        found: list[Explanation] = []
        for _, matched in self._matched(records):
            rows = self._probabilities(matched.data, "auto")
            labels = [self.classes[k] for k in most_probable(rows)]
            by_class = [dict(zip(self.classes, row, strict=True)) for row in rows.tolist()]
            paths = self._xpath.paths(matched.data)
            found += map(Explanation, labels, by_class, paths, matched.notes())
        return found

    def evaluate(self, records: RecordSource, *, target: str | None = None) -> Evaluation:
        """Compare with the classes in the records. `target` names their column if it differs."""
        return self._evaluate(self._matched(records), target)

    # The command line shares what follows.

    @cached_property
    def _batch(self) -> BatchPredictor:
        return BatchPredictor(self.tree)

    @cached_property
    def _xpath(self) -> XPathPredictor:
        return XPathPredictor(self._document or load_document(serialise(self.tree), "<new model>"))

    def _matched(
        self,
        source: RecordSource,
        options: ReadOptions | None = None,
        strict: bool = False,
        echo: bool = False,
    ) -> Iterator[tuple[Records, Matched]]:
        tree, options = self.tree, options or ReadOptions()
        if tree.bare and not options.header:
            raise OptionError("a bare model gives no column order; add a header row to the records")
        for records in read_records(source, tree.attributes, tree.target, options, echo):
            matched = match(records, tree.attributes, tree.target, tree.tested)
            if strict:
                matched.refuse_unseen()
            yield records, matched

    def _probabilities(self, data: Dataset, engine: Engine) -> NDArray[np.float64]:
        if engine not in ("auto", "xpath", "batch"):
            raise OptionError(f"{quoted(str(engine))} is not an engine; use auto, xpath or batch")
        is_small = self._document is not None and len(data) <= _MOST_ROWS_BY_XPATH
        by_xpath = engine == "xpath" or (engine == "auto" and is_small)
        return (self._xpath if by_xpath else self._batch).probabilities(data)

    def _evaluate(self, parts: Iterable[tuple[Records, Matched]], target: str | None) -> Evaluation:
        name = self.target if target is None and not self.tree.bare else target
        truth, found = Truth(self.classes, name), []
        for records, matched in parts:
            labelled = truth.add(records.data)
            found.append(self._probabilities(matched.data, "auto")[labelled])
        actual, weights = truth.all()
        return score(truth.classes, actual, np.concatenate(found), weights, "Evaluation")
