"""A small tree as readable SQL: one rule per leaf, then the arithmetic for missing values.

A rule merges all of a path's tests on one attribute, so each path is first summarised as an
`Ending` with one passage per attribute.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from treexml.data.notation import format_number
from treexml.errors import counted
from treexml.export.parsing import Input, find_inputs
from treexml.export.sql import layout
from treexml.export.sql.layout import Lines
from treexml.export.sql.query import Query, TreeResult, base_number
from treexml.tree import Classes, Condition, Known, KnownSplit, Subset, SubsetSplit, Tree
from treexml.tree.rules import format_branch

# Rules take time in proportion to the whole tree, and a walk in proportion to one path. People can
# read rules, so they are used until they take about three times as long as the walk. The
# measurements are in docs/performance.md.
MOST_TERMS = 1_500
MOST_RULES = 500  # Each rule is a column of a stage, and InnoDB allows a table 1,017.
_LABELS_PER_TERM = 10  # A list of labels takes little time, but much text.


class _Passage(NamedTuple):
    """The share of a record's weight that passes all of a path's tests on one attribute."""

    condition: Condition | None  # The values that pass with their full weight, if any do.
    if_missing: float  # The share that passes if the value is missing.
    # The share for each label's code that some split has no branch for.
    partial: Mapping[int, float]

    @property
    def spreads(self) -> bool:
        """Whether some value passes with only a part of its weight."""
        return bool(self.partial) or 0 < self.if_missing < 1

    @property
    def passes_fully(self) -> bool:
        return self.condition is not None or self.if_missing == 1

    @property
    def is_closed(self) -> bool:
        return not (self.passes_fully or self.spreads)


_Passages = dict[int, _Passage]  # By attribute, in the order of their first tests.


class Ending(NamedTuple):
    """A node at which a record can end: a leaf, or an inner node with no branch for it."""

    node: int
    passages: _Passages

    @property
    def is_reachable(self) -> bool:
        return not any(passage.is_closed for passage in self.passages.values())


def find_endings(tree: Tree) -> Iterator[Ending]:
    """Yield every leaf in order and, after a node's leaves, that node if records can stop there."""
    columns = find_inputs(tree)
    by_depth: list[_Passages] = []
    for node, going_in in tree.walk():
        if going_in and node:
            branch = tree.children[tree.parents[node]].index(node)
            by_depth.append(_add_split(tree, columns, by_depth[-1], tree.parents[node], branch))
        elif going_in:
            by_depth.append({})
        elif node not in tree.splits:
            yield Ending(node, by_depth.pop())
        else:
            above = by_depth.pop()
            if tree.stops_at(node):
                stop = Ending(node, _add_split(tree, columns, above, node, None))
                if stop.is_reachable:
                    yield stop


def _add_split(
    tree: Tree, columns: Mapping[int, Input], above: _Passages, node: int, branch: int | None
) -> _Passages:
    """Return the passages after one more split. `branch` is None for records that stop at it."""
    split = tree.splits[node]
    index = split.attribute
    share = 1.0 if branch is None else float(tree.shares[tree.children[node][branch]])
    before = above.get(index) or _Passage(Known(index, True), if_missing=1, partial={})

    condition: Condition | None = None
    partial: dict[int, float] = {}
    if isinstance(split, KnownSplit):
        if branch == 0:
            condition, partial = before.condition, dict(before.partial)
    elif isinstance(split, SubsetSplit):
        shares = dict(before.partial)
        if isinstance(before.condition, Subset):
            shares |= dict.fromkeys(before.condition.values, 1.0)
        elif before.condition is not None:
            shares = dict.fromkeys(range(len(columns[index].labels)), 1.0)
        for code in shares:
            taken = split.branch(code)
            shares[code] *= share if taken is None else float(taken == branch)
        condition = Subset(index, tuple(code for code, passing in shares.items() if passing == 1))
        partial = {code: passing for code, passing in shares.items() if 0 < passing < 1}
    elif before.condition is not None and branch is not None:
        condition = split.conditions[branch].within(before.condition)
    if condition is not None and condition.is_empty:
        condition = None
    return above | {index: _Passage(condition, before.if_missing * share, partial)}


def endings_if_few(tree: Tree) -> list[Ending] | None:
    """Return the tree's endings, or None if it is too large for rules."""
    if len(tree.leaves) > MOST_RULES:
        return None
    found, n_terms = [], 0
    for ending in find_endings(tree):
        found.append(ending)
        n_terms += count_terms(tree, ending)
        if len(found) > MOST_RULES or n_terms > MOST_TERMS:
            return None
    return found


def count_terms(tree: Tree, ending: Ending) -> int:
    """Count the tests in an ending's rule, and the outputs that it adds to."""
    n_terms = int(np.count_nonzero(tree.answers[ending.node]))
    if tree.fixed and tree.classes:
        n_terms += int(np.count_nonzero(tree.votes[ending.node]))
    for passage in ending.passages.values():
        n_terms += 1 + len(passage.partial)
        if isinstance(passage.condition, Subset):
            n_terms += len(passage.condition.values) // _LABELS_PER_TERM
    return n_terms


def add_stages(query: Query, all_endings: list[Ending]) -> TreeResult:
    """Add the stage with the rules and, where needed, those that weigh and blend the leaves."""
    by_rule = query.names.fresh("by_rule")
    reachable = [ending for ending in all_endings if ending.is_reachable]
    spreads = any(p.spreads for ending in reachable for p in ending.passages.values())
    remark = "The tree."
    if spreads:
        remark += " A row meets one rule, or none if it lacks a value that the tree asks for."
    rules = layout.alias(_write_rules(query, all_endings), by_rule)
    query.add("rules", remark, [rules], kept=["*"])
    if spreads or query.probabilities or query.wants_leaf:
        _add_weights(query, reachable, by_rule, spreads)
        _add_blend(query, reachable, by_rule, spreads)
    return TreeResult([by_rule], spreads)


def _write_rules(query: Query, all_endings: list[Ending]) -> Lines:
    """Write a CASE with a commented WHEN for each ending."""
    tree, lines = query.tree, []
    noted: set[int] = set()
    for ending in all_endings:
        lines += layout.comment(_describe_ending(tree, ending.node))
        for node in tree.path(ending.node):
            if node in tree.notes and node not in noted:
                noted.add(node)
                lines += layout.comment(f"Note on {format_branch(tree, node)}: {tree.notes[node]}")
        if not all(passage.passes_fully for passage in ending.passages.values()):
            lines += layout.comment(
                "Because of the tests above it, no row gets here with its full weight."
            )
            continue
        tests = [_test(query, index, passage) for index, passage in ending.passages.items()]
        pieces = [f"AND {test}" for test in tests[1:]]
        first = tests[0] if tests else "TRUE"
        lines += layout.wrap([f"WHEN {first}", *pieces, f"THEN {_decision(query, ending.node)}"])
    if not query.probabilities:
        # This sets the type of the whole CASE.
        lines.append(f"ELSE {query.dialect.as_double('NULL')}")
    return ["CASE", *layout.indent(lines), "END"]


def _describe_ending(tree: Tree, node: int) -> str:
    """Describe an ending: ``Leaf 2: probability 0.927, right for 488 of 527 training rows``."""
    title = f"Leaf {tree.leaf_numbers[node]}"
    if node in tree.fixed:
        title += ", fixed"
    if node in tree.splits:
        title = f"Stop {node}, where no branch fits"
    facts = []
    rows = counted(round(float(tree.weights[node]), 2), "training row")
    if isinstance(tree.outcome, Classes):
        decision = tree.decisions[node]
        facts.append(f"probability {tree.answers[node, decision]:.3g}")
        rows = f"right for {round(float(tree.counts[node, decision]), 2):,.10g} of {rows}"
    if tree.has_counts:
        facts.append(rows if tree.weights[node] else "no training rows")
    if node in tree.leaf_deviations:
        facts.append(f"standard deviation {format_number(tree.leaf_deviations[node])}")
    return f"{title}: {', '.join(facts)}" if facts else title


def _decision(query: Query, node: int) -> str:
    decision = query.tree.decisions[node].item()
    return query.label(decision) if query.probabilities else query.dialect.number(decision)


def _test(query: Query, index: int, passage: _Passage) -> str:
    """Write the test of whether a record passes with its full weight."""
    is_missing = f"{query.inputs[index]} IS NULL"
    if passage.condition is None:
        return is_missing
    is_met = _is_met(query, passage.condition)
    return f"({is_met} OR {is_missing})" if passage.if_missing == 1 else is_met


def _is_met(query: Query, condition: Condition) -> str:
    """Write a condition as SQL. If the value is missing it is NULL, or false for `Known`."""
    dialect, name = query.dialect, query.inputs[condition.attribute]
    attribute = query.tree.attributes[condition.attribute]
    if isinstance(condition, Known):
        return f"{name} IS NOT NULL"
    if isinstance(condition, Subset):
        all_labels = query.columns[condition.attribute].labels
        labels = [all_labels[code] for code in condition.values]
        held = [dialect.string(label) for label in labels if dialect.can_hold(label)]
        return layout.one_of(name, held) if held else f"{name} <> {name}"
    literal = dialect.time if attribute.kind == "date" else dialect.number
    return " AND ".join(f"{name} {sign} {literal(limit)}" for sign, limit in condition.bounds)


def _weight_column(tree: Tree, node: int) -> str:
    return f"stop_{node}" if node in tree.splits else f"leaf_{tree.leaf_numbers[node]}"


def _add_weights(query: Query, reachable: list[Ending], by_rule: str, spreads: bool) -> None:
    """Add a stage with a column for the weight that reaches each ending."""
    columns = []
    for ending in reachable:
        factors = [_factor(query, index, passage) for index, passage in ending.passages.items()]
        product = layout.chain("*", factors or [query.dialect.as_double("1")])
        columns.append(layout.alias(product, _weight_column(query.tree, ending.node)))
    remark = "The row's weight at each leaf: 1 for its rule and 0 for the others."
    if spreads:
        remark += (
            " But a row that lacks a value goes down every branch, so a test on NULL counts as"
            " the share of the training rows that went its way."
        )
    query.add("weights", remark, columns, kept=[by_rule])


def _factor(query: Query, index: int, passage: _Passage) -> str:
    """Write the share of a record's weight that a passage lets through."""
    dialect, if_missing = query.dialect, layout.fraction(passage.if_missing)
    if passage.condition is not None and not passage.partial:
        return f"coalesce({dialect.indicator(_is_met(query, passage.condition))}, {if_missing})"
    whens = [(f"{query.inputs[index]} IS NULL", if_missing)]
    if passage.condition is not None:
        whens.append((_is_met(query, passage.condition), "1"))
    for code, weight in passage.partial.items():
        whens.append((_is_met(query, Subset(index, (code,))), layout.fraction(weight)))
    return layout.inline(layout.case(whens, dialect.as_double("0")))


def _add_blend(query: Query, reachable: list[Ending], by_rule: str, spreads: bool) -> None:
    """Add a stage that sums the endings' answers by weight, and finds the leaf if wanted."""
    tree, dialect = query.tree, query.dialect
    weights = {ending.node: _weight_column(tree, ending.node) for ending in reachable}
    columns = []
    sums = query.class_sums()
    for name in sums if spreads else query.probabilities:
        answers = {weight: float(sums[name][node]) for node, weight in weights.items()}
        terms = [layout.times(layout.fraction(p), weight) for weight, p in answers.items() if p]
        columns.append(layout.alias(layout.total(terms or [dialect.as_double("0")]), name))
    if spreads and not query.probabilities:
        numbers = {weight: _decision(query, node) for node, weight in weights.items()}
        if base := base_number(tree):
            start = dialect.number(base)
            terms = [
                start,
                *(f"({number} - {start}) * {weight}" for weight, number in numbers.items()),
            ]
        else:
            terms = [layout.times(number, weight) for weight, number in numbers.items()]
        columns.append(layout.alias(layout.total(terms), "mean"))
    if query.wants_leaf:
        leaves = [node for node in weights if node not in tree.splits]
        whens = [(f"{weights[node]} = 1", str(tree.leaf_numbers[node])) for node in leaves]
        columns.append(layout.alias(layout.case(whens), "leaf"))
    query.add("blend", "The weighted sum of the leaves' answers.", columns, kept=[by_rule])
