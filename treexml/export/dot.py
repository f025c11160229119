"""The DOT export: the same cards as in the picture, for Graphviz to lay out."""

import textwrap

from treexml.export.picture import drawing
from treexml.export.picture.canvas import INK, LINE
from treexml.export.picture.cards import Card, make_cards
from treexml.tree import Tree

_MOST_TOP_DOWN = 31  # A tree with more nodes runs left to right, so that it is tall, not wide.
_LONGEST_LINE, _LONGEST_TITLE, _MOST_LINES = 36, 80, 40


def render(tree: Tree, max_depth: int | None = None, title: str | None = None) -> str:
    cards = make_cards(tree, max_depth)
    direction = "TB" if len(cards) <= _MOST_TOP_DOWN else "LR"
    heading = _quote_label(
        drawing.format_title(tree, title), drawing.subtitle(tree, max_depth), width=_LONGEST_TITLE
    )
    lines = [
        "digraph tree {",
        f"  graph [rankdir={direction}, ordering=out, nodesep=0.15, ranksep=0.3,",
        f"    fontname=Helvetica, labelloc=t, label={heading}];",
        f'  node [shape=box, style="rounded,filled", color="{LINE}",',
        "    fontname=Helvetica, fontsize=11, height=0.3];",
        f'  edge [color="{LINE}", arrowsize=0.6, fontname=Helvetica, fontsize=10];',
    ]
    for node, card in cards.items():
        lines.append(f"  n{node} [{_node_attributes(card)}];")
        if node:
            label = f"label={_quote_label(card.branch)}, penwidth={card.thickness:.2g}"
            lines.append(f"  n{tree.parents[node]} -> n{node} [{label}];")
    return "\n".join([*lines, "}\n"])


def _node_attributes(card: Card) -> str:
    is_end = card.is_leaf or card.is_cut
    question = f"{card.question}?" if card.question and not is_end else card.question
    attributes = [
        f"label={_quote_label(card.answer, *card.details, card.rows, question)}",
        f'fillcolor="{card.fill}"',
        f"tooltip={_quote_label(*card.tooltip.splitlines())}",
    ]
    if is_end:
        attributes.append(f'color="{INK}"')
    if card.is_cut:
        attributes.append('style="rounded,filled,dashed"')
    return ", ".join(attributes)


def _quote_label(*texts: str, width: int = _LONGEST_LINE) -> str:
    """Wrap and quote texts. Graphviz interprets both backslashes and HTML entities in them."""
    lines = (line for text in texts for line in textwrap.wrap(text, width, max_lines=_MOST_LINES))
    escaped = (s.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for s in lines)
    return '"' + "\\n".join(escaped) + '"'
