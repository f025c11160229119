"""Import a PMML TreeModel, of version 3.0 to 4.4.

A TreeModel is more general than our `Tree`. Every Node has a predicate, and a record enters the
first child whose predicate is true. Siblings may test different fields, overlap or leave gaps, one
predicate may combine several fields, and every Node may have a score. Our splits each test one
attribute and have a branch for each of its values, and only our leaves hold scores. So the file
cannot be copied node for node. We work out what it would predict, and build a tree that agrees:

1. `fields` reads the DataDictionary and the MiningSchema: the columns, and the treatment of their
   missing values, invalid values and outliers.
2. `nodes` reads the Nodes and their predicates. A predicate can be evaluated one field at a time.
3. `scoring` reads each Node's score, and follows PMML's scoring procedure one field at a time:
   given a field's value, it says how far a record gets.
4. `splits` runs that procedure on every label, or every range of numbers, of a field. Values that
   get equally far form one branch of a split. It repeats this until every branch has a prediction.
5. This module gives the resulting leaves their scores and counts.

A file that treexml exported already has our shape, so `round_trip` copies it in place of steps 3
to 5. `elements` has the XML helpers that all of these use.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from lxml import etree

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.document.load import load_document
from treexml.errors import TreeXMLError, counted, listing, option, quoted, warn
from treexml.importers.common import keep_leaf_labels, other_label, unused_name
from treexml.importers.pmml.elements import error_at, find_all, tag_of
from treexml.importers.pmml.fields import MiningSchema, PmmlField
from treexml.importers.pmml.nodes import (
    MEMBERSHIP_OPERATORS,
    ORDER_OPERATORS,
    PmmlNode,
    PredicateReader,
    SimplePredicate,
    read_nodes,
)
from treexml.importers.pmml.round_trip import read_treexml_export
from treexml.importers.pmml.scoring import (
    NodePrediction,
    NullPrediction,
    PendingPredicate,
    Score,
    Scorer,
)
from treexml.importers.pmml.splits import ConvertedNode, TreeConverter
from treexml.runtime.safe_xml import Element, parse
from treexml.tree import ROOT, TIE, About, Tree, TreeBuilder

# A generous number of tags for one Node, apart from its ScoreDistributions. With it, a file that
# has too many Nodes is refused before it is parsed.
_TAGS_PER_NODE = 10
# Scores that differ by less than this are the same. Producers write means with about 15 digits.
_SCORE_TOLERANCE = 1e-9


def import_pmml(
    content: bytes, file: str, data: Dataset | None, target: str | None, drop_surrogates: bool
) -> Tree:
    """Import the tree in a PMML file. `data` supplies the labels that the file does not declare."""
    limits.NODES.check(content.count(b"<") / _TAGS_PER_NODE, file, 1)
    root = parse(content, file, "give a PMML file")
    try:
        tree = _read_document(root, data, drop_surrogates)
    except TreeXMLError as error:
        error.file = error.file or file
        raise
    return tree if target is None else _rename_target(tree, target)


def _rename_target(tree: Tree, name: str) -> Tree:
    attributes = list(tree.attributes)
    target = attributes.pop(tree.target)
    name = unused_name(name, [attribute.name for attribute in attributes])
    attributes.insert(tree.target, replace(target, name=name))
    return replace(tree, attributes=tuple(attributes))


def _is_already_a_model(root: Element) -> bool:
    try:
        return bool(load_document(etree.tostring(root), "").tree.splits)
    except TreeXMLError:
        return False


def _read_document(root: Element, data: Dataset | None, drop_surrogates: bool) -> Tree:
    if tag_of(root) != "PMML":
        advice = "export the tree as PMML, and import that"
        if _is_already_a_model(root):
            advice = "treexml reads it as it is, so it needs no import"
        message = f"this is XML with the root {quoted(tag_of(root))}, not PMML; {advice}"
        raise error_at(root, message)
    applications = find_all(root, "Header/Application")
    producer = applications[0].get("name", "") if applications else ""
    is_treexml_export = producer == "treexml"
    model = _find_tree_model(root, is_treexml_export)
    if model.get("functionName") not in ("classification", "regression"):
        message = "this tree predicts neither classes nor numbers; export one that does"
        raise error_at(model, message)
    schema = MiningSchema(root, model)
    if is_treexml_export:
        return read_treexml_export(schema, root, model)
    settings = {"imported-from": f"PMML by {producer}" if producer else "PMML"}
    about = About(model.get("modelName", ""), settings)
    return _convert_tree_model(schema, model, about, data, drop_surrogates)


def _find_tree_model(root: Element, is_treexml_export: bool) -> Element:
    """Return the document's one TreeModel, and refuse a document with any other model."""
    segments = find_all(root, "MiningModel/Segmentation/Segment")
    parents = [root]
    if is_treexml_export and segments:  # Our export has the whole tree in one of its Segments.
        parents = [segment for segment in segments if segment.get("id") == "complete"]
    models = [child for parent in parents for child in parent if child.get("functionName")]
    if len(models) == 1 and tag_of(models[0]) == "TreeModel":
        return models[0]
    if segments:
        found = f"an ensemble or chain of {counted(len(segments), 'model')}"
    else:
        found = listing(map(tag_of, models)) if models else "no model"
    message = f"this holds {found}, and only a single TreeModel can be imported; export one tree"
    raise error_at(models[0] if models else root, message)


def _convert_tree_model(
    schema: MiningSchema, model: Element, about: About, data: Dataset | None, drop_surrogates: bool
) -> Tree:
    """Build a tree that predicts what a TreeModel does by the rules of the standard."""
    reader = PredicateReader(schema, drop_surrogates)
    nodes = read_nodes(model, reader, subtrees={})
    _complete_domains(reader.simple_predicates, data)
    scorer = Scorer(model, nodes, schema.target)
    assembler = _TreeAssembler(schema, scorer, nodes)

    # A record that stops at one of our splits gets the mean of the leaves below. Under PMML it gets
    # the Node's score. Where the two differ, convert again with an extra leaf for that score.
    needs_missing_leaf: set[PendingPredicate] = set()
    while True:
        converter = TreeConverter(scorer, needs_missing_leaf)
        converted = converter.convert(nodes[0], len(nodes))
        tree = assembler.build(converted, about)
        wrong_stops = assembler.find_wrong_stops(converted, tree)
        if not wrong_stops:
            break
        needs_missing_leaf |= wrong_stops

    if reader.has_dropped_surrogates:
        warn(
            "surrogate splits were dropped, so a record with missing values may get another answer"
        )
    if fields := converter.conflicting_fields:
        warn(
            f"the source tells missing values from unlisted ones in {listing(fields)},"
            f" and a model does not; give rows with every value that occurs with {option('data')}"
        )
    return keep_leaf_labels(tree)


def _complete_domains(predicates: Sequence[SimplePredicate], data: Dataset | None) -> None:
    """Add to each nominal field the labels that only its predicates, or the data, name."""
    by_field: dict[PmmlField, list[SimplePredicate]] = {}
    for predicate in predicates:
        by_field.setdefault(predicate.field, []).append(predicate)
    for field, field_predicates in by_field.items():
        operators = {predicate.operator for predicate in field_predicates}
        field.is_compared_by_order = not operators.isdisjoint(ORDER_OPERATORS)
        if not field.is_nominal:
            continue
        for predicate in field_predicates:
            if predicate.operator not in ORDER_OPERATORS:
                field.add_labels(predicate.texts)
        field.has_complete_domain = bool(field.valid_values) or data is not None
        if data is not None and field.accepts_any_label:
            column, _ = data.as_nominal(data.index(field.name))
            missing_marks = field.declared_values("missing")
            field.add_labels(label for label in column.values if label not in missing_marks)
        # A predicate such as notEqual needs a label to stand for those that nothing names.
        if not field.has_complete_domain and not operators.issubset(MEMBERSHIP_OPERATORS):
            field.add_labels([other_label(field.labels.values())])
        while len(field.labels) < 2:  # A split needs two.
            field.add_labels([other_label(field.labels.values())])


class _TreeAssembler:
    """Builds a `Tree` from converted nodes, and gives its leaves their scores and counts."""

    def __init__(self, schema: MiningSchema, scorer: Scorer, nodes: Sequence[PmmlNode]) -> None:
        self._scorer = scorer
        self._scores = _fill_in_scores(scorer.scores)
        target = schema.target
        self._target = target.index
        self._attributes = [field.as_attribute() for field in schema.fields]
        self._attributes[target.index] = (
            Attribute(target.name, "numeric") if scorer.is_regression else target.as_class_target()
        )
        # Some producers give every leaf a recordCount of 1, which counts nothing.
        weights = {self._scores[node].weight for node in nodes if not node.children}
        self._has_counts = None not in weights and weights not in ({0}, {1})

    def build(self, converted: Sequence[ConvertedNode], about: About) -> Tree:
        builder = TreeBuilder(self._attributes, self._target, missing=self._scorer.missing_rule)
        # The conversion may have repeated a Node. Its copies share its weight equally.
        n_copies = Counter(
            content for content, _ in converted if isinstance(content, NodePrediction)
        )
        has_counts = self._has_counts and any(self._end_weight(leaf.node) for leaf in n_copies)
        stack = [ROOT]
        for content, _ in converted:
            tree_node = stack.pop()
            if isinstance(content, NodePrediction):
                score = self._scores[content.node]
                weight = self._end_weight(content.node) / n_copies[content]
            elif isinstance(content, NullPrediction):
                score = self._scorer.default_score or self._scores[content.node]
                weight = 0
            else:
                stack += reversed(builder.split(tree_node, content))
                continue
            self._add_leaf(builder, tree_node, score, weight if has_counts else None)
        return builder.build(about)

    def _end_weight(self, node: PmmlNode) -> float:
        """Return the training weight that ended at a Node, and entered none of its children."""
        if node.children and self._scorer.is_weighted_confidence:
            return 0
        weight = self._scores[node].weight or 0
        in_children = sum(self._scores[child].weight or 0 for child in node.children)
        # A producer that merges a leaf into its parent gives the parent only that leaf's count.
        return weight if in_children > weight + TIE else max(weight - in_children, 0)

    def _add_leaf(
        self, builder: TreeBuilder, leaf: int, score: Score, weight: float | None
    ) -> None:
        """Add a leaf with a score. `weight` is None if the tree has no counts."""
        if self._scorer.is_regression:
            counts = None if weight is None else [weight]
            builder.leaf(leaf, counts=counts, answer=[score.value])
            return
        label, fractions, answer = int(score.value), score.class_fractions, score.probabilities
        if fractions is None:
            fractions = np.zeros(len(self._attributes[self._target].values))
            fractions[label] = 1
        # The leaf states its probabilities only if its label or counts do not imply them.
        if weight is None:
            builder.leaf(leaf, answer=None if fractions[label] == 1 else answer, label=label)
            return
        if weight and answer is not None and np.allclose(answer, fractions, 0, _SCORE_TOLERANCE):
            answer = None
        builder.leaf(leaf, counts=fractions * weight, answer=answer, label=label)

    def find_wrong_stops(
        self, converted: Sequence[ConvertedNode], tree: Tree
    ) -> set[PendingPredicate]:
        """Find the splits where a record that stops would not get the score of the PMML Node."""
        stops = {tree_node: stop for tree_node, (_, stop) in enumerate(converted) if stop}
        wrong = {
            stop
            for tree_node, stop in stops.items()
            if not _has_score(tree, tree_node, self._scores[stop.node])
        }
        # Without counts a new leaf weighs as much as any other, and so moves every mean above it.
        return set(stops.values()) if wrong and not tree.has_counts else wrong


def _has_score(tree: Tree, node: int, score: Score) -> bool:
    if not np.isclose(tree.decisions[node], score.value, rtol=_SCORE_TOLERANCE, atol=0):
        return False
    if score.probabilities is None:
        return True
    return np.allclose(tree.answers[node], score.probabilities, rtol=0, atol=TIE)


def _fill_in_scores(scores: Mapping[PmmlNode, Score | None]) -> dict[PmmlNode, Score]:
    """Give each Node without a score that of its heaviest child.

    PMML predicts nothing for a record that ends at such a Node, but our tree must have an answer.
    """
    filled: dict[PmmlNode, Score] = {}
    for node, score in reversed(list(scores.items())):  # Children come before their parents.
        if score is None and not node.children:
            raise error_at(node.element, "this leaf has no score; export the model again")
        child_scores = (filled[child] for child in node.children)
        filled[node] = score or max(child_scores, key=lambda child: child.weight or 0)
    return filled
