"""The picture's nodes and words in Graphviz's DOT language, for those who lay it out themselves."""

import textwrap

from treexml.export.picture import heading
from treexml.export.picture.canvas import INK, LINE
from treexml.export.picture.cards import Card, cards
from treexml.tree import Tree

_MOST_TOP_DOWN = 31  # Nodes. A larger tree runs left to right, so that it is tall, not wide.
_LONGEST_LINE, _LONGEST_TITLE, _MOST_LINES = 36, 80, 40


def render(tree: Tree, max_depth: int | None = None) -> str:
    said = cards(tree, max_depth)
    direction = "TB" if len(said) <= _MOST_TOP_DOWN else "LR"
    title = _label(heading.title(tree), heading.subtitle(tree, max_depth), width=_LONGEST_TITLE)
    lines = [
        "digraph tree {",
        f"  graph [rankdir={direction}, ordering=out, nodesep=0.15, ranksep=0.3,",
        f"    fontname=Helvetica, labelloc=t, label={title}];",
        f'  node [shape=box, style="rounded,filled", color="{LINE}",',
        "    fontname=Helvetica, fontsize=11, height=0.3];",
        f'  edge [color="{LINE}", arrowsize=0.6, fontname=Helvetica, fontsize=10];',
    ]
    for node, card in said.items():
        lines.append(f"  n{node} [{_looks(card)}];")
        if node:
            label = f"label={_label(card.branch)}, penwidth={card.thickness:.2g}"
            lines.append(f"  n{tree.parents[node]} -> n{node} [{label}];")
    return "\n".join([*lines, "}\n"])


def _looks(card: Card) -> str:
    is_end = card.is_leaf or card.is_cut
    question = f"{card.question}?" if card.question and not is_end else card.question
    looks = (
        f'label={_label(card.answer, card.detail, card.rows, question)}, fillcolor="{card.fill}"'
    )
    looks += f", tooltip={_label(*card.in_full.splitlines())}"
    if is_end:
        looks += f', color="{INK}"'
    return f'{looks}, style="rounded,filled,dashed"' if card.is_cut else looks


def _label(*texts: str, width: int = _LONGEST_LINE) -> str:
    """Graphviz reads both backslash escapes and HTML entities in a label."""
    lines = (line for text in texts for line in textwrap.wrap(text, width, max_lines=_MOST_LINES))
    escaped = (s.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for s in lines)
    return '"' + "\\n".join(escaped) + '"'
