"""Draws the whole picture: the heading and legend, and the cards joined by their branches.

Each node becomes three boxes of markup, which are then placed as a tidy tree. They stand in one
``<g data-node="N">``, where N is the node's index in the `Tree`, so that a page can select a node.
The card's frame has the attribute ``data-card``, and the line from its parent has ``data-branch``.
In the legend, the swatch of a class has its index in ``data-class``.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from treexml.errors import counted, visible
from treexml.export import captions
from treexml.export.picture import canvas
from treexml.export.picture.canvas import (
    BODY,
    FAINT,
    INK,
    LINE,
    PAPER,
    SMALL,
    TITLE,
    Font,
    Picture,
    Point,
)
from treexml.export.picture.cards import Card, Colours, format_percent, make_cards, shade
from treexml.tree import Tree

# The cards. All sizes in this module are in SVG units.
_ANSWER, _DETAIL, _QUESTION = Font(14, bold=True), Font(12), Font(14, bold=True)
_TEXT_ROOM, _MOST_LINES = 170, 8
_PADDING, _NARROWEST_CARD = 7, 84
_BAR_HEIGHT, _BAR_MARGIN = 7, 3

# The heading and its legend.
_MOST_CLASSES = 40
_LONGEST_NAME = 300  # The width at which a name in the heading is cut.
_ROW_HEIGHT, _ENTRY_GAP, _SWATCH, _SPACE = 22, 18, 12, 5
_RAMP_STEPS, _STEP_WIDTH = 5, 9  # The colour ramp has these steps on each side of its middle.

# The layout of the whole picture.
_WIDEST_TOP_DOWN = 1800  # A wider tree runs left to right, so that it scrolls as a page does.
_SLIDE_SHAPE = 16 / 9
_MARGIN, _LEVEL_GAP = 24, 26
# The gaps to try between nodes. The widest that keeps the tree within a slide's shape is used.
_NODE_GAPS = (72, 48, 28, 12)
_NARROWEST_HEADING, _WIDEST_HEADING = 560, 1400

_TextLines = list[tuple[str, Font]]
# A subtree's near and far edge at each level, measured from the centre of its root.
_Contour = list[tuple[float, float]]


class _Box(NamedTuple):
    """A piece of markup with its size. Its top left corner is at the origin."""

    width: float
    height: float
    content: str


class _NodeBoxes(NamedTuple):
    """The three things drawn for a node: its branch's label, its card, and its question."""

    label: _Box
    card: _Box
    question: _Box


def draw(
    tree: Tree, max_depth: int | None, title: str | None = None, folded: Collection[int] = ()
) -> Picture:
    """Draw the heading and the tree, without what lies below `max_depth` or a `folded` node."""
    by_node, title = make_cards(tree, max_depth, folded), format_title(tree, title)
    boxes = _draw_boxes(by_node)
    layout = _choose_layout(tree, boxes)
    body_width, body_height = layout.point(layout.length, layout.breadth)
    room = min(max(body_width, _NARROWEST_HEADING), _WIDEST_HEADING)
    head = _draw_heading(tree, by_node, title, max_depth, room)
    width, top = max(head.width, body_width), head.height + 2 * _MARGIN
    body = "\n".join(_draw_node(node, card, layout) for node, card in by_node.items())
    content = canvas.translate(_MARGIN, _MARGIN, head.content)
    content += canvas.translate(_MARGIN + (width - body_width) / 2, top, f"\n{body}\n")
    return Picture(title, width + 2 * _MARGIN, top + body_height + _MARGIN, content)


def _draw_node(node: int, card: Card, layout: "_TreeLayout") -> str:
    markup = canvas.tooltip(card.tooltip)
    if node:
        markup += canvas.line(layout.branch(node), LINE, card.thickness, data_branch="")
    return canvas.element("g", markup + layout.place_boxes(node), data_node=node)


def format_title(tree: Tree, title: str | None) -> str:
    """Return the user's title, or else one that names the target."""
    return visible(title) if title else f"Decision tree for {captions.target(tree)}"


def subtitle(tree: Tree, max_depth: int | None) -> str:
    size = captions.size(tree)
    if tree.about.relation:
        [relation] = SMALL.wrap(visible(tree.about.relation), _LONGEST_NAME, most_lines=1)
        size = f"{relation}: {size}"
    if max_depth is not None and max_depth < tree.depth:
        size += f"; drawn to depth {max_depth}"
    sentences = [f"{size}.", *captions.policies(tree)]
    if tree.leaf_deviations:
        sentences.append(captions.SD_MEANING)
    return " ".join(sentences)


def _draw_heading(
    tree: Tree, cards: Mapping[int, Card], title: str, max_depth: int | None, width: float
) -> _Box:
    """Draw the title, the subtitle and the legend, all wrapped at `width`."""
    markup, top = "", 0.0
    for text, font in ((title, TITLE), (subtitle(tree, max_depth), SMALL)):
        for line in font.wrap(text, width, most_lines=4):
            markup += canvas.text(0, top + font.line_height / 2, line, font)
            top += font.line_height + 2
    colours = Colours(tree)
    entries = _class_entries(tree, colours)
    if any(card.bar for card in cards.values()):
        entries += _shading_entries(tree, colours)
    left, top = 0.0, top + _SPACE
    for entry in entries:
        if left and left + entry.width > width:
            left, top = 0, top + _ROW_HEIGHT
        markup += canvas.translate(left, top, entry.content)
        left += entry.width + _ENTRY_GAP
    return _Box(max([width, *(entry.width for entry in entries)]), top + _ROW_HEIGHT, markup)


def _class_entries(tree: Tree, colours: Colours) -> list[_Box]:
    """Draw a legend entry for each class or, if there are very many, for the commonest."""
    by_rate = sorted(range(len(tree.classes)), key=lambda index: -tree.answers[0, index])
    entries = []
    for index in sorted(by_rate[:_MOST_CLASSES]):
        swatch = _draw_swatch(0, _SWATCH, colours.classes[index], data_class=str(index))
        [name] = BODY.wrap(captions.class_name(tree, index), _LONGEST_NAME, most_lines=1)
        entries.append(_join_in_row(_Box(_SWATCH, _ROW_HEIGHT, swatch), _draw_words(name, BODY)))
    if rest := len(by_rate[_MOST_CLASSES:]):
        entries.append(_draw_words(f"and {counted(rest, 'rarer class', 'rarer classes')}", SMALL))
    return entries


def _shading_entries(tree: Tree, colours: Colours) -> list[_Box]:
    """Draw the legend entry that explains the fill of the cards, if their fills differ."""
    if colours.output is None:
        return [
            _draw_words(
                "The stronger the colour, the larger the answer's share of the rows.", SMALL
            )
        ]
    scale = colours.scale
    values = scale.lowest, scale.middle, scale.highest
    if tree.classes:
        meaning = f"Rate of {captions.class_name(tree, colours.output)}"
        lowest, middle, highest = map(format_percent, values)
    else:
        meaning = f"Mean {captions.target(tree)}"
        lowest, middle, highest = (colours.format_number(value) for value in values)
    if lowest == highest:
        return []
    [meaning] = SMALL.wrap(meaning, _LONGEST_NAME, most_lines=1)
    key = f"{meaning}, from {lowest} to {highest}. White is {middle}, as overall."
    return [_join_in_row(_draw_ramp(), _draw_words(key, SMALL))]


def _draw_ramp() -> _Box:
    steps = range(-_RAMP_STEPS, _RAMP_STEPS + 1)
    markup = "".join(
        _draw_swatch(place * _STEP_WIDTH, _STEP_WIDTH, shade(step / _RAMP_STEPS))
        for place, step in enumerate(steps)
    )
    width = len(steps) * _STEP_WIDTH
    return _Box(width, _ROW_HEIGHT, markup + _draw_swatch(0, width, "none", stroke=LINE))


def _draw_swatch(left: float, width: float, fill: str, **attributes: str) -> str:
    return canvas.box(left, (_ROW_HEIGHT - _SWATCH) / 2, width, _SWATCH, fill, **attributes)


def _draw_words(text: str, font: Font) -> _Box:
    return _Box(font.width(text), _ROW_HEIGHT, canvas.text(0, _ROW_HEIGHT / 2, text, font))


def _join_in_row(*boxes: _Box) -> _Box:
    markup, left = "", 0.0
    for box in boxes:
        markup += canvas.translate(left, 0, box.content)
        left += box.width + _SPACE
    return _Box(left - _SPACE, _ROW_HEIGHT, markup)


def _draw_boxes(cards: Mapping[int, Card]) -> dict[int, _NodeBoxes]:
    """Draw each node's boxes. All cards are equally wide, so that their bars can be compared."""
    heads = {
        node: _wrap_text(card.answer, _ANSWER) + _wrap_text("\n".join(card.details), _DETAIL)
        for node, card in cards.items()
    }
    widest = max(
        _text_width(heads[node] + _wrap_text(card.rows, _DETAIL)) for node, card in cards.items()
    )
    width = max(widest + 2 * _PADDING, _NARROWEST_CARD)
    return {
        node: _NodeBoxes(
            _draw_caption(card.branch, BODY),
            _draw_card(card, heads[node], width),
            _draw_caption(card.question, SMALL if card.is_cut or card.is_leaf else _QUESTION),
        )
        for node, card in cards.items()
    }


def _wrap_text(text: str, font: Font) -> _TextLines:
    return [
        (line, font) for row in text.split("\n") for line in font.wrap(row, _TEXT_ROOM, _MOST_LINES)
    ]


def _text_width(lines: _TextLines) -> float:
    return max((font.width(line) for line, font in lines), default=0)


def _draw_centred(lines: _TextLines, width: float, top: float) -> tuple[str, float]:
    """Draw centred lines from `top` down. Return their markup and the y at which they end."""
    markup = ""
    for line, font in lines:
        markup += canvas.text(width / 2, top + font.line_height / 2, line, font, "middle")
        top += font.line_height
    return markup, top


def _draw_caption(text: str, font: Font) -> _Box:
    if not (lines := _wrap_text(text, font)):
        return _Box(0, 0, "")
    width = _text_width(lines) + _PADDING
    markup, bottom = _draw_centred(lines, width, _PADDING / 2)
    return _Box(width, bottom + _PADDING / 2, markup)


def _draw_card(card: Card, head: _TextLines, width: float) -> _Box:
    markup, bottom = _draw_centred(head, width, _PADDING - 1)
    if card.bar:
        markup += _draw_bar(card, width - 2 * _PADDING, bottom + _BAR_MARGIN)
        bottom += _BAR_HEIGHT + 2 * _BAR_MARGIN
    foot, bottom = _draw_centred(_wrap_text(card.rows, _DETAIL), width, bottom)
    height = bottom + _PADDING - 1
    border: dict[str, str | float] = {"stroke": LINE}
    if card.is_leaf or card.is_cut:
        border = {"stroke": INK, "stroke_width": 1.3}
    if card.is_cut:
        border["stroke_dasharray"] = "4 3"
    frame = canvas.box(0, 0, width, height, card.fill, rx=7, data_card="", **border)
    return _Box(width, height, frame + markup + foot)


def _draw_bar(card: Card, length: float, top: float) -> str:
    """Draw the bar on a white ground, which sets it off from a card of the same colour."""
    left: float = _PADDING
    markup = canvas.box(left - 1, top - 1, length + 2, _BAR_HEIGHT + 2, PAPER)
    markup += canvas.box(left, top, length, _BAR_HEIGHT, FAINT)
    for colour, share in card.bar:
        markup += canvas.box(left, top, share * length, _BAR_HEIGHT, colour)
        left += share * length
    return markup


class _TreeLayout:
    """Where each node's boxes stand, *along* the direction of growth and *across* it.

    The cards of one level start in line. Each has its label just before it, and its question just
    after it.
    """

    def __init__(
        self, tree: Tree, boxes: Mapping[int, _NodeBoxes], gap: float, sideways: bool
    ) -> None:
        self._tree, self._boxes, self._sideways = tree, boxes, sideways
        breadths = {node: max(map(self._across, node_boxes)) for node, node_boxes in boxes.items()}
        self._centres = _place_nodes(tree.children, breadths, gap)
        self.breadth = max(self._centres[node] + breadths[node] / 2 for node in boxes)
        levels = defaultdict(list)
        for node, node_boxes in boxes.items():
            levels[tree.depths[node]].append(node_boxes)
        self._junctions: list[float] = []  # For each depth, where the branches into it divide.
        self._starts: list[float] = []  # For each depth, where its cards start.
        self.length: float = -_LEVEL_GAP
        for level in levels.values():
            self._junctions.append(self.length + _LEVEL_GAP / 2)
            labels = max(self._along(label) for label, _, _ in level)
            self._starts.append(self.length + _LEVEL_GAP + labels)
            rest = max(self._along(card) + self._along(question) for _, card, question in level)
            self.length = self._starts[-1] + rest

    def point(self, along: float, across: float) -> Point:
        """Convert a position to x and y."""
        return (along, across) if self._sideways else (across, along)

    def place_boxes(self, node: int) -> str:
        """Return the markup of a node's boxes, moved to their positions."""
        markup, along = "", self._span(node)[0]
        for box in self._boxes[node]:
            if box.content:
                corner = self.point(along, self._centres[node] - self._across(box) / 2)
                markup += canvas.translate(*corner, box.content)
            along += self._along(box)
        return markup

    def branch(self, node: int) -> list[Point]:
        """Return the corners of the line from the parent's question to the node's label."""
        parent, junction = self._tree.parents[node], self._junctions[self._tree.depths[node]]
        return [
            self.point(self._span(parent)[1], self._centres[parent]),
            self.point(junction, self._centres[parent]),
            self.point(junction, self._centres[node]),
            self.point(self._span(node)[0], self._centres[node]),
        ]

    def _span(self, node: int) -> tuple[float, float]:
        """Return where a node's label starts and its question ends, along the tree."""
        label, card, question = map(self._along, self._boxes[node])
        start = self._starts[self._tree.depths[node]]
        return start - label, start + card + question

    def _along(self, box: _Box) -> float:
        return box.width if self._sideways else box.height

    def _across(self, box: _Box) -> float:
        return box.height if self._sideways else box.width


def _choose_layout(tree: Tree, boxes: Mapping[int, _NodeBoxes]) -> _TreeLayout:
    """Lay the tree out top down, as loosely as fits a slide, or sideways if it is too wide."""
    tightest = _TreeLayout(tree, boxes, _NODE_GAPS[-1], sideways=False)
    if tightest.breadth > _WIDEST_TOP_DOWN:
        return _TreeLayout(tree, boxes, _NODE_GAPS[-1], sideways=True)
    room = min(_SLIDE_SHAPE * tightest.length, _WIDEST_TOP_DOWN)
    looser = (_TreeLayout(tree, boxes, gap, sideways=False) for gap in _NODE_GAPS[:-1])
    return next((layout for layout in looser if layout.breadth <= room), tightest)


def _place_nodes(
    children: Sequence[Sequence[int]], breadths: Mapping[int, float], gap: float
) -> dict[int, float]:
    """Return the centre of each node across the tree, measured from the tree's near edge.

    This is Reingold and Tilford's tidy tree, without recursion. Subtrees are pushed together until
    they nearly touch at some level, and a parent is centred on its children.

    Args:
        children: The children of each node of the tree.
        breadths: The size of each node that is to be placed, in document order.
        gap: The least room between two nodes.
    """
    contours: dict[int, _Contour] = {}
    offsets: dict[int, float] = {}  # From the parent's centre.
    for node in reversed(list(breadths)):
        shown = [child for child in children[node] if child in breadths]
        subtrees = [contours.pop(child) for child in shown]
        below: _Contour = []
        for child, subtree, offset in zip(shown, subtrees, _spread(subtrees, gap), strict=True):
            offsets[child] = offset
            _extend(below, subtree, offset)
        contours[node] = [(-breadths[node] / 2, breadths[node] / 2), *below]
    positions = {0: -min(near for near, _ in contours[0])}
    for node in breadths:
        positions |= {
            child: positions[node] + offsets[child] for child in children[node] if child in offsets
        }
    return positions


def _spread(subtrees: list[_Contour], gap: float) -> list[float]:
    """Return the offsets of sibling subtrees from their parent's centre.

    They are the mean of packing from either end, which centres a small subtree between large ones.
    """
    mirrored = [[(-far, -near) for near, far in subtree] for subtree in reversed(subtrees)]
    forward, backward = _pack(subtrees, gap), _pack(mirrored, gap)[::-1]
    positions = [(first - second) / 2 for first, second in zip(forward, backward, strict=True)]
    return [position - (positions[0] + positions[-1]) / 2 for position in positions]


def _pack(subtrees: list[_Contour], gap: float) -> list[float]:
    """Place each subtree as near to those before it as it can go, and return the positions."""
    so_far: _Contour = []
    positions = []
    for subtree in subtrees:
        levels = zip(so_far, subtree, strict=False)
        positions.append(max((far - near + gap for (_, far), (near, _) in levels), default=0))
        _extend(so_far, subtree, positions[-1])
    return positions


def _extend(contour: _Contour, subtree: _Contour, offset: float) -> None:
    """Add a subtree at the far side of a contour, in place."""
    for level, (near, far) in enumerate(subtree):
        if level < len(contour):
            contour[level] = contour[level][0], far + offset
        else:
            contour.append((near + offset, far + offset))
