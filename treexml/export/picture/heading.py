"""A picture's title and legend."""

from collections.abc import Mapping

from treexml.errors import counted
from treexml.export import captions
from treexml.export.picture import canvas
from treexml.export.picture.blocks import Block
from treexml.export.picture.canvas import LINE, PLAIN, SMALL, TITLE, Font
from treexml.export.picture.cards import Card, percent
from treexml.export.picture.colours import Colours, shade
from treexml.tree import Tree, words

_MOST_CLASSES = 40
_LONGEST_NAME = 300
_ROW_HEIGHT, _ENTRY_GAP, _SWATCH, _SPACE = 22, 18, 12, 5
_RAMP_STEPS, _STEP_WIDTH = 5, 9  # On each side of the scale's middle.


def title(tree: Tree) -> str:
    return f"Decision tree for {captions.target(tree)}"


def subtitle(tree: Tree, max_depth: int | None) -> str:
    size = captions.size(tree)
    if tree.about.relation:
        [relation] = SMALL.wrap(words.text(tree.about.relation), _LONGEST_NAME, most_lines=1)
        size = f"{relation}: {size}"
    if max_depth is not None and max_depth < tree.depth:
        size += f"; drawn to depth {max_depth}"
    return " ".join([f"{size}.", *captions.policies(tree)])


def heading(tree: Tree, cards: Mapping[int, Card], max_depth: int | None, width: float) -> Block:
    """Texts wrap at `width`, and so does the legend."""
    markup, top = "", 0.0
    for text, font in ((title(tree), TITLE), (subtitle(tree, max_depth), SMALL)):
        for line in font.wrap(text, width, most_lines=4):
            markup += canvas.text(0, top + font.line_height / 2, line, font)
            top += font.line_height + 2
    colours = Colours(tree)
    entries = _classes(tree, colours)
    if any(card.bar for card in cards.values()):
        entries += _shading(tree, colours)
    left, top = 0.0, top + _SPACE
    for entry in entries:
        if left and left + entry.width > width:
            left, top = 0, top + _ROW_HEIGHT
        markup += canvas.moved(left, top, entry.content)
        left += entry.width + _ENTRY_GAP
    return Block(max([width, *(entry.width for entry in entries)]), top + _ROW_HEIGHT, markup)


def _classes(tree: Tree, colours: Colours) -> list[Block]:
    """Of very many classes, the commonest."""
    by_rate = sorted(range(len(tree.classes)), key=lambda index: -tree.answers[0, index])
    entries = []
    for index in sorted(by_rate[:_MOST_CLASSES]):
        swatch = _patch(0, _SWATCH, colours.classes[index])
        [name] = PLAIN.wrap(captions.class_name(tree, index), _LONGEST_NAME, most_lines=1)
        entries.append(_row(Block(_SWATCH, _ROW_HEIGHT, swatch), _words(name, PLAIN)))
    if rest := len(by_rate[_MOST_CLASSES:]):
        entries.append(_words(f"and {counted(rest, 'rarer class', 'rarer classes')}", SMALL))
    return entries


def _shading(tree: Tree, colours: Colours) -> list[Block]:
    if colours.output is None:
        return [_words("The stronger the colour, the likelier.", SMALL)]
    scale = colours.scale
    figures = scale.lowest, scale.middle, scale.highest
    if tree.classes:
        meaning = f"Rate of {captions.class_name(tree, colours.output)}"
        lowest, middle, highest = map(percent, figures)
    else:
        meaning = f"Predicted {captions.target(tree)}"
        lowest, middle, highest = (scale.spell(figure, tree.decimals) for figure in figures)
    if lowest == highest:
        return []
    [meaning] = SMALL.wrap(meaning, _LONGEST_NAME, most_lines=1)
    key = f"{meaning}, from {lowest} to {highest}. White is {middle}, as overall."
    return [_row(_ramp(), _words(key, SMALL))]


def _ramp() -> Block:
    steps = range(-_RAMP_STEPS, _RAMP_STEPS + 1)
    markup = "".join(
        _patch(place * _STEP_WIDTH, _STEP_WIDTH, shade(step / _RAMP_STEPS))
        for place, step in enumerate(steps)
    )
    width = len(steps) * _STEP_WIDTH
    return Block(width, _ROW_HEIGHT, markup + _patch(0, width, "none", stroke=LINE))


def _patch(left: float, width: float, fill: str, **looks: str) -> str:
    return canvas.box(left, (_ROW_HEIGHT - _SWATCH) / 2, width, _SWATCH, fill, **looks)


def _words(text: str, font: Font) -> Block:
    return Block(font.width(text), _ROW_HEIGHT, canvas.text(0, _ROW_HEIGHT / 2, text, font))


def _row(*parts: Block) -> Block:
    markup, left = "", 0.0
    for part in parts:
        markup += canvas.moved(left, 0, part.content)
        left += part.width + _SPACE
    return Block(left - _SPACE, _ROW_HEIGHT, markup)
