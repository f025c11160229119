"""The stages of a Spark pipeline, in one form whether they were saved or are live."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

INDEXER = "StringIndexerModel"
ASSEMBLER = "VectorAssembler"
CLASSIFIER = "DecisionTreeClassificationModel"
REGRESSOR = "DecisionTreeRegressionModel"
PIPELINE = "PipelineModel"
TREES = (CLASSIFIER, REGRESSOR)


class Node(NamedTuple):
    prediction: float
    impurity: float
    statistics: Sequence[float]  # The weight of each class; or the weight, sum and sum of squares.
    children: tuple[int, ...] = ()  # Left and right, as keys of `Stage.nodes`.
    feature: int = -1
    threshold: float | None = None  # None for a split on categories.
    left_categories: Sequence[float] = ()
    n_categories: int = 0


class Stage(NamedTuple):
    kind: str  # The name of its class.
    parameters: Mapping[str, Any]
    labels: Sequence[Sequence[str]] = ()  # For each column of a StringIndexer.
    nodes: Mapping[int, Node] = {}  # Of a tree, whose root is 0.
    n_features: int = 0
