"""The command line: its entry point, its list of commands, and its exit statuses.

`COMMANDS` names the module of each command. Commands take their shared options from `options`, and
write through `console`. They call only the names that `treexml` exports, and nothing outside this
package prints.
"""

import gc
import io
import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from types import FrameType

import click

from treexml.cli.console import TerminalListener, say, warning_printer
from treexml.errors import OptionError, TreeXMLError, TreeXMLWarning, name_options_as_flags
from treexml.runtime import jobs
from treexml.runtime.files import remove_temporary_files

# Each command, in the order of --help, with the module that defines it as `<command>_command`.
COMMANDS = {
    "build": "learning",
    "predict": "using",
    "evaluate": "evaluating",
    "cv": "evaluating",
    "sizes": "evaluating",
    "compare": "many",
    "gains": "learning",
    "explore": "explore",
    "show": "using",
    "ask": "using",
    "export": "using",
    "validate": "upkeep",
    "schema": "data",
    "import": "upkeep",
    "recount": "upkeep",
    "diff": "upkeep",
    "drift": "upkeep",
    "info": "data",
    "convert": "data",
}

_BAD_INPUT, _WRONG_USAGE = 1, 2
_ENDED_BY_SIGNAL = 128  # A shell reports this plus the number of the signal.
_CLOSED_PIPE = 141  # What a shell reports for a process that SIGPIPE has ended.
_STDERR = 2
_SHOW_CURSOR = b"\x1b[?25h"


class _LazyGroup(click.Group):
    """Imports a command's module only when that command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        """Run a command, and turn what goes wrong into a message and an exit status."""
        try:
            with jobs.listening(TerminalListener()):
                super().invoke(ctx)
        except TreeXMLError as error:
            say(*str(error).split("\n"))
            if options := getattr(error, "advised_options", ""):
                say(_command_with(ctx.meta["arguments"], options))
            ctx.exit(_WRONG_USAGE if isinstance(error, OptionError) else _BAD_INPUT)
        except MemoryError:
            say("there is not enough memory for this input; try fewer rows or columns")
            ctx.exit(_BAD_INPUT)
        except BrokenPipeError:
            ctx.exit(_CLOSED_PIPE)
        except OSError as error:
            say(f"{error.filename or 'treexml'}: {error.strerror}")
            ctx.exit(_BAD_INPUT)


def _command_with(arguments: list[str], options: str) -> str:
    """Spell the command line that was run, with more options."""
    import shlex

    end = arguments.index("--") if "--" in arguments else len(arguments)
    before, after = shlex.join(arguments[:end]), shlex.join(arguments[end:])
    return f"  treexml {before} {options} {after}".rstrip()


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="treexml")
def _treexml() -> None:
    """Decision trees from ARFF and CSV files, saved as readable, validated XML."""


def run(arguments: list[str] | None = None) -> None:
    """Run one command, by default the one in `sys.argv`, and raise SystemExit with its status."""
    with name_options_as_flags(), warnings.catch_warnings():
        warnings.simplefilter("always", TreeXMLWarning)
        warnings.showwarning = warning_printer()
        # Windows shells do not expand wildcards. Click does, but only if `arguments` is None.
        _treexml.main(arguments, prog_name="treexml")


def main() -> None:
    """Set up the process's streams, signals and garbage collector, and run the command."""
    # NumPy's BLAS starts threads as it is imported, and they spin. No command needs them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _prepare_streams()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _exit_on_signal)
    # Windows has no SIGHUP, and under nohup it must stay ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _exit_on_signal)
    gc.set_threshold(*jobs.GARBAGE_THRESHOLDS)
    try:
        run()
    finally:
        gc.freeze()  # This skips the collection that Python would run as it exits.


def _prepare_streams() -> None:
    """Replace a closed standard input or error, as after ``2>&-``, and write UTF-8 everywhere."""
    for name, mode in (("stdin", "r"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _exit_on_signal(number: int, _: FrameType | None) -> None:
    """Delete unfinished output files, and end the process at once.

    Raising an exception would not be reliable: Python prints and then ignores one that happens to
    be raised inside a destructor.
    """
    remove_temporary_files()
    with suppress(OSError):  # After SIGHUP the terminal is gone.
        if os.isatty(_STDERR):
            os.write(_STDERR, _SHOW_CURSOR + b"\n")  # A progress bar may have hidden the cursor.
    os._exit(_ENDED_BY_SIGNAL + number)
