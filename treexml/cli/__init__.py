"""The command line. Nothing outside this package prints."""

import gc
import io
import os
import signal
import sys
import warnings
from importlib import import_module
from types import FrameType

import click

from treexml.cli.console import TerminalListener, say, show_warning
from treexml.errors import OptionError, TreeXMLError, TreeXMLWarning, name_options_as_flags
from treexml.runtime import progress
from treexml.runtime.files import discard_drafts

COMMANDS = (
    *("build", "predict", "evaluate", "cv", "sizes", "gains", "show", "ask", "export"),
    *("validate", "schema", "import", "recount", "diff", "drift", "info", "convert"),
)
_BAD_INPUT, _WRONG_USAGE = 1, 2
_CLOSED_PIPE = 141  # What a shell reports for a process that SIGPIPE has ended.


class _Commands(click.Group):
    """Each command is a module in commands/, imported only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = (
            ("importing", "import_") if cmd_name == "import" else (cmd_name, cmd_name)
        )
        command: click.Command = getattr(import_module(f"{__name__}.commands.{module}"), function)
        return command

    def invoke(self, ctx: click.Context) -> None:
        """Run a command, and turn what goes wrong into a message and an exit status."""
        try:
            with progress.listening(TerminalListener()):
                super().invoke(ctx)
        except TreeXMLError as error:
            say(*str(error).split("\n"))
            ctx.exit(_WRONG_USAGE if isinstance(error, OptionError) else _BAD_INPUT)
        except MemoryError:
            say("there is not enough memory for this input; try fewer rows or columns")
            ctx.exit(_BAD_INPUT)
        except BrokenPipeError:
            ctx.exit(_CLOSED_PIPE)
        except OSError as error:
            say(f"{error.filename or 'treexml'}: {error.strerror}")
            ctx.exit(_BAD_INPUT)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="treexml")
def treexml() -> None:
    """Decision trees from ARFF and CSV files, saved as readable, validated XML."""


def _leave(number: int, _: FrameType | None) -> None:
    """An exception would not do: one that lands in a destructor is printed and then ignored."""
    discard_drafts()
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")  # A progress bar hides the cursor.
    os._exit(128 + number)


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed, as by 2>&-.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def run(arguments: list[str] | None = None) -> None:
    """Run one command, by default the one in `sys.argv`, and raise SystemExit with its status."""
    name_options_as_flags()
    with warnings.catch_warnings():
        warnings.simplefilter("default", TreeXMLWarning)
        warnings.showwarning = show_warning
        # Windows shells do not expand wildcards. Click does, but only if `arguments` is None.
        treexml.main(arguments, prog_name="treexml")


def main() -> None:
    _prepare_streams()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _leave)
    # A large tree is many small objects and no cycles; looking for some takes a third of the time.
    gc.set_threshold(100_000, 20, 20)
    try:
        run()
    finally:
        gc.freeze()  # Nor is there any need to look for cycles on the way out.
