"""The tree in Graphviz's DOT language. It runs left to right, so a large one is tall, not wide."""

import textwrap

from treexml.export import captions
from treexml.tree import Tree, words
from treexml.tree.paths import branch_condition

_FILLS = ("#cfe3f5", "#fbdcb8", "#c9ebdc", "#f3d3e5", "#f7f1b5", "#ded6f3", "#f5cdc4", "#d9e6b8")
_LONGEST_LINE = 36


def render(tree: Tree, max_depth: int | None = None) -> str:
    lines = [
        "digraph tree {",
        "  graph [rankdir=LR, nodesep=0.12, ranksep=0.25];",
        '  node [shape=box, style="rounded,filled", fillcolor=white, color="#8a929c",',
        "    fontname=Helvetica, fontsize=11, height=0.3];",
        '  edge [color="#8a929c", arrowsize=0.6, fontname=Helvetica, fontsize=10];',
    ]
    for node, hidden in captions.shown(tree, max_depth):
        lines.append(f"  n{node} [{_looks(tree, node, hidden)}];")
        if node:
            sign, operand = words.comparison(tree, branch_condition(tree, node))
            missing = "or missing" if node in tree.defaults else ""
            label = _label(operand if sign in ("=", "in") else f"{sign} {operand}", missing)
            lines.append(f"  n{tree.parents[node]} -> n{node} [label={label}];")
    return "\n".join([*lines, "}\n"])


def _looks(tree: Tree, node: int, hidden: int) -> str:
    if tree.children[node] and not hidden:
        tested = tree.attributes[tree.splits[node].attribute]
        return f"label={_label(words.text(tested.name))}"
    more = captions.below(hidden) if hidden else ""
    label = _label(words.decision(tree, node), captions.counts(tree, node), more)
    style = ', style="rounded,filled,dashed"' if hidden else ""
    return f'label={label}, fillcolor="{_FILLS[int(tree.decisions[node]) % len(_FILLS)]}"{style}'


def _label(*texts: str) -> str:
    """Graphviz reads both backslash escapes and HTML entities in a label."""
    lines = (line for text in texts for line in textwrap.wrap(text, _LONGEST_LINE, max_lines=40))
    escaped = (s.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for s in lines)
    return '"' + "\\n".join(escaped) + '"'
