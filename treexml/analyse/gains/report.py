"""What `gains` finds, as objects, as JSON and as text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from treexml.errors import printable
from treexml.text_table import format_quantity, format_score, format_table, format_weight


class BranchSummary(NamedTuple):
    """The rows of a node or branch.

    `counts` and `entropy` are set for classes, and `mean` and `variance` for a numeric target.
    Those are the observed figures. The learner limits wild values, and where that gives another
    mean, it is the `answer`: what a leaf here would say before any shrinkage.
    """

    test: str
    weight: float
    counts: dict[str, float] | None = None
    entropy: float | None = None
    mean: float | None = None
    variance: float | None = None
    answer: float | None = None

    def impurity(self) -> str:
        if self.counts is None:
            deviation = float(self.variance or 0) ** 0.5
            mean = format_quantity(float(self.mean or 0), deviation)
            if self.answer is not None:
                mean += f", answer {format_quantity(self.answer, deviation)}"
            variance = format_quantity(deviation**2)
            return f"{variance} (mean {mean}, weight {format_weight(self.weight)})"
        counts = ", ".join(f"{name} {format_weight(count)}" for name, count in self.counts.items())
        return f"{format_score(self.entropy)} ({counts})"


class AttributeGain(NamedTuple):
    """The learner's best split of one attribute. Figures are in bits, or in units of variance."""

    name: str
    conditional_entropy: float | None  # Of the rows whose value is known.
    gain: float  # The entropy or variance removed from those rows, times `known`.
    split_information: float | None
    gain_ratio: float | None  # Computed from the gain less the price, and never negative.
    threshold: str | None  # For a number or date: the one that the tree would have.
    known: float  # The fraction of the weight whose value is known.
    price: float  # The penalty that c45 takes off a number's gain for its many possible cuts.
    remark: str  # "chosen", or why the attribute was ruled out.
    split: str  # In words.
    branches: tuple[BranchSummary, ...]


class Decision(NamedTuple):
    """What pruning did with one node."""

    node: int
    action: str  # "kept", "made a leaf" or "replaced by its heaviest branch".
    reason: str
    errors: dict[str, float]  # The error counts that the reason names.


@dataclass(frozen=True, repr=False)
class Gains:
    """The figures of one node. In a trace it is node 1, and `below` holds nodes 2 and up."""

    target: str
    algorithm: str
    rows: BranchSummary  # Its `test` is the path to the node.
    attributes: tuple[AttributeGain, ...]
    mean_gain: float | None  # The gain, less its price, that c45 requires of the winner.
    chosen: str | None  # The attribute that the learner splits on.
    verdict: str  # The same in words, with the reason.
    is_trace: bool = False
    below: tuple["Gains", ...] = ()
    pruning: tuple[Decision, ...] = ()

    @property
    def entropy(self) -> float | None:
        return self.rows.entropy

    @property
    def variance(self) -> float | None:
        return self.rows.variance

    @property
    def counts(self) -> dict[str, float] | None:
        return self.rows.counts

    def to_dict(self) -> dict[str, Any]:
        result = {"target": self.target, "algorithm": self.algorithm, **self._node_dict()}
        if self.is_trace:
            result["below"] = [node._node_dict() for node in self.below]
            result["pruning"] = [decision._asdict() for decision in self.pruning]
        return result

    def _node_dict(self) -> dict[str, Any]:
        attributes = [
            attribute._asdict() | {"branches": [branch._asdict() for branch in attribute.branches]}
            for attribute in self.attributes
        ]
        return self.rows._asdict() | {
            "attributes": attributes,
            "mean_gain": self.mean_gain,
            "chosen": self.chosen,
            "verdict": self.verdict,
        }

    def __repr__(self) -> str:
        if not self.is_trace:
            return "\n\n".join(self._paragraphs(with_branches=False))
        sections = []
        for number, node in enumerate((self, *self.below), 1):
            title = printable(f"Node {number}: {node.rows.test or 'all rows'}")
            gap = "\n\n" if node.attributes else "\n"
            sections.append(f"{title}\n{gap.join(node._paragraphs(with_branches=True))}")
        if self.pruning:
            lines = (f"Node {d.node} is {d.action}: {d.reason}." for d in self.pruning)
            sections.append("\n".join(["Pruning", *lines]))
        return "\n\n".join(sections)

    def _paragraphs(self, with_branches: bool) -> Iterator[str]:
        measure = "variance" if self.entropy is None else "entropy"
        yield printable(f"{measure} of {self.target}: {self.rows.impurity()}")
        branches = [[b.test, b.impurity()] for a in self.attributes for b in a.branches]
        if with_branches and branches:
            yield format_table([["branch", measure], *branches], left=(0, 1))
        if self.attributes:
            columns = self._columns()
            rows = [[show(attribute) for show in columns.values()] for attribute in self.attributes]
            yield format_table([list(columns), *rows], left=(0, len(columns) - 1))
        yield printable(self.verdict)

    def _columns(self) -> dict[str, Callable[[AttributeGain], str]]:
        columns: dict[str, Callable[[AttributeGain], str]] = {"attribute": lambda a: a.split}
        if self.entropy is not None:
            columns["conditional entropy"] = lambda a: format_score(a.conditional_entropy)
        if any(attribute.known < 1 for attribute in self.attributes):
            columns["known"] = lambda a: format_score(a.known)
        if self.entropy is None:
            variance = self.variance or 1.0
            columns["variance removed"] = lambda a: format_quantity(a.gain, variance)
            columns["share"] = lambda a: f"{a.gain / variance:.1%}"
        else:
            columns["gain"] = lambda a: format_score(a.gain)
            if any(attribute.price for attribute in self.attributes):
                columns["price"] = lambda a: format_score(a.price) if a.price else ""
            columns["split information"] = lambda a: format_score(a.split_information)
            columns["gain ratio"] = lambda a: format_score(a.gain_ratio)
        return columns | {"": lambda a: a.remark}
