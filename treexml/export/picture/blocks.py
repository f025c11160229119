"""The three things that are drawn for a node: its branch's label, its card, and its question."""

from collections.abc import Mapping
from typing import NamedTuple

from treexml.export.picture import canvas
from treexml.export.picture.canvas import FAINT, INK, LINE, PAPER, PLAIN, QUIET, Font
from treexml.export.picture.cards import Card

_ANSWER, _FIGURE, _QUESTION = Font(14, bold=True), Font(12), Font(14, bold=True)
_HIDDEN = Font(12, QUIET)
_TEXT_ROOM, _MOST_LINES = 170, 6
_PADDING, _NARROWEST_CARD = 7, 84
_BAR_HEIGHT, _BAR_MARGIN = 7, 3

Lines = list[tuple[str, Font]]


class Block(NamedTuple):
    """Markup whose top left corner is at the origin."""

    width: float
    height: float
    content: str


class Blocks(NamedTuple):
    label: Block
    card: Block
    question: Block


def blocks(cards: Mapping[int, Card]) -> dict[int, Blocks]:
    """All cards are equally wide, so that their bars can be compared."""
    heads = {
        node: _lines(card.answer, _ANSWER) + _lines(card.detail, _FIGURE)
        for node, card in cards.items()
    }
    widest = max(_width(heads[node] + _lines(card.rows, _FIGURE)) for node, card in cards.items())
    width = max(widest + 2 * _PADDING, _NARROWEST_CARD)
    return {
        node: Blocks(
            _caption(card.branch, PLAIN),
            _card(card, heads[node], width),
            _caption(card.question, _HIDDEN if card.is_cut else _QUESTION),
        )
        for node, card in cards.items()
    }


def _lines(text: str, font: Font) -> Lines:
    parts = text.split("\n")
    return [(line, font) for part in parts for line in font.wrap(part, _TEXT_ROOM, _MOST_LINES)]


def _width(lines: Lines) -> float:
    return max((font.width(line) for line, font in lines), default=0)


def _centred(lines: Lines, width: float, top: float) -> tuple[str, float]:
    """The markup of some lines, and the height at which they end."""
    markup = ""
    for line, font in lines:
        markup += canvas.text(width / 2, top + font.line_height / 2, line, font, "middle")
        top += font.line_height
    return markup, top


def _caption(text: str, font: Font) -> Block:
    if not (lines := _lines(text, font)):
        return Block(0, 0, "")
    width = _width(lines) + _PADDING
    markup, bottom = _centred(lines, width, _PADDING / 2)
    return Block(width, bottom + _PADDING / 2, markup)


def _card(card: Card, head: Lines, width: float) -> Block:
    markup, bottom = _centred(head, width, _PADDING - 1)
    if card.bar:
        markup += _bar(card, width - 2 * _PADDING, bottom + _BAR_MARGIN)
        bottom += _BAR_HEIGHT + 2 * _BAR_MARGIN
    foot, bottom = _centred(_lines(card.rows, _FIGURE), width, bottom)
    height = bottom + _PADDING - 1
    border: dict[str, str | float] = {"stroke": LINE}
    if card.is_leaf or card.is_cut:
        border = {"stroke": INK, "stroke_width": 1.3}
    if card.is_cut:
        border["stroke_dasharray"] = "4 3"
    frame = canvas.box(0, 0, width, height, card.fill, rx=7, **border)
    return Block(width, height, frame + markup + foot)


def _bar(card: Card, length: float, top: float) -> str:
    """On a white ground, which sets it off from a card of the same colour."""
    left: float = _PADDING
    markup = canvas.box(left - 1, top - 1, length + 2, _BAR_HEIGHT + 2, PAPER)
    markup += canvas.box(left, top, length, _BAR_HEIGHT, FAINT)
    for colour, part in card.bar:
        markup += canvas.box(left, top, part * length, _BAR_HEIGHT, colour)
        left += part * length
    return markup
