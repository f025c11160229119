"""The tree as a picture, drawn by Graphviz."""

import subprocess

from treexml.errors import TreeXMLError
from treexml.export import dot
from treexml.tree import Tree


def render(tree: Tree, max_depth: int | None = None) -> str:
    source = dot.render(tree, max_depth).encode()
    try:
        done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=False)
    except FileNotFoundError:
        raise TreeXMLError(
            "SVG needs Graphviz's dot program. Install it (apt install graphviz, brew install"
            " graphviz or winget install graphviz), or export to html, which needs nothing"
        ) from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()[-200:]
        raise TreeXMLError(f"Graphviz could not draw this tree ({reason}); try --max-depth")
    return done.stdout.decode()
