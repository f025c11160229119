"""Reading a nominal column: from a cell to the label as the model spells it."""

import unicodedata

from treexml.data.attribute import Attribute
from treexml.data.labels import LabelMatcher
from treexml.export.spellings import label_measures, loose_spellings, missing_labels
from treexml.export.sql import layout
from treexml.export.sql.dialects.base import Dialect
from treexml.export.sql.dialects.values import folds_alike
from treexml.export.sql.layout import Lines, When

_GROUPED = "[0-9][,.'' ][0-9]"
_ISO_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


def exact_matches(attribute: Attribute, written: str, dialect: Dialect) -> list[When]:
    """For the cells whose meaning hangs on their case or spaces. Most columns have none."""
    values, loose = attribute.values, _spellings(attribute)
    subject = layout.inline(dialect.exact([written]))
    labels, whens = [], []
    for text, code in LabelMatcher(attribute).exact.items():
        if not dialect.holds(values[code]) or (text in loose.get(code, ()) and folds_alike(text)):
            continue
        if text == values[code]:
            labels.append(dialect.string(text))
        else:
            whens.append((f"{subject} = {dialect.string(text)}", dialect.string(values[code])))
    if labels:
        whens.append((layout.one_of(subject, labels), written))
    if marks := list(map(dialect.string, missing_labels(attribute))):
        whens.append((layout.one_of(dialect.trimmed(written), marks), "NULL"))
    return whens


def label(attribute: Attribute, text: str, exact: list[When], dialect: Dialect) -> Lines:
    """`text` is the cell, trimmed and in lower case."""
    literals = {code: dialect.string(value) for code, value in enumerate(attribute.values)}
    plain: list[str] = []
    respelt: list[When] = []
    for code, spellings in _spellings(attribute).items():
        words = list(dict.fromkeys(map(dialect.word, filter(dialect.holds, spellings))))
        if words == [literals[code]]:
            plain += words
        elif words:
            respelt.append((layout.one_of(text, words), literals[code]))
    whens = exact + ([(layout.one_of(text, plain), text)] if plain else []) + respelt
    if numbers := loose_spellings(attribute).numbers:
        whens += dialect.numbered_labels(text, {n: literals[code] for n, code in numbers.items()})
    if doubt := _may_be_a_label(attribute, text, dialect):
        whens.append((doubt, dialect.failure(attribute.name, text, dialect.text_type)))
    return dialect.exact(layout.case(whens)) if whens else [dialect.text("NULL")]


def _spellings(attribute: Attribute) -> dict[int, list[str]]:
    """By code: the texts that match a label once their case and outer spaces are gone.

    Engines do not unify Unicode forms, and some fold the case of ASCII alone. So the usual
    variants of a word are spelt out.
    """
    loose, matcher = loose_spellings(attribute), LabelMatcher(attribute)
    codes = sorted({*loose.words.values(), *loose.numbers.values()})
    found = {code: [attribute.values[code]] for code in codes}
    for word, code in loose.words.items():
        found[code].append(word)
        if not word.isascii():
            cases = word.lower(), word.upper(), word.title(), word.capitalize()
            forms = (unicodedata.normalize(form, c) for form in ("NFC", "NFD") for c in cases)
            found[code] += [form for form in forms if matcher.find(form) == code]
    return found


def _may_be_a_label(attribute: Attribute, text: str, dialect: Dialect) -> str | None:
    """Whether a text that nothing has matched may be a label's figure in another notation."""
    measures = label_measures(attribute)
    if measures - {"number"}:
        return f"{dialect.has_figure(text)} AND NOT {dialect.fits(text, _ISO_DAY)}"
    return dialect.contains(text, _GROUPED) if measures else None
