"""An algorithm is a set of settings for the one grower and the one pruner."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypedDict

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.notation.canonical import format_number
from treexml.errors import OptionError, option, quoted

_MIN_LEAF = {"c45": 2, "id3": 0, "compact": 1}
ALGORITHMS = ("c45", "id3", "compact", "j48")  # j48 is Weka's name for c45.
EQUAL = 1e-6  # Weights and gains this close are equal.


class Rules(NamedTuple):
    """The settings as the kernels take them."""

    min_leaf: float
    max_depth: int
    by_ratio: bool  # C4.5's choice of split and its collapsing, or else the highest gain.
    prices_cuts: bool  # Whether a number pays for having many cuts to choose from.
    confidence: float  # 0 for no pruning.
    z: float  # The normal quantile of 1 - confidence.


Cost = Mapping[Any, float] | Literal["balanced"]
CostMatrix = str | os.PathLike[str] | Mapping[Any, Mapping[Any, float]]


class Learning(TypedDict, total=False):
    """The keyword arguments that shape a tree."""

    max_depth: int | None
    min_leaf: float | None
    confidence: float | None
    prune: bool
    max_leaves: int | None
    cost: Cost | None
    cost_matrix: CostMatrix | None
    j48: str | None


@dataclass(frozen=True)
class Settings:
    algorithm: str | None = None
    max_depth: int | None = None
    min_leaf: float | None = None
    confidence: float | None = None
    prune: bool = True
    max_leaves: int | None = None
    cost: Cost | None = None
    cost_matrix: CostMatrix | None = None
    j48: str | None = None

    def __post_init__(self) -> None:
        if self.algorithm not in (None, *ALGORITHMS):
            choices = ", ".join(ALGORITHMS)
            raise OptionError(f"{quoted(str(self.algorithm))} is not an algorithm; use {choices}")
        if self.max_depth is not None and not (self.max_depth >= 0 and self.max_depth % 1 == 0):
            raise OptionError("the maximum depth must be a whole number, 0 or more")
        if self.min_leaf is not None and not 0 < self.min_leaf < 1e15:
            raise OptionError("the minimum leaf size must be a number above 0")
        if self.confidence is not None:
            if not 1e-15 < self.confidence <= 0.5:
                raise OptionError("the confidence must be above 0 and at most 0.5")
            if self.algorithm in ("id3", "compact") or not self.prune:
                raise OptionError("the confidence sets how c45 prunes; here it would do nothing")

    def for_target(self, target: Attribute) -> "Settings":
        """These settings with the algorithm decided: c45, id3 or compact."""
        if target.kind == "nominal":
            return replace(self, algorithm="c45") if self.algorithm in (None, "j48") else self
        if self.algorithm not in (None, "compact"):
            raise OptionError(
                f"{self.algorithm} needs classes, and {quoted(target.name)} is a number; leave out"
                f" {option('algorithm')} for a regression tree, or pass"
                f" {option('task', 'classification')} if its values are classes"
            )
        return replace(self, algorithm="compact")

    def rules(self) -> Rules:
        is_c45 = self.algorithm == "c45"
        confidence = (self.confidence or 0.25) if is_c45 and self.prune else 0.0
        past_limit = limits.DEPTH.most + 1
        return Rules(
            min_leaf=float(self.min_leaf or _MIN_LEAF[str(self.algorithm)]),
            max_depth=past_limit
            if self.max_depth is None
            else min(int(self.max_depth), past_limit),
            by_ratio=is_c45,
            prices_cuts=self.algorithm != "id3",
            confidence=float(confidence),
            z=normal_quantile(1 - confidence) if confidence else 0.0,
        )

    def recorded(self) -> dict[str, str]:
        """The settings as a model's header gives them."""
        rules = self.rules()
        found = {"algorithm": str(self.algorithm)}
        if rules.min_leaf:
            found["min-leaf"] = format_number(rules.min_leaf)
        if self.max_depth is not None:
            found["max-depth"] = str(int(self.max_depth))
        if rules.confidence:
            found["confidence"] = format_number(rules.confidence)
        if self.algorithm != "id3":
            found["prune"] = "true" if self.prune else "false"
        return found


def normal_quantile(probability: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(probability)
