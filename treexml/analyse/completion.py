"""Fitting a tree and a data set together, for which a bare tree gets the data's header."""

from dataclasses import replace

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.data.labels import Matcher, as_names
from treexml.data.roles import Selection, Training, require_rows
from treexml.errors import listing, option, quoted, warn
from treexml.formats.inputs import RecordSource
from treexml.formats.options import ReadOptions
from treexml.formats.records import RecordReader
from treexml.formats.whole import read_training
from treexml.tree import ROOT, About, Split, SubsetSplit, ThresholdSplit, Tree, TreeBuilder


def labelled_rows(
    tree: Tree, source: RecordSource, target: str | None, options: ReadOptions
) -> tuple[Tree, Dataset]:
    """A full tree, and all the rows with its attributes. The target may have further classes."""
    if tree.bare:
        nominal = [a.name for i in tree.tested if (a := tree.attributes[i]).kind == "nominal"]
        options = replace(options, nominal=[*as_names(options.nominal), *nominal])
        training = read_training(source, options, Selection(target), "classification")
        require_rows(training.data)
        return _with_header(tree, training), training.data
    reader = RecordReader(tree.attributes, tree.target, tree.tested, bare=False)
    parts = [records.data for records in reader.labelled(source, options, target)]
    used = (*tree.tested, tree.target)
    weights = np.concatenate([part.weights for part in parts])
    columns = tuple(
        np.concatenate([part.array(index) for part in parts])
        if index in used
        else np.broadcast_to(np.array(attribute.missing, attribute.dtype), len(weights))
        for index, attribute in enumerate(tree.attributes)
    )
    lines = np.concatenate([part.lines for part in parts])
    return tree, replace(parts[-1], columns=columns, weights=weights, lines=lines)


def _with_header(bare: Tree, training: Training) -> Tree:
    """The same splits and labels, over the data's attributes and whatever else the tree mentions.

    A full tree must cover each domain, so the values that lack a branch get one, with no rows.
    """
    data, attributes = training.data, list(training.data.attributes)
    places = {own: data.index(bare.attributes[own].name) for own in bare.tested}
    if training.target in places.values():
        message = f"the tree tests {quoted(attributes[training.target].name)}, the last column"
        raise data.error(f"{message}; name the target with {option('target')}", training.target)
    places[bare.target] = training.target
    codes = {}
    for own, place in places.items():
        _check_kind(bare.attributes[own], data, place)
        attributes[place], codes[own] = _merged(bare.attributes[own], attributes[place])

    builder, n_classes = (
        TreeBuilder(attributes, training.target),
        len(attributes[training.target].values),
    )
    nodes, added = {ROOT: ROOT}, set()
    for node in range(len(bare)):
        if node in bare.notes:
            builder.note(nodes[node], bare.notes[node])
        if (old := bare.splits.get(node)) is None:
            builder.leaf(nodes[node], label=codes[bare.target][bare.decisions[node]])
            continue
        place = places[old.attribute]
        split = _translated(old, bare.attributes[old.attribute], place, codes[old.attribute])
        if isinstance(split, SubsetSplit):
            split = _covering(split, len(attributes[place].values))
        children = builder.split(nodes[node], split)
        nodes.update(zip(bare.children[node], children, strict=False))
        for child in children[old.n_branches :]:
            builder.leaf(child, counts=[0] * n_classes)
            added.add(attributes[place].name)
    if added:
        warn(
            f"added a branch for the values of {listing(map(quoted, sorted(added)))} that had none"
        )
    about = About(relation=data.relation, schema_location=bare.about.schema_location)
    return builder.build(about, as_given=True)


def _check_kind(own: Attribute, data: Dataset, place: int) -> None:
    given = data.attributes[place]
    if own.kind != given.kind and not (own.bins and given.kind == "nominal"):
        message = f"the tree tests {quoted(given.name)} as {own.kind}, but here it is {given.kind}"
        raise data.error(f"{message}; correct the tree or the data", place)


def _merged(own: Attribute, given: Attribute) -> tuple[Attribute, list[int]]:
    """The data's attribute, with any labels that only the tree has; and the tree's labels' codes."""
    if given.kind != "nominal":
        return given, []
    matcher, values, codes = Matcher(given.values), list(given.values), []
    for label in own.values or [text for text, _ in own.bins]:
        code = matcher.find(label)
        if code is None or code in codes:
            code = len(values)
            values.append(label)
        codes.append(code)
    if len(values) > len(given.values):
        absent = listing(map(quoted, values[len(given.values) :]))
        warn(f"the tree has {absent} for {quoted(given.name)}, but the data has not")
        given = replace(given, label_type=None, ordered=False)
    return replace(given, values=tuple(values)), codes


def _translated(split: Split, own: Attribute, place: int, codes: list[int]) -> Split:
    if isinstance(split, SubsetSplit):
        groups = [[codes[value] for value in group] for group in split.groups]
    elif codes:  # The data holds the comparisons themselves, as the names of bins.
        groups = [[], []]
        for code, (_, number) in zip(codes, own.bins, strict=True):
            groups[split.branch(number) or 0].append(code)
    else:
        return ThresholdSplit(place, split.threshold, split.strict, split.default)
    return SubsetSplit(place, tuple(map(tuple, groups)), split.default)


def _covering(split: SubsetSplit, n_values: int) -> SubsetSplit:
    uncovered = tuple(value for value in range(n_values) if value not in split.routes)
    groups = list(split.groups)
    if uncovered and split.default is not None:
        groups[split.default] += uncovered
    elif uncovered:
        groups.append(uncovered)
    return replace(split, groups=tuple(groups))
