"""How an answer came about: as an XPath into the model file, and in words."""

import heapq
from collections.abc import Callable

from treexml.errors import counted
from treexml.predict.walk import Walk
from treexml.tree import ROOT, Tree, words

MOST_PATHS = 20
MOST_RULES = 3


def _heaviest(walk: Walk, most: int) -> list[tuple[int, float]]:
    return heapq.nlargest(most, walk.ends, key=lambda end: end[1])


def path(walk: Walk, locate: Callable[[int], str]) -> str:
    """One XPath that selects where the record ends.

    Of several ends, each carries its weight as a predicate that is always true. So does the
    remark that says what was left out.
    """
    if len(walk.ends) == 1:
        return locate(walk.end)
    shown = sorted(_heaviest(walk, MOST_PATHS))
    union = " | ".join(f"{locate(node)}['weight {part:.6g}']" for node, part in shown)
    if n_left_out := len(walk.ends) - len(shown):
        rest = 1 - sum(part for _, part in shown)
        union += f"['left out: {counted(n_left_out, 'lighter leaf', 'lighter leaves')}"
        union += f" with {rest:.1%} of the record']"
    return union


def reason(tree: Tree, walk: Walk, rule: Callable[[int], str]) -> str:
    """The rule that answered, and any missing value that mattered."""
    if not walk.unplaced:
        return rule(walk.end)
    names = [words.text(tree.attributes[index].name) for index in walk.unplaced]
    missing = f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'} missing"
    if walk.end == ROOT:
        return f"{missing}, so the record stops at the root"
    if walk.end in tree.splits:
        return f"{missing}, so the record stops at: {rule(walk.end)}"
    if len(walk.ends) == 1:
        return f"{missing}, so the record follows: {rule(walk.end)}"
    shown = _heaviest(walk, MOST_RULES)
    rules = [f"{part:.0%} leaf {tree.leaf_numbers[node]} ({rule(node)})" for node, part in shown]
    if n_left_out := len(walk.ends) - len(shown):
        rules.append(f"and {n_left_out:,} more")
    return f"{missing}, so {len(walk.ends):,} leaves share the record: {'; '.join(rules)}"
