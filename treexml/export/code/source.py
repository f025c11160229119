"""A whole file: the language's template, filled with the tree and the columns that it tests."""

from treexml.data.attribute import Attribute
from treexml.data.notation.canonical import format_number
from treexml.export import template
from treexml.export.code.ifs import functions, note
from treexml.export.code.languages import Language
from treexml.export.reading import Kind, kind_of
from treexml.export.spellings import loose_spellings, missing_texts
from treexml.tree import Classes, Tree


def source(tree: Tree, language: Language) -> str:
    tested = [tree.attributes[index] for index in tree.tested]
    kinds = set(map(kind_of, tested))
    return template.fill(
        language.template_name,
        class_name=language.class_name,
        target=language.text(tree.attributes[tree.target].name),
        note=tree.about.note and note(tree.about.note, language),
        tree=language.between_functions.join(map("\n".join, functions(tree, language))),
        columns="\n".join(language.columns([_column(a, language) for a in tested])),
        dates=Kind.DATE in kinds,
        times=Kind.CLOCK in kinds or Kind.DURATION in kinds,
        decimal_commas=Kind.DECIMAL_COMMA in kinds,
        gaps=tree.has_gaps,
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


def _column(attribute: Attribute, language: Language) -> str:
    arguments = [language.text(attribute.name), language.text(kind_of(attribute))]
    if attribute.values:
        arguments.append(language.texts(attribute.values))
    others = _other_texts(attribute, language).items()
    calls = "".join(f".also({language.text(text)}, {meaning})" for text, meaning in others)
    return language.new_column.format(", ".join(arguments)) + calls


def _other_texts(attribute: Attribute, language: Language) -> dict[str, str]:
    """What the code cannot work out from the labels: other words for them, bins, and marks."""
    found = {label: repr(float(number)) for label, number in attribute.bins}
    if attribute.is_coded:
        spellings = loose_spellings(attribute)
        numbers = {format_number(number): code for number, code in spellings.numbers.items()}
        for text, code in (spellings.words | numbers).items():
            if text.lower() != attribute.values[code].strip().lower():
                found[text] = language.text(attribute.values[code])
    return found | dict.fromkeys(sorted(missing_texts(attribute)), language.null)
