"""The commands that work on many tables: `compare`, and `build` when it fills a folder.

If some tables fail, each still gives its result for the others, and then ends with the errors.
"""

import os
import shlex
from collections.abc import Sequence
from typing import Any

import click

import treexml
from treexml.cli import console, options
from treexml.cli.learning import files_of, preparing
from treexml.cli.options import OUTPUT, TESTING, Keywords
from treexml.errors import OptionError, counted, quoted
from treexml.text_table import format_score, format_table

_COMPARING = "What to compare"


def build_many(tables: Sequence[str], folder: str | None, **keywords: Any) -> None:
    """Do the work of ``build DATA... -o FOLDER/``."""
    is_named_as_file = console.extension(folder) and not os.path.isdir(folder or "")
    if not folder or folder == "-" or is_named_as_file:
        raise OptionError("each table gets its own model; name a folder for them, as in -o models/")
    if "-" in tables:
        raise OptionError("standard input has no name to give its model; write -o model.xml")
    try:
        built = treexml.build_many(tables, folder, **keywords)
    except treexml.TablesError as error:
        _list_models(error.result, folder)
        console.say(f"No model for {counted(len(error.errors), 'table')}:")
        raise
    _list_models(built, folder)


def _list_models(built: "Sequence[treexml.BuiltModel]", folder: str) -> None:
    if not built:
        return
    rows = [["table", "model", "rows", "leaves", "depth", "training fit", "cross-validated"]]
    for model in built:
        sizes = (f"{size:,}" for size in (model.rows, model.leaves, model.depth))
        scores = (
            f"{score:.2%}" if model.measure == "accuracy" and score is not None else _r2(score)
            for score in (model.on_training, model.cross_validated)
        )
        rows.append([model.file, os.path.basename(model.model_file), *sizes, *scores])
    if not (is_tested := any(model.cross_validated is not None for model in built)):
        rows = [row[:-1] for row in rows]
    console.say(*format_table(rows, left=(0, 1)).split("\n"))
    console.say(f"Saved {counted(len(built), 'model')} in {folder}")
    if not is_tested:
        console.say("The training fit flatters any tree; for an estimate on new rows, add --cv 10")


def _r2(score: float | None) -> str:
    return f"R2 {format_score(score)}"


def _parse_learner(text: str) -> Keywords:
    """Turn the value of ``--with`` into keywords of `treexml.build`."""
    keywords: Keywords = {}

    @click.command(add_help_option=False)
    @options.learning()
    def learner(learning: Keywords) -> None:
        keywords.update(learning)

    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""  # Paths may hold \ or #.
    try:
        learner.invoke(learner.make_context("--with", list(words)))
    except (click.UsageError, ValueError) as error:
        problem = error.format_message() if isinstance(error, click.UsageError) else str(error)
        raise OptionError(
            f"in --with {quoted(text)}: {problem.rstrip('.')}; give it the options of build that"
            """ shape a tree, as in --with "--max-leaves 8" or --with "--j48 '-C 0.1 -M 5'\""""
        ) from None
    return keywords


@options.command("compare")
@click.argument("tables", metavar="DATA...", nargs=-1, required=True)
@options.text(
    _COMPARING,
    "--with",
    '"OPTIONS"',
    "A learner, as the options of build that shape a tree. Repeat it for each learner. All are"
    " tested against the first.",
    multiple=True,
)
@options.option(
    _COMPARING,
    "--measure",
    metavar="NAME",
    help="One of accuracy, balanced_accuracy, auc, kappa, mcc, brier_score, rmse, mae, r2 and"
    " correlation [accuracy, or r2 for a number].",
)
@options.folds
@options.option(
    TESTING,
    "--repeats",
    type=int,
    default=10,
    metavar="N",
    help="Cross-validate N times, on other folds each time [10].",
)
@options.seed
@options.option(
    OUTPUT,
    "-o",
    "--output",
    metavar="FILE",
    help="Write to this file [standard output]. A name such as .csv or .xlsx gets a table.",
)
@options.as_json
@options.roles
@options.grouping
@options.reading_data
def compare_command(
    tables: tuple[str, ...],
    output: str | None,
    as_json: bool,
    roles: Keywords,
    grouping: Keywords,
    reading: Keywords,
    **design: Any,
) -> None:
    """Test whether one learner beats another, over many tables.

    DATA is tables, or folders of them. Every learner gets the same folds.
    """
    learners = {text: _parse_learner(text) for text in design.pop("with") or [""]}
    named = [file for learner in learners.values() for file in files_of(learner)]
    console.check_outputs([output], [*treexml.find_tables(tables), *named])
    table_extensions = [f".{name}" for name in treexml.TABLE_FORMATS]
    console.check_extension(output, "a comparison", [".json", *table_extensions])
    is_table = console.extension(output) in table_extensions
    if output and not os.path.isdir(os.path.dirname(output) or os.curdir):  # Not after a long job.
        raise treexml.TreeXMLError("its folder does not exist; choose another path", output)

    def emit(comparison: "treexml.Comparison") -> None:
        if is_table:  # The table takes the file, so the text goes to standard output.
            treexml.write(comparison.table(), console.destination(output))
        console.emit_report(comparison, as_json, None if is_table else output)

    sources = [console.source(table) for table in tables]
    try:
        emit(treexml.compare(sources, learners, **design, **preparing(roles, grouping), **reading))
    except treexml.TablesError as error:
        if error.result.results:
            emit(error.result)
        raise
