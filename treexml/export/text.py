"""The outline that `show` prints: the tree as indented text, and its attributes' importance."""

from treexml.errors import visible
from treexml.export import captions
from treexml.text_table import format_table
from treexml.tree import Tree, rules
from treexml.tree.tree import importance

_LONGEST_BAR = 20  # The characters in the bar for an importance of 100%.


def outline(tree: Tree, max_depth: int | None = None) -> str:
    """Return a line for each node down to `max_depth`, followed by a summary of the tree."""
    lines, indents = [], {0: ""}
    for node, hidden in captions.visible_nodes(tree, max_depth):
        prefix = ""
        if node:
            parent = tree.parents[node]
            is_last = node == tree.children[parent][-1]
            indents[node] = indents[parent] + ("   " if is_last else "│  ")
            prefix = indents[parent] + ("└─ " if is_last else "├─ ")
        lines.append(prefix + _node_line(tree, node, hidden))
    lines += ["", rules.format_size(tree), *captions.policies(tree)]
    if tree.leaf_deviations:
        lines.append(captions.SD_MEANING)
    if tree.about.note:
        lines.append(_format_note(tree.about.note))
    if tree.tested and not tree.bare:
        rows = [
            [name, f"{share:.1%}", "█" * round(_LONGEST_BAR * share)]
            for name, share in importance(tree).items()
        ]
        lines += ["", format_table([["attribute", "importance", ""], *rows], left=(0, 2))]
    return "\n".join(lines)


def _node_line(tree: Tree, node: int, hidden: int) -> str:
    line = rules.format_branch(tree, node) if node else captions.target(tree)
    is_end = bool(hidden) or node not in tree.splits
    if is_end or tree.stops_at(node):
        line += f": {rules.format_decision(tree, node)}"
    if node in tree.fixed:
        line += " (fixed)"
    if statistics := _statistics(tree, node, is_end):
        line += f"  ({statistics})"
    if hidden:
        line += f" ... {captions.hidden_leaves(hidden)}"
    if node in tree.notes:
        line += f"  {_format_note(tree.notes[node])}"
    return line


def _statistics(tree: Tree, node: int, is_end: bool) -> str:
    """Describe a node's counts, with its rate, or its mean and standard deviation."""
    figures = []
    if tree.classes:
        if len(tree.classes) == 2 or captions.states_answer(tree, node):
            figures = captions.rate(tree, node, "{:.1%}".format)
    elif is_end or tree.stops_at(node):
        figures = [captions.mean_if_different(tree, node), captions.deviation(tree, node)]
    elif captions.has_rows(tree, node):
        figures = [captions.mean(tree, node)]
    return "; ".join(filter(None, (captions.counts(tree, node), ", ".join(filter(None, figures)))))


def _format_note(note: str) -> str:
    return f"# {visible(' '.join(note.split()))}"
