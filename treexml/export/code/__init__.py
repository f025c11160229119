"""The Python, JavaScript and Java exports: one source file that needs only its language.

A language's template holds the code that parses a record and blends answers. This module fills it
with the columns' declarations and with the tree, which `functions` writes as nested ifs in the
syntax that `languages` describes.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from treexml.data.labels import loose_key
from treexml.data.notation import format_number
from treexml.export import template
from treexml.export.code.functions import write_functions, write_note
from treexml.export.code.languages import DEFAULT_CLASS_NAME, Java, JavaScript, Language, Python
from treexml.export.parsing import Input, InputKind, find_inputs
from treexml.tree import Classes, Tree


def render_python(tree: Tree) -> str:
    return _render(tree, Python())


def render_javascript(tree: Tree) -> str:
    return _render(tree, JavaScript())


def render_java(tree: Tree, class_name: str = DEFAULT_CLASS_NAME) -> str:
    return _render(tree, Java(class_name))


def _render(tree: Tree, language: Language) -> str:
    """Fill a language's template with the tree's functions and the columns that it tests."""
    inputs = find_inputs(tree)
    kinds = {column.kind for column in inputs.values()}
    calls = [
        (helper, language.text(column.attribute.name), *arguments)
        for column in inputs.values()
        for helper, *arguments in _declare_column(column, language)
    ]
    declarations = [language.statement.format(language.call(*call)) for call in calls]
    functions = write_functions(tree, inputs, language)
    return template.render(
        language.template_name,
        class_name=language.class_name,
        target=language.text(tree.attributes[tree.target].name),
        note=tree.about.note and write_note(tree.about.note, language),
        tree=language.between_functions.join(map("\n".join, functions)),
        columns="\n".join(language.start_up(declarations)),
        # The template leaves out the code that this model has no use for.
        kinds=kinds,
        helpers={helper for helper, *_ in calls},
        gaps=tree.has_gaps or any(column.keeps_unseen for column in inputs.values()),
        **_outcome_values(tree, language),
    )


def _outcome_values(tree: Tree, language: Language) -> dict[str, object]:
    """Return the template's values for the classes, and for how one of them is chosen."""
    if not isinstance(tree.outcome, Classes):
        return {"classes": False, "costs": False, "votes": False}
    costs = tree.outcome.costs
    return {
        "classes": language.classes(tree.attributes[tree.target]),
        "tie": language.number(tree.outcome.tie),
        "costs": costs is not None and language.matrix(costs.tolist()),
        "votes": bool(tree.fixed),
    }


def _declare_column(column: Input, language: Language) -> Iterator[tuple[str, ...]]:
    """Yield the calls that tell the generated code how to parse a column.

    Each is a helper's name and its arguments, apart from the first, which is the column's name.
    """
    values = column.attribute.values
    yield "column", language.text(column.kind), *([language.texts(values)] if values else [])
    if column.keeps_unseen:
        yield "unseen", language.text(column.unseen_label)
    for pattern, replacement in column.rewrites:
        yield "rewrite", language.text(pattern), language.replacement(replacement)
    for (helper, meaning), texts in _other_texts(column, language).items():
        yield helper, meaning, language.texts(texts)
    is_measure = column.kind in (InputKind.NUMBER, InputKind.DECIMAL_COMMA, InputKind.DATE)
    if is_measure and column.missing_values:
        yield "mask", language.array(map(language.number, column.missing_values))


def _other_texts(column: Input, language: Language) -> dict[tuple[str, str], list[str]]:
    """Collect the texts whose meaning the generated code cannot work out from the labels.

    They are grouped by the helper that declares them, and by the literal that they mean. Those of
    ``also`` match loosely, and those of ``exactly`` only after trimming.
    """
    values = column.attribute.values
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    for label, number in column.attribute.bins:
        found["also", repr(float(number))].append(label)
    for text, code in column.words.items():
        if (key := loose_key(text)) != loose_key(values[code]):
            # The text 1.5 means the label 1,5, but 1.500 may not.
            helper = "exactly" if isinstance(key, float) else "also"
            found[helper, language.text(values[code])].append(text)
    for number, code in column.numbers.items():
        if number != loose_key(values[code]):
            found["also", language.text(values[code])].append(format_number(number))
    for alias, code in column.aliases.items():
        found["exactly", language.text(values[code])].append(alias)
    for text in column.missing_texts:
        found["exactly", language.null].append(text)
    for word in column.missing_words:
        if column.keeps_unseen:  # A loose match would also take it in full-width letters.
            cases = product(*(dict.fromkeys((c, c.upper())) for c in word))
            found["exactly", language.null] += map("".join, cases)
        else:
            found["also", language.null].append(word)
    if column.keeps_unseen:
        for number in column.missing_values:
            found["also", language.null].append(format_number(number))
        for label in values:
            if column.find_loosely(label) is None:  # Another label differs from it just in case.
                found["also", language.text(column.unseen_label)].append(label)
    return found
