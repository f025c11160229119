"""The split that a printed node's branches make together."""

from collections.abc import Sequence

from treexml.data.labels import Matcher
from treexml.errors import TreeXMLError, quoted
from treexml.importers.weka.branches import Branch
from treexml.importers.weka.domains import Domains
from treexml.tree import Split, SubsetSplit, ThresholdSplit

_PAIRS = (["<=", ">"], ["<", ">="], ["=", "!="])


def read_splits(branches: Sequence[Branch], domains: Domains, file: str) -> dict[int, Split]:
    """By the position of each inner node in `branches`."""
    names = Matcher(attribute.name for attribute in domains.attributes)
    labels = [Matcher(attribute.values) for attribute in domains.attributes]
    splits = {}
    for node, branch in enumerate(branches):
        if not branch.children:
            continue
        first = branch.children[0]
        index = names.column(first.test.name, file, first.line)
        # Without the data, the values that != takes are unseen, and so count as missing.
        split = _split(branch.children, index, labels[index], unseen_differ=domains.data is None)
        if split is None:
            raise TreeXMLError(
                f"this branch and those beside it do not give each value of"
                f" {quoted(first.test.name)} one way; copy all of the tree as Weka printed it",
                file,
                first.line,
            )
        splits[node] = split
    return splits


def _split(
    branches: Sequence[Branch], index: int, labels: Matcher, unseen_differ: bool
) -> Split | None:
    tests = [branch.test for branch in branches]
    first, signs = tests[0], [test.sign for test in tests]
    if any(test.name != first.name for test in tests):
        return None
    every_code = range(len(labels.texts))
    if set(signs) == {"="}:
        codes = [code for test in tests if (code := labels.find(test.value)) is not None]
        is_whole = len(tests) > 1 and sorted(codes) == list(every_code)
        return SubsetSplit(index, tuple((code,) for code in codes)) if is_whole else None
    if signs not in _PAIRS or tests[1].value != first.value:
        return None
    if not first.is_nominal:
        return ThresholdSplit(index, float(first.value), strict=first.sign == "<")
    code = labels.find(first.value)
    groups = tuple(c for c in every_code if c == code), tuple(c for c in every_code if c != code)
    return SubsetSplit(index, groups, default=1 if unseen_differ else None)
