"""The first step of every command that learns."""

import treexml
from treexml.cli import console
from treexml.cli.options import Keywords


def read_training(path: str, roles: Keywords, reading: Keywords) -> "treexml.Training":
    """Read the rows to learn from, and tell the user what will be used."""
    training = treexml.prepare(console.source(path), **roles, **reading)
    console.say(*training.report())
    return training
