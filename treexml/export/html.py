"""One offline page: templates/page.html, with its style, its scripts and the tree as JSON."""

import base64
import hashlib
import html
import json
from typing import Any

from treexml.export import captions, template
from treexml.tree import TIE, Subset, Tree, words


def render(tree: Tree) -> str:
    style = template.read("page.css")
    script = "\n".join(map(template.read, ("classify.js", "outline.js", "form.js")))
    target = words.text(tree.attributes[tree.target].name)
    return template.fill(
        "page.html",
        title=html.escape(
            f"{words.text(tree.about.relation)}: {target}" if tree.about.relation else target
        ),
        size=captions.size(tree),
        # With < escaped, no text can end the script element.
        data=json.dumps(_data(tree), separators=(",", ":")).replace("<", "\\u003c"),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def embedded(tree: Tree) -> str:
    """The page in a frame of its own, for a notebook."""
    return (
        '<iframe title="Decision tree" sandbox="allow-scripts" style="width: 100%; height: 32rem;'
        f' border: 1px solid #8886" srcdoc="{html.escape(render(tree))}"></iframe>'
    )


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data(tree: Tree) -> dict[str, Any]:
    place = {index: position for position, index in enumerate(tree.tested)}

    def described(node: int) -> dict[str, Any]:
        held = [[k, p] for k, p in enumerate(tree.answers[node].tolist()) if p]
        found = {"parent": tree.parents[node], "label": tree.decisions[node].item(), "held": held}
        if not (tree.bare or node in tree.uncounted):
            found["rows"] = float(tree.weights[node])
        if not node:
            return found | {"text": "All records"}
        condition = tree.conditions[node]
        test: dict[str, Any]
        if isinstance(condition, Subset):
            test = {"in": condition.values}
        else:
            test = {"le": condition.highest} if condition.upper else {"ge": condition.lowest}
        return (
            found
            | {
                "text": words.branch(tree, node),
                "share": float(tree.shares[node]),
                "attribute": place[condition.attribute],
            }
            | test
        )

    return {
        "tie": TIE,
        "target": words.text(tree.attributes[tree.target].name),
        "classes": list(map(words.text, tree.classes)),
        "attributes": [
            {"name": words.text(a.name), "kind": a.kind, "values": list(map(words.text, a.values))}
            for a in (tree.attributes[index] for index in tree.tested)
        ],
        "nodes": list(map(described, range(len(tree)))),
    }
