"""Answers as vectors of numbers from 0 to 1, which the stylesheet can blend as fixed-width text."""

from decimal import Decimal

import numpy as np
from lxml import etree

from treexml.data.dataset import Array
from treexml.data.notation import format_number
from treexml.document.parse import Element
from treexml.export.xslt.inputs import add_text
from treexml.tree import Classes, Tree

DECIMALS = 15
_WIDTH = len("0. ") + DECIMALS
_DIGITS_OF_SPAN = 12  # What is left of DECIMALS after a blend of some thousand leaves.
_DIGITS_OF_DOUBLE = 17


def declare_outcome(model: Element, tree: Tree) -> Array:
    """Say what each slot of a vector means. The result is nodes x slots."""
    if isinstance(tree.outcome, Classes):
        vectors = _declare_classes(model, tree.outcome, tree.answers)
    else:
        vectors = _declare_number(model, tree.answers)
    for slot in range(vectors.shape[1]):
        etree.SubElement(model, "slot", at=_position(slot))
    return vectors


def _declare_classes(model: Element, outcome: Classes, answers: Array) -> Array:
    """The class of highest merit wins. Without costs, that is its probability."""
    vectors, tie, first_merit = answers, outcome.tie, 0
    if outcome.costs is not None:
        merits, _, span = _scaled(-(answers @ outcome.costs))
        vectors, tie, first_merit = np.hstack([answers, merits]), tie / span, outcome.n_outputs
    model.set("tie", format_number(tie))
    for k, label in enumerate(outcome.labels):
        add_text(model, "class", f"={label}", p=_position(k), merit=_position(first_merit + k))
    return vectors


def _declare_number(model: Element, answers: Array) -> Array:
    """Blending only the distance from the lowest keeps the cents of a price near 1e9."""
    vectors, lowest, span = _scaled(answers)
    largest = float(np.abs(answers).max())
    places = min(_places(span, _DIGITS_OF_SPAN), _places(largest, _DIGITS_OF_DOUBLE))
    pattern = "0." + "#" * max(places, 1)
    fields = {"lowest": format_number(lowest), "span": format_number(span), "pattern": pattern}
    etree.SubElement(model, "scale", fields)
    return vectors


def _scaled(numbers: Array) -> tuple[Array, float, float]:
    """The numbers from 0 to 1, the one that became 0, and the distance that became 1."""
    lowest = float(numbers.min())
    span = float(numbers.max()) - lowest or abs(lowest) or 1.0
    return (numbers - lowest) / span, lowest, span


def _places(number: float, digits: int) -> int:
    """The decimal places that give a number so many significant digits."""
    return digits - 1 - Decimal(number).adjusted()


def _position(slot: int) -> str:
    return str(_WIDTH * slot + 1)
