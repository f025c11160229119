"""The figures behind a learner's choice of split."""

from collections.abc import Sequence
from typing import Unpack

from treexml.analyse.gains import Gains
from treexml.analyse.gains.explain import explain
from treexml.api.learning import Options, prepared
from treexml.data.labels import as_names
from treexml.data.roles import Training
from treexml.formats.registry import DataSource


def gains(
    data: DataSource | Training,
    target: str | None = None,
    algorithm: str | None = None,
    *,
    where: Sequence[str] = (),
    trace: bool = False,
    **options: Unpack[Options],
) -> Gains:
    """Work out what each attribute gains at one node, and which of them the learner chooses.

        print(treexml.gains("weather.arff", where=["outlook=sunny"]))

    Args:
        data, target, algorithm, options: As for `build`, but without costs and `max_leaves`.
        where: The conditions that lead to the node, such as "outlook=sunny" or "humidity<=75".
        trace: Explain every node of the tree as grown, and then its pruning.
    """
    training, settings = prepared(data, target, algorithm, options)
    return explain(training, settings, as_names(where), trace)
