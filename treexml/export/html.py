"""The HTML export: one offline page on which people explore the tree and score a record.

The page is templates/page/page.html with its style, its scripts and the tree as JSON inlined. Every
condition is put into words here, so the scripts need no wording rules of their own.
"""

import base64
import hashlib
import html
import json
import re
from typing import Any

from treexml.data import notation
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.labels import MissingMarks
from treexml.data.summary import rounded_range
from treexml.errors import visible
from treexml.export import captions, picture, template
from treexml.export.parsing import named_numbers
from treexml.export.picture.cards import Colours, threshold_formatter
from treexml.tree import Classes, Known, Subset, Tree, rules
from treexml.tree.rules import Requirements, all_requirements

# The scripts are joined in this order, and share their top-level names.
_SCRIPTS = (
    *("classify", "notation", "reading"),
    *("widgets", "outline", "search", "answer", "form"),
)
_MOST_NODES_IN_PICTURE = 31


def render(tree: Tree, title: str | None = None) -> str:
    style = template.read("page/look.css") + template.read("page/page.css")
    script = "\n".join(template.read(f"page/{name}.js") for name in _SCRIPTS)
    names = [tree.about.relation, tree.attributes[tree.target].name]
    title = visible(title or ": ".join(filter(None, names)))
    # The template does not escape, so every text that comes from the model is escaped here.
    return template.render(
        "page/page.html",
        title=html.escape(title),
        introduction=html.escape(" ".join(_introduction(tree))),
        note=html.escape(tree.about.note),
        picture=picture.render_svg(tree) if 1 < len(tree) <= _MOST_NODES_IN_PICTURE else "",
        # With < escaped, no text can end the script element.
        data=json.dumps(_page_data(tree), separators=(",", ":")).replace("<", "\\u003c"),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _introduction(tree: Tree) -> list[str]:
    """Return sentences that say what the page predicts and what its numbers mean."""
    target = captions.target(tree)
    sentences = [f"This page predicts {target} with a decision tree of {captions.size(tree)}."]
    if not tree.classes:
        sentences.append("A leaf's number is the estimate for the records that get there.")
    elif any(captions.states_answer(tree, leaf) for leaf in tree.leaves):
        sentences.append("A percentage in the answer is the estimated chance of a class.")
        if tree.has_counts:
            sentences.append("In the tree it is the class's share of the training rows.")
    elif tree.has_counts:
        sentences.append("A percentage is a class's share of the training rows like the record.")
    else:
        sentences.append("A percentage is a class's share of the leaves that a record may reach.")
    if tree.leaf_deviations:
        sentences += [captions.SD_MEANING, "An answer gives it as “give or take”."]
    if (tree.leaf_counts % 1).any():
        sentences.append(
            "Rows can be fractional, because a row may have a weight, and one with a missing"
            " value is shared among the branches."
        )
    return sentences + captions.policies(tree)


def _hash(text: str) -> str:
    """Return the digest by which the Content-Security-Policy allows a style or script."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _page_data(tree: Tree) -> dict[str, Any]:
    """Return the tree as JSON data for the page's scripts."""
    colours, format_threshold = Colours(tree), threshold_formatter(tree)
    data: dict[str, Any] = {
        "target": captions.target(tree),
        "classes": list(map(visible, tree.classes)),
        "colours": colours.classes,
        "notation": _notation_rules(),
        "attributes": [_attribute_data(tree, index, format_threshold) for index in tree.tested],
        "nodes": [
            _node_data(tree, node, required, format_threshold)
            for node, required in all_requirements(tree)
        ],
    }
    if isinstance(tree.outcome, Classes):
        costs = tree.outcome.costs
        return data | {"tie": tree.outcome.tie, "costs": None if costs is None else costs.tolist()}
    return data | {
        "decimals": tree.decimals,
        "targetMeasure": _measure_data(tree.attributes[tree.target]),
        "span": [colours.scale.lowest, colours.scale.highest],
    }


def _attribute_data(
    tree: Tree, index: int, format_threshold: rules.ThresholdFormatter
) -> dict[str, Any]:
    attribute = tree.attributes[index]
    data: dict[str, Any] = {
        "index": index,
        "name": visible(attribute.name),
        "kind": attribute.kind,
        "values": list(map(visible, attribute.values)),
        "asksIfKnown": index in tree.tested_for_presence,
        **_parsing_rules(attribute),
    }
    summary = tree.about.summaries.get(index)
    if summary and summary.quantiles:
        ends = rounded_range(attribute, summary)
        data |= {
            "range": ends,
            "rangeText": " to ".join(format_threshold(attribute, end) for end in ends),
        }
    return data


def _node_data(
    tree: Tree, node: int, required: Requirements, format_threshold: rules.ThresholdFormatter
) -> dict[str, Any]:
    """Describe a node. Keys that do not apply are left out, which keeps a large page small."""
    data: dict[str, Any] = {
        "parent": tree.parents[node],
        "decision": tree.decisions[node].item(),
        "answer": _sparse(tree.answers[node]),
        **(
            _branch_data(tree, node, required, format_threshold)
            if node
            else {"text": "All records"}
        ),
    }
    for key, vector in (("votes", tree.votes[node]), ("observed", captions.observed(tree, node))):
        if (pairs := _sparse(vector)) != data["answer"]:
            data[key] = pairs
    if node in tree.splits:
        data["attribute"] = tree.splits[node].attribute
    if captions.is_counted(tree, node):
        data["rows"] = float(tree.weights[node])
    if detail := _detail(tree, node):
        data["detail"] = detail
    if node in tree.leaf_deviations:
        data["sd"] = tree.leaf_deviations[node]
    if node in tree.fixed:
        data["fixed"] = True
    if node in tree.notes:
        data["note"] = tree.notes[node]
    return data


def _sparse(vector: Array) -> list[tuple[int, float]]:
    return [(index, value) for index, value in enumerate(vector.tolist()) if value]


def _detail(tree: Tree, node: int) -> str:
    """Describe a node's mean and deviation, or a probability that is not the observed rate."""
    if captions.is_counted(tree, node) and not captions.has_rows(tree, node):
        return ""
    if tree.classes:
        index = captions.rated_class(tree, node)
        predicted = f"{tree.answers[node, index]:.1%}"
        if node in tree.splits or predicted == f"{captions.observed(tree, node)[index]:.1%}":
            return ""
        return f"(predicted {visible(tree.classes[index])}: {predicted})"
    if node in tree.splits:
        return captions.mean(tree, node)
    figures = captions.mean_if_different(tree, node), captions.deviation(tree, node)
    return ", ".join(filter(None, figures))


def _branch_data(
    tree: Tree, node: int, required: Requirements, format_threshold: rules.ThresholdFormatter
) -> dict[str, Any]:
    """Describe the branch that leads to a node: its test, in words and as data, and its share."""
    condition = tree.conditions[node]
    data: dict[str, Any] = {
        "text": rules.format_branch(tree, node, format_threshold),
        "share": float(tree.shares[node]),
    }
    if (in_full := rules.format_branch(tree, node)) != data["text"]:
        data["inFull"] = in_full
    [merged] = rules.format_clauses(tree, [required[condition.attribute]], format_threshold)
    if merged != data["text"]:
        data["merged"] = merged  # The test combined with those above it on the same attribute.
    if isinstance(condition, Known):
        data["known"] = condition.is_known
    elif isinstance(condition, Subset):
        data["values"] = condition.values
    elif condition.upper:
        data["highest"] = condition.highest
    else:
        data["lowest"] = condition.lowest
    return data


def _notation_rules() -> dict[str, Any]:
    """Return the patterns that `predict` parses with, so that the form reads input alike."""
    return {
        "noNumber": sorted(notation.MISSING_SCALAR_TEXTS),
        "toAscii": {chr(wide): chr(narrow) for wide, narrow in notation.TO_ASCII.items()},
        "numbers": [
            (name, _javascript_pattern(pattern))
            for name, (pattern, _) in notation.NUMBER_PATTERNS.items()
        ],
        "dates": [(name, _javascript_pattern(pattern)) for name, pattern in notation.DATE_PATTERNS],
        "time": _javascript_pattern(notation.TIME_PATTERN),
        "duration": _javascript_pattern(notation.DURATION_PATTERN),
        "durationParts": [(letter, seconds) for letter, seconds, _ in notation.DURATION_PARTS],
        "months": notation.MONTHS,
    }


def _parsing_rules(attribute: Attribute) -> dict[str, Any]:
    """Return what parsing depends on for one attribute: notation, unit, marks and bins."""
    marks = MissingMarks(attribute.missing_marks)
    named = {} if attribute.is_coded else named_numbers(attribute)
    return {
        "notation": attribute.notation,
        **_measure_data(attribute),
        "firstTwoDigitYear": attribute.first_two_digit_year,
        "missingTexts": sorted(marks.texts),
        "missingNumbers": marks.numbers,
        "missingValues": marks.stored_values(attribute.measure),
        "namedNumbers": list(named.items()),
    }


def _measure_data(attribute: Attribute) -> dict[str, Any]:
    """Name an attribute's entry of MEASURES in reading.js, and say how its unit is written."""
    if attribute.measure == "time":
        return {"measure": "clock" if attribute.notation == "clock" else "duration"}
    if not attribute.unit:
        return {"measure": attribute.measure}
    before, _, after = attribute.display_value(0).partition("0")
    unit = {
        "name": attribute.unit,
        "isCurrency": notation.is_currency(attribute.unit),
        "before": before,
        "after": after,
        # The places that the decimal point moves when a number is shown.
        "shift": 2 if attribute.unit == notation.PERCENT else 0,
    }
    return {"measure": "number", "unit": unit}


def _javascript_pattern(pattern: re.Pattern[str]) -> str:
    """Translate a pattern to JavaScript's syntax, which differs in its named groups."""
    return re.sub(r"\(\?P=(\w+)\)", r"\\k<\1>", pattern.pattern).replace("(?P<", "(?<")
