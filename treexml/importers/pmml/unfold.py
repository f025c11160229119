"""Unfolding any TreeModel into splits that each test one attribute.

At a Node, take the first field that its children ask about, and divide its values by the way that
they go. A way that still depends on another field is divided in turn. Where several parts go the
same way, what follows is repeated.
"""

from collections.abc import Collection
from typing import NamedTuple

from treexml.importers.pmml.division import divide_labels, divide_numbers, way_of
from treexml.importers.pmml.elements import refusal
from treexml.importers.pmml.fields import Field, Unknown
from treexml.importers.pmml.forks import Fork, nominal_fork, numeric_fork
from treexml.importers.pmml.nodes import Node
from treexml.importers.pmml.predicates import Truth, given, tests_in
from treexml.importers.pmml.ways import Answer, Ask, NoAnswer, Rules, Spread, Way
from treexml.tree import Missing, Split
from treexml.tree.paths import Requirement, Requirements

# Repeats can grow exponentially, so the result may be only so much larger than the source.
_MOST_GROWTH, _ALWAYS_ALLOWED = 20, 50_000


class Step(NamedTuple):
    """One node of our tree. A list of them is in document order."""

    what: Split | Answer | NoAnswer
    stop: Ask | None = None  # Set if missing values stop here, and rely on the mean of the leaves.


class Unfolder:
    """`exact_stops` get a leaf for the missing values that stop there."""

    def __init__(self, rules: Rules, has_default: bool, exact_stops: Collection[Ask] = ()) -> None:
        self._rules, self._has_default, self._exact_stops = rules, has_default, exact_stops
        self.conflicts: dict[str, None] = {}  # Fields whose unseen and missing values part ways.

    def unfold(self, root: Node, n_nodes: int) -> list[Step]:
        steps: list[Step] = []
        waiting: list[tuple[Fork | Way, Requirements]] = [(self._rules.enter(root), {})]
        while waiting:
            way, reach = waiting.pop()
            stop = None
            while isinstance(way, Ask):
                way, stop = self._divide(way, reach)
            assert not isinstance(way, Spread)
            steps.append(Step(way.split if isinstance(way, Fork) else way, stop))
            if isinstance(way, Fork):
                branches = reversed(list(enumerate(way.branches)))
                waiting += [(to, self._narrowed(reach, way.split, i)) for i, to in branches]
            if len(steps) > max(_MOST_GROWTH * n_nodes, _ALWAYS_ALLOWED):
                raise refusal(
                    root.element,
                    "predicates that combine several fields would repeat too many branches here;"
                    " export a tree whose nodes each test one field",
                )
        return steps

    def _divide(self, ask: Ask, reach: Requirements) -> tuple[Fork | Way, Ask | None]:
        """The next fork or way, and the `Step.stop` that goes with it."""
        test = next(tests_in(ask.predicate), None)
        if test is None:
            return self._past_constants(ask), None
        field = test.field
        condition, may_be_missing = reach.get(field.index, (None, True))
        if field.is_nominal:
            by_code = divide_labels(self._rules, ask, field, condition)
            known = list(dict.fromkeys(by_code.values()))
        else:
            cuts, known = divide_numbers(self._rules, ask, field, condition)
        unplaced = self._unplaced(ask, field, may_be_missing)
        if Spread.EVERY_BRANCH in known or (may_be_missing and unplaced is Spread.EVERY_BRANCH):
            self._check_spread(ask, field, known)
        if not known:
            return NoAnswer(ask.node) if isinstance(unplaced, Spread) else unplaced, None

        is_forced = may_be_missing and self._is_answered(unplaced)
        stops = is_forced and unplaced == Answer(ask.node) and unplaced not in known
        stops = stops and self._rules.missing is Missing.STOP and len(known) > 1
        stops = stops and ask not in self._exact_stops
        missing = None
        if self._is_answered(unplaced) and not stops and (is_forced or unplaced in known):
            missing = None if isinstance(unplaced, Spread) else unplaced
        if field.is_nominal:
            fork = nominal_fork(field.index, len(field.labels), by_code, missing)
        else:
            fork = numeric_fork(field.index, cuts, known, missing)
        return fork, ask if stops else None

    def _past_constants(self, ask: Ask) -> Way:
        way = self._rules.follow(ask, None, Unknown.MISSING)
        return NoAnswer(ask.node) if isinstance(way, Spread) else way

    def _is_answered(self, way: Way) -> bool:
        return self._has_default or not isinstance(way, NoAnswer)

    def _unplaced(self, ask: Ask, field: Field, may_be_missing: bool) -> Way:
        """The one way that we have for both missing and unseen values."""
        missing = way_of(self._rules, ask, field, Unknown.MISSING)
        if not field.is_nominal or field.prepared(Unknown.UNSEEN) is Unknown.INVALID:
            return missing
        unseen = way_of(self._rules, ask, field, Unknown.UNSEEN)
        # Where no values are declared, the unseen ones are ordinary values.
        ways = [missing, unseen] if field.is_complete else [unseen, missing]
        answered = [way for way in ways if self._is_answered(way)]
        if may_be_missing and len(set(answered)) > 1:
            self.conflicts[field.name] = None
        return answered[0] if answered else missing

    def _check_spread(self, ask: Ask, field: Field, known: list[Way]) -> None:
        """Ours shares a record among all branches, which is right if they are the children."""
        children = ask.node.children
        entered = [way for way in known if way not in (Answer(ask.node), NoAnswer(ask.node))]
        truths = {given(child.predicate, field, Unknown.MISSING) for child in children}
        if (
            len(entered) != len(children)
            or set(entered) != set(map(self._rules.enter, children))
            or not truths <= {Truth.UNKNOWN, Truth.TRUE}
        ):
            raise refusal(
                ask.node.element,
                "weightedConfidence cannot be carried where a Node's children do not simply divide"
                " one field; change it to nullPrediction, which differs only for missing values",
            )

    def _narrowed(self, reach: Requirements, split: Split, branch: int) -> Requirements:
        condition = split.conditions[branch]
        is_spread = split.default is None and self._rules.spreads
        or_missing = is_spread or split.default == branch
        if earlier := reach.get(split.attribute):
            condition = condition.within(earlier.condition)
            or_missing = or_missing and earlier.or_missing
        return {**reach, split.attribute: Requirement(condition, or_missing)}
