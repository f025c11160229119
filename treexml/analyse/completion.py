"""Fitting a tree and a data set together, for which a bare tree gets the data's header."""

import math
from dataclasses import replace

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.data.labels import Matcher, as_names, loose_key
from treexml.data.roles import Selection, Task, Training, require_rows
from treexml.errors import listing, option, quoted, warn
from treexml.formats.batches import ReadOptions
from treexml.formats.records import RecordReader
from treexml.formats.registry import RecordSource
from treexml.formats.tables import read_training
from treexml.tree import ROOT, About, Split, SubsetSplit, ThresholdSplit, Tree, TreeBuilder


def labelled_rows(
    tree: Tree, source: RecordSource, target: str | None, options: ReadOptions
) -> tuple[Tree, Dataset]:
    """A full tree, and all the rows with its attributes. The target may have further classes."""
    if tree.bare:
        return _with_header(tree, _training(tree, source, target, options))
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


def _training(
    bare: Tree, source: RecordSource, target: str | None, options: ReadOptions
) -> Training:
    """The rows, with each tested column read as the tree tests it. Bins may be of either kind."""
    tested = [bare.attributes[index] for index in bare.tested]
    nominal = [a.name for a in tested if a.kind == "nominal"]
    numeric = [a.name for a in tested if a.kind == "numeric" and not a.bins]
    options = replace(
        options,
        nominal=[*as_names(options.nominal), *nominal],
        numeric=[*as_names(options.numeric), *numeric],
    )
    task: Task | None = None if all(map(_is_number, bare.classes)) else "classification"
    training = read_training(source, options, Selection(target), task)
    require_rows(training.data)
    return training


def _is_number(text: str) -> bool:
    return isinstance(key := loose_key(text), float) and math.isfinite(key)


def _with_header(bare: Tree, training: Training) -> tuple[Tree, Dataset]:
    """The same splits and labels, over the data's attributes and whatever else the tree mentions.

    A full tree must cover each domain, so the values that lack a branch get one, with no rows.
    """
    data, places = training.data, _places(bare, training)
    attributes, codes = list(data.attributes), {}
    for own, place in places.items():
        attributes[place], codes[own] = _merged(bare.attributes[own], attributes[place])
    target = attributes[training.target]

    builder, nodes, added = TreeBuilder(attributes, training.target), {ROOT: ROOT}, set()
    for node in range(len(bare)):
        if node in bare.notes:
            builder.note(nodes[node], bare.notes[node])
        if (old := bare.splits.get(node)) is None:
            label = bare.decisions[node]
            if target.is_coded:
                builder.leaf(nodes[node], label=codes[bare.target][label])
            else:
                builder.leaf(nodes[node], answer=[float(loose_key(bare.classes[label]))])
            continue
        place = places[old.attribute]
        split = _translated(old, bare.attributes[old.attribute], place, codes[old.attribute])
        if isinstance(split, SubsetSplit):
            split = _covering(split, len(attributes[place].values))
        children = builder.split(nodes[node], split)
        nodes.update(zip(bare.children[node], children, strict=False))
        for child in children[old.n_branches :]:
            builder.leaf(child, counts=[0] * (len(target.values) or 1))
            added.add(quoted(attributes[place].name))
    if added:
        warn(f"added a branch for the values of {listing(sorted(added))} that had none")
    about = About(relation=data.relation, schema_location=bare.about.schema_location)
    return builder.build(about, as_given=True), replace(data, attributes=tuple(attributes))


def _places(bare: Tree, training: Training) -> dict[int, int]:
    """The column of the data for each attribute that the tree tests, and for its target."""
    data, target = training.data, training.data.attributes[training.target]
    places = {own: data.index(bare.attributes[own].name) for own in bare.tested}
    remedy = f"name the target with {option('target')}"
    if training.target in places.values():
        raise data.error(f"the tree tests {quoted(target.name)}; {remedy}", training.target)
    labels = Matcher(target.values)
    if target.is_coded and all(labels.find(label) is None for label in bare.classes):
        message = f"no row has one of the tree's classes ({listing(bare.classes)})"
        raise data.error(f"{message} in {quoted(target.name)}; {remedy}", training.target)
    for own, place in places.items():
        tested, given = bare.attributes[own], data.attributes[place]
        holds_bins = tested.bins and given.values and not any(map(_is_number, given.values))
        if tested.kind != given.kind and not holds_bins:
            message = f"the tree tests {quoted(given.name)} as {tested.kind}, but here it is"
            raise data.error(f"{message} {given.kind}; correct the tree or the data", place)
    return places | {bare.target: training.target}


def _merged(own: Attribute, given: Attribute) -> tuple[Attribute, list[int]]:
    """The data's attribute with any labels that only the tree has, and the tree's labels' codes."""
    if given.kind != "nominal":
        return given, []
    matcher, values = Matcher(given.values), list(given.values)
    codes: list[int] = []
    for label in own.values or [text for text, _ in own.bins]:
        code = matcher.find(label)
        if code is None or code in codes:
            code = len(values)
            values.append(label)
        codes.append(code)
    if len(values) > len(given.values):
        absent = listing(map(quoted, values[len(given.values) :]))
        warn(f"the tree has {absent} for {quoted(given.name)}, but the data has not")
        given = replace(given, ordered=False)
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
