"""The rules export: one IF-THEN line per leaf, with its support and confidence."""

from treexml.export import captions
from treexml.text_table import format_weight
from treexml.tree import TIE, Tree, rules
from treexml.tree.rules import Requirements, all_requirements, requirements


def render(tree: Tree) -> str:
    paths = all_requirements(tree)
    return "".join(
        f"{_format_rule(tree, n, required)}\n" for n, required in paths if n not in tree.splits
    )


def rule(tree: Tree, node: int) -> str:
    """Return the rule of a leaf, or of an inner node at which a record has stopped."""
    return _format_rule(tree, node, requirements(tree, node))


def _format_rule(tree: Tree, node: int, required: Requirements) -> str:
    tests = " AND ".join(rules.format_clauses(tree, required.values()))
    outcome = f"{captions.target(tree)} = {rules.format_decision(tree, node)}"
    line = f"IF {tests} THEN {outcome}" if tests else f"ALWAYS {outcome}"
    evidence = _evidence(tree, node)
    return f"{line}  ({evidence})" if evidence else line


def _evidence(tree: Tree, node: int) -> str:
    """Describe what backs a rule: its support, and its confidence or standard deviation."""
    is_counted, is_stated = captions.is_counted(tree, node), captions.states_answer(tree, node)
    if is_counted and not is_stated and not tree.weights[node]:
        return "support 0; the answer of the branch above"
    parts = [f"support {format_weight(tree.weights[node])}"] if is_counted else []
    if not tree.classes:
        parts.append(captions.deviation(tree, node))
    elif is_counted or is_stated:
        measure = "probability" if is_stated else "confidence"
        parts.append(f"{measure} {captions.probability(tree, node):.1%}")
        if captions.probability(tree, node) < tree.answers[node].max() - TIE:
            parts.append("chosen by cost")
    return ", ".join(filter(None, parts))
