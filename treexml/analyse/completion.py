"""Reading the rows for a recount, and completing a bare tree with their header.

A recount needs a full tree, and rows over the same attributes. A bare tree declares no attributes
beyond what its branches mention, so it is rebuilt over those of the data. `restate_splits` does
that for the splits of any tree, which a learner can then start from.
"""

from dataclasses import replace

import numpy as np

from treexml.analyse.label_column import duplicate_source, find_label_column, is_number
from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.data.labels import TextMatcher, as_names, loose_key
from treexml.data.roles import ColumnSelection, Task, Training, require_rows
from treexml.errors import listing, option, quoted, warn
from treexml.formats.batches import ReadOptions
from treexml.formats.records import RecordReader
from treexml.formats.registry import RecordSource
from treexml.formats.tables import read_training
from treexml.tree import ROOT, About, KnownSplit, Split, SubsetSplit, Tree, TreeBuilder


def read_for_recount(
    tree: Tree, source: RecordSource, target: str | None, options: ReadOptions
) -> tuple[Tree, Dataset]:
    """Return a full tree, and all the rows of `source` over that tree's attributes.

    The rows' target may have classes that the tree lacks.
    """
    if tree.bare:
        return _complete_tree(tree, _read_for_bare_tree(tree, source, target, options))
    reader = RecordReader(
        tree.attributes, tree.target, tree.tested, False, tree.tested_for_presence
    )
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

    A column that is tested by bins is left open: it may hold numbers, or the names of the bins. So
    is one that is only asked whether it is known.
    """
    if target is None:
        source, copy = duplicate_source(source)
        target = find_label_column(bare.attributes, copy, options, may_be_number=True)
    tested = [bare.attributes[index] for index in bare.tested]
    nominal = [a.name for a in tested if a.values]
    numeric = [a.name for a in tested if a.kind == "numeric" and not a.bins]
    options = replace(
        options,
        nominal=[*as_names(options.nominal), *nominal],
        numeric=[*as_names(options.numeric), *numeric],
    )
    task: Task | None = None if all(map(is_number, bare.classes)) else "classification"
    training = read_training(source, options, ColumnSelection(target, group=False), task)
    require_rows(training.data)
    return training


def _complete_tree(bare: Tree, training: Training) -> tuple[Tree, Dataset]:
    """Rebuild a bare tree over the data's attributes, with the same splits and answers.

    A branch that `restate_splits` adds leads to a leaf with no rows.
    """
    _check_target(bare, training)
    splits, data = restate_splits(bare, training.data)
    attributes = list(data.attributes)
    target, codes = _merge_labels(bare.attributes[bare.target], attributes[training.target])
    attributes[training.target] = target

    builder = TreeBuilder(attributes, training.target)
    nodes = {ROOT: ROOT}  # The builder's number for each node of the bare tree.
    added = set()  # The names of the attributes that got a further branch.
    for node in range(len(bare)):
        if node in bare.notes:
            builder.note(nodes[node], bare.notes[node])
        if node not in splits:
            label, fixed = bare.decisions[node], node in bare.fixed
            if target.is_coded:
                builder.leaf(nodes[node], label=codes[label], fixed=fixed)
            else:
                number = float(loose_key(bare.classes[label]))
                builder.leaf(nodes[node], answer=[number], fixed=fixed)
            continue
        children = builder.split(nodes[node], splits[node])
        nodes.update(zip(bare.children[node], children, strict=False))
        for child in children[len(bare.children[node]) :]:
            builder.leaf(child, counts=[0] * (len(target.values) or 1))
            added.add(quoted(attributes[splits[node].attribute].name))
    if added:
        warn(f"added a branch for the values of {listing(sorted(added))} that had none")
    about = About(relation=data.relation, schema_location=bare.about.schema_location)
    return builder.build(about, verbatim=True), replace(data, attributes=tuple(attributes))


def _check_target(bare: Tree, training: Training) -> None:
    data, target = training.data, training.data.attributes[training.target]
    remedy = f"name the target with {option('target')}"
    if any(data.index(bare.attributes[index].name) == training.target for index in bare.tested):
        raise data.error(f"the tree tests {quoted(target.name)}; {remedy}", training.target)
    labels = TextMatcher(target.values)
    if target.is_coded and all(labels.find(label) is None for label in bare.classes):
        message = f"no row has one of the tree's classes ({listing(bare.classes)})"
        raise data.error(f"{message} in {quoted(target.name)}; {remedy}", training.target)


def restate_splits(tree: Tree, data: Dataset) -> tuple[dict[int, Split], Dataset]:
    """Return a tree's splits, by node, over the data's columns and codes; and the data for them.

    The data's attributes gain any labels that only the tree mentions. A full tree must cover each
    domain, so the labels that lack a branch take the default one, or else a new last one.
    """
    compared = {
        split.attribute for split in tree.splits.values() if not isinstance(split, KnownSplit)
    }
    columns = {index: data.index(tree.attributes[index].name) for index in tree.tested}
    attributes, codes = list(data.attributes), {}
    for index, column in columns.items():
        in_tree = tree.attributes[index]
        if index in compared or attributes[column].kind == "string":
            _check_kind(in_tree, data, column)
            attributes[column], codes[index] = _merge_labels(in_tree, attributes[column])
    splits: dict[int, Split] = {}
    for node, old in tree.splits.items():
        index, column = old.attribute, columns[old.attribute]
        split = _translate_split(old, tree.attributes[index], column, codes.get(index, []))
        if isinstance(split, SubsetSplit):
            split = _cover_domain(split, len(attributes[column].values))
        splits[node] = split
    return splits, replace(data, attributes=tuple(attributes))


def _check_kind(in_tree: Attribute, data: Dataset, column: int) -> None:
    """Raise DataError unless a column holds what the tree's tests compare it with."""
    in_data = data.attributes[column]
    holds_bins = in_tree.bins and in_data.values and not any(map(is_number, in_data.values))
    if in_tree.kind != in_data.kind and not holds_bins:
        tested_as, found = f"as {in_tree.kind}", str(in_data.kind)
    elif in_tree.unit and in_data.unit and in_tree.unit != in_data.unit:
        tested_as, found = f"in {quoted(in_tree.unit)}", f"in {quoted(in_data.unit)}"
    else:
        return
    message = f"the tree tests {quoted(in_data.name)} {tested_as}, but here it is {found}"
    raise data.error(f"{message}; correct the tree or the data", column)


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
    elif codes and not isinstance(split, KnownSplit):
        # The data holds the names of bins, so each goes to the branch of its number.
        groups = [[], []]
        for code, (_, number) in zip(codes, in_tree.bins, strict=True):
            groups[split.branch(number) or 0].append(code)
    else:
        return replace(split, attribute=column)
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
