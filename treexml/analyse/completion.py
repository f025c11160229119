"""Reading the rows for a recount, and completing a bare tree with their header.

A recount needs a full tree, and rows over the same attributes. A bare tree declares no attributes
beyond what its branches mention, so it is rebuilt over those of the data.
"""

import math
from dataclasses import replace

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.data.labels import TextMatcher, as_names, loose_key
from treexml.data.roles import ColumnSelection, Task, Training, require_rows
from treexml.errors import listing, option, quoted, warn
from treexml.formats.batches import ReadOptions
from treexml.formats.records import RecordReader
from treexml.formats.registry import RecordSource
from treexml.formats.tables import read_training
from treexml.tree import ROOT, About, Split, SubsetSplit, ThresholdSplit, Tree, TreeBuilder


def read_for_recount(
    tree: Tree, source: RecordSource, target: str | None, options: ReadOptions
) -> tuple[Tree, Dataset]:
    """Return a full tree, and all the rows of `source` over that tree's attributes.

    The rows' target may have classes that the tree lacks.
    """
    if tree.bare:
        return _complete_tree(tree, _read_for_bare_tree(tree, source, target, options))
    reader = RecordReader(tree.attributes, tree.target, tree.tested, bare=False)
    batches = [records.data for records in reader.read_labelled(source, options, target)]
    used = (*tree.tested, tree.target)
    weights = np.concatenate([batch.weights for batch in batches])
    # A column that the tree does not use is filled with missing values, which take no memory.
    columns = tuple(
        np.concatenate([batch.array(index) for batch in batches])
        if index in used
        else np.broadcast_to(np.array(attribute.missing, attribute.dtype), len(weights))
        for index, attribute in enumerate(tree.attributes)
    )
    lines = np.concatenate([batch.lines for batch in batches])
    return tree, replace(batches[-1], columns=columns, weights=weights, lines=lines)


def _read_for_bare_tree(
    bare: Tree, source: RecordSource, target: str | None, options: ReadOptions
) -> Training:
    """Read the rows, with each tested column as the kind that the tree tests it as.

    A column that is tested by bins is left open: it may hold numbers, or the names of the bins.
    """
    tested = [bare.attributes[index] for index in bare.tested]
    nominal = [a.name for a in tested if a.kind == "nominal"]
    numeric = [a.name for a in tested if a.kind == "numeric" and not a.bins]
    options = replace(
        options,
        nominal=[*as_names(options.nominal), *nominal],
        numeric=[*as_names(options.numeric), *numeric],
    )
    task: Task | None = None if all(map(_is_number, bare.classes)) else "classification"
    training = read_training(source, options, ColumnSelection(target), task)
    require_rows(training.data)
    return training


def _is_number(text: str) -> bool:
    return isinstance(key := loose_key(text), float) and math.isfinite(key)


def _complete_tree(bare: Tree, training: Training) -> tuple[Tree, Dataset]:
    """Rebuild a bare tree over the data's attributes, with the same splits and answers.

    The attributes gain any labels that only the tree mentions. A full tree must cover each domain,
    so the labels that lack a branch get one, which leads to a leaf with no rows.
    """
    data, data_columns = training.data, _find_columns(bare, training)
    attributes, codes = list(data.attributes), {}
    for index, column in data_columns.items():
        attributes[column], codes[index] = _merge_labels(bare.attributes[index], attributes[column])
    target = attributes[training.target]

    builder = TreeBuilder(attributes, training.target)
    nodes = {ROOT: ROOT}  # The builder's number for each node of the bare tree.
    added = set()  # The names of the attributes that got a further branch.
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
        column = data_columns[old.attribute]
        split = _translate_split(old, bare.attributes[old.attribute], column, codes[old.attribute])
        if isinstance(split, SubsetSplit):
            split = _cover_domain(split, len(attributes[column].values))
        children = builder.split(nodes[node], split)
        nodes.update(zip(bare.children[node], children, strict=False))
        for child in children[old.n_branches :]:
            builder.leaf(child, counts=[0] * (len(target.values) or 1))
            added.add(quoted(attributes[column].name))
    if added:
        warn(f"added a branch for the values of {listing(sorted(added))} that had none")
    about = About(relation=data.relation, schema_location=bare.about.schema_location)
    return builder.build(about, verbatim=True), replace(data, attributes=tuple(attributes))


def _find_columns(bare: Tree, training: Training) -> dict[int, int]:
    """Map the index of each tested attribute, and of the target, to its column in the data."""
    data, target = training.data, training.data.attributes[training.target]
    data_columns = {index: data.index(bare.attributes[index].name) for index in bare.tested}
    remedy = f"name the target with {option('target')}"
    if training.target in data_columns.values():
        raise data.error(f"the tree tests {quoted(target.name)}; {remedy}", training.target)
    labels = TextMatcher(target.values)
    if target.is_coded and all(labels.find(label) is None for label in bare.classes):
        message = f"no row has one of the tree's classes ({listing(bare.classes)})"
        raise data.error(f"{message} in {quoted(target.name)}; {remedy}", training.target)
    for index, column in data_columns.items():
        tested, in_data = bare.attributes[index], data.attributes[column]
        holds_bins = tested.bins and in_data.values and not any(map(_is_number, in_data.values))
        if tested.kind != in_data.kind and not holds_bins:
            message = f"the tree tests {quoted(in_data.name)} as {tested.kind}, but here it is"
            raise data.error(f"{message} {in_data.kind}; correct the tree or the data", column)
    return data_columns | {bare.target: training.target}


def _merge_labels(in_tree: Attribute, in_data: Attribute) -> tuple[Attribute, list[int]]:
    """Add to the data's attribute any labels that only the tree has.

    Return that attribute, and the code in it of each of the tree's labels.
    """
    if in_data.kind != "nominal":
        return in_data, []
    matcher, values = TextMatcher(in_data.values), list(in_data.values)
    codes: list[int] = []
    for label in in_tree.values or [text for text, _ in in_tree.bins]:
        code = matcher.find(label)
        if code is None or code in codes:
            code = len(values)
            values.append(label)
        codes.append(code)
    if len(values) > len(in_data.values):
        absent = listing(map(quoted, values[len(in_data.values) :]))
        warn(f"the tree has {absent} for {quoted(in_data.name)}, but the data has not")
        in_data = replace(in_data, ordered=False)
    return replace(in_data, values=tuple(values)), codes


def _translate_split(split: Split, in_tree: Attribute, column: int, codes: list[int]) -> Split:
    """Restate a split over the data's `column`, in which the tree's labels have these `codes`."""
    if isinstance(split, SubsetSplit):
        groups = [[codes[value] for value in group] for group in split.groups]
    elif codes:  # The data holds the names of bins, so each goes to the branch of its number.
        groups = [[], []]
        for code, (_, number) in zip(codes, in_tree.bins, strict=True):
            groups[split.branch(number) or 0].append(code)
    else:
        return ThresholdSplit(column, split.threshold, split.strict, split.default)
    return SubsetSplit(column, tuple(map(tuple, groups)), split.default)


def _cover_domain(split: SubsetSplit, n_values: int) -> SubsetSplit:
    """Send the labels that have no branch down the default one, or else down a new one."""
    uncovered = tuple(value for value in range(n_values) if value not in split.routes)
    groups = list(split.groups)
    if uncovered and split.default is not None:
        groups[split.default] += uncovered
    elif uncovered:
        groups.append(uncovered)
    return replace(split, groups=tuple(groups))
