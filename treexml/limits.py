"""The largest inputs that treexml takes, to bound time and memory. docs/input.md lists them."""

import re
from typing import NamedTuple

from treexml.errors import LimitError, option


class Limit(NamedTuple):
    maximum: int
    unit: str
    advice: str  # An option's name stands in braces.

    def error(self, file: str | None = None, line: int | None = None) -> LimitError:
        advice = re.sub(r"\{(\w+)\}", lambda match: option(match[1]), self.advice)
        return LimitError(f"past the limit of {self.maximum:,} {self.unit}; {advice}", file, line)

    def check(self, amount: float, file: str | None = None, line: int | None = None) -> None:
        if amount > self.maximum:
            raise self.error(file, line)


_SMALLER_TREE = "build a smaller tree with {max_depth} or {min_leaf}"

DEPTH = Limit(2_000, "levels of depth in a tree", _SMALLER_TREE)
NODES = Limit(2_000_000, "nodes in a tree", _SMALLER_TREE)
COUNTS = Limit(100_000_000, "counts (nodes or values, times classes)", _SMALLER_TREE)
MODEL_BYTES = Limit(2**29, "bytes in a model or schema file", _SMALLER_TREE)
ATTRIBUTES = Limit(100_000, "attributes", "remove some columns")
CLASSES = Limit(1_000, "classes", "merge some, or choose another column with {target}")
LINE_LENGTH = Limit(2**24, "characters in a line", "check that this is a text file of rows")
OMITTED_CELLS = Limit(
    100_000_000, "values that the records leave out", "give the records the same keys"
)
DECOMPRESSED_BYTES = Limit(
    2**31, "bytes of decompressed data", "if you trust the file, unpack it to ARFF or CSV first"
)
UPLOAD_BYTES = Limit(
    2**29, "bytes in a file that the page opens", "give its name to treexml explore instead"
)
