"""`predict` on a CSV file, beside PyArrow's copy of that file: python -m benchmarks.scoring"""

import argparse
import sys
import tempfile
from pathlib import Path

import treexml
from benchmarks import measure, workloads

_COPY = "import sys, pyarrow.csv as csv; csv.write_csv(csv.read_csv(sys.argv[1]), sys.argv[2])"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    n_rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        records, model = folder / "records.csv", folder / "model.xml"
        data = treexml.read(workloads.mixed(folder, n_rows))
        treexml.write(data, records)
        treexml.build(data).save(model)

        copy = measure.process(sys.executable, "-c", _COPY, records, folder / "copy.csv")
        rows = [["PyArrow's read and write", f"{copy.seconds:#.3g} s", "", _memory(copy)]]
        for title, output in (("CSV", "scored.csv"), ("JSON Lines", "scored.jsonl")):
            command = ("-m", "treexml", "predict", model, records, "-o", folder / output)
            cost = measure.process(sys.executable, *command)
            ratio = f"**{cost.seconds / copy.seconds:.1f} times**"
            rows.append([f"`predict` to {title}", f"{cost.seconds:#.3g} s", ratio, _memory(cost)])
    shape = f"{len(data):,} x {len(data.attributes) - 1}, whole process"
    measure.print_table([shape, "Time", "Over PyArrow's", "Peak memory"], *rows)


def _memory(cost: measure.Cost) -> str:
    return f"{cost.megabytes:,.0f} MB"


if __name__ == "__main__":
    main()
