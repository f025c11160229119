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
    """Describe what backs a rule: its support and figures, and whose choice its answer was."""
    parts = []
    if captions.is_counted(tree, node):
        parts.append(f"support {format_weight(tree.weights[node])}")
        if not (tree.weights[node] or captions.states_answer(tree, node) or node in tree.fixed):
            return "support 0; the answer of the branch above"
    if tree.classes:
        parts += _class_figures(tree, node)
    else:
        parts += [captions.mean_if_different(tree, node), captions.deviation(tree, node)]
    if node in tree.fixed:
        parts.append("fixed")
    elif tree.classes and _is_chosen_by_cost(tree, node):
        parts.append("chosen by cost")
    return ", ".join(filter(None, parts))


def _class_figures(tree: Tree, node: int) -> list[str]:
    """Describe the observed rate of the rule's class, and its probability if that differs."""
    index = tree.decisions[node]
    confidence = f"{captions.observed(tree, node)[index]:.1%}"
    probability = f"{tree.answers[node, index]:.1%}"
    figures = [f"confidence {confidence}"] if captions.has_rows(tree, node) else []
    if captions.states_answer(tree, node) and (not figures or probability != confidence):
        figures.append(f"probability {probability}")
    return figures


def _is_chosen_by_cost(tree: Tree, node: int) -> bool:
    votes = tree.votes[node]
    return bool(votes[tree.decisions[node]] < votes.max() - TIE)
