"""Classifying one record by asking only for the values that its path needs.

This is the logic behind `Model.interview` and ``treexml ask``. It prints and reads nothing itself.
"""

from treexml.data.attribute import Attribute
from treexml.errors import visible
from treexml.export.rules import rule
from treexml.formats.records import RecordReader
from treexml.predict.walk import Walk, walk
from treexml.tree import Tree, rules

_MAX_RULES_SHOWN = 10


class Interview:
    """A record that is filled in one value at a time.

    Call `answer` for as long as there is a `question`, and then read `verdict`.
    """

    def __init__(self, tree: Tree, reader: RecordReader) -> None:
        self._tree, self._reader = tree, reader
        self._record: dict[int, float] = {}  # The cells so far, by the index of the attribute.
        self._needed: int | None = None
        self._walk: Walk | None = None
        self._advance()

    @property
    def question(self) -> Attribute | None:
        """The attribute that the tree needs next, or None once it has all that it needs."""
        return None if self._needed is None else self._tree.attributes[self._needed]

    def answer(self, text: str | None) -> None:
        """Give the value that `question` asks for, or None if it is unknown.

        Raise DataError, and leave the question open, if the text cannot be read.
        """
        if (index := self._needed) is None:
            raise ValueError("the tree has no more questions")
        missing = self._tree.attributes[index].missing
        self._record[index] = missing if text is None else self._reader.convert_cell(index, text)
        self._advance()

    def _advance(self) -> None:
        """Walk from the root. The first cell that the record lacks is the next question."""
        try:
            self._walk, self._needed = walk(self._tree, self._record), None
        except KeyError as absent:
            self._needed = absent.args[0]

    @property
    def verdict(self) -> str:
        """The answer, and the rules that gave it."""
        if self._walk is None:
            raise ValueError("the tree still has a question")
        tree = self._tree
        ends = sorted(self._walk.ends, key=lambda end: -end[1])  # The largest share first.
        target = visible(tree.attributes[tree.target].name)
        lines = [f"{target}: {_format_answer(tree, self._walk)}"]
        for node, share in ends[:_MAX_RULES_SHOWN]:
            prefix = "" if len(ends) == 1 else f"{share:.1%} by: "
            lines.append(prefix + rule(tree, node))
        if len(ends) > _MAX_RULES_SHOWN:
            lines.append(f"and {len(ends) - _MAX_RULES_SHOWN:,} lighter rules")
        return "\n".join(lines)


def _format_answer(tree: Tree, finished: Walk) -> str:
    decision = finished.decision(tree)
    remarks = ["a fixed answer"] if finished.end in tree.fixed else []
    if tree.classes:
        answer = visible(tree.classes[decision])
        remarks.append(f"probability {finished.blend(tree)[decision]:.1%}")
    else:
        answer = rules.format_prediction(tree, decision)
    return f"{answer} ({'; '.join(remarks)})" if remarks else answer
