"""A `Tree` in other forms. Each module has a function `render(tree, **options) -> str`."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

from treexml.errors import OptionError, listing, quoted
from treexml.tree import Tree


class Format(NamedTuple):
    extensions: tuple[str, ...]
    options: tuple[str, ...] = ()


FORMATS = {
    "rules": Format((".txt", ".rules")),
    "dot": Format((".dot", ".gv"), ("max_depth",)),
    "svg": Format((".svg",), ("max_depth",)),
    "html": Format((".html", ".htm")),
    "sql": Format((".sql",), ("dialect", "table")),
    "xslt": Format((".xsl", ".xslt")),
    "pmml": Format((".pmml",), ("tree_only",)),
}


def render(tree: Tree, name: str, options: Mapping[str, Any]) -> str:
    if name not in FORMATS:
        raise OptionError(f"{quoted(name)} is not an export format; use one of {listing(FORMATS)}")
    for option in options.keys() - FORMATS[name].options:
        raise OptionError(f"{name} takes no option {option.replace('_', '-')}; leave it out")
    text: str = import_module(f"{__name__}.{name}").render(tree, **options)
    return text
