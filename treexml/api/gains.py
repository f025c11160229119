"""The figures behind a learner's choice of split."""

from collections.abc import Sequence

from treexml.analyse.gains import Gains, gains_below
from treexml.api.reading import prepare
from treexml.data.roles import Training
from treexml.formats.inputs import DataSource
from treexml.formats.options import as_names


def gains(
    data: DataSource | Training,
    target: str | None = None,
    *,
    where: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Gains:
    """The entropy and each attribute's gain, below conditions such as ``"outlook=sunny"``."""
    return gains_below(prepare(data, target, ignore=ignore), as_names(where))
