"""Classifying one record by asking only for the values that its path needs."""

import sys

from treexml.cli.options import utf8
from treexml.data.attribute import MISSING, Attribute
from treexml.data.labels import Matcher
from treexml.errors import DataError, printable, quoted
from treexml.export import words
from treexml.export.rules import rule
from treexml.model import Model
from treexml.tree import most_probable

_MOST_RULES = 10


class _Answers(dict[int, float]):
    """A record that asks for each value when it is first needed."""

    def __init__(self, attributes: tuple[Attribute, ...]) -> None:
        super().__init__()
        self._attributes, self._line = attributes, 0

    def __missing__(self, index: int) -> float:
        attribute = self._attributes[index]
        while True:
            print(
                f"{words.text(attribute.name)} ({_allowed(attribute)}, or ? if unknown): ",
                end="",
                flush=True,
            )
            text = self._read(attribute)
            if (value := _understood(text, attribute)) is not None:
                return self.setdefault(index, value)
            print(f"{quoted(text)} is not one of the allowed answers.")

    def _read(self, attribute: Attribute) -> str:
        line = sys.stdin.buffer.readline(2**16).decode("utf-8-sig", "surrogateescape")
        self._line += 1
        text = utf8(line.strip())
        if not (line and sys.stdin.isatty()):
            print(printable(text))
        if not line:
            message = f"the answers ended before {quoted(attribute.name)}; give one per line"
            raise DataError(message, "<stdin>", self._line)
        return text


def _allowed(attribute: Attribute) -> str:
    if attribute.kind == "nominal":
        return ", ".join(map(words.text, attribute.values))
    return "a date like 2024-01-31" if attribute.kind == "date" else "a number"


def _understood(text: str, attribute: Attribute) -> float | None:
    if attribute.kind == "nominal":
        if text == "?":
            return MISSING
        code = Matcher(attribute.values).find(text)
        # An awkward value may be typed as it is shown, and the value ? in quotes.
        shown = ["'?'" if value == "?" else words.text(value) for value in attribute.values]
        return Matcher(shown).find(text) if code is None else code
    try:
        return attribute.parse(text) if text else None
    except ValueError:
        return None


def interview(model: Model) -> None:
    tree = model.tree
    reached = model._xpath.reach(_Answers(tree.attributes))
    leaves, weights = map(list, zip(*reached, strict=True))
    probabilities = weights @ tree.answers[leaves]
    winner = int(most_probable(probabilities[None])[0])
    label = words.text(tree.classes[winner])
    print(f"\n{words.text(model.target)}: {label} (probability {probabilities[winner]:.1%})")
    for leaf, weight in sorted(reached, key=lambda pair: -pair[1])[:_MOST_RULES]:
        print(f"{weight:.1%} by: " * (len(reached) > 1) + rule(tree, leaf))
    if len(reached) > _MOST_RULES:
        print(f"and {len(reached) - _MOST_RULES:,} lighter rules")
