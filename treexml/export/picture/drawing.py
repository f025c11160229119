"""The whole picture: the heading, and below it the nodes in their places, joined by branches."""

from collections import defaultdict
from collections.abc import Mapping

from treexml.export.picture import canvas, heading
from treexml.export.picture.blocks import Block, Blocks, blocks
from treexml.export.picture.canvas import LINE, Picture, Point
from treexml.export.picture.cards import Card, cards
from treexml.export.picture.layout import centres
from treexml.tree import Tree

_WIDEST_TOP_DOWN = 1800  # A wider tree runs left to right, so that it scrolls as a page does.
_SLIDE_SHAPE = 16 / 9
_MARGIN, _LEVEL_GAP = 24, 26
_NODE_GAPS = (72, 48, 28, 12)  # The widest is taken that leaves the tree no wider than a slide.
_NARROWEST_HEADING, _WIDEST_HEADING = 560, 1400


def draw(tree: Tree, max_depth: int | None) -> Picture:
    said = cards(tree, max_depth)
    parts = blocks(said)
    places = _best_places(tree, parts)
    body_width, body_height = places.point(places.length, places.breadth)
    room = min(max(body_width, _NARROWEST_HEADING), _WIDEST_HEADING)
    head = heading.heading(tree, said, max_depth, room)
    width, top = max(head.width, body_width), head.height + 2 * _MARGIN
    body = "\n".join(_node(node, card, places) for node, card in said.items())
    content = canvas.moved(_MARGIN, _MARGIN, head.content)
    content += canvas.moved(_MARGIN + (width - body_width) / 2, top, f"\n{body}\n")
    return Picture(heading.title(tree), width + 2 * _MARGIN, top + body_height + _MARGIN, content)


class _Places:
    """Positions *along* the way that the tree grows, and *across* it.

    A level's cards start in line. Each has its label just before it, and its question just after.
    """

    def __init__(self, tree: Tree, parts: Mapping[int, Blocks], gap: float, sideways: bool) -> None:
        self._tree, self._parts, self._sideways = tree, parts, sideways
        breadths = {node: max(map(self._across, three)) for node, three in parts.items()}
        self._centres = centres(tree.children, breadths, gap)
        self.breadth = max(self._centres[node] + breadths[node] / 2 for node in parts)
        levels = defaultdict(list)
        for node, three in parts.items():
            levels[tree.depths[node]].append(three)
        self._forks: list[float] = []  # By depth: where the branches into that level part.
        self._starts: list[float] = []  # By depth: where its cards start.
        self.length: float = -_LEVEL_GAP
        for level in levels.values():
            self._forks.append(self.length + _LEVEL_GAP / 2)
            labels = max(self._along(label) for label, _, _ in level)
            self._starts.append(self.length + _LEVEL_GAP + labels)
            rest = max(self._along(card) + self._along(question) for _, card, question in level)
            self.length = self._starts[-1] + rest

    def point(self, along: float, across: float) -> Point:
        return (along, across) if self._sideways else (across, along)

    def placed(self, node: int) -> str:
        """The markup of a node's blocks."""
        markup, along = "", self._span(node)[0]
        for block in self._parts[node]:
            if block.content:
                corner = self.point(along, self._centres[node] - self._across(block) / 2)
                markup += canvas.moved(*corner, block.content)
            along += self._along(block)
        return markup

    def branch(self, node: int) -> list[Point]:
        """From the parent's question to the node's label."""
        parent, fork = self._tree.parents[node], self._forks[self._tree.depths[node]]
        return [
            self.point(self._span(parent)[1], self._centres[parent]),
            self.point(fork, self._centres[parent]),
            self.point(fork, self._centres[node]),
            self.point(self._span(node)[0], self._centres[node]),
        ]

    def _span(self, node: int) -> tuple[float, float]:
        label, card, question = map(self._along, self._parts[node])
        start = self._starts[self._tree.depths[node]]
        return start - label, start + card + question

    def _along(self, block: Block) -> float:
        return block.width if self._sideways else block.height

    def _across(self, block: Block) -> float:
        return block.height if self._sideways else block.width


def _best_places(tree: Tree, parts: Mapping[int, Blocks]) -> _Places:
    tightest = _Places(tree, parts, _NODE_GAPS[-1], sideways=False)
    if tightest.breadth > _WIDEST_TOP_DOWN:
        return _Places(tree, parts, _NODE_GAPS[-1], sideways=True)
    room = min(_SLIDE_SHAPE * tightest.length, _WIDEST_TOP_DOWN)
    looser = (_Places(tree, parts, gap, sideways=False) for gap in _NODE_GAPS[:-1])
    return next((places for places in looser if places.breadth <= room), tightest)


def _node(node: int, card: Card, places: _Places) -> str:
    markup = canvas.tooltip(card.in_full)
    if node:
        markup += canvas.line(places.branch(node), LINE, card.thickness)
    return canvas.element("g", markup + places.placed(node), data_node=node)
