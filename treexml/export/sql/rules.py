"""The tree as one rule for each leaf, and below them the arithmetic for missing values."""

import numpy as np

from treexml.data.notation import format_number
from treexml.errors import counted
from treexml.export.sql import layout
from treexml.export.sql.answer import Found, base_number
from treexml.export.sql.endings import Ending, Passage, endings
from treexml.export.sql.layout import Lines
from treexml.export.sql.query import Query
from treexml.tree import Classes, Condition, Subset, Tree, words

# Rules cost a record time in proportion to the whole tree, and a walk to one path. They are worth
# about three times the walk's time, because people can read them. docs/sql.md has the measurements.
MOST_TERMS = 1_500
MOST_RULES = 500  # Each is a column of a stage, and InnoDB allows a table 1,017.
_LABELS_PER_TERM = 10  # A list of labels takes little time, but much text.


def endings_if_few(tree: Tree) -> list[Ending] | None:
    """None for a tree that is better walked."""
    if len(tree.leaves) > MOST_RULES:
        return None
    found, n_terms = [], 0
    for ending in endings(tree):
        found.append(ending)
        n_terms += count_terms(tree, ending)
        if len(found) > MOST_RULES or n_terms > MOST_TERMS:
            return None
    return found


def count_terms(tree: Tree, ending: Ending) -> int:
    """The tests in an ending's rule, and the outputs that it adds to."""
    n_terms = int(np.count_nonzero(tree.answers[ending.node]))
    for passage in ending.passages.values():
        n_terms += 1 + len(passage.partial)
        if isinstance(passage.whole, Subset):
            n_terms += len(passage.whole.values) // _LABELS_PER_TERM
    return n_terms


def add_stages(query: Query, all_endings: list[Ending]) -> Found:
    by_rule = query.names.fresh("by_rule")
    reachable = [ending for ending in all_endings if ending.is_reachable]
    spreads = any(p.spreads for ending in reachable for p in ending.passages.values())
    remark = "The tree."
    if spreads:
        remark += " A row meets one rule, or none if it lacks a value that the tree asks for."
    rules = layout.named(_rules(query, all_endings), by_rule)
    query.add("rules", remark, [rules], kept=["*"])
    if spreads or query.probabilities or query.wants_leaf:
        _add_parts(query, reachable, by_rule, spreads)
        _add_blend(query, reachable, by_rule, spreads)
    return Found([by_rule], spreads)


def _rules(query: Query, all_endings: list[Ending]) -> Lines:
    tree, lines = query.tree, []
    noted: set[int] = set()
    for ending in all_endings:
        lines += layout.comment(_about(tree, ending.node))
        for node in tree.path(ending.node):
            if node in tree.notes and node not in noted:
                noted.add(node)
                lines += layout.comment(f"Note on {words.branch(tree, node)}: {tree.notes[node]}")
        if not all(passage.passes_whole for passage in ending.passages.values()):
            lines += layout.comment("No row gets here whole, because of the tests above it.")
            continue
        tests = [_test(query, index, passage) for index, passage in ending.passages.items()]
        pieces = [f"AND {test}" for test in tests[1:]]
        first = tests[0] if tests else "TRUE"
        lines += layout.wrapped([f"WHEN {first}", *pieces, f"THEN {_decision(query, ending.node)}"])
    if not query.probabilities:
        lines.append(f"ELSE {query.dialect.as_double('NULL')}")  # The type of every result.
    return ["CASE", *layout.indented(lines), "END"]


def _about(tree: Tree, node: int) -> str:
    """As ``Leaf 2: probability 0.927, right for 488 of 527 training rows``."""
    title = f"Leaf {tree.leaf_numbers[node]}"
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


def _test(query: Query, index: int, passage: Passage) -> str:
    """Whether a record gets through whole."""
    is_missing = f"{query.inputs[index]} IS NULL"
    if passage.whole is None:
        return is_missing
    is_met = _is_met(query, passage.whole)
    return f"({is_met} OR {is_missing})" if passage.if_missing == 1 else is_met


def _is_met(query: Query, condition: Condition) -> str:
    dialect, name = query.dialect, query.inputs[condition.attribute]
    attribute = query.tree.attributes[condition.attribute]
    if isinstance(condition, Subset):
        labels = [attribute.values[code] for code in condition.values]
        held = [dialect.string(label) for label in labels if dialect.holds(label)]
        return layout.one_of(name, held) if held else f"{name} <> {name}"
    literal = dialect.time if attribute.kind == "date" else dialect.number
    return " AND ".join(f"{name} {sign} {literal(limit)}" for sign, limit in condition.bounds)


def _part_name(tree: Tree, node: int) -> str:
    return f"stop_{node}" if node in tree.splits else f"leaf_{tree.leaf_numbers[node]}"


def _add_parts(query: Query, reachable: list[Ending], by_rule: str, spreads: bool) -> None:
    columns = []
    for ending in reachable:
        factors = [_factor(query, index, passage) for index, passage in ending.passages.items()]
        product = layout.chain("*", factors or [query.dialect.as_double("1")])
        columns.append(layout.named(product, _part_name(query.tree, ending.node)))
    remark = "The part of the row that reaches each leaf: 1 for its rule and 0 for the others."
    if spreads:
        remark += (
            " But a row that lacks a value goes down every branch, so a test on NULL counts as"
            " the share of the training rows that went its way."
        )
    query.add("parts", remark, columns, kept=[by_rule])


def _factor(query: Query, index: int, passage: Passage) -> str:
    dialect, if_missing = query.dialect, layout.fraction(passage.if_missing)
    if passage.whole is not None and not passage.partial:
        return f"coalesce({dialect.indicator(_is_met(query, passage.whole))}, {if_missing})"
    whens = [(f"{query.inputs[index]} IS NULL", if_missing)]
    if passage.whole is not None:
        whens.append((_is_met(query, passage.whole), "1"))
    for code, part in passage.partial.items():
        whens.append((_is_met(query, Subset(index, (code,))), layout.fraction(part)))
    return layout.inline(layout.case(whens, dialect.as_double("0")))


def _add_blend(query: Query, reachable: list[Ending], by_rule: str, spreads: bool) -> None:
    tree, dialect = query.tree, query.dialect
    parts = {ending.node: _part_name(tree, ending.node) for ending in reachable}
    columns = []
    for output, name in enumerate(query.probabilities):
        answers = {part: float(tree.answers[node, output]) for node, part in parts.items()}
        terms = [layout.times(layout.fraction(p), part) for part, p in answers.items() if p]
        columns.append(layout.named(layout.total(terms or [dialect.as_double("0")]), name))
    if spreads and not query.probabilities:
        numbers = {part: _decision(query, node) for node, part in parts.items()}
        if base := base_number(tree):
            start = dialect.number(base)
            terms = [start, *(f"({number} - {start}) * {part}" for part, number in numbers.items())]
        else:
            terms = [layout.times(number, part) for part, number in numbers.items()]
        columns.append(layout.named(layout.total(terms), "mean"))
    if query.wants_leaf:
        leaves = [node for node in parts if node not in tree.splits]
        whens = [(f"{parts[node]} = 1", str(tree.leaf_numbers[node])) for node in leaves]
        columns.append(layout.named(layout.case(whens), "leaf"))
    query.add("blend", "What the leaves answer, weighted by those parts.", columns, kept=[by_rule])
