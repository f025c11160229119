"""One offline page: templates/page/page.html, with its style, its scripts and the tree as JSON."""

import base64
import hashlib
import html
import json

from treexml.export import captions, picture, template
from treexml.export.html_data import page_data
from treexml.tree import Tree, words

# Each uses names from those before it.
_SCRIPTS = (
    *("classify", "notation", "reading"),
    *("widgets", "outline", "search", "answer", "form"),
)
_MOST_NODES_IN_PICTURE = 31


def render(tree: Tree) -> str:
    style = template.read("page/page.css")
    script = "\n".join(template.read(f"page/{name}.js") for name in _SCRIPTS)
    title = captions.target(tree)
    if tree.about.relation:
        title = f"{words.text(tree.about.relation)}: {title}"
    return template.fill(
        "page/page.html",
        title=html.escape(title),
        introduction=html.escape(" ".join(_introduction(tree))),
        note=html.escape(tree.about.note),
        picture=picture.svg(tree) if 1 < len(tree) <= _MOST_NODES_IN_PICTURE else "",
        # With < escaped, no text can end the script element.
        data=json.dumps(page_data(tree), separators=(",", ":")).replace("<", "\\u003c"),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _introduction(tree: Tree) -> list[str]:
    """What the page predicts, and what its figures mean."""
    target = captions.target(tree)
    sentences = [f"This page predicts {target} with a decision tree of {captions.size(tree)}."]
    if not tree.classes:
        sentences.append("A branch's number is its estimate for the records that get there.")
    elif any(captions.states_answer(tree, leaf) for leaf in tree.leaves):
        sentences.append("A percentage is the estimated chance of a class, for such a record.")
    elif tree.has_counts:
        sentences.append("A percentage is a class's share of the training rows like the record.")
    else:
        sentences.append("A percentage is a class's share of the leaves that a record may reach.")
    if (tree.leaf_counts % 1).any():
        sentences.append(
            "Rows can be fractional, because a row may have a weight, and one with a missing"
            " value is shared among the branches."
        )
    return sentences + captions.policies(tree)


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
