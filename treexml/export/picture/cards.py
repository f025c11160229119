"""What a picture says at each node, whether treexml draws it or Graphviz."""

from typing import NamedTuple

from treexml.export import captions
from treexml.export.picture.canvas import PAPER
from treexml.export.picture.colours import BLUE, ORANGE, Colours
from treexml.export.picture.thresholds import short_speller
from treexml.tree import Subset, Tree, words
from treexml.tree.paths import branch_condition

_SIGNS = {"<=": "≤", ">=": "≥"}
_MOST_VALUES = 12  # Of a group, on its branch.
_THINNEST, _THICKEST = 1, 6


class Card(NamedTuple):
    """Any of the texts may be empty."""

    branch: str  # The values that lead here.
    answer: str
    detail: str  # A rate, a probability or a spread.
    bar: list[tuple[str, float]]  # Colours, each with its part of the length.
    rows: str
    question: str  # The attribute that is tested next, or how many leaves are hidden.
    in_full: str  # The test and the counts, for a tooltip.
    fill: str
    thickness: float  # Of the branch, by its share of the rows.
    is_leaf: bool
    is_cut: bool


def cards(tree: Tree, max_depth: int | None) -> dict[int, Card]:
    """By node, in document order."""
    colours, spell = Colours(tree), short_speller(tree)
    found = {}
    for node, hidden in captions.shown(tree, max_depth):
        is_leaf, is_counted = node not in tree.splits, captions.is_counted(tree, node)
        question = captions.below(hidden) if hidden else _tested(tree, node)
        # Without counts, an inner node's answer is just a vote of its leaves.
        has_answer = is_leaf or is_counted or bool(hidden) or tree.stops_at(node)
        has_figures = is_counted or captions.states_answer(tree, node)
        share = tree.weights[node] / tree.weights[0] if is_counted and tree.weights[0] else 0
        found[node] = Card(
            branch=_branch(tree, node, spell) if node else "",
            answer=_answer(tree, node, colours) if has_answer else question,
            detail=_detail(tree, node, colours) if has_figures else "",
            bar=_bar(tree, node, colours) if has_figures else [],
            rows=_rows(tree, node, share) if is_counted else "",
            question=question if has_answer else "",
            in_full=_in_full(tree, node),
            fill=colours.fill(node) if has_answer else PAPER,
            thickness=_THINNEST + (_THICKEST - _THINNEST) * share,
            is_leaf=is_leaf,
            is_cut=bool(hidden),
        )
    return found


def percent(part: float) -> str:
    """Whole, but for a decimal near the ends. Only none is 0%, and only all is 100%."""
    rest = round(min(part, 1 - part), 9)
    if 0 < rest < 0.001:
        return "<0.1%" if part < 0.5 else ">99.9%"
    return f"{part:.1%}" if 0 < rest < 0.0995 else f"{part:.0%}"


def _tested(tree: Tree, node: int) -> str:
    split = tree.splits.get(node)
    return words.text(tree.attributes[split.attribute].name) if split else ""


def _branch(tree: Tree, node: int, spell: words.Speller) -> str:
    condition = branch_condition(tree, node)
    if isinstance(condition, Subset):
        domain = tree.attributes[condition.attribute].values
        test = ", ".join(words.text(domain[code]) for code in condition.values[:_MOST_VALUES])
        if len(condition.values) > _MOST_VALUES:
            test += f" and {len(condition.values) - _MOST_VALUES:,} more"
    else:
        sign, threshold = words.comparison(tree, condition, spell)
        test = f"{_SIGNS.get(sign, sign)}\xa0{threshold}"
    return f"{test}\nor missing" if node in tree.defaults else test


def _in_full(tree: Tree, node: int) -> str:
    texts = words.branch(tree, node) if node else "", captions.counts(tree, node)
    return "\n".join(filter(None, texts))


def _answer(tree: Tree, node: int, colours: Colours) -> str:
    if not tree.classes:
        return colours.scale.spell(tree.decisions[node], tree.decimals)
    return captions.class_name(tree, tree.decisions[node])


def _detail(tree: Tree, node: int, colours: Colours) -> str:
    if not tree.classes:
        deviation = tree.leaf_deviations.get(node)
        return "" if deviation is None else f"sd {colours.scale.spell(deviation, tree.decimals)}"
    if colours.output is None:
        return f"{percent(captions.probability(tree, node))} likely"
    label = words.text(tree.classes[colours.output])
    if not label[0].isalpha():  # It would run into the rate.
        label = captions.class_name(tree, colours.output)
    return f"{percent(tree.answers[node, colours.output])} {label}"


def _bar(tree: Tree, node: int, colours: Colours) -> list[tuple[str, float]]:
    """The classes' probabilities, or how far a number is from the lowest to the highest."""
    answer = tree.answers[node].tolist()
    if tree.classes:
        return [(colour, p) for colour, p in zip(colours.classes, answer, strict=True) if p]
    scale = colours.scale
    span = scale.highest - scale.lowest
    colour = ORANGE if answer[0] > scale.middle else BLUE
    return [(colour, (answer[0] - scale.lowest) / span if span else 1)]


def _rows(tree: Tree, node: int, share: float) -> str:
    return f"{percent(share)} of rows" if tree.weights[node] else "no rows"
