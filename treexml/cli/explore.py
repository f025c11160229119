"""The command that opens the page: `explore`."""

import os
import sys
import time
import warnings
import webbrowser

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords

_SERVING = "Serving the page"
_LAST_PORT = 65_535
_NAP_SECONDS = 3600


@options.command("explore")
@click.argument("data", required=False)
@options.option(
    _SERVING,
    "--port",
    type=click.IntRange(0, _LAST_PORT),
    default=0,
    metavar="N",
    help="Listen on this port of 127.0.0.1 [any free one].",
)
@options.flag(_SERVING, "--no-browser", help="Only print the page's address.")
@options.text(options.INPUT, "--target", "NAME", "The column to predict [the last].")
@options.reading_data
def explore_command(
    data: str | None, port: int, no_browser: bool, target: str | None, reading: Keywords
) -> None:
    """Build a tree and shape it by hand, in your browser."""
    from treexml.explore import Session, Upload, serve

    if data not in (None, "-") and not os.path.exists(data or ""):
        raise treexml.DataError("there is no such file; check its name", data)
    file = Upload("stdin", sys.stdin.buffer.read()) if data == "-" else data
    given = {name: list(v) if isinstance(v, tuple) else v for name, v in reading.items()}
    if target is not None:
        given["target"] = target
    warnings.simplefilter("ignore", treexml.TreeXMLWarning)  # The page shows them.
    with serve(Session(file, given), port) as address:
        print(address, flush=True)
        console.say("Open that address in a browser. Ctrl-C ends treexml explore.")
        if not no_browser:
            webbrowser.open(address)
        while True:  # On Windows, Ctrl-C interrupts a sleep, but not a wait for a thread.
            time.sleep(_NAP_SECONDS)
