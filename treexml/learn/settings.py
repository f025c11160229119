"""The settings that shape a tree: how they are checked, and how a model's header records them.

C4.5's options may also come as the string in which Weka writes them, such as ``-C 0.1 -M 5``.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

from treexml.data.attribute import Attribute
from treexml.data.notation import format_number
from treexml.errors import OptionError, option, quoted
from treexml.tree.outcomes import default_costs

if TYPE_CHECKING:
    from treexml.tree import Tree


class C45Options(NamedTuple):
    confidence: float = 0.25
    min_leaf: float = 2.0
    prune: bool = True
    collapse: bool = True
    binary: bool = False
    subtree_raising: bool = True
    laplace: bool = False
    mdl_correction: bool = True


_NUMBERS = {"-C": "confidence", "-M": "min_leaf"}
# Each of these flags turns its option from the default to the opposite.
_SWITCHES = {
    "-U": "prune",
    "-O": "collapse",
    "-B": "binary",
    "-S": "subtree_raising",
    "-A": "laplace",
    "-J": "mdl_correction",
}
_UNSUPPORTED = {
    "-R": "reduced-error pruning",
    "-N": "the folds of reduced-error pruning",
    "-Q": "the seed of reduced-error pruning",
    "-L": "keeping the training rows in the tree",
    "-doNotMakeSplitPointActualValue": "thresholds at midpoints",
}
_CLASS_NAME = re.compile(r"(weka\.classifiers\.)?(trees\.)?J48")


def _parse_j48(text: str) -> dict[str, Any]:
    """Return the fields of `C45Options` that a string such as ``-C 0.1 -M 5 -B`` sets."""
    options: dict[str, Any] = {}
    words = iter(text.split())
    for word in words:
        if word in _SWITCHES:
            options[_SWITCHES[word]] = not C45Options._field_defaults[_SWITCHES[word]]
        elif word in _NUMBERS:
            options[_NUMBERS[word]] = _parse_flag_value(word, next(words, ""))
        elif not _CLASS_NAME.fullmatch(word):
            meaning = f" ({_UNSUPPORTED[word]})" if word in _UNSUPPORTED else ""
            raise OptionError(
                f"{option('j48')} does not take {quoted(word)}{meaning};"
                f" it takes {' '.join([*_NUMBERS, *_SWITCHES])}"
            )
    return options


def _parse_flag_value(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise OptionError(f"in {option('j48')}, write a number after {flag}") from None


ALGORITHMS = ("c45", "id3", "compact", "j48")  # j48 is Weka's name for c45.
_DEFAULT_MIN_LEAF = {"id3": 0.0, "compact": 1.0}
_MIN_LEAF_FOR_NUMBERS = 3.0
_LEAST_CONFIDENCE, _MOST_CONFIDENCE = 1e-15, 0.5  # Beyond these, the normal quantile is no use.
_MOST_MIN_LEAF = 1e15
_SHRINKAGE_DIGITS = 3
# The settings by which a user steers the learner. `learn.steering` is loaded only for these.
STEERING = ("start", "first", "min_rows", "round_thresholds", "monotone", "positive")
# How to read each setting of a header that is also a keyword.
_READERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("max_leaves", "max_depth"), int),
    **dict.fromkeys(("min_leaf", "confidence"), float),
    **dict.fromkeys(("prune", "round_thresholds"), lambda text: text == "true"),
    "min_rows": str,
}

Cost = Mapping[Any, float] | Literal["balanced"]
CostMatrix = str | os.PathLike[str] | Mapping[Any, Mapping[Any, float]]
# By column: "up", "down", or its labels in the order in which the answer rises.
Monotone = Mapping[str, Literal["up", "down"] | Sequence[Any]]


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
    first: str | None
    min_rows: float | str | None
    round_thresholds: bool
    monotone: Monotone | None
    positive: object


@dataclass(frozen=True)
class Settings:
    """The user's settings. None means the algorithm's default; the target decides the algorithm."""

    algorithm: str | None = None
    max_depth: int | None = None
    min_leaf: float | None = None
    confidence: float | None = None
    prune: bool = True
    max_leaves: int | None = None
    cost: Cost | None = None
    cost_matrix: CostMatrix | None = None
    j48: str | None = None
    start: "Tree | None" = None  # Over the data's attributes. `api.steering` loads it.
    first: str | None = None
    min_rows: float | str | None = None  # A weight, or a percentage such as "5%".
    round_thresholds: bool = False
    monotone: Monotone | None = None
    positive: object = None  # A class, in any form whose text is its label.

    def __post_init__(self) -> None:
        if self.algorithm not in (None, *ALGORITHMS):
            choices = ", ".join(ALGORITHMS)
            raise OptionError(f"{quoted(str(self.algorithm))} is not an algorithm; use {choices}")
        if self.max_depth is not None and not (self.max_depth >= 0 and self.max_depth % 1 == 0):
            raise OptionError("the maximum depth must be a whole number, 0 or more")
        if self.max_leaves is not None and not (self.max_leaves >= 1 and self.max_leaves % 1 == 0):
            raise OptionError(f"{option('max_leaves')} must be a whole number, 1 or more")
        if self.j48 is not None and not self._may_be_c45:
            raise OptionError(f"{option('j48')} holds options of c45, not of {self.algorithm}")
        explicit = self._explicit_c45_options()
        if "min_leaf" in explicit and not 0 < explicit["min_leaf"] < _MOST_MIN_LEAF:
            raise OptionError("the minimum leaf size must be a number above 0")
        if explicit.get("min_leaf", 1) < 1:
            raise _fraction_error("min_leaf", explicit["min_leaf"])
        if not isinstance(self.first, str | None):
            raise OptionError(f"{option('first')} takes a column's name as text, not {self.first}")
        self.least_rows(total=0)  # This checks `min_rows`.
        if self.monotone is not None:
            _check_monotone(self.monotone)
        if "confidence" in explicit:
            if not _LEAST_CONFIDENCE < explicit["confidence"] <= _MOST_CONFIDENCE:
                raise OptionError("the confidence must be above 0 and at most 0.5")
            if not self._may_be_c45 or "prune" in explicit:
                raise OptionError("the confidence sets how c45 prunes; here it would do nothing")

    def for_target(self, target: Attribute) -> "Settings":
        """Return these settings with the algorithm decided: c45, id3 or compact."""
        if target.kind == "nominal":
            return replace(self, algorithm="c45") if self._may_be_c45 else self
        for name, is_given in (
            ("algorithm", self.algorithm not in (None, "compact")),
            ("j48", self.j48 is not None),
            ("confidence", self.confidence is not None),
        ):
            if is_given:
                learner = "id3" if self.algorithm == "id3" else "c45"
                raise OptionError(f"{learner} needs classes, {not_for_numbers(target, name)}")
        return replace(self, algorithm="compact", min_leaf=self.min_leaf or _MIN_LEAF_FOR_NUMBERS)

    @property
    def has_costs(self) -> bool:
        return self.cost is not None or self.cost_matrix is not None

    @property
    def is_steered(self) -> bool:
        return any(getattr(self, name) for name in STEERING) or self.positive is not None

    @property
    def fewest_leaves(self) -> int:
        """The leaves that `start` and `first` call for. A lower `max_leaves` cannot be met."""
        n_leaves = len(self.start.leaves) if self.start else 1
        n_open = n_leaves - len(self.start.fixed) if self.start else 1
        return n_leaves + (n_open if self.first else 0)

    def least_rows(self, total: float) -> float:
        """Return the weight that `min_rows` asks of each leaf, if the rows weigh `total`, or 0."""
        if self.min_rows is None:
            return 0.0
        text = str(self.min_rows).strip()
        try:
            number, is_percentage = float(text.removesuffix("%")), text.endswith("%")
        except ValueError:
            number, is_percentage = 0.0, False
        if not 0 < number <= (100 if is_percentage else _MOST_MIN_LEAF):
            raise OptionError(
                f"{option('min_rows')} takes a number of rows such as 50, or a percentage such as"
                f" 5%, not {quoted(text)}"
            )
        if number < 1 and not is_percentage:
            raise _fraction_error("min_rows", number)
        return number * total / 100 if is_percentage else number

    @property
    def c45(self) -> C45Options:
        return C45Options(**self._explicit_c45_options())

    @property
    def leaf_weight(self) -> float:
        """The `min_leaf` in effect. The algorithm must have been decided."""
        if self.algorithm == "c45":
            return self.c45.min_leaf
        return float(self.min_leaf or _DEFAULT_MIN_LEAF[str(self.algorithm)])

    def for_header(self, shrinkage: float = 0.0) -> dict[str, str]:
        """Return the settings as a model's header gives them. The algorithm must be decided."""
        options, c45 = {"algorithm": str(self.algorithm)}, self.c45
        if self.leaf_weight:
            options["min-leaf"] = format_number(self.leaf_weight)
        if self.max_depth is not None:
            options["max-depth"] = str(int(self.max_depth))
        if self.max_leaves is not None:
            options["max-leaves"] = str(int(self.max_leaves))
        if self.algorithm == "c45" and c45.prune:
            options["confidence"] = format_number(c45.confidence)
        if self.algorithm != "id3":
            options["prune"] = str(c45.prune).lower()
        for name, value in self._explicit_c45_options().items():
            if isinstance(value, bool) and name != "prune":
                options[name.replace("_", "-")] = str(value).lower()
        if self.min_rows is not None:
            options["min-rows"] = str(self.min_rows).strip().removesuffix(".0")
        if self.round_thresholds:
            options["round-thresholds"] = "true"
        if shrinkage:
            # The leaves are shrunk by this rounded value, so that a recount can do the same.
            options["shrinkage"] = format_number(float(f"{shrinkage:.{_SHRINKAGE_DIGITS}g}"))
        return options

    @property
    def _may_be_c45(self) -> bool:
        return self.algorithm in (None, "c45", "j48")

    def _explicit_c45_options(self) -> dict[str, Any]:
        """Return the fields of `C45Options` that the user has set, by name or in `j48`."""
        explicit = _parse_j48(self.j48 or "")
        for name, value in (("min_leaf", self.min_leaf), ("confidence", self.confidence)):
            if value is not None and name in explicit:
                raise OptionError(f"{option('j48')} sets {option(name)} too; give it only once")
            if value is not None:
                explicit[name] = float(value)
        if not self.prune:
            explicit["prune"] = False
        return dict(sorted(explicit.items()))


def options_of(tree: "Tree") -> dict[str, Any]:
    """Return the keywords of `build` that a tree records. This undoes `Settings.for_header`."""
    if tree.bare:  # It names neither its target nor how it was made.
        return {}
    header, target = tree.about.settings, tree.attributes[tree.target]
    options: dict[str, Any] = {"target": target.name}
    options["task"] = "classification" if tree.classes else "regression"
    if header.get("algorithm") in ALGORITHMS:  # An imported tree may have another.
        options["algorithm"] = header["algorithm"]
        # A header states its defaults too, but to give one is not always the same as to omit it.
        usual = Settings(header["algorithm"]).for_target(target).for_header()
        given = {name.replace("-", "_"): t for name, t in header.items() if t != usual.get(name)}
        options |= {name: read(given[name]) for name, read in _READERS.items() if name in given}
        if flags := [f for f, name in _SWITCHES.items() if name in given and name not in options]:
            options["j48"] = " ".join(flags)
    for index, way in tree.about.monotone.items():
        # Labels are listed, lowest answer first, because a table may not know their order.
        labels = list(tree.attributes[index].values[:: 1 if way == "up" else -1])
        options.setdefault("monotone", {})[tree.attributes[index].name] = labels or way
    if tree.about.positive is not None:
        options["positive"] = tree.classes[tree.about.positive]
    if (matrix := getattr(tree.outcome, "costs", None)) is not None:
        rows = dict(zip(tree.classes, matrix.tolist(), strict=True))
        if (matrix == default_costs(len(matrix)) * matrix.max(axis=1, keepdims=True)).all():
            options["cost"] = {label: max(row) for label, row in rows.items()}
        else:
            options["cost_matrix"] = {
                label: dict(zip(tree.classes, row, strict=True)) for label, row in rows.items()
            }
    return options


def _fraction_error(name: str, fraction: float) -> OptionError:
    share = option("min_rows", f"{100 * fraction:.6g}%")
    return OptionError(
        f"{option(name)} counts rows, and {fraction:g} is less than one; for that share of the"
        f" rows in every leaf, pass {share} instead"
    )


def _check_monotone(monotone: object) -> None:
    if not isinstance(monotone, Mapping):
        raise OptionError(f"{option('monotone')} takes a dict, such as {{'age': 'up'}}")
    for name, direction in monotone.items():
        if not isinstance(direction, list | tuple) and str(direction) not in ("up", "down"):
            raise OptionError(
                f"{option('monotone')} takes 'up', 'down' or a list of labels for"
                f" {quoted(str(name))}, not {quoted(str(direction))}"
            )


def not_for_numbers(target: Attribute, name: str) -> str:
    """Return the end of the message that refuses an option because it needs classes."""
    return (
        f"and {quoted(target.name)} is a number; leave out {option(name)} for a regression tree,"
        f" or pass {option('task', 'classification')} if its values are classes"
    )
