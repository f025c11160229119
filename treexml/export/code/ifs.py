"""The tree as functions of nested ifs.

A missing value can take several branches of a split, so each branch has an if of its own and there
is no else. What is too deep or too long for one function becomes a *part*. The walk runs parts one
after another, so no tree makes the stack grow.
"""

from typing import NamedTuple

from treexml.export.code.languages import LARGEST_INT, Language
from treexml.export.code.parts import MOST_CHARACTERS, MOST_LEVELS, runs
from treexml.export.code.variables import Variable, Variables
from treexml.tree import ROOT, Subset, Tree, words

_LONGEST_DECIMAL = 6  # Characters. A longer number reads better as a fraction of rows.


class _Code(NamedTuple):
    lines: list[str]
    size: int  # Its characters, without indentation.
    variables: frozenset[Variable] = frozenset()


def functions(tree: Tree, language: Language) -> list[list[str]]:
    """The lines of the tree's first function, and of each part."""
    return _Writer(tree, language).write()


class _Writer:
    def __init__(self, tree: Tree, language: Language) -> None:
        self._tree, self._language = tree, language
        self._variables = Variables(tree, language)
        self._parts: list[list[str]] = []
        # By node: the variable that holds the part of a record that gets there.
        self._weights = ["weight0"]
        for node in range(1, len(tree)):
            inherited = self._weights[tree.parents[node]]
            self._weights.append(f"weight{tree.depths[node]}" if self._divides(node) else inherited)

    def write(self) -> list[list[str]]:
        tree = self._tree
        if ROOT not in tree.splits:
            return [self._function(0, ROOT, _code(self._end(ROOT, self._weights[ROOT])))]
        finished: dict[int, _Code] = {}
        for node, going_in in tree.walk():
            if node in tree.splits and not going_in:
                finished[node] = self._split(node, finished)
        return [self._function(0, ROOT, finished[ROOT]), *self._parts]

    def _divides(self, node: int) -> bool:
        """Whether a missing value sends some of a record to a node, but not all."""
        return bool(0 < self._tree.shares[node] < 1)

    def _split(self, node: int, finished: dict[int, _Code]) -> _Code:
        """`finished` holds the code of the node's inner children, which is taken out of it."""
        tree, variable = self._tree, self._variables.tested_at(node)
        pieces = [
            self._branch(child, variable, finished.pop(child, None))
            for child in tree.children[node]
        ]
        if tree.stops_at(node):
            stop = _code(self._end(node, self._weights[node]))
            pieces.append(self._if(self._language.call("missing", variable.name), variable, stop))
        is_too_deep = node != ROOT and tree.depths[node] % MOST_LEVELS == 0
        while is_too_deep or sum(piece.size for piece in pieces) > MOST_CHARACTERS:
            pieces = [self._part(node, _joined(run)) for run in runs(pieces, lambda p: p.size)]
            is_too_deep = False
        return _joined(pieces)

    def _branch(self, node: int, variable: Variable, below: _Code | None) -> _Code:
        tree, language, parent = self._tree, self._language, self._tree.parents[node]
        test, weight = self._test(node, variable.name), self._weights[parent]
        if tree.shares[node] > 0:
            test = language.either.format(test, language.call("missing", variable.name))
        if self._divides(node):
            share = self._ratio(tree.shares[node], tree.weights[parent])
            weight += f" * {language.call('share', variable.name, share)}"
        lines = [note(tree.notes[node], language)] if node in tree.notes else []
        if below is None:
            return self._if(test, variable, _code(*lines, self._end(node, weight)))
        if self._divides(node):
            lines.append(language.new_weight.format(self._weights[node], weight))
        return self._if(test, variable, _joined([_code(*lines), below]))

    def _test(self, node: int, variable: str) -> str:
        condition, language = self._tree.conditions[node], self._language
        attribute = self._tree.attributes[condition.attribute]
        if isinstance(condition, Subset):
            return language.is_one_of(variable, [attribute.values[i] for i in condition.values])
        ((sign, threshold),) = condition.bounds
        if attribute.kind == "date":
            time = language.text(words.threshold(attribute, threshold))
            return f"{variable} {sign} {language.call('utc', time)}"
        return f"{variable} {sign} {language.number(threshold)}"

    def _if(self, test: str, variable: Variable, body: _Code) -> _Code:
        line = self._language.if_line.format(test)
        lines = self._language.block(line, body.lines)
        return _Code(lines, len(line) + body.size, body.variables | {variable})

    def _end(self, node: int, weight: str) -> str:
        tree, language = self._tree, self._language
        if tree.classes:
            shares = (self._ratio(p, tree.weights[node]) for p in tree.answers[node].tolist())
            label = language.label(tree.attributes[tree.target], tree.decisions[node])
            answer = f"{label}, {language.array(shares)}"
        else:
            answer = language.number(tree.decisions[node])
        line = language.statement.format(f"walk.end({weight}, {answer})")
        if node in tree.splits:
            return line
        return f"{line}  {language.comment.format(f'leaf {tree.leaf_numbers[node]}')}"

    def _ratio(self, value: float, n_rows: float) -> str:
        """A share of some rows, as ``5 / 14`` where that is the very same number."""
        decimal = self._language.number(value)
        if len(decimal) > _LONGEST_DECIMAL and 1 <= n_rows <= LARGEST_INT:
            numerator, denominator = round(value * n_rows), round(n_rows)
            if numerator / denominator == value:
                return self._language.fraction(numerator, denominator)
        return decimal

    def _part(self, node: int, code: _Code) -> _Code:
        """Move some of a node's code to a function of its own. The result takes its place."""
        number, language = len(self._parts) + 1, self._language
        self._parts.append(self._function(number, node, code))
        call = f"walk.later({language.part.format(number)}, {self._weights[node]})"
        return _code(language.statement.format(call))

    def _function(self, number: int, node: int, code: _Code) -> list[str]:
        declarations = [variable.declaration for variable in sorted(code.variables)]
        body = [*declarations, "", *code.lines] if declarations else code.lines
        return self._language.function(number, self._weights[node], body)


def note(text: str, language: Language) -> str:
    return language.comment.format(f"Note: {language.text(text)}")


def _code(*lines: str) -> _Code:
    return _Code(list(lines), sum(map(len, lines)))


def _joined(pieces: list[_Code]) -> _Code:
    return _Code(
        [line for piece in pieces for line in piece.lines],
        sum(piece.size for piece in pieces),
        frozenset().union(*(piece.variables for piece in pieces)),
    )
