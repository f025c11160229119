"""The rows that conditions such as ``outlook=sunny`` and ``humidity<=75`` leave."""

import re
from collections.abc import Sequence

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.data.labels import Matcher
from treexml.errors import DataError, OptionError, listing, quoted


def weights_where(data: Dataset, conditions: Sequence[str]) -> tuple[Array, set[int]]:
    """The weight that is left of each row, and the attributes that the conditions test."""
    weights, tested = data.weights.astype(np.float64), set()
    for condition in conditions:
        index, meets = _meeting(data, condition)
        if not weights[meets].sum():
            message = f"no row is left by {quoted(condition)}; loosen the conditions"
            raise DataError(message, data.source, data.attributes[index].line)
        weights = narrowed(weights, meets, data.known(index))
        tested.add(index)
    return weights, tested


def narrowed(weights: Array, meets: Array, is_known: Array) -> Array:
    """The weights below one branch. As in a tree, a row whose value is missing counts in part."""
    share = weights[meets].sum() / weights[is_known].sum()
    found: Array = weights * np.where(is_known, meets, share)
    return found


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
