"""Our splits for a division of one field's values, which may have many parts or odd ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from treexml.importers.float32 import BEYOND_ALL
from treexml.importers.pmml.ways import Way, file_order
from treexml.tree import Split, SubsetSplit, ThresholdSplit


class Fork(NamedTuple):
    split: Split
    branches: tuple["Fork | Way", ...]


def numeric_fork(
    attribute: int, cuts: Sequence[ThresholdSplit], ways: Sequence[Way], missing: Way | None
) -> Fork | Way:
    """A chain of splits. `ways` lie between the ascending `cuts`; `missing` gets a default."""
    cuts, ways = list(cuts), list(ways)
    if missing is not None and missing not in ways:
        # Between a cut and its copy lies a branch that only missing values take.
        ways.insert(len(cuts) or 1, missing)
        cuts.append(cuts[-1] if cuts else ThresholdSplit(attribute, BEYOND_ALL))
    place = -1 if missing is None else ways.index(missing)
    fork: Fork | Way = ways[-1]
    for position in reversed(range(len(cuts))):
        default = None if place < position else 0 if place == position else 1
        fork = Fork(replace(cuts[position], default=default), (ways[position], fork))
    return fork


def nominal_fork(
    attribute: int, n_values: int, ways: Mapping[int, Way], missing: Way | None
) -> Fork | Way:
    """`ways` has the codes that can get here, of a domain of at least two."""
    groups: dict[Way, list[int]] = {way: [] for way in sorted(ways.values(), key=file_order)}
    for code, way in ways.items():
        groups[way].append(code)
    elsewhere = [code for code in range(n_values) if code not in ways]
    branches: list[Fork | Way] = list(groups)
    codes = list(groups.values())
    default = None if missing is None or missing not in groups else branches.index(missing)
    if missing is None or default is not None:
        if len(branches) == 1:
            return branches[0]
        max(codes, key=len).extend(elsewhere)
    elif elsewhere:  # Values that cannot get here stand for the missing ones.
        default = len(codes)
        codes.append(elsewhere)
        branches.append(missing)
    else:  # Split twice, so that some values cannot get to the second split.
        if len(codes) == 1:
            codes, branches = [codes[0][:1], codes[0][1:]], branches * 2
        default = len(codes) - 1
        last = {code: ways[code] for code in codes[default]}
        branches[default] = nominal_fork(attribute, n_values, last, missing)
    split = SubsetSplit(attribute, tuple(tuple(sorted(group)) for group in codes), default)
    return Fork(split, tuple(branches))
