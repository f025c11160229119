"""The tree as source code: one file of nested ifs that needs nothing but its language."""

from treexml.export.code.languages.java import DEFAULT_CLASS_NAME, Java
from treexml.export.code.languages.javascript import JavaScript
from treexml.export.code.languages.python import Python
from treexml.export.code.source import source
from treexml.tree import Tree


def python(tree: Tree) -> str:
    return source(tree, Python())


def javascript(tree: Tree) -> str:
    return source(tree, JavaScript())


def java(tree: Tree, class_name: str = DEFAULT_CLASS_NAME) -> str:
    return source(tree, Java(class_name))
