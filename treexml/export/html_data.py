"""The tree as the page's scripts need it. Every condition is put into words here, not there."""

from typing import Any

from treexml.export import captions
from treexml.export.html_notation import common_rules, own_rules
from treexml.export.picture.colours import Colours
from treexml.export.picture.thresholds import short_speller
from treexml.tree import Classes, Subset, Tree, words
from treexml.tree.paths import Requirements, all_requirements


def page_data(tree: Tree) -> dict[str, Any]:
    colours, spell = Colours(tree), short_speller(tree)
    found: dict[str, Any] = {
        "target": captions.target(tree),
        "classes": list(map(words.text, tree.classes)),
        "colours": colours.classes,
        "notation": common_rules(),
        "attributes": [_attribute(tree, index, spell) for index in tree.tested],
        "nodes": [_node(tree, node, asked, spell) for node, asked in all_requirements(tree)],
    }
    if isinstance(tree.outcome, Classes):
        costs = tree.outcome.costs
        return found | {"tie": tree.outcome.tie, "costs": None if costs is None else costs.tolist()}
    return found | {
        "decimals": tree.decimals,
        "span": [colours.scale.lowest, colours.scale.highest],
    }


def _attribute(tree: Tree, index: int, spell: words.Speller) -> dict[str, Any]:
    attribute = tree.attributes[index]
    found: dict[str, Any] = {
        "index": index,
        "name": words.text(attribute.name),
        "kind": attribute.kind,
        "values": list(map(words.text, attribute.values)),
        **own_rules(attribute),
    }
    summary = tree.about.summaries.get(index)
    if summary and summary.quantiles:
        ends = summary.quantiles[0], summary.quantiles[-1]
        found |= {"range": ends, "rangeText": " to ".join(spell(attribute, end) for end in ends)}
    return found


def _node(tree: Tree, node: int, asked: Requirements, spell: words.Speller) -> dict[str, Any]:
    """Keys that do not apply are left out, which keeps a large page small."""
    found: dict[str, Any] = {
        "parent": tree.parents[node],
        "decision": tree.decisions[node].item(),
        "answer": [[k, figure] for k, figure in enumerate(tree.answers[node].tolist()) if figure],
        **(_branch(tree, node, asked, spell) if node else {"text": "All records"}),
    }
    if node in tree.splits:
        found["attribute"] = tree.splits[node].attribute
    if captions.is_counted(tree, node):
        found["rows"] = float(tree.weights[node])
    if deviation := captions.deviation(tree, node):
        found["deviation"] = deviation
    if node in tree.notes:
        found["note"] = tree.notes[node]
    return found


def _branch(tree: Tree, node: int, asked: Requirements, spell: words.Speller) -> dict[str, Any]:
    condition = tree.conditions[node]
    found: dict[str, Any] = {
        "text": words.branch(tree, node, spell),
        "share": float(tree.shares[node]),
    }
    if (in_full := words.branch(tree, node)) != found["text"]:
        found["inFull"] = in_full
    [merged] = words.clauses(tree, [asked[condition.attribute]], spell)
    if merged != found["text"]:
        found["merged"] = merged  # With the tests of the same attribute above it.
    if isinstance(condition, Subset):
        found["values"] = condition.values
    elif condition.upper:
        found["highest"] = condition.highest
    else:
        found["lowest"] = condition.lowest
    return found
