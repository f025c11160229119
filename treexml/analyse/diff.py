"""The report on two trees: what changed in them, and which rows that affects.

Walking two trees side by side. The order of branches and the counts make no difference.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.data.labels import Matcher
from treexml.data.notation import format_number
from treexml.errors import capped, counted, listing, printable
from treexml.tree import NO_NODE, ROOT, TIE, Classes, Condition, Subset, SubsetSplit, Tree, words
from treexml.tree.outcomes import default_costs
from treexml.tree.paths import Requirements, narrowed

_WHOLE_TREE = "The whole tree"


class Change(NamedTuple):
    kind: Literal["target", "costs", "missing", "test", "threshold", "branch", "answer"]
    where: str
    old: str
    new: str


class _Pair(NamedTuple):
    """A node of each tree that the same records get to."""

    old: int
    new: int
    asked: Requirements  # In the new tree's terms.


def spelt_like(tree: Tree, other: Tree) -> Tree:
    """The tree with the other's spelling of the names and labels that match as records' would."""
    names, attributes = Matcher(a.name for a in other.attributes), list(tree.attributes)
    for index, own in enumerate(tree.attributes):
        place = other.target if index == tree.target else names.find(own.name)
        if place is not None:
            theirs = other.attributes[place]
            name = own.name if index == tree.target else theirs.name
            attributes[index] = replace(own, name=name, values=_respelt(own.values, theirs.values))
    return replace(tree, attributes=tuple(attributes))


def _respelt(own: tuple[str, ...], theirs: tuple[str, ...]) -> tuple[str, ...]:
    codes = map(Matcher(theirs).find, own)
    found = tuple(v if code is None else theirs[code] for v, code in zip(own, codes, strict=True))
    return found if len(set(found)) == len(own) else own


def changes_between(old: Tree, new: Tree) -> Iterator[Change]:
    yield from _header_changes(old, new)
    waiting = [_Pair(ROOT, ROOT, {})]
    while waiting:
        pair = waiting.pop()
        found, below = _compare(old, new, pair)
        for kind, before, after in found:
            where = f"Where {words.conjunction(new, pair.asked)}" if pair.asked else "At the root"
            yield Change(kind, where, before, after)
        waiting += [
            pair
            for pair in reversed(below)
            if not any(requirement.is_impossible for requirement in pair.asked.values())
        ]


def _header_changes(old: Tree, new: Tree) -> Iterator[Change]:
    targets = [tree.attributes[tree.target].name for tree in (old, new)]
    if targets[0] != targets[1] and not (old.bare or new.bare):  # A bare tree names no target.
        yield Change("target", _WHOLE_TREE, *(f"predicts {name}" for name in targets))
    if old.missing != new.missing:
        yield Change("missing", _WHOLE_TREE, *(f"missing values {t.missing}" for t in (old, new)))
    if _costs(old) != _costs(new):
        before, after = (f"costs: {listing(sorted(_costs(tree)))}" for tree in (old, new))
        yield Change("costs", _WHOLE_TREE, before, after)


def _costs(tree: Tree) -> set[str]:
    if not isinstance(tree.outcome, Classes) or (costs := tree.outcome.costs) is None:
        return set()
    return {
        f"{tree.classes[actual]} as {tree.classes[predicted]} {costs[actual, predicted]:.10g}"
        for actual, predicted in np.argwhere(costs != default_costs(len(costs)))
    }


Found = list[tuple[Literal["missing", "test", "threshold", "branch", "answer"], str, str]]


def _compare(old: Tree, new: Tree, pair: _Pair) -> tuple[Found, list[_Pair]]:
    """What differs at two nodes, and the pairs of their children to go on with."""
    if pair.old not in old.splits and pair.new not in new.splits:
        return _answer_change(old, new, pair), []
    if _tested(old, pair.old) != _tested(new, pair.new):
        return [("test", _summary(old, pair.old), _summary(new, pair.new))], []
    found: Found = []
    before, after = old.splits[pair.old], new.splits[pair.new]
    if isinstance(before, SubsetSplit) or isinstance(after, SubsetSplit):
        found, matches = _by_value(old, new, pair)
    else:
        children = zip(old.children[pair.old], new.children[pair.new], strict=True)
        matches = dict(zip(children, after.conditions, strict=True))
        if before.highest_low != after.highest_low:
            tests = words.phrase(old, before.conditions[0]), words.phrase(new, after.conditions[0])
            found.append(("threshold", *tests))
    has_default = before.default is not None or after.default is not None
    if has_default and not any(a in old.defaults and b in new.defaults for a, b in matches):
        found.append(("missing", _default(old, pair.old), _default(new, pair.new)))
    return found, [
        _Pair(a, b, narrowed(pair.asked, condition, a in old.defaults and b in new.defaults))
        for (a, b), condition in matches.items()
    ]


def _answer_change(old: Tree, new: Tree, pair: _Pair) -> Found:
    before, after = words.decision(old, pair.old), words.decision(new, pair.new)
    if before != after:
        return [("answer", before, after)]
    # Probabilities that follow from counts are counts. Those that a leaf states are its answer.
    stated = np.concatenate([old.leaf_answers[pair.old], new.leaf_answers[pair.new]])
    if old.bare or new.bare or np.isnan(stated).all() or not (old.classes and new.classes):
        return []
    chances = [_chances(old, pair.old), _chances(new, pair.new)]
    labels = chances[0].keys() | chances[1].keys()
    if all(abs(chances[0].get(label, 0) - chances[1].get(label, 0)) <= TIE for label in labels):
        return []
    was, now = (listing(f"{k} {format_number(round(p, 6))}" for k, p in c.items()) for c in chances)
    return [("answer", f"{before} ({was})", f"{after} ({now})")]


def _chances(tree: Tree, node: int) -> dict[str, float]:
    return dict(zip(tree.classes, tree.answers[node].tolist(), strict=True))


def _tested(tree: Tree, node: int) -> tuple[str, str] | None:
    if node not in tree.splits:
        return None
    attribute = tree.attributes[tree.splits[node].attribute]
    return attribute.name, attribute.kind


def _summary(tree: Tree, node: int) -> str:
    if node not in tree.splits:
        return words.decision(tree, node)
    first_test = words.phrase(tree, tree.splits[node].conditions[0])
    return f"asks whether {first_test} ({counted(tree.n_leaves_below[node], 'leaf', 'leaves')})"


def _default(tree: Tree, node: int) -> str:
    split = tree.splits[node]
    if split.default is None:
        return f"missing values {tree.missing}"
    return f"missing values go with {words.phrase(tree, split.conditions[split.default])}"


def _by_value(old: Tree, new: Tree, pair: _Pair) -> tuple[Found, dict[tuple[int, int], Condition]]:
    """Pair the children value by value, so that grouping them otherwise changes nothing."""
    before, after = _children_by_label(old, pair.old), _children_by_label(new, pair.new)
    index = new.splits[pair.new].attribute
    values, groups = new.attributes[index].values, defaultdict(list)
    for code, label in enumerate(values):
        if label in before and label in after:
            groups[before[label], after[label]].append(code)
    found: Found = []
    if before.keys() != after.keys():
        name = words.text(new.attributes[index].name)
        lost, gained = sorted(before.keys() - after.keys()), sorted(after.keys() - before.keys())
        was, now = (f"values of {name} that only it has: {listing(v)}" for v in (lost, gained))
        found.append(("branch", was, now))
    return found, {children: Subset(index, tuple(codes)) for children, codes in groups.items()}


def _children_by_label(tree: Tree, node: int) -> dict[str, int]:
    split = tree.splits[node]
    assert isinstance(split, SubsetSplit)
    values = tree.attributes[split.attribute].values
    return {values[code]: tree.children[node][branch] for code, branch in split.routes.items()}


_MOST_CHANGES, _MOST_FLOWS = 50, 20
_ROUNDING = 1e-14


class Answered(NamedTuple):
    """What one tree made of some records."""

    tree: Tree
    ends: Array
    decisions: Array

    def spelt(self, decision: Any) -> str:
        if self.tree.classes:
            return words.text(self.tree.classes[decision])
        return words.number(self.tree, decision)

    def rule(self, end: int) -> str:
        if end == NO_NODE:
            return "several leaves, as a value is missing"
        return words.rule(self.tree, end)


class Flow(NamedTuple):
    """Rows whose answer changed in one and the same way."""

    rows: int
    old_answer: str
    new_answer: str
    old_rule: str
    new_rule: str


@dataclass(frozen=True, repr=False)
class Difference:
    """The last three members are there only if the trees were compared on data."""

    changes: tuple[Change, ...]
    rows: int | None = None
    changed_rows: int | None = None
    flows: tuple[Flow, ...] = ()  # The largest first.

    @property
    def same(self) -> bool:
        return not self.changes

    def to_dict(self) -> dict[str, Any]:
        return {
            "same": self.same,
            "changes": [change._asdict() for change in self.changes],
            "rows": self.rows,
            "changed_rows": self.changed_rows,
            "flows": [flow._asdict() for flow in self.flows],
        }

    def __repr__(self) -> str:
        blocks = [counted(len(self.changes), "change")]
        if self.same:
            blocks = ["The trees have the same tests and answers"]
        changes = [_block(change.where, change.old, change.new) for change in self.changes]
        blocks += capped(changes, _MOST_CHANGES, "the JSON form")
        if self.rows is not None:
            total = f"The answer changes for {self.changed_rows:,} of {counted(self.rows, 'row')}"
            if self.same and self.changed_rows:
                total += ", as the counts weigh the branches otherwise where a value is missing"
            blocks += [total, *capped(list(map(_flow, self.flows)), _MOST_FLOWS, "the JSON form")]
        return "\n\n".join(blocks)


def _flow(flow: Flow) -> str:
    title = f"{counted(flow.rows, 'row')}: {flow.old_answer} -> {flow.new_answer}"
    return _block(title, flow.old_rule, flow.new_rule)


def _block(title: str, old: str, new: str) -> str:
    return "\n".join(map(printable, [title, f"  - {old}", f"  + {new}"]))


def on_rows(changes: tuple[Change, ...], old: Answered, new: Answered) -> Difference:
    before, after = old.decisions, new.decisions
    if old.tree.classes:
        codes = {label: code for code, label in enumerate(new.tree.classes)}
        before = np.array([codes.get(label, -1) for label in old.tree.classes])[before]
    # Blends of the same numbers may have been added up in another order.
    is_changed = np.abs(before - after) > _ROUNDING * np.abs(after)
    rows = np.flatnonzero(is_changed)
    by_side = [side[rows].tolist() for side in (old.decisions, new.decisions, old.ends, new.ends)]
    ways = Counter(
        (old.spelt(was), new.spelt(now), old_end, new_end)
        for was, now, old_end, new_end in zip(*by_side, strict=True)
    )
    flows = (
        Flow(n_rows, was, now, old.rule(old_end), new.rule(new_end))
        for (was, now, old_end, new_end), n_rows in ways.most_common()
    )
    return Difference(changes, len(after), len(rows), tuple(flows))
