"""The tree as lines of text, with the importance of its attributes."""

from treexml.export import captions
from treexml.text_table import grid
from treexml.tree import Tree, words
from treexml.tree.tree import importance

_LONGEST_BAR = 20


def outline(tree: Tree, max_depth: int | None = None) -> str:
    """A line for each node down to `max_depth`, then what holds for the whole tree."""
    lines, indents = [], {0: ""}
    for node, hidden in captions.shown(tree, max_depth):
        lead = ""
        if node:
            parent = tree.parents[node]
            is_last = node == tree.children[parent][-1]
            indents[node] = indents[parent] + ("   " if is_last else "│  ")
            lead = indents[parent] + ("└─ " if is_last else "├─ ")
        lines.append(lead + _line(tree, node, hidden))
    lines += ["", words.size(tree), *captions.policies(tree)]
    if tree.about.note:
        lines.append(_note(tree.about.note))
    if tree.tested and not tree.bare:
        rows = [
            [name, f"{share:.1%}", "█" * round(_LONGEST_BAR * share)]
            for name, share in importance(tree).items()
        ]
        lines += ["", grid([["attribute", "importance", ""], *rows], left=(0, 2))]
    return "\n".join(lines)


def _line(tree: Tree, node: int, hidden: int) -> str:
    line = words.branch(tree, node) if node else captions.target(tree)
    is_end = bool(hidden) or node not in tree.splits
    if is_end or tree.stops_at(node):
        line += f": {words.decision(tree, node)}"
    if figures := _figures(tree, node, is_end):
        line += f"  ({figures})"
    if hidden:
        line += f" ... {captions.below(hidden)}"
    if node in tree.notes:
        line += f"  {_note(tree.notes[node])}"
    return line


def _figures(tree: Tree, node: int, is_end: bool) -> str:
    counts, more = captions.counts(tree, node), ""
    if tree.classes:
        if captions.states_answer(tree, node):
            more = f"probability {captions.probability(tree, node):.1%}"
    elif is_end:
        more = captions.deviation(tree, node)
    elif tree.has_counts and not tree.stops_at(node):
        more = f"mean {words.decision(tree, node)}"
    return "; ".join(filter(None, (counts, more)))


def _note(note: str) -> str:
    return f"# {words.text(' '.join(note.split()))}"
