"""A `Tree` in other forms. Each form's module is imported only when it is asked for."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

from treexml.errors import OptionError, listing, option, quoted
from treexml.tree import Tree


class Format(NamedTuple):
    renderer: str  # "module:function", which takes the tree and the options.
    extensions: tuple[str, ...]
    options: tuple[str, ...] = ()


FORMATS = {
    "rules": Format("rules:render", (".txt", ".rules")),
    "j48": Format("j48:render", (".j48",)),
    "dot": Format("dot:render", (".dot", ".gv"), ("max_depth",)),
    "svg": Format("picture:svg", (".svg",), ("max_depth",)),
    "png": Format("picture:png", (".png",), ("max_depth",)),
    "html": Format("html:render", (".html", ".htm")),
    "sql": Format("sql:render", (".sql",), ("dialect", "table", "leaf")),
    "python": Format("code:python", (".py",)),
    "javascript": Format("code:javascript", (".js", ".mjs")),
    "java": Format("code:java", (".java",), ("class_name",)),
    "xslt": Format("xslt:render", (".xsl", ".xslt")),
    "pmml": Format("pmml:render", (".pmml",), ("tree_only",)),
}
EXPORT_FORMATS = {name: form.extensions for name, form in FORMATS.items()}


def render(tree: Tree, name: str, options: Mapping[str, Any]) -> str | bytes:
    """Text, but for a PNG."""
    if name not in FORMATS:
        raise OptionError(f"{quoted(name)} is not an export format; use one of {listing(FORMATS)}")
    if unknown := sorted(options.keys() - FORMATS[name].options):
        raise OptionError(f"{name} takes no option {option(unknown[0])}; leave it out")
    module, function = FORMATS[name].renderer.split(":")
    rendered: str | bytes = getattr(import_module(f"{__name__}.{module}"), function)(
        tree, **options
    )
    return rendered
