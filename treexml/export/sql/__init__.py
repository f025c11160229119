"""The SQL export: one SELECT that scores a table.

The query is a chain of stages, collected in a `Query`. `inputs` parses the columns. `rules` takes
each record to its leaves or, for a large tree, `walk` does. The last stages, written here, choose
the answer. One of the `dialects` then applies the chain to the rows of the table.
"""

from treexml.data.dataset import Array
from treexml.data.notation import format_number
from treexml.errors import OptionError, listing, quoted
from treexml.export.sql import inputs, layout, rules, walk
from treexml.export.sql.dialects import DIALECTS
from treexml.export.sql.layout import Lines
from treexml.export.sql.query import Query, TreeResult
from treexml.tree import Classes, Tree


def render(tree: Tree, dialect: str = "sqlite", table: str = "records", leaf: bool = False) -> str:
    """Return the query, without a closing semicolon.

    Args:
        dialect: The engine that is to run it, a key of `DIALECTS`.
        table: The table to score. A dot outside double quotes separates it from its schema.
        leaf: Whether to add the number of the leaf that each record ends at.
    """
    if dialect not in DIALECTS:
        raise OptionError(f"{quoted(dialect)} is not an SQL dialect; use {listing(DIALECTS)}")
    query = Query(tree, DIALECTS[dialect], table, leaf)
    inputs.add_stages(query)
    endings = rules.endings_if_few(tree)
    scored = walk.add_stages(query) if endings is None else rules.add_stages(query, endings)
    _add_answer(query, scored)
    return query.text()


def _add_answer(query: Query, scored: TreeResult) -> None:
    """Add the last stages, which decide for a record that ends at several nodes."""
    outcome = query.tree.outcome
    choices, remark = [scored.decision] if scored.decision else [], "The answer."
    if scored.spreads and isinstance(outcome, Classes):
        choices.append(_best_class(query, outcome))
        best = "most probable class" if outcome.costs is None else "class of least expected cost"
        remark = f"Where nothing above has decided: the {best}, or the first of those that tie."
        if query.tree.fixed:
            remark += " This goes by the votes, in which a fixed leaf is certain of its class."
    elif scored.spreads:
        choices.append(["mean"])
    predicted = choices[0]
    if len(choices) > 1:
        predicted = layout.surround("coalesce(", choices[0], ", ")
        predicted = predicted[:-1] + layout.surround(predicted[-1], choices[1], ")")
    others = query.outer.outputs[1:]
    query.add("answer", remark, [layout.alias(predicted, "predicted")], kept=others)


def _best_class(query: Query, outcome: Classes) -> Lines:
    """Write the expression for the best class, or the first of those that tie."""
    last = outcome.n_outputs - 1
    if not last:
        return [query.label(0)]
    if outcome.costs is None:
        scores = query.votes
        best_of, ties = query.dialect.greatest, "{} >= {} - {}"
    else:
        scores = _add_costs(query, outcome.costs)
        best_of, ties = query.dialect.least, "{} <= {} + {}"
    best = scores[last]  # With two classes, the first only has to match the second.
    if len(scores) > 2:
        best = "best"
        column = layout.alias(_call_in_groups(best_of, scores), best)
        query.add("compared", "The best that any class does.", [column], kept=["*"])
    tie = format_number(float(layout.fraction(outcome.tie)))
    whens = [(ties.format(scores[k], best, tie), query.label(k)) for k in range(last)]
    return layout.case(whens, query.label(last))


def _add_costs(query: Query, costs: Array) -> list[str]:
    """Add a stage with each class's expected cost, and return the names of its columns."""
    names, columns = [f"cost_{k}" for k in range(1, len(costs) + 1)], []
    for name, class_costs in zip(names, costs.T.tolist(), strict=True):
        pairs = zip(class_costs, query.votes, strict=True)
        terms = [layout.times(query.dialect.number(cost), p) for cost, p in pairs if cost]
        columns.append(layout.alias(layout.total(terms or ["0"]), name))
    query.add("costs", "The expected cost of predicting each class.", columns, kept=["*"])
    return names


def _call_in_groups(function: str, terms: list[str]) -> Lines:
    """Call `greatest` or `least` on any number of terms, in nested groups if there are many."""
    if len(terms) > layout.MOST_ARGUMENTS:
        n_groups = len(terms) // layout.MOST_ARGUMENTS + 1
        terms = [f"{function}({', '.join(terms[start::n_groups])})" for start in range(n_groups)]
    return layout.surround(f"{function}(", layout.commas(terms), ")")
