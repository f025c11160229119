"""An algorithm is a set of settings for the one grower and the one pruner."""

from dataclasses import dataclass
from typing import NamedTuple

from treexml import limits
from treexml.data.notation.canonical import format_number
from treexml.errors import OptionError, quoted

_MIN_LEAF = {"c45": 2, "id3": 0, "compact": 1}
ALGORITHMS = tuple(_MIN_LEAF)
EQUAL = 1e-6  # Weights and gains this close are equal.


class Rules(NamedTuple):
    """The settings as the kernels take them."""

    min_leaf: float
    max_depth: int
    by_ratio: bool  # C4.5's choice of split and its collapsing, or else the highest gain.
    prices_cuts: bool  # Whether a number pays for having many cuts to choose from.
    confidence: float  # 0 for no pruning.
    z: float  # The normal quantile of 1 - confidence.


@dataclass(frozen=True)
class Settings:
    algorithm: str = "c45"
    max_depth: int | None = None
    min_leaf: float | None = None
    confidence: float | None = None
    prune: bool = True

    def __post_init__(self) -> None:
        if self.algorithm not in ALGORITHMS:
            choices = ", ".join(ALGORITHMS)
            raise OptionError(f"{quoted(str(self.algorithm))} is not an algorithm; use {choices}")
        if self.max_depth is not None and not (self.max_depth >= 0 and self.max_depth % 1 == 0):
            raise OptionError("the maximum depth must be a whole number, 0 or more")
        if self.min_leaf is not None and not 0 < self.min_leaf < 1e15:
            raise OptionError("the minimum leaf size must be a number above 0")
        if self.confidence is not None:
            if not 1e-15 < self.confidence <= 0.5:
                raise OptionError("the confidence must be above 0 and at most 0.5")
            if self.algorithm != "c45" or not self.prune:
                raise OptionError("the confidence sets how c45 prunes; here it would do nothing")

    def rules(self) -> Rules:
        is_c45 = self.algorithm == "c45"
        confidence = (self.confidence or 0.25) if is_c45 and self.prune else 0.0
        past_limit = limits.DEPTH.most + 1
        return Rules(
            min_leaf=float(self.min_leaf or _MIN_LEAF[self.algorithm]),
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
        found = {"algorithm": self.algorithm}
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
