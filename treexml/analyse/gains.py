"""The entropy and gains at one node, as they are worked out by hand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treexml.data.attribute import MISSING
from treexml.data.dataset import Array, Dataset, SparseColumn
from treexml.data.labels import Matcher
from treexml.data.roles import Training
from treexml.errors import DataError, OptionError, listing, printable, quoted
from treexml.grid import amount, grid
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.layout import features_of


class AttributeGain(NamedTuple):
    name: str
    conditional_entropy: float
    gain: float
    split_information: float
    gain_ratio: float
    threshold: str | None  # For a number or date: the highest value below the best cut.


@dataclass(frozen=True, repr=False)
class Gains:
    target: str
    counts: dict[str, float]
    entropy: float
    attributes: tuple[AttributeGain, ...]

    def to_dict(self) -> dict[str, Any]:
        attributes = [attribute._asdict() for attribute in self.attributes]
        return {**vars(self), "attributes": attributes}

    def __repr__(self) -> str:
        counts = ", ".join(f"{name} {amount(count)}" for name, count in self.counts.items())
        rows = [["attribute", "conditional entropy", "gain", "split information", "gain ratio"]] + [
            [a.name + (f" <= {a.threshold}" if a.threshold else ""), *(f"{x:.3f}" for x in a[1:5])]
            for a in self.attributes
        ]
        return printable(f"entropy of {self.target}: {self.entropy:.3f} ({counts})") + (
            f"\n\n{grid(rows)}"
        )


def gains_below(training: Training, where: Sequence[str] = ()) -> Gains:
    """`where` holds conditions such as ``outlook=sunny`` or ``humidity<=75``."""
    data, weights = training.data, training.data.weights
    features = features_of(training)
    for condition in where:
        index, meets = _meeting(data, condition)
        known = data.known(index)
        if not weights[meets].sum():
            message = f"no row is left by {quoted(condition)}; loosen the conditions"
            raise DataError(message, data.source, data.attributes[index].line)
        # As in a tree, a row whose value is missing counts in part.
        weights = weights * np.where(known, meets, weights[meets].sum() / weights[known].sum())
        if data.attributes[index].is_coded and index in features:
            features.remove(index)
    target, classes = data.attributes[training.target], data.array(training.target)
    counts = np.bincount(classes, weights, len(target.values))
    rated = tuple(_rate(data, index, classes, weights, counts) for index in features)
    entropy = float(_information(counts) / counts.sum())
    return Gains(
        target.name, dict(zip(target.values, counts.tolist(), strict=True)), entropy, rated
    )


def _meeting(data: Dataset, condition: str) -> tuple[int, Array]:
    # Names and values may hold these signs too, so take the first that follows a column's name.
    signs = list(re.finditer("<=|>=|<|>|=", condition))
    if not signs:
        raise OptionError(f"write {quoted(condition)} as NAME=VALUE, NAME<=NUMBER or NAME>NUMBER")
    sign = next((s for s in signs if data.find(condition[: s.start()]) is not None), signs[0])
    index, text = data.index(condition[: sign.start()]), condition[sign.end() :]
    attribute, array = data.attributes[index], data.array(index)
    if attribute.is_coded:
        if sign[0] == "=" and (code := Matcher(attribute.values).find(text)) is not None:
            return index, array == code
        values = listing(attribute.values)
        raise data.error(
            f"{quoted(condition)} must be {attribute.name}= and one of: {values}", index
        )
    try:
        value = attribute.parse(text)
    except ValueError as error:
        raise data.error(f"in {quoted(condition)}, {quoted(text)} {error}", index) from None
    compare = {"<=": np.less_equal, ">=": np.greater_equal, "<": np.less, ">": np.greater}
    return index, compare.get(sign[0], np.equal)(array, value)


def _information(counts: Array) -> Array:
    """Entropy times weight, along the last axis."""
    totals = counts.sum(axis=-1, keepdims=True)
    ratios = np.divide(totals, counts, out=np.ones(counts.shape), where=counts > 1e-12 * totals)
    found: Array = (counts * np.log2(ratios)).sum(axis=-1)
    return found


def _rate(
    data: Dataset, index: int, classes: Array, weights: Array, totals: Array
) -> AttributeGain:
    attribute, cells = data.attributes[index], data.columns[index]
    if isinstance(cells, SparseColumn):  # One row per class stands for all that are omitted.
        classes, weights = classes[cells.rows], weights[cells.rows]
        omitted = totals - np.bincount(classes, weights, len(totals))
        weights = np.append(weights, np.where(omitted > 1e-9 * totals, omitted, 0))
        classes = np.append(classes, np.arange(len(totals)))
        cells = np.append(cells.values, np.zeros(len(totals)))
    known = (cells != MISSING if attribute.is_coded else ~np.isnan(cells)) & (weights > 0)
    values, codes = np.unique(cells[known], return_inverse=True)
    branches = np.zeros((len(values), len(totals)))
    np.add.at(branches, (codes, classes[known]), weights[known])
    counts, weight, threshold = branches.sum(axis=0), weights.sum(), None
    if not attribute.is_coded and len(values) > 1:
        left = branches.cumsum(axis=0)[:-1]
        remaining = _information(left) + _information(counts - left)
        cut = int(np.argmax(remaining <= remaining.min() + EQUAL * weight))
        branches, threshold = (
            np.array([left[cut], counts - left[cut]]),
            attribute.spell(values[cut]),
        )
    remaining = _information(branches).sum()
    gain = max(0.0, float((_information(counts) - remaining) / weight))
    split = float(_information(np.append(branches.sum(axis=1), weights[~known].sum())) / weight)
    conditional = float(remaining / counts.sum()) if len(values) else 0.0
    ratio = gain / split if split else 0.0
    return AttributeGain(attribute.name, conditional, gain, split, ratio, threshold)
