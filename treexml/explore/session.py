"""What the user has open, and each thing that they can do to it.

All of it lives here and not in the browser, so a reload loses nothing. A job that is refused or
cancelled leaves the session as it was.
"""

import base64
import io
import math
import os
from collections.abc import Sequence
from copy import copy
from functools import cached_property, partial
from importlib.resources import files
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple

import treexml
from treexml.errors import OptionError, quoted
from treexml.explore import options as page_options
from treexml.explore import views
from treexml.explore.options import LEARNING, PREPARING, READING, TESTING, Options, among
from treexml.explore.runner import NOWHERE, Messages, Refusal, abandonable

SAMPLES = {
    "weather.arff": "Play outside? The textbook's 14 days",
    "contact-lenses.arff": "Which of three kinds of lens? 24 patients",
    "loans.arff": "Approve, review or decline? 1,000 made-up loans",
    "churn.csv": "Who will leave? 2,000 made-up customers",
    "rents.csv": "A number: the rent of 500 made-up flats",
}
_EDITS = ("split", "grow", "prune", "fix", "note")
_USUAL_HOLDOUT = 30  # Percent.
_LEAST_ROWS_TO_HOLD_OUT = 100  # A smaller table needs all its rows to learn from.
_MOST_TREES = 6  # Undo goes back through this many. Each holds a copy of the rows.
_TUNED = (
    "This tree was shaped by hand or started from a saved one. If these rows played a part in that,"
    " the scores flatter it."
)


class Upload(NamedTuple):
    """A file that is held only in memory."""

    path: str  # As its sender gave it.
    content: bytes

    @property
    def name(self) -> str:
        return PureWindowsPath(self.path).name or "table"  # This knows both kinds of slash.

    def open(self) -> IO[bytes]:
        file = io.BytesIO(self.content)
        file.name = NOWHERE + self.name
        return file


def read_sample(name: str) -> Upload:
    if name not in SAMPLES:
        raise OptionError(f"{quoted(name)} is not a sample")
    folder = files(__package__) / "samples"
    if not folder.is_dir():  # Only a wheel has them there.
        folder = Path(__file__).parents[2] / "samples"
    return Upload(name, (folder / name).read_bytes())


class OpenTable:
    """A file, as some options read it. If they cannot, `messages` has the refusal."""

    def __init__(
        self, file: str | Upload, options: Options, before: "OpenTable | None" = None
    ) -> None:
        self.file, self.options = file, among(options, PREPARING)
        self.name = file if isinstance(file, str) else file.name
        # `training` has no cells in the columns that it leaves out, so the whole file is read too.
        self.data: treexml.Dataset | None = None
        if before and among(before.options, READING) == among(options, READING):
            self.data = before.data
        else:
            with Messages().collect():  # Whatever matters is said again by `prepare`.
                self.data = treexml.read(self._open(), **among(options, READING))
        self.training: treexml.Training | None = None
        self.messages = Messages()
        with self.messages.collect():
            self.training = treexml.prepare(self._open(), **self.options)

    @classmethod
    def read(
        cls, file: str | Upload, options: Options, before: "OpenTable | None" = None
    ) -> "OpenTable":
        return abandonable("Reading", partial(cls, file, options, before))

    def _open(self) -> str | IO[bytes]:
        return self.file if isinstance(self.file, str) else self.file.open()

    @property
    def usual_holdout(self) -> int:
        is_large = self.training and len(self.training.data) >= _LEAST_ROWS_TO_HOLD_OUT
        return _USUAL_HOLDOUT if is_large else 0

    @cached_property
    def view(self) -> dict[str, Any]:
        return {
            "name": os.path.basename(self.name),
            "refusal": self.messages.refusal,
            "warnings": self.messages.warnings,
            "holdout": self.usual_holdout,
            **views.table(self.data, self.training),
        }


class Start(NamedTuple):
    """A tree to go on with."""

    model: treexml.Model
    expression: str  # How a Python program gets it,
    script: list[str]  # after these statements.
    is_blind: bool  # Whether it is certain not to have seen the rows that are now held out.
    is_saved: bool


class Work:
    """A tree that is being shaped under one set of options.

    If it `is_built`, its first step is the learner's growth, which does not count as an edit.
    """

    def __init__(
        self,
        table_name: str,
        rows: treexml.Training,
        options: Options,
        start: Start | None,
        is_built: bool,
    ) -> None:
        self.options, self.start, self.is_built = options, start, is_built
        self._warnings = rows.warnings
        self.held_out: treexml.Dataset | None = None
        if percent := options.get("holdout"):
            rows, self.held_out = treexml.holdout(rows, percent, seed=options.get("seed", 1))
        self._scored_rows = rows.data if self.held_out is None else self.held_out
        self.editor = treexml.edit(rows, start=start and start.model, **among(options, LEARNING))
        if is_built:
            self.editor.grow()
        self.downloaded_steps: Sequence[object] | None = None
        self._evaluation = self.editor.model, self.editor.model.evaluate(self._scored_rows)
        lines = page_options.python_lines(table_name, options, start and start.expression)
        self._opening = [*(start.script if start else ()), *lines]

    @property
    def n_edits(self) -> int:
        return len(self.editor.steps) - self.is_built

    @property
    def is_downloaded(self) -> bool:
        return self.downloaded_steps == self.editor.steps

    @property
    def is_saved(self) -> bool:
        """Whether no edit would be lost with this tree."""
        is_untouched = not self.n_edits and (self.start is None or self.start.is_saved)
        return is_untouched or self.is_downloaded

    @property
    def evaluation(self) -> treexml.Evaluation:
        model = self.editor.model
        if self._evaluation[0] is not model:
            self._evaluation = model, model.evaluate(self._scored_rows)
        return self._evaluation[1]

    def report(self) -> str:
        evaluation = copy(self.evaluation)
        evaluation.options, evaluation.warnings = self.options, self._warnings
        if self.held_out is None:
            evaluation.notes += ("These are the training rows, which flatter any tree.",)
        elif self.n_edits or self.start:
            evaluation.notes += (_TUNED,)
        return evaluation.report()

    @property
    def statements(self) -> list[str]:
        """The Python that leaves this tree in `editor`."""
        return [*self._opening, *(f"editor.{step}" for step in self.editor.steps)]


class Session:
    """One user's table, options and trees. Its methods must be called one at a time."""

    def __init__(self, file: str | Upload | None = None, options: Options | None = None) -> None:
        self._unread = file  # It is read when the page first asks, which can then show progress.
        self._options = options or {}
        self._table: OpenTable | None = None
        self._waiting_model: Upload | None = None  # One that was opened before its table.
        self._works: list[Work] = []  # The last is the current one.
        self._undone: list[Work | None] = []  # None stands for an edit, which its editor keeps.

    def state(self) -> dict[str, Any]:
        """Return all that the page shows, but for the picture and the selected node."""
        if file := self._unread:
            self._unread = None
            self._table = OpenTable.read(file, self._options)
        return {
            "options": self._options,
            "table": self._table and self._table.view,
            "tree": self._describe_tree() if self._works else None,
            "waiting_model": self._waiting_model and self._waiting_model.name,
            "can_undo": bool(self._works),
            "can_redo": bool(self._undone),
            "is_saved": self._is_saved,
        }

    @property
    def _is_saved(self) -> bool:
        """Whether no tree has edits that would be lost, since the last one that was downloaded."""
        since = takewhile(lambda work: not work.is_downloaded, reversed(self._works))
        return all(work.is_saved for work in since)

    def _describe_tree(self) -> dict[str, Any]:
        work = self._work
        return {
            **views.tree(work.editor.model, work.evaluation),
            "is_held_out": work.held_out is not None,
            "is_blind": work.start is None or work.start.is_blind,
            "is_current": work.options == self._effective(self._options),
        }

    # Opening files, and choosing options.

    def open_table(self, upload: Upload) -> None:
        self._table, self._options, self._unread = OpenTable.read(upload, {}), {}, None
        self._works.clear()
        self._undone.clear()
        self._open_waiting_model()

    def open_sample(self, name: str) -> None:
        self.open_table(read_sample(name))

    def open_model(self, upload: Upload) -> None:
        """Go on with a saved model, on the table that is open or else on the next one."""
        model = treexml.load(upload.open())
        if self._table is None or (self._table.data is None and self._table.training is None):
            self._waiting_model = upload
            return
        options = among(self._options, {**PREPARING, **TESTING}) | treexml.Editor.options_of(model)
        table = self._table_for(options)
        if (rows := table.training) is None:
            raise Refusal(
                [f"{upload.name} does not fit this table. ", *(table.messages.refusal or ())]
            )
        if math.isclose(model.tree.weights[0], rows.data.weights.sum(), rel_tol=1e-4):
            options.setdefault("holdout", 0)  # It has learnt from them all, and keeps its counts.
        start = Start(model, repr(upload.name), [], is_blind=False, is_saved=True)
        self._begin(options, start, is_built=False)

    def _open_waiting_model(self) -> None:
        if upload := self._waiting_model:
            self._waiting_model = None
            self.open_model(upload)

    def set_options(self, options: Options) -> None:
        """Set the options of the next tree. The current one keeps its own."""
        page_options.check(options)
        self._table, self._options = self._table_for(options), options
        self._open_waiting_model()

    def _table_for(self, options: Options) -> OpenTable:
        if self._table is None:
            raise OptionError("open a table first")
        if self._table.options == among(options, PREPARING):
            return self._table
        return OpenTable.read(self._table.file, options, self._table)

    def _effective(self, options: Options) -> Options:
        """Return the options with the holdout that applies, as `treexml build` would take them."""
        options = {"holdout": self._table.usual_holdout if self._table else 0, **options}
        return options if options["holdout"] else among(options, {**PREPARING, **LEARNING})

    # Starting a tree.

    def build(self) -> None:
        self._begin(self._options, None, is_built=True)

    def start_by_hand(self) -> None:
        self._begin(self._options, None, is_built=False)

    def apply_options(self) -> None:
        """Go on with the current tree under the current options."""
        work, row_options = self._work, {**PREPARING, **TESTING}
        has_same_rows = among(work.options, row_options) == among(
            self._effective(self._options), row_options
        )
        is_blind = has_same_rows and (work.start is None or work.start.is_blind)
        start = Start(work.editor.model, "editor.model", work.statements, is_blind, work.is_saved)
        self._begin(self._options, start, is_built=False)

    def _begin(self, options: Options, start: Start | None, is_built: bool) -> None:
        table = self._table_for(options)
        if table.training is None:
            raise Refusal(table.messages.refusal)
        effective = self._effective(options)
        make = partial(Work, table.name, table.training, effective, start, is_built)
        self._works.append(abandonable("Building", make))
        if len(self._works) > _MOST_TREES:  # The oldest goes, but one without edits goes first.
            self._works.remove(min(self._works[:-1], key=lambda work: not work.is_saved))
        self._undone.clear()
        self._table, self._options = table, options

    # Shaping it.

    @property
    def _work(self) -> Work:
        if not self._works:
            raise OptionError("there is no tree yet; build one")
        return self._works[-1]

    def edit(self, action: str, node: list[int], arguments: dict[str, Any]) -> None:
        if action not in _EDITS:
            raise OptionError(f"{quoted(action)} is not an edit")
        getattr(self._work.editor, action)(node, **arguments)
        self._undone.clear()

    def undo(self) -> None:
        """Take back the last edit or, if there is none, the build."""
        if self._work.n_edits:
            self._work.editor.undo()
            self._undone.append(None)
        else:
            self._undone.append(self._works.pop())

    def redo(self) -> None:
        if not self._undone:
            raise OptionError("there is nothing to redo")
        if work := self._undone.pop():
            self._works.append(work)
        else:
            self._work.editor.redo()

    # Looking at it.

    def picture(
        self, room: int, opened: list[list[int]], folded: list[list[int]]
    ) -> dict[str, Any]:
        return views.picture(self._work.editor.model, room, opened, folded)

    def node(self, node: list[int], n_candidates: int, column: str | None = None) -> dict[str, Any]:
        return views.node(self._work.editor, node, self._work.held_out, n_candidates, column)

    def preview(self, node: list[int], arguments: dict[str, Any]) -> dict[str, Any]:
        return views.as_json(self._work.editor.preview(node, **arguments))

    # Taking it away.

    @property
    def _stem(self) -> str:
        return Path(self._table_for(self._options).name).name.partition(".")[0] + "-tree"

    def download(self, form: str, options: dict[str, Any]) -> dict[str, str]:
        """Return the XML, the report, the table of rules or an export, with a name for its file."""
        work, model = self._work, self._work.editor.model
        content: str | bytes
        if form == "xml":
            content, ending = model.to_xml(), ".xml"
            work.downloaded_steps = work.editor.steps
        elif form == "report":
            content, ending = abandonable("Reporting", work.report), "-report.html"
        elif form == "sample":  # The command line needs it as a file.
            name, content = read_sample(self._table_for(self._options).name)
            return _as_download(name, content)
        elif form in ("csv", "xlsx"):
            file = io.BytesIO()
            treexml.write(model.rules(), file, format=form)
            content, ending = file.getvalue(), f"-rules.{form}"
        else:
            content, ending = model.export(form, **options), treexml.EXPORT_FORMATS[form][0]
        # Java wants a file to be named after its class.
        return _as_download(options.get("class_name", self._stem) + ending, content)

    def recipes(self) -> dict[str, Any]:
        """Return the command line and the Python program that make the current tree."""
        work, table, xml = self._work, self._table_for(self._options), f"{self._stem}.xml"
        needs_xml = not work.is_built or work.n_edits > 0
        options, output = work.options, xml
        if "cost_matrix" in options:  # The tree has its costs in the order of this table's classes.
            matrix = treexml.Editor.options_of(work.editor.model).get("cost_matrix")
            options = options | {
                "cost_matrix": page_options.inline_matrix(matrix or options["cost_matrix"])
            }
        if needs_xml:  # With no room for another leaf, the learner adds nothing to the tree.
            options = options | {"start": xml, "max_leaves": work.editor.model.n_leaves}
            output = f"{self._stem}-again.xml"
        program = ["import treexml", "", *work.statements, f"editor.model.save({xml!r})"]
        return {
            "command": page_options.command_line(table.name, options, output),
            "needs_xml": needs_xml,
            "is_sample": table.name in SAMPLES and table.file == read_sample(table.name),
            "python": "\n".join(program),
        }


def _as_download(name: str, content: str | bytes) -> dict[str, str]:
    content = content.encode() if isinstance(content, str) else content
    return {"name": name, "base64": base64.b64encode(content).decode()}
