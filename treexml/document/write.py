"""Writing a `Tree` as the bytes of a model file.

lxml formats each distinct tag once, and the lines are then joined as text. Making an element for
every node takes three times as long.
"""

from collections import defaultdict
from functools import cache

import numpy as np
from lxml import etree

from treexml.data.notation import SECONDS, format_number
from treexml.document.header import write_declaration
from treexml.document.parse import Element
from treexml.document.syntax import (
    ABSENT_GAP,
    HEADER_TAG,
    KEY_BY_SIGN,
    ROOT_TAG,
    SCHEMA_LOCATION,
    are_thresholds,
    escape_label,
    escape_member,
    escape_name,
    escape_value,
    format_scalar,
    parse_comparison,
)
from treexml.errors import OptionError, option
from treexml.tree import (
    Classes,
    Condition,
    Interval,
    Known,
    KnownSplit,
    MissingRule,
    Number,
    Split,
    SubsetSplit,
    Tree,
)
from treexml.tree.outcomes import default_costs

DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'


def serialise(tree: Tree, plain: bool = False) -> bytes:
    """Return the XML of a tree.

    `plain` gives the bare form, which has no header and nothing on a leaf but its label, and
    whether it is fixed.
    """
    plain = plain or tree.bare
    if plain and isinstance(tree.outcome, Number):
        raise OptionError(
            "only a header can say that the target is a number, so the bare form needs classes;"
            f" leave out {option('plain', True)}"
        )
    tags, texts = _BranchTags(tree, plain).by_node, _leaf_texts(tree)
    leaf_keys = {} if plain else _leaf_keys(tree)
    for leaf in tree.fixed:
        leaf_keys[leaf] = leaf_keys.get(leaf, "") + ' fixed="true"'
    lines = [f"{_root_tag(tree)}{leaf_keys.get(0, '')}>", *([] if plain else _header_lines(tree))]
    for node, is_entering in tree.walk():
        is_inner = node in tree.splits
        if not node or not (is_entering or is_inner):
            continue
        (start, end), indent = tags[node], "  " * tree.depths[node]
        if is_inner:
            lines.append(f"{indent}{start}>" if is_entering else indent + end)
        else:
            lines.append(f"{indent}{start}{leaf_keys.get(node, '')}>{texts[node]}{end}")
    if len(tree) == 1:
        lines.append(texts[0] if plain else f"  {texts[0]}")
    newline = "" if plain and len(tree) == 1 else "\n"
    return DECLARATION + newline.join([*lines, f"</{ROOT_TAG}>\n"]).encode()


class _BranchTags:
    """Formats the start tag, without its closing bracket, and the end tag of every branch."""

    def __init__(self, tree: Tree, bare: bool) -> None:
        self._tree, self._bare = tree, bare
        self._threshold_lookalikes = _threshold_lookalikes(tree) if bare else set()
        split_tags = cache(self._split_tags)
        self.by_node = {
            child: tags
            for node, split in tree.splits.items()
            for child, tags in zip(tree.children[node], split_tags(split), strict=True)
        }
        for node, note in tree.notes.items():
            start, end = self.by_node[node]
            self.by_node[node] = start + _format_key("note", escape_value(note)), end

    def _split_tags(self, split: Split) -> list[tuple[str, str]]:
        name = escape_name(self._tree.attributes[split.attribute].name)
        fields = [self._format_test(condition) for condition in split.conditions]
        if split.default is not None and not isinstance(split, KnownSplit):
            fields[split.default] += _format_key("missing", "true")
        return [(f"<{name}{keys}", f"</{name}>") for keys in fields]

    def _format_test(self, condition: Condition) -> str:
        attribute = self._tree.attributes[condition.attribute]
        if isinstance(condition, Known):
            return _format_key("known", "true" if condition.is_known else "false")
        if isinstance(condition, Interval):
            (bound,) = condition.bounds
            for text, _ in attribute.bins if self._bare else ():  # A header cannot declare bins.
                if parse_comparison(text) == bound:
                    return _format_key("value", text)
            threshold = format_scalar(attribute, bound.threshold)  # Needs no escapes.
            return f' {KEY_BY_SIGN[bound.sign]}="{threshold}"'
        if len(condition.values) == 1 and condition.attribute not in self._threshold_lookalikes:
            return _format_key("value", escape_value(attribute.values[condition.values[0]]))
        occurring: list[str] = []
        absent: list[str] = []
        for code in condition.values:
            members = absent if code in condition.unnamed else occurring
            members.append(escape_member(attribute.values[code]))
        return _format_key("in", ABSENT_GAP.join(" ".join(m) for m in (occurring, absent) if m))


def _threshold_lookalikes(tree: Tree) -> set[int]:
    """Return the nominal attributes whose values, such as ``<18``, would load as thresholds.

    This can only happen without a header. Writing them with ``in`` keeps them nominal.
    """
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
    labels = [_format_label(label) for label in tree.classes]
    return {leaf: labels[code] for leaf, code in decisions}


def _leaf_keys(tree: Tree) -> dict[int, str]:
    """Format the ``counts``, ``p``, ``sd`` and ``mean`` of each leaf, where it has them."""
    leaf_keys = dict.fromkeys(tree.leaves, "")
    number = cache(format_number)
    counted = [leaf for leaf in tree.leaves if leaf not in tree.uncounted]
    for leaf, counts in zip(counted, tree.leaf_counts[counted].tolist(), strict=True):
        leaf_keys[leaf] += f' counts="{" ".join(map(number, counts))}"'
    if isinstance(tree.outcome, Classes):
        for leaf in np.flatnonzero(~np.isnan(tree.leaf_answers[:, 0])).tolist():
            leaf_keys[leaf] += f' p="{" ".join(map(number, tree.leaf_answers[leaf].tolist()))}"'
    for leaf, deviation in tree.leaf_deviations.items():
        leaf_keys[leaf] += f' sd="{number(deviation)}"'
    for leaf, mean in tree.leaf_means.items():
        leaf_keys[leaf] += f' mean="{number(mean)}"'
    return leaf_keys


def _root_tag(tree: Tree) -> str:
    root = etree.Element(ROOT_TAG)
    if tree.about.schema_location is not None:
        root.set(SCHEMA_LOCATION, tree.about.schema_location)
    return _open_tag(root)


def _header_lines(tree: Tree) -> list[str]:
    about = tree.about
    fields = {"version": str(_version(tree))}
    if about.relation:
        fields["relation"] = about.relation
    fields["target"] = tree.attributes[tree.target].name
    if tree.missing is not MissingRule.SPREAD:
        fields["missing"] = tree.missing
    fields |= about.settings
    if about.positive is not None:
        fields["positive"] = tree.classes[about.positive]
    if about.note:
        fields["note"] = about.note
    header = etree.Element(HEADER_TAG, {key: escape_value(text) for key, text in fields.items()})
    declared = [
        write_declaration(a, about.summaries.get(i), about.monotone.get(i))
        for i, a in enumerate(tree.attributes)
    ]
    inner = (etree.tostring(e, encoding="unicode") for e in [*declared, *_cost_elements(tree)])
    return [f"  {_open_tag(header)}>", *(f"    {line}" for line in inner), f"  </{HEADER_TAG}>"]


def _version(tree: Tree) -> int:
    """Return the tree's own format version, unless it has something that needs format 3."""
    needs_format_3 = (
        tree.fixed
        or tree.leaf_means
        or tree.about.monotone
        or tree.about.positive is not None
        or any(attribute.unit not in (None, SECONDS) for attribute in tree.attributes)
        or any(attribute.is_past for attribute in tree.attributes)
        or tree.tested_for_presence
    )
    return max(tree.about.version, 3) if needs_format_3 else tree.about.version


def _cost_elements(tree: Tree) -> list[Element]:
    """Make an element for each cost that differs from the default."""
    if not isinstance(tree.outcome, Classes) or (costs := tree.outcome.costs) is None:
        return []
    elements, labels = [], list(map(escape_value, tree.classes))
    for actual, predicted in np.argwhere(costs != default_costs(len(labels))).tolist():
        elements.append(etree.Element("cost", actual=labels[actual], predicted=labels[predicted]))
        elements[-1].text = format_number(costs[actual, predicted])
    return elements


def _format_key(key: str, text: str) -> str:
    """Format an XML attribute, with a space before it."""
    return _open_tag(etree.Element("a", {key: text})).removeprefix("<a")


def _open_tag(element: Element) -> str:
    """Format the start tag of an empty element, without its closing bracket."""
    return etree.tostring(element, encoding="unicode").removesuffix("/>")


def _format_label(label: str) -> str:
    element = etree.Element("a")
    element.text = escape_label(label)
    return etree.tostring(element, encoding="unicode").removeprefix("<a>").removesuffix("</a>")
