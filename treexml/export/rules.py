"""One if-then rule per leaf."""

from treexml.export import words
from treexml.grid import amount
from treexml.tree import Tree
from treexml.tree.old import Condition


def render(tree: Tree) -> str:
    return "".join(f"{rule(tree, leaf)}\n" for leaf in tree.leaves)


def rule(tree: Tree, leaf: int) -> str:
    tests = " AND ".join(_merged(tree, tightest) for tightest in _tightest(tree, leaf).values())
    outcome = f"{words.text(tree.attributes[tree.target].name)} = {words.answer(tree, leaf)}"
    line = f"IF {tests} THEN {outcome}" if tests else f"ALWAYS {outcome}"
    if leaf in tree.uncounted:
        return line
    if not tree.weights[leaf]:
        return f"{line}  (support 0; the answer of the branch above)"
    confidence = tree.answers[leaf, tree.old_labels[leaf]]
    return f"{line}  (support {amount(tree.weights[leaf])}, confidence {confidence:.1%})"


def _tightest(tree: Tree, leaf: int) -> dict[int, dict[str, Condition]]:
    """By attribute and operator, all that the path asks for."""
    found: dict[int, dict[str, Condition]] = {}
    for node in tree.path(leaf):
        new = tree.old_conditions[node]
        own = found.setdefault(new.attribute, {})
        old = own.get(new.operator, new)
        own[new.operator] = new._replace(
            values=tuple(sorted(set(old.values) & set(new.values))),
            threshold=(min if new.operator == "le" else max)(old.threshold, new.threshold),
        )
    return found


def _merged(tree: Tree, conditions: dict[str, Condition]) -> str:
    if len(conditions) == 1:
        return words.phrase(tree, *conditions.values())
    lower = words.comparison(tree, conditions["gt"])[1]
    return f"{lower} < {words.phrase(tree, conditions['le'])}"
