"""A TreeModel from any producer, read by the standard."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import listing, option, warn
from treexml.importers.common import other_label, with_labels_kept
from treexml.importers.pmml.elements import children, refusal
from treexml.importers.pmml.fields import Field
from treexml.importers.pmml.nodes import (
    Node,
    Score,
    add_classes,
    class_score,
    default_score,
    number_score,
    read_nodes,
)
from treexml.importers.pmml.predicates import AMONG, ORDERS, PredicateReader, Test
from treexml.importers.pmml.schema import Schema
from treexml.importers.pmml.unfold import Step, Unfolder
from treexml.importers.pmml.ways import Answer, Ask, NoAnswer, Rules
from treexml.runtime.safe_xml import Element
from treexml.tree import ROOT, TIE, About, Tree, TreeBuilder

_SAME_NUMBER = 1e-9  # Relative. Producers write means with about 15 digits.


def read_tree(
    schema: Schema, model: Element, about: About, data: Dataset | None, drop_surrogates: bool
) -> Tree:
    reader = PredicateReader(schema, drop_surrogates)
    nodes = read_nodes(model, reader, {})
    _complete_domains(reader.tests, data)
    source = _Source(schema, model, nodes)

    unfolder = Unfolder(source.rules, source.default is not None)
    steps = unfolder.unfold(nodes[0], len(nodes))
    tree = source.tree(steps, about)
    exact_stops: set[Ask] = set()
    while wrong := source.wrong_stops(steps, tree):
        exact_stops |= wrong
        unfolder = Unfolder(source.rules, source.default is not None, exact_stops)
        steps = unfolder.unfold(nodes[0], len(nodes))
        tree = source.tree(steps, about)

    if reader.has_dropped_surrogates:
        warn(
            "surrogate splits were dropped, so a record with missing values may get another answer"
        )
    if unfolder.conflicts:
        warn(
            f"the source tells missing values from unlisted ones in {listing(unfolder.conflicts)},"
            f" and a model does not; give rows with every value that occurs with {option('data')}"
        )
    return with_labels_kept(tree)


def _complete_domains(tests: Sequence[Test], data: Dataset | None) -> None:
    """Give each nominal field the labels that only its tests, or the data, name."""
    by_field: dict[Field, list[Test]] = {}
    for test in tests:
        by_field.setdefault(test.field, []).append(test)
    for field, own in by_field.items():
        field.is_compared = any(test.operator in ORDERS for test in own)
        if not field.is_nominal:
            continue
        field.add_labels(text for t in own if t.operator not in ORDERS for text in t.texts)
        field.is_complete = bool(field.declared) or data is not None
        if data is not None and field.takes_any_label:
            column = data.as_nominal(data.index(field.name))[0]
            field.add_labels(v for v in column.values if v not in field.values_that_are("missing"))
        names_all = field.is_complete or all(test.operator in AMONG for test in own)
        while len(field.labels) < 2 or not names_all:
            field.add_labels([other_label(field.labels.values())])
            names_all = True


class _Source:
    """What the nodes answer."""

    def __init__(self, schema: Schema, model: Element, nodes: Sequence[Node]) -> None:
        target = schema.target
        self._is_number = model.get("functionName") == "regression"
        rules = next(iter(children(model, "Targets/Target")), None)
        if self._is_number:
            scores = {node: number_score(node.element, rules) for node in nodes}
        else:
            values = [] if rules is None else children(rules, "TargetValue")
            target.add_labels(filter(None, (value.get("value") for value in values)))
            add_classes(target, nodes)
            sources = ["probability", "recordCount", "confidence"]
            if model.get("missingValueStrategy") == "weightedConfidence":
                sources = ["confidence", "probability", "recordCount"]
            scores = {node: class_score(node.element, target, sources) for node in nodes}
        self.rules = Rules(model, scores)
        self.default = default_score(rules, target, self._is_number)
        self._scores = _filled(scores)
        self._attributes = [field.attribute() for field in schema.fields]
        self._attributes[target.index] = (
            Attribute(target.name, "numeric") if self._is_number else target.as_classes()
        )
        self._target = target.index
        # Some producers give every leaf a count of 1.
        weights = {self._scores[node].weight for node in nodes if not node.children}
        self._has_counts = None not in weights and weights not in ({0}, {1})

    def tree(self, steps: Sequence[Step], about: About) -> Tree:
        builder = TreeBuilder(self._attributes, self._target, missing=self.rules.missing)
        copies = Counter(what for what, _ in steps if isinstance(what, Answer))
        has_counts = self._has_counts and any(self._weight(answer.node) for answer in copies)
        places = [ROOT]
        for what, _ in steps:
            place = places.pop()
            if isinstance(what, Answer):
                weight = self._weight(what.node) / copies[what]
                self._add_leaf(
                    builder, place, self._scores[what.node], weight if has_counts else None
                )
            elif isinstance(what, NoAnswer):
                self._add_leaf(
                    builder,
                    place,
                    self.default or self._scores[what.node],
                    0 if has_counts else None,
                )
            else:
                places += reversed(builder.split(place, what))
        return builder.build(about)

    def _weight(self, node: Node) -> float:
        """The training weight that ended at a node."""
        weight = self._scores[node].weight or 0
        passed_on = sum(self._scores[child].weight or 0 for child in node.children)
        if node.children and self.rules.spreads:
            return 0
        # A producer that merges a leaf into its parent gives the parent that leaf's count.
        return weight if passed_on > weight + TIE else max(weight - passed_on, 0)

    def _add_leaf(
        self, builder: TreeBuilder, place: int, score: Score, weight: float | None
    ) -> None:
        if self._is_number:
            counts = None if weight is None else [weight]
            builder.leaf(place, counts=counts, answer=[score.decision])
            return
        label, shares, answer = int(score.decision), score.shares, score.probabilities
        if shares is None:
            shares = np.zeros(len(self._attributes[self._target].values))
            shares[label] = 1
        if weight is None:
            builder.leaf(place, answer=None if shares[label] == 1 else answer, label=label)
            return
        is_implied = weight and answer is not None and np.allclose(answer, shares, 0, _SAME_NUMBER)
        builder.leaf(
            place, counts=shares * weight, answer=None if is_implied else answer, label=label
        )

    def wrong_stops(self, steps: Sequence[Step], tree: Tree) -> set[Ask]:
        """Where a record would stop with the mean of the leaves, which is not the node's score."""
        stops = {place: step.stop for place, step in enumerate(steps) if step.stop}
        wrong = {ask for place, ask in stops.items() if not self._agrees(tree, place, ask.node)}
        # Without counts a new leaf weighs as much as any other, and so moves every mean above it.
        return set(stops.values()) if wrong and not tree.has_counts else wrong

    def _agrees(self, tree: Tree, place: int, node: Node) -> bool:
        score = self._scores[node]
        return bool(np.isclose(tree.decisions[place], score.decision, _SAME_NUMBER, 0)) and (
            score.probabilities is None
            or np.allclose(tree.answers[place], score.probabilities, 0, TIE)
        )


def _filled(scores: Mapping[Node, Score | None]) -> dict[Node, Score]:
    """Where the source has no answer, a node without a score borrows its heaviest child's."""
    filled: dict[Node, Score] = {}
    for node, score in reversed(list(scores.items())):
        if score is None and not node.children:
            raise refusal(node.element, "this leaf has no score; export the model again")
        below = (filled[child] for child in node.children)
        filled[node] = score or max(below, key=lambda child: child.weight or 0)
    return filled
