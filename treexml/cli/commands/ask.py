"""treexml ask"""

import sys
from itertools import count

import click

import treexml
from treexml.cli import console, options
from treexml.errors import printable, quoted, visible

_LONGEST_ANSWER = 2**16
_UNKNOWN = "?"


@click.command()
@options.model
def ask(model_file: str) -> None:
    """Get one record's answer by answering the tree's questions."""
    if model_file == "-":
        raise click.UsageError("standard input is for the answers; give the model as a file")
    interview, line_numbers = treexml.load(console.source(model_file)).interview(), count(1)
    while attribute := interview.question:
        _show(f"{visible(attribute.name)} ({_allowed(attribute)}, or ? if unknown): ")
        text = _read_answer(attribute, next(line_numbers))
        if not text:
            _show("Give an answer, or ? if it is unknown.\n")
            continue
        try:
            interview.answer(_meant(text, attribute))
        except treexml.DataError as error:
            refusal = f"{quoted(text)} is not one of the allowed answers."
            _show(f"{refusal if attribute.kind == 'nominal' else printable(error.message)}\n")
    _show(f"\n{interview.verdict}\n")


def _show(text: str) -> None:
    console.emit(text, None)


def _allowed(attribute: "treexml.Attribute") -> str:
    if attribute.kind == "nominal":
        return ", ".join(map(visible, attribute.values))
    if attribute.kind == "date":
        return "a date like 2024-01-31"
    return "a time like 09:30" if attribute.notation == "clock" else "a number"


def _read_answer(attribute: "treexml.Attribute", line_number: int) -> str:
    line = sys.stdin.buffer.readline(_LONGEST_ANSWER).decode("utf-8-sig", "replace")
    if not (line and sys.stdin.isatty()):  # A terminal has shown what was typed.
        _show(printable(line.strip()) + "\n")
    if not line:
        message = f"the answers ended before {quoted(attribute.name)}; give one per line"
        raise treexml.DataError(message, "<stdin>", line_number)
    return line.strip()


def _meant(text: str, attribute: "treexml.Attribute") -> str | None:
    """An awkward value may be typed as it is shown, and the value ? in quotes."""
    if text == _UNKNOWN:
        return None
    if text in attribute.values:
        return text
    shown = {quoted(v) if v == _UNKNOWN else visible(v): v for v in attribute.values}
    return shown.get(text, text)
