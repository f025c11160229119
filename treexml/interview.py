"""Classifying one record by asking only for the values that its path needs."""

from treexml.data.attribute import Attribute
from treexml.export.rules import rule
from treexml.formats.records import RecordReader
from treexml.predict.walk import Walk, walk
from treexml.tree import Tree, words

_MOST_RULES = 10


class Interview:
    """Call `answer` for as long as there is a `question`, and then read `verdict`."""

    def __init__(self, tree: Tree, reader: RecordReader) -> None:
        self._tree, self._reader = tree, reader
        self._record: dict[int, float] = {}
        self._needed: int | None = None
        self._walk: Walk | None = None
        self._go_on()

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
        self._record[index] = missing if text is None else self._reader.cell(index, text)
        self._go_on()

    def _go_on(self) -> None:
        try:
            self._walk, self._needed = walk(self._tree, self._record), None
        except KeyError as absent:
            self._needed = absent.args[0]

    @property
    def verdict(self) -> str:
        """The answer, and the rules that gave it."""
        if self._walk is None:
            raise ValueError("the tree still has a question")
        tree, ends = self._tree, sorted(self._walk.ends, key=lambda end: -end[1])
        lines = [f"{words.text(tree.attributes[tree.target].name)}: {_answer(tree, self._walk)}"]
        for node, part in ends[:_MOST_RULES]:
            lines.append(
                rule(tree, node) if len(ends) == 1 else f"{part:.1%} by: {rule(tree, node)}"
            )
        if len(ends) > _MOST_RULES:
            lines.append(f"and {len(ends) - _MOST_RULES:,} lighter rules")
        return "\n".join(lines)


def _answer(tree: Tree, done: Walk) -> str:
    decision = done.decision(tree)
    if not tree.classes:
        return words.number(tree, decision)
    return f"{words.text(tree.classes[decision])} (probability {done.blend(tree)[decision]:.1%})"
