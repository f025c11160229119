"""How long the page waits for its server on 200,000 x 30: python -m benchmarks.explore"""

import json
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import treexml
from benchmarks import measure, workloads
from treexml.explore import Session, serve

_ROWS = 200_000
_CANDIDATES = 8  # As many as the page asks for.
_NODES = ([], [0], [1], [0, 0], [1, 1])


def _call(address: str, method: str, **keywords: Any) -> Any:
    url = f"{address.replace('?token=', '')}/session/{method}"
    with build_opener(ProxyHandler({})).open(url, json.dumps(keywords).encode()) as response:
        reply = json.load(response)
    if reply["refusal"]:
        raise RuntimeError(reply["refusal"])
    return reply["result"]


def _waits(call: Callable[..., Any]) -> dict[str, float]:
    def click(node: list[int], elsewhere: list[int]) -> measure.Cost:
        call("node", node=elsewhere, n_candidates=0)  # The editor keeps the last node's rows.
        start = time.perf_counter()
        call("node", node=node, n_candidates=_CANDIDATES)
        return measure.Cost(time.perf_counter() - start)

    def split() -> None:
        call("edit", action="split", node=[0], arguments={"attribute": column})
        call("picture", room=20, opened=[], folded=[])
        call("node", node=[0], n_candidates=_CANDIDATES)

    column = call("state")["table"]["columns"][0]["name"]
    call("build")
    call("node", node=[], n_candidates=_CANDIDATES)  # This compiles or loads the kernels.
    clicks = [measure.best(partial(click, node, [0 if node[:1] == [1] else 1])) for node in _NODES]
    preview = partial(call, "preview", node=[], arguments={"attribute": column, "at": 0.5})
    return {
        "A click on a node": max(clicks).seconds,
        "A move of the root's cut": measure.call(preview),
        "A split, with its score, picture and node": measure.call(split),
    }


def main() -> None:
    warnings.simplefilter("ignore", treexml.TreeXMLWarning)
    columns = {}
    for title, is_numeric in (("Classes", False), ("A number", True)):
        with tempfile.TemporaryDirectory() as folder:
            table = workloads.mixed(Path(folder), _ROWS, numeric_target=is_numeric)
            with serve(Session(str(table))) as address:
                columns[title] = _waits(partial(_call, address))
    rows = ([job, *(f"{c[job]:.2f} s" for c in columns.values())] for job in columns["Classes"])
    measure.print_table(["", *columns], *rows)


if __name__ == "__main__":
    main()
