"""A `Tree` as the bytes of a model file.

lxml spells each distinct tag once, and the lines are joined as text. Making an element for every
node takes three times as long.
"""

from collections import defaultdict
from functools import cache

import numpy as np
from lxml import etree

from treexml.data.notation import format_number
from treexml.document import spelling
from treexml.document.header import write_declaration
from treexml.document.names import (
    HEADER,
    ROOT,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
)
from treexml.document.parse import Element
from treexml.document.spelling import are_thresholds, bound_in
from treexml.errors import OptionError, option
from treexml.tree import Classes, Condition, Interval, Missing, Number, Split, SubsetSplit, Tree
from treexml.tree.outcomes import default_costs

DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'


def serialise(tree: Tree, plain: bool = False) -> bytes:
    """`plain` gives the bare form: no header, and nothing on a leaf but its label."""
    plain = plain or tree.bare
    if plain and isinstance(tree.outcome, Number):
        raise OptionError(
            "only a header can say that the target is a number, so the bare form needs classes;"
            f" leave out {option('plain', True)}"
        )
    tags, texts = _Tags(tree, plain).by_node, _leaf_texts(tree)
    figures = {} if plain else _leaf_figures(tree)
    lines = [f"{_root_tag(tree)}{figures.get(0, '')}>", *([] if plain else _header(tree))]
    for node, going_in in tree.walk():
        is_inner = node in tree.splits
        if not node or not (going_in or is_inner):
            continue
        (start, end), indent = tags[node], "  " * tree.depths[node]
        if is_inner:
            lines.append(f"{indent}{start}>" if going_in else indent + end)
        else:
            lines.append(f"{indent}{start}{figures.get(node, '')}>{texts[node]}{end}")
    if len(tree) == 1:
        lines.append(texts[0] if plain else f"  {texts[0]}")
    newline = "" if plain and len(tree) == 1 else "\n"
    return DECLARATION + newline.join([*lines, f"</{ROOT}>\n"]).encode()


class _Tags:
    """Each branch's start tag, without its closing bracket, and its end tag."""

    def __init__(self, tree: Tree, plain: bool) -> None:
        self._tree = tree
        self._like_thresholds = _like_thresholds(tree) if plain else set()
        of_split = cache(self._of_split)
        self.by_node = {
            child: tags
            for node, split in tree.splits.items()
            for child, tags in zip(tree.children[node], of_split(split), strict=True)
        }
        for node, note in tree.notes.items():
            start, end = self.by_node[node]
            self.by_node[node] = start + _field("note", escape_value(note)), end

    def _of_split(self, split: Split) -> list[tuple[str, str]]:
        name = escape_name(self._tree.attributes[split.attribute].name)
        fields = [self._test(condition) for condition in split.conditions]
        if split.default is not None:
            fields[split.default] += _field("missing", "true")
        return [(f"<{name}{own}", f"</{name}>") for own in fields]

    def _test(self, condition: Condition) -> str:
        attribute = self._tree.attributes[condition.attribute]
        if isinstance(condition, Interval):
            (bound,) = condition.bounds
            for text, _ in attribute.bins:
                if bound_in(text) == bound:
                    return _field("value", text)
            threshold = spelling.write_measure(attribute, bound.threshold)  # Needs no escapes.
            return f' {spelling.KEYS[bound.sign]}="{threshold}"'
        values = [attribute.values[code] for code in condition.values]
        if len(values) > 1 or condition.attribute in self._like_thresholds:
            return _field("in", " ".join(map(escape_member, values)))
        return _field("value", escape_value(values[0]))


def _like_thresholds(tree: Tree) -> set[int]:
    """The nominal attributes that, without a header, would be taken for numbers."""
    splits = defaultdict(list)
    for split in set(tree.splits.values()):
        if isinstance(split, SubsetSplit):
            values = tree.attributes[split.attribute].values
            splits[split.attribute].append([values[code] for code in split.routes])
    return {index for index, texts in splits.items() if are_thresholds(texts)}


def _leaf_texts(tree: Tree) -> dict[int, str]:
    decisions = zip(tree.leaves, tree.decisions[list(tree.leaves)].tolist(), strict=True)
    if isinstance(tree.outcome, Number):
        return {leaf: format_number(number) for leaf, number in decisions}
    labels = [_content(label) for label in tree.classes]
    return {leaf: labels[code] for leaf, code in decisions}


def _leaf_figures(tree: Tree) -> dict[int, str]:
    """Each leaf's ``counts``, ``p`` and ``sd``, as far as it has them."""
    figures = dict.fromkeys(tree.leaves, "")
    number = cache(format_number)
    counted = [leaf for leaf in tree.leaves if leaf not in tree.uncounted]
    for leaf, counts in zip(counted, tree.leaf_counts[counted].tolist(), strict=True):
        figures[leaf] += f' counts="{" ".join(map(number, counts))}"'
    if isinstance(tree.outcome, Classes):
        for leaf in np.flatnonzero(~np.isnan(tree.leaf_answers[:, 0])).tolist():
            figures[leaf] += f' p="{" ".join(map(number, tree.leaf_answers[leaf].tolist()))}"'
    for leaf, deviation in tree.leaf_deviations.items():
        figures[leaf] += f' sd="{number(deviation)}"'
    return figures


def _root_tag(tree: Tree) -> str:
    root = etree.Element(ROOT)
    if tree.about.schema_location is not None:
        root.set(spelling.SCHEMA_LOCATION, tree.about.schema_location)
    return _open_tag(root)


def _header(tree: Tree) -> list[str]:
    about = tree.about
    fields = {"version": str(about.version)}
    if about.relation:
        fields["relation"] = about.relation
    fields["target"] = tree.attributes[tree.target].name
    if tree.missing is not Missing.SPREAD:
        fields["missing"] = tree.missing
    fields |= about.settings
    if about.note:
        fields["note"] = about.note
    header = etree.Element(HEADER, {key: escape_value(text) for key, text in fields.items()})
    declared = [write_declaration(a, about.summaries.get(i)) for i, a in enumerate(tree.attributes)]
    inner = (etree.tostring(e, encoding="unicode") for e in [*declared, *_costs(tree)])
    return [f"  {_open_tag(header)}>", *(f"    {line}" for line in inner), f"  </{HEADER}>"]


def _costs(tree: Tree) -> list[Element]:
    if not isinstance(tree.outcome, Classes) or (costs := tree.outcome.costs) is None:
        return []
    elements, labels = [], list(map(escape_value, tree.classes))
    for actual, predicted in np.argwhere(costs != default_costs(len(labels))).tolist():
        elements.append(etree.Element("cost", actual=labels[actual], predicted=labels[predicted]))
        elements[-1].text = format_number(costs[actual, predicted])
    return elements


def _field(key: str, text: str) -> str:
    """An XML attribute, with the space before it."""
    return _open_tag(etree.Element("a", {key: text})).removeprefix("<a")


def _open_tag(element: Element) -> str:
    """Without its closing bracket."""
    return etree.tostring(element, encoding="unicode").removesuffix("/>")


def _content(label: str) -> str:
    element = etree.Element("a")
    element.text = escape_label(label)
    return etree.tostring(element, encoding="unicode").removeprefix("<a>").removesuffix("</a>")
