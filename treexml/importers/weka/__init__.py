"""A J48, Id3 or REPTree tree as Weka prints it, alone or in the output of a whole run."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from treexml import limits
from treexml.data.dataset import Dataset
from treexml.data.labels import Matcher
from treexml.errors import option, warn
from treexml.importers.common import check_size, with_labels_kept
from treexml.importers.weka import domains
from treexml.importers.weka.branches import Branch, Leaf, read_branches
from treexml.importers.weka.report import Line, Report, read_report
from treexml.importers.weka.restore import (
    REPTREE_PLACES,
    Restored,
    misplaced_weight,
    restore,
    rounding,
)
from treexml.importers.weka.splits import read_splits
from treexml.tree import ROOT, About, Number, Split, ThresholdSplit, Tree, TreeBuilder

# The training rows leave this much of the weight elsewhere than printed, at most. Figures are
# rounded, and REPTree shares a row with a missing value by only some of the rows.
_MOST_MISPLACED = 0.05


def import_printout(
    texts: Iterable[str], file: str, data: Dataset | None, target: str | None
) -> Tree:
    """The tree in some lines of text. `data` should be its training rows."""
    lines = []
    for number, text in enumerate(texts, 1):
        if stripped := text.replace("\xa0", " ").strip():
            lines.append(Line(number, stripped))
            limits.NODES.check(len(lines), file, number)
    report = read_report(lines, file)
    printout = _Printout(report, read_branches(report, data), data, target)
    tree = printout.tree()
    rows = printout.domains.data
    if rows is None:
        _warn_of_approximations(tree, f"give the training rows with {option('data')}")
        return with_labels_kept(tree, quietly=True)
    restored = restore(tree, rows)
    if tree.has_counts and misplaced_weight(tree, restored.counts) > _MOST_MISPLACED:
        _warn_of_approximations(tree, f"{rows.source} does not hold the rows that the leaves count")
        return with_labels_kept(tree, quietly=True)
    if report.learner == "REPTree" and not all(rows.known(i).all() for i in tree.tested):
        warn(
            "REPTree shares a missing value among branches as in a random part of the rows, and"
            " the model as in all of them, so their answers may differ a little"
        )
    return with_labels_kept(printout.tree(restored))


class _Printout:
    """A printed tree, whose nodes are numbered in the order of the text, as a `Tree`'s are."""

    def __init__(
        self, report: Report, branches: Sequence[Branch], data: Dataset | None, target: str | None
    ) -> None:
        self._report, self._branches = report, branches
        if data is None:
            self.domains = domains.from_text(branches, report, target)
        else:
            self.domains = domains.from_data(branches, report, target, data)
        check_size(self.domains.attributes, self.domains.target, report.file)
        self._splits = read_splits(branches, self.domains, report.file)
        self._target = self.domains.attributes[self.domains.target]
        self._classes = Matcher(self._target.values)
        self._leaves = {node: b.leaf for node, b in enumerate(branches) if b.leaf}
        self._has_counts = all(leaf.weight is not None for leaf in self._leaves.values())

    def tree(self, restored: Restored | None = None) -> Tree:
        splits: Mapping[int, Split] = restored.splits if restored else self._splits
        builder = TreeBuilder(
            self.domains.attributes, self.domains.target, source=self._report.file
        )
        places = {self._branches[0]: ROOT}
        for node, branch in enumerate(self._branches):
            if branch.children:
                children = builder.split(places[branch], splits[node])
                places.update(zip(branch.children, children, strict=True))
            elif self._target.kind == "numeric":
                self._add_number(builder, places[branch], node, restored)
            else:
                self._add_class(builder, places[branch], node, restored)
        return builder.build(self._about())

    def _add_number(
        self, builder: TreeBuilder, place: int, node: int, restored: Restored | None
    ) -> None:
        leaf = self._leaves[node]
        number, deviation = float(leaf.label), None
        counts = [leaf.weight or 0.0] if self._has_counts else None
        if restored:
            counts = restored.counts[node].tolist()
            mean, deviation = restored.moments.get(node, (number, None))
            if abs(mean - number) <= rounding(number, REPTREE_PLACES):
                number = mean
        builder.leaf(place, counts=counts, answer=[number], deviation=deviation)

    def _add_class(
        self, builder: TreeBuilder, place: int, node: int, restored: Restored | None
    ) -> None:
        leaf = self._leaves[node]
        label = self._classes.find(leaf.label)  # None where Id3 has no answer.
        if restored:
            counts = restored.counts[node]
        elif self._has_counts and label is not None:
            counts = _printed_counts(leaf, label, len(self._target.values))
        else:
            builder.leaf(place, label=self._nearest_label(node))
            return
        answer = None
        if "-A" in self._report.options and self._report.learner == "J48" and counts.any():
            answer = (counts + 1) / (counts.sum() + len(counts))  # Laplace's correction.
        builder.leaf(place, counts=counts, answer=answer, label=label)

    def _nearest_label(self, node: int) -> int:
        """A leaf's label or, if it has none, that of the nearest leaf in the text that has."""
        for distance in range(len(self._branches)):
            for leaf in filter(None, map(self._leaves.get, (node - distance, node + distance))):
                if (label := self._classes.find(leaf.label)) is not None:
                    return label
        return 0

    def _about(self) -> About:
        report, data = self._report, self.domains.data
        settings = {"imported-from": f"Weka {report.learner}".strip()}
        if report.is_unpruned or report.learner == "Id3":
            settings["prune"] = "false"
        if "-B" in report.options or any(branch.test.sign == "!=" for branch in self._branches):
            settings["binary"] = "true"
        return About(report.relation if data is None else data.relation, settings)


def _printed_counts(leaf: Leaf, label: int, n_classes: int) -> np.ndarray:
    """The text does not say of which classes the errors are, so they are shared equally."""
    counts = np.full(n_classes, leaf.errors / max(n_classes - 1, 1))
    counts[label] = max((leaf.weight or 0) - leaf.errors, 0)
    return counts


def _warn_of_approximations(tree: Tree, advice: str) -> None:
    splits, found = tree.splits.values(), []
    if any(isinstance(split, ThresholdSplit) for split in splits):
        found.append("thresholds are rounded")
    if isinstance(tree.outcome, Number):
        found.append("the leaves' numbers are rounded")
    if not tree.has_counts:
        found.append("leaves have no counts, so each weighs the same")
    elif len(tree.classes) > 2:
        found.append("a leaf's errors are shared equally among the other classes")
    elif (tree.leaf_counts % 1).any():
        found.append("counts are rounded")
    if tree.defaults:
        found.append("a missing value takes the != branch, as the values that are not named do")
    if found:
        warn(f"the printed tree is approximate: {'; '.join(found)} ({advice})")
