"""A whole file: the language's template, filled with the tree and the columns that it tests."""

from collections import defaultdict

from treexml.data.attribute import Attribute
from treexml.data.labels import loose_key
from treexml.data.notation import format_number
from treexml.export import template
from treexml.export.code.ifs import functions, note
from treexml.export.code.languages import Language
from treexml.export.reading import Kind, kind_of, missing_words
from treexml.export.spellings import loose_spellings, missing_labels
from treexml.tree import Classes, Tree


def source(tree: Tree, language: Language) -> str:
    tested = [tree.attributes[index] for index in tree.tested]
    kinds = set(map(kind_of, tested))
    declarations = [line for attribute in tested for line in _declaration(attribute, language)]
    return template.fill(
        language.template_name,
        class_name=language.class_name,
        target=language.text(tree.attributes[tree.target].name),
        note=tree.about.note and note(tree.about.note, language),
        tree=language.between_functions.join(map("\n".join, functions(tree, language))),
        columns="\n".join(language.start_up(declarations)),
        dates=Kind.DATE in kinds,
        times=Kind.CLOCK in kinds or Kind.DURATION in kinds,
        decimal_commas=Kind.DECIMAL_COMMA in kinds,
        gaps=tree.has_gaps,
        marks=any(map(missing_labels, tested)),
        **_outcome(tree, language),
    )


def _outcome(tree: Tree, language: Language) -> dict[str, object]:
    if not isinstance(tree.outcome, Classes):
        return {"classes": False, "costs": False}
    costs = tree.outcome.costs
    return {
        "classes": language.classes(tree.attributes[tree.target]),
        "tie": language.number(tree.outcome.tie),
        "costs": costs is not None and language.matrix(costs.tolist()),
    }


def _declaration(attribute: Attribute, language: Language) -> list[str]:
    name = language.text(attribute.name)
    labels = [language.texts(attribute.values)] if attribute.values else []
    calls = [language.call("column", name, language.text(kind_of(attribute)), *labels)]
    for meaning, texts in _other_texts(attribute, language).items():
        calls.append(language.call("also", name, meaning, language.texts(texts)))
    if marks := missing_labels(attribute):
        calls.append(language.call("marks", name, language.texts(marks)))
    return [language.statement.format(call) for call in calls]


def _other_texts(attribute: Attribute, language: Language) -> dict[str, list[str]]:
    """By meaning, what the code cannot work out from the labels: synonyms, bins and marks."""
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
