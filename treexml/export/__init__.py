"""Exports: a `Tree` as text, a picture, a web page, JSON, SQL, source code, XSLT or PMML.

Each form has one module or small package, which is imported only when that form is asked for.
`captions` has the wording that the forms for people share, `parsing` has the input rules that the
executable forms share, and `template` fills the files in templates/.
"""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

from treexml.errors import OptionError, listing, option, quoted
from treexml.tree import Tree


class _Exporter(NamedTuple):
    renderer: str  # "module:function". The function takes the tree and the options.
    extensions: tuple[str, ...]
    options: tuple[str, ...] = ()


_EXPORTERS = {
    "rules": _Exporter("rules:render", (".txt", ".rules")),
    "j48": _Exporter("j48:render", (".j48",)),
    "dot": _Exporter("dot:render", (".dot", ".gv"), ("max_depth", "title")),
    "svg": _Exporter("picture:render_svg", (".svg",), ("max_depth", "title", "folded")),
    "png": _Exporter("picture:render_png", (".png",), ("max_depth", "title")),
    "html": _Exporter("html:render", (".html", ".htm"), ("title",)),
    "json": _Exporter("json:render", (".json",)),
    "sql": _Exporter("sql:render", (".sql",), ("dialect", "table", "leaf")),
    "python": _Exporter("code:render_python", (".py",)),
    "javascript": _Exporter("code:render_javascript", (".js", ".mjs")),
    "java": _Exporter("code:render_java", (".java",), ("class_name",)),
    "xslt": _Exporter("xslt:render", (".xsl", ".xslt")),
    "pmml": _Exporter("pmml:render", (".pmml",), ("tree_only",)),
}
EXPORT_FORMATS = {name: exporter.extensions for name, exporter in _EXPORTERS.items()}


def render(tree: Tree, name: str, options: Mapping[str, Any]) -> str | bytes:
    """Export a tree in the form `name`. The result is bytes for a PNG, and otherwise text."""
    if name not in _EXPORTERS:
        raise OptionError(
            f"{quoted(name)} is not an export format; use one of {listing(_EXPORTERS)}"
        )
    if unknown := sorted(options.keys() - _EXPORTERS[name].options):
        raise OptionError(f"{name} takes no option {option(unknown[0])}; leave it out")
    module, function = _EXPORTERS[name].renderer.split(":")
    renderer = getattr(import_module(f"{__name__}.{module}"), function)
    rendered: str | bytes = renderer(tree, **options)
    return rendered
