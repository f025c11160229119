"""A split or a number as people give it to the editor, and the way back."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

from treexml.data.attribute import MISSING, Attribute
from treexml.data.labels import LabelMatcher
from treexml.errors import DataError, OptionError, listing, phrased, quoted, suggestion
from treexml.formats.records import RecordReader
from treexml.tree import KnownSplit, Split, SubsetSplit, ThresholdSplit

KNOWN = "known"  # As `at`, this asks only whether the value is there.
_SIGN = re.compile(r"\s*(<=?)?\s*(.*)", re.DOTALL)


def read_split(attribute: Attribute, index: int, at: Any) -> Split:
    """Return the split that `at` describes. `Editor.split` lists its forms."""
    if isinstance(at, str) and at == KNOWN:
        return KnownSplit(index)
    if attribute.is_coded:
        return SubsetSplit(index, _read_groups(attribute, at))
    if _is_collection(at):
        raise OptionError(f"{quoted(attribute.name)} takes one cut; split a branch for a second")
    sign, value = None, at
    if isinstance(at, str) and (match := _SIGN.fullmatch(at)):
        sign, value = match.groups()
    return ThresholdSplit(index, read_number(attribute, value), strict=sign == "<")


def write_split(attribute: Attribute, split: Split) -> Any:
    """Return the `at` that describes a split, in values that JSON can hold."""
    if isinstance(split, KnownSplit):
        return KNOWN
    if isinstance(split, SubsetSplit):
        return [[attribute.values[code] for code in group] for group in split.groups]
    if split.strict or attribute.kind == "date":
        return f"{'<' if split.strict else '<='} {attribute.format_value(split.threshold)}"
    return split.threshold


def with_default(split: Split, branch: int | None) -> Split:
    """Send missing values down a branch, if one is given."""
    if branch is None or branch == split.default:
        return split
    if isinstance(split, KnownSplit):
        advice = phrased("; leave out missing=", "")
        raise OptionError(f"this split gives missing values a branch of their own{advice}")
    if branch not in range(split.n_branches):
        raise OptionError(f"missing= is the position of a branch, from 0 to {split.n_branches - 1}")
    return replace(split, default=int(branch))


def read_number(attribute: Attribute, value: Any) -> float:
    """Return the stored form of a number or date, given as such or as a record may write it."""
    with suppress(DataError, OverflowError):  # A date that is too far away overflows.
        try:
            number = float(value) if isinstance(value, Real) else attribute.parse(str(value))
        except ValueError:  # It may have a unit, or be a time.
            reader = RecordReader((attribute, attribute), 1, [0], bare=False)
            number = reader.convert_record({attribute.name: value}, strict=True)[0]
        if math.isfinite(number) and attribute.format_value(number):
            return number + 0.0  # This turns -0 into 0.
    wanted = "a date, such as 2024-01-31" if attribute.kind == "date" else "a number"
    raise OptionError(f"{quoted(attribute.name)} takes {wanted}, not {quoted(str(value))}")


def _read_groups(attribute: Attribute, at: Any) -> tuple[tuple[int, ...], ...]:
    """Return the codes of each group. The labels that `at` leaves out make a last one."""
    members = list(at) if _is_collection(at) else [at]
    if not any(map(_is_collection, members)):
        members = [members]
    matcher = LabelMatcher(attribute)
    groups = [
        sorted({_find_label(matcher, attribute, label) for label in labels})
        for labels in (group if _is_collection(group) else [group] for group in members)
    ]
    named: set[int] = set()
    for group in groups:
        if repeated := named.intersection(group):
            raise OptionError(f"{quoted(attribute.values[min(repeated)])} is in two groups")
        named.update(group)
    groups.append([code for code in range(len(attribute.values)) if code not in named])
    if sum(map(bool, groups)) < 2:
        raise OptionError(
            f"a split needs two groups of the labels of {quoted(attribute.name)}"
            f" ({listing(attribute.values)})"
        )
    return tuple(tuple(group) for group in groups if group)


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _find_label(matcher: LabelMatcher, attribute: Attribute, label: object) -> int:
    code = matcher.find(text := str(label))
    if code is None or code == MISSING:
        raise OptionError(
            f"{quoted(text)} is not a label of {quoted(attribute.name)}"
            f" (labels: {listing(attribute.values)}){suggestion(text, attribute.values)}"
        )
    return code
