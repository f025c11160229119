"""The tree as functions of nested ifs, in any of the `languages`.

A missing value can take several branches of a split, so each branch has an if of its own and there
is no else. Code that is too deep or too long for one function moves into a *continuation*, which
the generated code calls ``subtree1``, ``subtree2`` and so on. Continuations are queued and run one
after another, so no tree makes the call stack grow.
"""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from treexml.export.code.languages import (
    LARGEST_INT,
    MOST_CHARACTERS,
    MOST_LEVELS,
    Language,
    group_by_size,
)
from treexml.export.parsing import Input
from treexml.tree import ROOT, Known, Subset, SubsetSplit, Tree, rules

# The names that the generated code uses for itself.
_INTERNAL_NAME = re.compile(r"row|walk|(weight|[Ss]ubtree)\d+")
_LONGEST_NAME = 60
_LONGEST_DECIMAL = 6  # A share with more characters reads better as a fraction of rows.


def write_functions(tree: Tree, inputs: Mapping[int, Input], language: Language) -> list[list[str]]:
    """Return the lines of each function: the root's first, and then the continuations."""
    return _FunctionWriter(tree, inputs, language).write()


def write_note(text: str, language: Language) -> str:
    """Write a user's note as a comment."""
    return language.comment.format(f"Note: {language.text(text)}")


class _Variable(NamedTuple):
    name: str
    declaration: str


class _Variables:
    """The variables that hold a record's values, named as much like the columns as possible."""

    def __init__(self, tree: Tree, inputs: Mapping[int, Input], language: Language) -> None:
        self._tree, self._inputs, self._language = tree, inputs, language
        self._variables: dict[tuple[int, tuple[int, ...] | None], _Variable] = {}
        self._taken = set(language.reserved)
        self._last_suffix: dict[str, int] = {}

    def tested_at(self, node: int) -> _Variable:
        """Return the variable that a node tests.

        A split that has no branch for some labels, or for an unseen one that the column keeps, gets
        a variable of its own, in which those labels are missing.
        """
        split = self._tree.splits[node]
        column = self._inputs[split.attribute]
        kept = None
        if isinstance(split, SubsetSplit) and len(split.routes) < len(column.labels):
            kept = tuple(sorted(split.routes))
        if (split.attribute, kept) not in self._variables:
            self._variables[split.attribute, kept] = self._declare(split.attribute, kept)
        return self._variables[split.attribute, kept]

    def _declare(self, index: int, kept: tuple[int, ...] | None) -> _Variable:
        """Declare a variable for an attribute. Labels outside `kept`, if given, become missing."""
        language, attribute = self._language, self._tree.attributes[index]
        name = self._claim_name(_identifier(attribute.name, language.ascii_only))
        column = language.text(attribute.name)
        if not attribute.is_coded:
            return _Variable(name, language.read_number.format(name, column))
        label = language.label_in_row.format(column)
        if kept is not None:
            kept_labels = language.texts([attribute.values[code] for code in kept])
            label = language.call("only", label, kept_labels)
        return _Variable(name, language.read_label.format(name, label))

    def _claim_name(self, wanted: str) -> str:
        """Claim a name like `wanted` that is neither reserved nor taken."""
        if wanted in self._language.reserved or _INTERNAL_NAME.fullmatch(wanted):
            wanted += "_"
        name = wanted
        while name in self._taken:
            self._last_suffix[wanted] = self._last_suffix.get(wanted, 1) + 1
            name = f"{wanted}_{self._last_suffix[wanted]}"
        self._taken.add(name)
        return name


def _identifier(name: str, ascii_only: bool) -> str:
    """Turn a column's name into an identifier: ``top speed (km/h)`` becomes ``top_speed_km_h``."""
    if ascii_only:  # Letters lose their accents.
        name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    # Python compares names in this normal form.
    characters = unicodedata.normalize("NFKC", name)[:_LONGEST_NAME]
    spaced = "".join(c if c != "_" and f"a{c}".isidentifier() else " " for c in characters)
    joined = "_".join(spaced.split())
    return joined if joined.isidentifier() else f"column_{joined}".rstrip("_")


class _Code(NamedTuple):
    """Some lines of code, with the variables that they use."""

    lines: list[str]
    size: int  # The number of characters, without indentation.
    variables: frozenset[_Variable] = frozenset()


def _code(*lines: str) -> _Code:
    return _Code(list(lines), sum(map(len, lines)))


def _concatenate(pieces: list[_Code]) -> _Code:
    return _Code(
        [line for piece in pieces for line in piece.lines],
        sum(piece.size for piece in pieces),
        frozenset().union(*(piece.variables for piece in pieces)),
    )


class _FunctionWriter:
    """Writes a tree's code from the leaves up, and moves what grows too large into functions."""

    def __init__(self, tree: Tree, inputs: Mapping[int, Input], language: Language) -> None:
        self._tree, self._language = tree, language
        self._variables = _Variables(tree, inputs, language)
        self._continuations: list[list[str]] = []
        # For each node, the name of the variable that holds the record's weight there.
        self._weights = ["weight0"]
        for node in range(1, len(tree)):
            inherited = self._weights[tree.parents[node]]
            self._weights.append(f"weight{tree.depths[node]}" if self._divides(node) else inherited)

    def write(self) -> list[list[str]]:
        tree = self._tree
        if ROOT not in tree.splits:
            only_leaf = _code(self._write_end(ROOT, self._weights[ROOT]))
            return [self._write_function(0, ROOT, only_leaf)]
        finished: dict[int, _Code] = {}
        for node, going_in in tree.walk():
            if node in tree.splits and not going_in:
                finished[node] = self._write_split(node, finished)
        return [self._write_function(0, ROOT, finished[ROOT]), *self._continuations]

    def _divides(self, node: int) -> bool:
        """Whether a missing value sends some of a record's weight to a node, but not all."""
        return bool(0 < self._tree.shares[node] < 1)

    def _write_split(self, node: int, finished: dict[int, _Code]) -> _Code:
        """Write an inner node, taking the code of its inner children out of `finished`."""
        tree, variable = self._tree, self._variables.tested_at(node)
        pieces = [
            self._write_branch(child, variable, finished.pop(child, None))
            for child in tree.children[node]
        ]
        if tree.stops_at(node):
            stop = _code(self._write_end(node, self._weights[node]))
            is_missing = self._language.call("missing", variable.name)
            pieces.append(self._write_if(is_missing, variable, stop))
        is_too_deep = node != ROOT and tree.depths[node] % MOST_LEVELS == 0
        while is_too_deep or sum(piece.size for piece in pieces) > MOST_CHARACTERS:
            pieces = [
                self._extract_function(node, _concatenate(group))
                for group in group_by_size(pieces, lambda p: p.size)
            ]
            is_too_deep = False
        return _concatenate(pieces)

    def _write_branch(self, node: int, variable: _Variable, below: _Code | None) -> _Code:
        """Write the if statement that leads to a node. `below` is None if that is a leaf."""
        tree, language, parent = self._tree, self._language, self._tree.parents[node]
        test, weight = self._write_test(node, variable.name), self._weights[parent]
        if tree.shares[node] > 0 and not isinstance(tree.conditions[node], Known):
            test = language.either.format(test, language.call("missing", variable.name))
        if self._divides(node):
            share = self._write_ratio(tree.shares[node], tree.weights[parent])
            weight += f" * {language.call('share', variable.name, share)}"
        lines = [write_note(tree.notes[node], language)] if node in tree.notes else []
        if below is None:
            return self._write_if(test, variable, _code(*lines, self._write_end(node, weight)))
        if self._divides(node):
            lines.append(language.new_weight.format(self._weights[node], weight))
        return self._write_if(test, variable, _concatenate([_code(*lines), below]))

    def _write_test(self, node: int, variable: str) -> str:
        condition, language = self._tree.conditions[node], self._language
        attribute = self._tree.attributes[condition.attribute]
        if isinstance(condition, Known):
            is_missing = language.call("missing", variable)
            return language.negation.format(is_missing) if condition.is_known else is_missing
        if isinstance(condition, Subset):
            return language.is_one_of(variable, [attribute.values[i] for i in condition.values])
        ((sign, threshold),) = condition.bounds
        if attribute.kind == "date":
            time = language.text(rules.format_threshold(attribute, threshold))
            return f"{variable} {sign} {language.call('utc', time)}"
        return f"{variable} {sign} {language.number(threshold)}"

    def _write_if(self, test: str, variable: _Variable, body: _Code) -> _Code:
        line = self._language.if_line.format(test)
        lines = self._language.block(line, body.lines)
        return _Code(lines, len(line) + body.size, body.variables | {variable})

    def _write_end(self, node: int, weight: str) -> str:
        """Write the statement that records a node's answer with the weight that ends there.

        Its votes follow its probabilities, if they differ.
        """
        tree, language = self._tree, self._language
        if tree.classes:
            answer = language.label(tree.attributes[tree.target], tree.decisions[node])
            probabilities, votes = tree.answers[node].tolist(), tree.votes[node].tolist()
            for vector in [probabilities] if votes == probabilities else [probabilities, votes]:
                shares = (self._write_ratio(share, tree.weights[node]) for share in vector)
                answer += f", {language.array(shares)}"
        else:
            answer = language.number(tree.decisions[node])
        line = language.statement.format(f"walk.end({weight}, {answer})")
        if node in tree.splits:
            return line
        remark = f"leaf {tree.leaf_numbers[node]}" + (", fixed" if node in tree.fixed else "")
        return f"{line}  {language.comment.format(remark)}"

    def _write_ratio(self, value: float, n_rows: float) -> str:
        """Write a share of `n_rows` as a fraction such as ``5 / 14``, if that is exactly equal."""
        decimal = self._language.number(value)
        if len(decimal) > _LONGEST_DECIMAL and 1 <= n_rows <= LARGEST_INT:
            numerator, denominator = round(value * n_rows), round(n_rows)
            if numerator / denominator == value:
                return self._language.fraction(numerator, denominator)
        return decimal

    def _extract_function(self, node: int, code: _Code) -> _Code:
        """Move some of a node's code into a continuation, and return the code that queues it."""
        number, language = len(self._continuations) + 1, self._language
        self._continuations.append(self._write_function(number, node, code))
        call = f"walk.later({language.continuation.format(number)}, {self._weights[node]})"
        return _code(language.statement.format(call))

    def _write_function(self, number: int, node: int, code: _Code) -> list[str]:
        declarations = [variable.declaration for variable in sorted(code.variables)]
        body = [*declarations, "", *code.lines] if declarations else code.lines
        return self._language.function(number, self._weights[node], body)
