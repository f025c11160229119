"""The Python, JavaScript and Java exports: one source file that needs only its language.

A language's template holds the code that parses a record and blends answers. This module fills it
with the columns' declarations and with the tree, which `functions` writes as nested ifs in the
syntax that `languages` describes.
"""

from collections import defaultdict

from treexml.data.attribute import Attribute
from treexml.data.labels import loose_key
from treexml.data.notation import format_number
from treexml.export import template
from treexml.export.code.functions import write_functions, write_note
from treexml.export.code.languages import DEFAULT_CLASS_NAME, Java, JavaScript, Language, Python
from treexml.export.parsing import (
    InputKind,
    input_kind,
    loose_spellings,
    missing_labels,
    missing_words,
)
from treexml.tree import Classes, Tree


def render_python(tree: Tree) -> str:
    return _render(tree, Python())


def render_javascript(tree: Tree) -> str:
    return _render(tree, JavaScript())


def render_java(tree: Tree, class_name: str = DEFAULT_CLASS_NAME) -> str:
    return _render(tree, Java(class_name))


def _render(tree: Tree, language: Language) -> str:
    """Fill a language's template with the tree's functions and the columns that it tests."""
    tested = [tree.attributes[index] for index in tree.tested]
    kinds = set(map(input_kind, tested))
    declarations = [line for attribute in tested for line in _declare_column(attribute, language)]
    return template.render(
        language.template_name,
        class_name=language.class_name,
        target=language.text(tree.attributes[tree.target].name),
        note=tree.about.note and write_note(tree.about.note, language),
        tree=language.between_functions.join(map("\n".join, write_functions(tree, language))),
        columns="\n".join(language.start_up(declarations)),
        dates=InputKind.DATE in kinds,
        times=InputKind.CLOCK in kinds or InputKind.DURATION in kinds,
        decimal_commas=InputKind.DECIMAL_COMMA in kinds,
        gaps=tree.has_gaps,
        marks=any(map(missing_labels, tested)),
        **_outcome_values(tree, language),
    )


def _outcome_values(tree: Tree, language: Language) -> dict[str, object]:
    """Return the template's values for the classes, the costs and the tolerance for ties."""
    if not isinstance(tree.outcome, Classes):
        return {"classes": False, "costs": False}
    costs = tree.outcome.costs
    return {
        "classes": language.classes(tree.attributes[tree.target]),
        "tie": language.number(tree.outcome.tie),
        "costs": costs is not None and language.matrix(costs.tolist()),
    }


def _declare_column(attribute: Attribute, language: Language) -> list[str]:
    """Return the statements that tell the generated code how to parse a column."""
    name = language.text(attribute.name)
    labels = [language.texts(attribute.values)] if attribute.values else []
    calls = [language.call("column", name, language.text(input_kind(attribute)), *labels)]
    for meaning, texts in _other_texts(attribute, language).items():
        calls.append(language.call("also", name, meaning, language.texts(texts)))
    if marks := missing_labels(attribute):
        calls.append(language.call("marks", name, language.texts(marks)))
    return [language.statement.format(call) for call in calls]


def _other_texts(attribute: Attribute, language: Language) -> dict[str, list[str]]:
    """Group the synonyms, bin labels and missing-value marks by the literal that they mean.

    The generated code cannot work these out from the labels.
    """
    found = defaultdict(list)
    for label, number in attribute.bins:
        found[repr(float(number))].append(label)
    if attribute.is_coded:
        spellings = loose_spellings(attribute)
        numbers = {format_number(number): code for number, code in spellings.numbers.items()}
        for text, code in (spellings.words | numbers).items():
            if loose_key(text) != loose_key(attribute.values[code]):
                found[language.text(attribute.values[code])].append(text)
    for word in missing_words(attribute):
        found[language.null].append(word)
    return found
