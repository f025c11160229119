"""Columns, scores, pictures and nodes, in the form in which the page gets them."""

from dataclasses import asdict
from typing import Any

import numpy as np

import treexml
from treexml.errors import counted

Json = dict[str, Any]
_Path = tuple[int, ...]

_MOST_BARS = 24
_MIDNIGHT = "T00:00:00Z"
_OUTER_SHARE = 0.005  # A histogram's end bars also hold this share of rows beyond them.


def table(data: treexml.Dataset | None, training: treexml.Training | None) -> Json:
    """Describe each column as the learner has it or, if that leaves it out, as it was read."""
    if training is None:
        columns = [_column(data, i, False) for i in range(len(data.attributes))] if data else []
        return {"rows": data and len(data), "columns": columns, "target": None, "classes": []}
    columns = []
    for index, attribute in enumerate(training.data.attributes):
        as_read = data.find(attribute.name) if data else None
        if data and as_read is not None and not attribute.is_testable:
            columns.append(_column(data, as_read, False))
        else:
            columns.append(_column(training.data, index, attribute.is_testable))
    target = training.data.attributes[training.target]
    columns[training.target]["blanks"] = int((~training.is_labelled).sum())
    n_rows = len(training.is_labelled)
    return {"rows": n_rows, "columns": columns, "target": target.name, "classes": target.values}


def _column(data: treexml.Dataset, index: int, is_used: bool) -> Json:
    attribute, known = data.attributes[index], data.known_values(index)
    summary, bars = "", []
    if attribute.is_coded:
        counts = np.bincount(known, minlength=len(attribute.values))
        codes = np.sort(np.argsort(-counts, kind="stable")[:_MOST_BARS]).tolist()
        bars = [(attribute.values[code], int(counts[code])) for code in codes]
        summary = f"{counted(len(counts), 'value')}: {', '.join(label for label, _ in bars)}"
    elif len(numbers := known[np.isfinite(known)]):
        summary = _format_range(attribute, [known.min(), known.max()])
        bars = _histogram(attribute, np.sort(numbers))
    return {
        "name": attribute.name,
        "kind": attribute.kind,
        "has_order": attribute.ordered or not attribute.is_coded,
        "is_used": is_used,
        "blanks": len(data) - len(known),
        "summary": summary,
        "bars": bars,
    }


def _histogram(attribute: treexml.Attribute, numbers: Any) -> list[tuple[str, int]]:
    """Count ascending numbers in bars of equal width. Few distinct ones get a bar each."""
    distinct = np.unique(numbers)
    edges = distinct[1:]
    if len(distinct) > _MOST_BARS:
        low, high = np.quantile(numbers, [_OUTER_SHARE, 1 - _OUTER_SHARE], method="nearest")
        shares = np.arange(1, _MOST_BARS) / _MOST_BARS
        edges = low * (1 - shares) + high * shares
        if (distinct % 1 == 0).all():  # Each bar must span as many whole numbers as the others.
            width = (high / 2 - low / 2) // (_MOST_BARS / 2) + 1  # Halves cannot overflow.
            edges = low + width * np.arange(1, _MOST_BARS)
            edges = edges[edges <= high]
    bars = []
    for part in np.split(numbers, np.searchsorted(numbers, np.sort(edges))):
        bars.append((_format_range(attribute, [*part[:1], *part[-1:]]), len(part)))
    return bars


def _format_range(attribute: treexml.Attribute, ends: list[float]) -> str:
    texts = (attribute.display_value(end).removesuffix(_MIDNIGHT) for end in ends)
    return " to ".join(dict.fromkeys(texts))


def tree(model: treexml.Model, evaluation: treexml.Evaluation) -> Json:
    """Describe a tree's size and scores, the main one first."""
    names = {"r2": "R²", "rmse": "RMSE"}
    if model.classes:
        names = {"accuracy": "Accuracy", "baseline": "Commonest class", "auc": "AUC"}
    if model.classes and evaluation.has_costs:  # The tree then aims at cost, and not at accuracy.
        names = {"mean_cost": "Cost per row", "baseline_cost": "With no tree", **names}
        del names["baseline"]
    scores = [
        {
            "title": title,
            "value": evaluation.format_metric(name, getattr(evaluation, name)),
            "interval": evaluation.format_interval(name, evaluation.intervals.get(name)),
        }
        for name, title in names.items()
    ]
    return {
        # Two trees' scores can be compared only if this is the same.
        "yardstick": [model.target, evaluation.n_rows, getattr(evaluation, "baseline_cost", None)],
        "target": model.target,
        "classes": model.tree.classes,
        "shown_class": evaluation.positive if model.classes else None,
        "size": f"{counted(model.n_leaves, 'leaf', 'leaves')}, depth {model.depth}",
        "rows": evaluation.n_rows,
        "training_rows": float(model.tree.weights[0]),
        "scores": scores,
    }


def picture(
    model: treexml.Model, room: int, opened: list[list[int]], folded: list[list[int]]
) -> Json:
    """Draw the tree, and list the nodes that show. They unfold level by level, up to `room` nodes.

    Within a level, the largest come first. `opened` and `folded` override all this.
    """
    children, weights = model.tree.children, model.tree.weights
    choices = {tuple(path): True for path in opened} | {tuple(path): False for path in folded}
    unfolded, level = set(), [0]
    while level:
        below: list[int] = []
        for number in sorted(level, key=lambda number: -weights[number]):
            if not number or len(children[number]) <= room:
                unfolded.add(number)
                room -= len(children[number])
                below += children[number]
        level = below

    nodes: list[Json] = []
    waiting: list[tuple[int, _Path]] = [(0, ())]
    for number, path in waiting:
        is_leaf = not children[number]
        is_folded = not is_leaf and not choices.get(path, number in unfolded)
        nodes.append({"number": number, "path": path, "is_leaf": is_leaf, "is_folded": is_folded})
        if not is_folded:
            waiting += ((child, (*path, i)) for i, child in enumerate(children[number]))
    svg = model.export("svg", folded=[node["number"] for node in nodes if node["is_folded"]])
    return {"svg": svg, "nodes": nodes}


def node(
    editor: treexml.Editor,
    path: list[int],
    held_out: treexml.Dataset | None,
    n_candidates: int,
    column: str | None,
) -> Json:
    """Describe a node, its split, and its best candidates, with the target along each column.

    The candidate on `column` is added, however low it ranks.
    """
    attributes = {attribute.name: attribute for attribute in editor.model.attributes}

    def describe(split: Any) -> Json:
        bins = list(map(as_json, editor.profile(path, split.attribute)))
        for part in bins:
            is_unbounded = part["label"] is part["low"] is part["high"] is None
            part["is_blank"] = is_unbounded and part is bins[-1]
        attribute = attributes[split.attribute]
        return as_json(split) | {"kind": attribute.kind, "ordered": attribute.ordered, "bins": bins}

    current = editor.current_split(path)
    candidates = [split for split in editor.candidates(path) if split != current]
    shown = [c for rank, c in enumerate(candidates) if rank < n_candidates or c.attribute == column]
    training = editor.node(path)
    return as_json(training) | {
        "answer": _as_label(editor.model, training.answer),
        "held_out": None if held_out is None else as_json(editor.observe(path, held_out)),
        "split": current and describe(current),
        "candidates": list(map(describe, shown)),
        "columns": [candidate.attribute for candidate in candidates],
    }


def _as_label(model: treexml.Model, answer: Any) -> Any:
    """Return a class as the text of its label, and a number as it is."""
    return model.tree.classes[model.classes.index(answer)] if model.classes else answer


def as_json(view: Any) -> Json:
    """Convert one of the editor's views. Rates become a list, in the order of the classes."""
    return asdict(
        view,
        dict_factory=lambda fields: {
            name: list(value.values()) if name == "rates" else value for name, value in fields
        },
    )
