"""The last stages, which decide for a record that ends at several nodes."""

from typing import NamedTuple

from treexml.data.dataset import Array
from treexml.data.notation import format_number
from treexml.export.sql import layout
from treexml.export.sql.layout import Lines
from treexml.export.sql.query import Query
from treexml.tree import Classes, Number, Tree


class Found(NamedTuple):
    """What the stages so far offer, besides the probabilities or ``mean``, and ``leaf``."""

    settled: Lines  # The decision, or NULL if it is to follow from the blend. May be empty.
    spreads: bool  # Whether any record is left to the blend.


def base_number(tree: Tree) -> float:
    """What to take from each leaf's number before blending, so that cents survive beside 1e9.

    It is 0 unless all the numbers lie close together, and then subtracting it is exact.
    """
    if not isinstance(tree.outcome, Number):
        return 0.0
    numbers = tree.decisions[list(tree.leaves)]
    lowest, highest = float(numbers.min()), float(numbers.max())
    return lowest if highest - lowest < abs(lowest) / 100 else 0.0


def add_stages(query: Query, found: Found) -> None:
    outcome = query.tree.outcome
    choices, remark = [found.settled] if found.settled else [], "The answer."
    if found.spreads and isinstance(outcome, Classes):
        choices.append(_best_class(query, outcome))
        best = "most probable class" if outcome.costs is None else "class of least expected cost"
        remark = f"Where nothing above has decided: the {best}, or the first of those that tie."
    elif found.spreads:
        choices.append(["mean"])
    predicted = choices[0]
    if len(choices) > 1:
        predicted = layout.around("coalesce(", choices[0], ", ")
        predicted = predicted[:-1] + layout.around(predicted[-1], choices[1], ")")
    others = query.frame.outputs[1:]
    query.add("answer", remark, [layout.named(predicted, "predicted")], kept=others)


def _best_class(query: Query, outcome: Classes) -> Lines:
    last = outcome.n_outputs - 1
    if not last:
        return [query.label(0)]
    if outcome.costs is None:
        scores, best_of, ties = query.probabilities, query.dialect.greatest, "{} >= {} - {}"
    else:
        scores, best_of, ties = (
            _add_costs(query, outcome.costs),
            query.dialect.least,
            "{} <= {} + {}",
        )
    best = scores[last]  # Of two classes, the first has only the second to beat.
    if len(scores) > 2:
        best = "best"
        column = layout.named(_call(best_of, scores), best)
        query.add("compared", "The best that any class does.", [column], kept=["*"])
    tie = format_number(float(layout.fraction(outcome.tie)))
    whens = [(ties.format(scores[k], best, tie), query.label(k)) for k in range(last)]
    return layout.case(whens, query.label(last))


def _add_costs(query: Query, costs: Array) -> list[str]:
    """The result names the column of each class."""
    names, columns = [f"cost_{k}" for k in range(1, len(costs) + 1)], []
    for name, own in zip(names, costs.T.tolist(), strict=True):
        pairs = zip(own, query.probabilities, strict=True)
        terms = [layout.times(query.dialect.number(cost), p) for cost, p in pairs if cost]
        columns.append(layout.named(layout.total(terms or ["0"]), name))
    query.add("costs", "The expected cost of predicting each class.", columns, kept=["*"])
    return names


def _call(function: str, terms: list[str]) -> Lines:
    """The greatest or the least of any number of terms."""
    if len(terms) > layout.MOST_ARGUMENTS:
        n_groups = len(terms) // layout.MOST_ARGUMENTS + 1
        terms = [f"{function}({', '.join(terms[start::n_groups])})" for start in range(n_groups)]
    return layout.around(f"{function}(", layout.commas(terms), ")")
