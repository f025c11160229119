"""Import a J48, Id3 or REPTree tree from the text that Weka prints.

1. `printout` parses the text into branches.
2. This module infers the attributes, from the text alone or with the training rows, and builds
   the tree as it is printed.
3. Weka rounds thresholds and counts, and leaves some counts out. If the user gave the training
   rows, `restore` recovers them, and the tree is built again.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Column, Dataset, recode
from treexml.data.labels import TextMatcher
from treexml.errors import DataError, TreeXMLError, listing, option, quoted, warn
from treexml.importers.common import (
    check_attribute_limits,
    keep_leaf_labels,
    other_label,
    unused_name,
)
from treexml.importers.weka.printout import (
    PrintedBranch,
    PrintedLeaf,
    Printout,
    is_finite_number,
    read_branches,
    read_printout,
)
from treexml.importers.weka.restore import (
    REPTREE_PLACES,
    Restored,
    misplaced_weight,
    restore,
    rounding_margin,
)
from treexml.tree import ROOT, About, Number, Split, SubsetSplit, ThresholdSplit, Tree, TreeBuilder

# If more than this fraction of the weight reaches other leaves than the text says, the rows are not
# the training rows. A little is allowed, because counts are rounded, and because REPTree divides a
# row with a missing value in the proportions of only some of the rows.
_MAX_MISPLACED = 0.05
_ID3_EMPTY_LEAF = "null"  # What Id3 prints for a leaf that no row reached.
_TWO_WAY_SIGNS = (["<=", ">"], ["<", ">="], ["=", "!="])


class _InferredColumns(NamedTuple):
    attributes: tuple[Attribute, ...]
    target: int
    data: Dataset | None = None  # The training rows, recoded to have these attributes.


class _AttributeUse(NamedTuple):
    """How the tree tests one attribute."""

    is_nominal: bool
    values: dict[str, None]  # An ordered set, in order of appearance.
    signs: set[str]


def import_printout(
    lines: Iterable[str], file: str, data: Dataset | None, target: str | None
) -> Tree:
    """Import the tree in some lines of text. `data`, if given, should be its training rows."""
    printout = read_printout(lines, file)
    branches = read_branches(printout, data)
    if data is None:
        columns = _infer_from_text(branches, printout, target)
    else:
        columns = _infer_from_data(branches, printout, target, data)
    check_attribute_limits(columns.attributes, columns.target, file)
    printed = _PrintedTree(printout, branches, columns)
    tree = printed.build()

    rows = columns.data
    if rows is None:
        _warn_of_approximations(tree, f"give the training rows with {option('data')}")
        return keep_leaf_labels(tree, quietly=True)
    restored = restore(tree, rows)
    if tree.has_counts and misplaced_weight(tree, restored.counts) > _MAX_MISPLACED:
        _warn_of_approximations(tree, f"{rows.source} does not hold the rows that the leaves count")
        return keep_leaf_labels(tree, quietly=True)
    if printout.learner == "REPTree" and not all(rows.known(i).all() for i in tree.tested):
        warn(
            "REPTree shares a missing value among branches as in a random part of the rows, and"
            " the model as in all of them, so their answers may differ a little"
        )
    return keep_leaf_labels(printed.build(restored))


def _warn_of_approximations(tree: Tree, advice: str) -> None:
    reasons = []
    if any(isinstance(split, ThresholdSplit) for split in tree.splits.values()):
        reasons.append("thresholds are rounded")
    if isinstance(tree.outcome, Number):
        reasons.append("the leaves' numbers are rounded")
    if not tree.has_counts:
        reasons.append("leaves have no counts, so each weighs the same")
    elif len(tree.classes) > 2:
        reasons.append("a leaf's errors are shared equally among the other classes")
    elif (tree.leaf_counts % 1).any():
        reasons.append("counts are rounded")
    if tree.defaults:
        reasons.append("a missing value takes the != branch, as the values that are not named do")
    if reasons:
        warn(f"the printed tree is approximate: {'; '.join(reasons)} ({advice})")


# Inferring the attributes.


def _infer_from_text(
    branches: Sequence[PrintedBranch], printout: Printout, target: str | None
) -> _InferredColumns:
    """Infer the attributes from the tests and leaves, and from the run's lists if it has them."""
    uses = _collect_uses(branches, printout.file)
    untested = [name for name in printout.attributes if name not in uses]
    target = unused_name(target or (untested[-1] if untested else "class"), uses)
    # The type of an attribute that is not tested does not show, and does not matter.
    attributes = {name: Attribute(name, "string") for name in printout.attributes}
    for name, use in uses.items():
        others = [other_label(use.values)] if "!=" in use.signs else []
        nominal = Attribute(name, "nominal", (*use.values, *others))
        attributes[name] = nominal if use.is_nominal else Attribute(name, "numeric")

    labels = _collect_leaf_labels(branches, printout.classes)
    may_be_regression = not printout.classes and _may_be_regression(labels, branches, printout)
    if may_be_regression and any(float(label) % 1 for label in labels):
        attributes[target] = Attribute(target, "numeric")
    else:
        classes = list(dict.fromkeys([*printout.classes, *labels]))
        if len(classes) == 1 and any(branch.leaf and branch.leaf.errors for branch in branches):
            classes.append(other_label(classes))  # The errors need a class to belong to.
        attributes[target] = Attribute(target, "nominal", tuple(classes))
    return _InferredColumns(tuple(attributes.values()), list(attributes).index(target))


def _infer_from_data(
    branches: Sequence[PrintedBranch], printout: Printout, target: str | None, data: Dataset
) -> _InferredColumns:
    """Match the tree's attributes to the data's columns.

    Unless it is named, the target is the last untested column that can hold every leaf's answer.
    """
    recoded: dict[int, tuple[Attribute, Column]] = {}
    uses = {data.index(name): use for name, use in _collect_uses(branches, printout.file).items()}
    for index, use in uses.items():
        if use.is_nominal:
            recoded[index] = _recode_column(data, index, use.values, keep_others="!=" in use.signs)
        elif data.attributes[index].is_coded:
            name = data.attributes[index].name
            raise data.error(
                f"the tree compares {quoted(name)} with a number, but it holds labels; correct"
                f" them, or read it with {option('numeric')}",
                index,
            )
    labels = _collect_leaf_labels(branches, classes=())
    may_be_regression = _may_be_regression(labels, branches, printout)
    candidates = [index for index in reversed(range(len(data.attributes))) if index not in uses]
    if (target := target or data.declared_target) is not None:
        candidates = [index for index in candidates if index == data.index(target)]
    for index in candidates:
        if may_be_regression and data.attributes[index].kind == "numeric":
            break
        attribute, codes = data.as_nominal(index)
        classes = TextMatcher(attribute.values)
        if all(classes.find(label) is not None for label in labels):
            recoded[index] = attribute, codes
            break
    else:
        fault = "no untested column holds" if target is None else f"{quoted(target)} does not hold"
        message = f"{fault} all of the tree's answers ({listing(labels)}); give its training rows"
        raise DataError(message, data.source, data.header_line)
    data = data.with_columns(recoded)
    return _InferredColumns(data.attributes, index, data)


def _collect_uses(branches: Sequence[PrintedBranch], file: str) -> dict[str, _AttributeUse]:
    uses: dict[str, _AttributeUse] = {}
    for branch in branches[1:]:
        test = branch.test
        use = uses.setdefault(test.name, _AttributeUse(test.is_nominal, {}, set()))
        if use.is_nominal != test.is_nominal:
            message = f"{quoted(test.name)} is tested both as a number and as a label; correct one"
            raise TreeXMLError(message, file, branch.line)
        use.values[test.value] = None
        use.signs.add(test.sign)
    return uses


def _collect_leaf_labels(branches: Sequence[PrintedBranch], classes: Sequence[str]) -> list[str]:
    """Return the leaves' distinct answers, without Id3's "null" unless that is one of `classes`."""
    leaves = (branch.leaf for branch in branches if branch.leaf)
    labels = (
        leaf.label
        for leaf in leaves
        if leaf.label != _ID3_EMPTY_LEAF or leaf.weight is not None or _ID3_EMPTY_LEAF in classes
    )
    return list(dict.fromkeys(labels))


def _may_be_regression(
    labels: Sequence[str], branches: Sequence[PrintedBranch], printout: Printout
) -> bool:
    # Only REPTree predicts numbers. With no heading, it is known by the space before its colons.
    is_reptree = printout.learner == "REPTree" if printout.learner else " : " in branches[-1].text
    return is_reptree and all(map(is_finite_number, labels))


def _recode_column(
    data: Dataset, index: int, printed_values: Iterable[str], keep_others: bool
) -> tuple[Attribute, Array]:
    """Recode a column to have the labels that the tree names.

    Its other labels become missing, unless `keep_others` says that a != branch takes them.
    """
    column, codes = data.as_nominal(index)
    matcher = TextMatcher(column.values)
    matches = {value: matcher.find(value) for value in printed_values}
    kept = set(range(len(column.values)) if keep_others else matches.values())
    values = [value for code, value in enumerate(column.values) if code in kept]
    values += [value for value, code in matches.items() if code is None]
    if len(values) == 1 and keep_others:
        values.append(other_label(values))
    attribute = replace(column, values=tuple(values))
    new_codes = {value: code for code, value in enumerate(values)}
    return attribute, recode(attribute, (new_codes.get(v, MISSING) for v in column.values), codes)


# Building the tree.


class _PrintedTree:
    """Builds a `Tree` from printed branches. Branch i of the list becomes node i of that tree."""

    def __init__(
        self, printout: Printout, branches: Sequence[PrintedBranch], columns: _InferredColumns
    ) -> None:
        self._printout, self._branches, self._columns = printout, branches, columns
        self._splits = _read_splits(branches, columns, printout.file)
        self._target = columns.attributes[columns.target]
        self._classes = TextMatcher(self._target.values)
        self._leaves = {node: branch.leaf for node, branch in enumerate(branches) if branch.leaf}
        self._has_counts = all(leaf.weight is not None for leaf in self._leaves.values())

    def build(self, restored: Restored | None = None) -> Tree:
        """Build the tree with the restored thresholds and counts, or else with the printed ones."""
        splits: Mapping[int, Split] = restored.splits if restored else self._splits
        columns = self._columns
        builder = TreeBuilder(columns.attributes, columns.target, source=self._printout.file)
        builder_nodes = {self._branches[0]: ROOT}  # The builder numbers nodes in another order.
        for node, branch in enumerate(self._branches):
            if branch.children:
                children = builder.split(builder_nodes[branch], splits[node])
                builder_nodes.update(zip(branch.children, children, strict=True))
            elif self._target.kind == "numeric":
                self._add_number_leaf(builder, builder_nodes[branch], node, restored)
            else:
                self._add_class_leaf(builder, builder_nodes[branch], node, restored)
        return builder.build(self._about())

    def _add_number_leaf(
        self, builder: TreeBuilder, builder_node: int, node: int, restored: Restored | None
    ) -> None:
        leaf = self._leaves[node]
        number, deviation = float(leaf.label), None
        counts = [leaf.weight or 0.0] if self._has_counts else None
        if restored:
            counts = restored.counts[node].tolist()
            mean, deviation = restored.moments.get(node, (number, None))
            if abs(mean - number) <= rounding_margin(number, REPTREE_PLACES):
                number = mean  # The printed number is this mean, rounded.
        builder.leaf(builder_node, counts=counts, answer=[number], deviation=deviation)

    def _add_class_leaf(
        self, builder: TreeBuilder, builder_node: int, node: int, restored: Restored | None
    ) -> None:
        leaf = self._leaves[node]
        label = self._classes.find(leaf.label)  # None for an empty leaf of Id3.
        if restored:
            counts = restored.counts[node]
        elif self._has_counts and label is not None:
            counts = _estimate_counts(leaf, label, len(self._target.values))
        else:
            builder.leaf(builder_node, label=self._nearest_label(node), fixed=leaf.is_fixed)
            return
        answer = None
        if "-A" in self._printout.options and self._printout.learner == "J48" and counts.any():
            answer = (counts + 1) / (counts.sum() + len(counts))  # Laplace's correction.
        builder.leaf(builder_node, counts=counts, answer=answer, label=label, fixed=leaf.is_fixed)

    def _nearest_label(self, node: int) -> int:
        """Return a leaf's label or, if it has none, that of the nearest leaf in the text."""
        for distance in range(len(self._branches)):
            for neighbour in (node - distance, node + distance):
                leaf = self._leaves.get(neighbour)
                if leaf and (label := self._classes.find(leaf.label)) is not None:
                    return label
        return 0

    def _about(self) -> About:
        printout, data = self._printout, self._columns.data
        settings = {"imported-from": f"Weka {printout.learner}".strip()}
        if printout.is_unpruned or printout.learner == "Id3":
            settings["prune"] = "false"
        if "-B" in printout.options or any(branch.test.sign == "!=" for branch in self._branches):
            settings["binary"] = "true"
        return About(printout.relation if data is None else data.relation, settings)


def _estimate_counts(leaf: PrintedLeaf, label: int, n_classes: int) -> Array:
    """Divide a leaf's errors equally among the other classes, since the text does not name them."""
    counts = np.full(n_classes, leaf.errors / max(n_classes - 1, 1))
    counts[label] = max((leaf.weight or 0) - leaf.errors, 0)
    return counts


def _read_splits(
    branches: Sequence[PrintedBranch], columns: _InferredColumns, file: str
) -> dict[int, Split]:
    """Return the split of each inner node, by the node's position in `branches`."""
    names = TextMatcher(attribute.name for attribute in columns.attributes)
    labels = [TextMatcher(attribute.values) for attribute in columns.attributes]
    splits: dict[int, Split] = {}
    for node, branch in enumerate(branches):
        if not branch.children:
            continue
        first = branch.children[0]
        attribute = names.column(first.test.name, file, first.line)
        has_data = columns.data is not None
        split = _combine_tests(branch.children, attribute, labels[attribute], has_data)
        if split is None:
            raise TreeXMLError(
                f"this branch and those beside it do not give each value of"
                f" {quoted(first.test.name)} one way; copy all of the tree as Weka printed it",
                file,
                first.line,
            )
        defaults = [i for i, child in enumerate(branch.children) if child.test.is_default]
        splits[node] = replace(split, default=defaults[0]) if defaults else split
    return splits


def _combine_tests(
    siblings: Sequence[PrintedBranch], attribute: int, labels: TextMatcher, has_data: bool
) -> SubsetSplit | ThresholdSplit | None:
    """Make a split of the siblings' tests, or return None unless each value has just one branch."""
    tests = [branch.test for branch in siblings]
    first, signs = tests[0], [test.sign for test in tests]
    if any(test.name != first.name for test in tests):
        return None
    all_codes = range(len(labels.texts))
    if set(signs) == {"="}:
        codes = [code for test in tests if (code := labels.find(test.value)) is not None]
        is_partition = len(tests) > 1 and sorted(codes) == list(all_codes)
        return SubsetSplit(attribute, tuple((code,) for code in codes)) if is_partition else None
    if signs not in _TWO_WAY_SIGNS or tests[1].value != first.value:
        return None
    if not first.is_nominal:
        return ThresholdSplit(attribute, float(first.value), strict=first.sign == "<")
    code = labels.find(first.value)
    groups = tuple(c for c in all_codes if c == code), tuple(c for c in all_codes if c != code)
    # Without the data, most labels that != takes are unseen. Those count as missing, so != must be
    # the default branch.
    return SubsetSplit(attribute, groups, default=None if has_data else 1)
