"""`predict` on a CSV file, beside PyArrow's copy of that file: python -m benchmarks.scoring"""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

import treexml
from benchmarks import measure, workloads

_COPY = "import sys, pyarrow.csv as csv; csv.write_csv(csv.read_csv(sys.argv[1]), sys.argv[2])"


def _beside_copy(title: str, records: Path, model: Path) -> list[str]:
    copy = measure.process(sys.executable, "-c", _COPY, records, records.with_name("copy.csv"))
    row = [title, f"{copy.seconds:#.3g} s, {copy.megabytes:,.0f} MB"]
    for output in ("scored.csv", "scored.jsonl"):
        arguments = ("predict", model, records, "-o", records.with_name(output))
        cost = measure.process(sys.executable, "-m", "treexml", *arguments)
        ratio = cost.seconds / copy.seconds
        row.append(f"{cost.seconds:#.3g} s, {cost.megabytes:,.0f} MB: **{ratio:.1f} times**")
    return row


def main() -> None:
    warnings.simplefilter("ignore", treexml.TreeXMLWarning)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    n_rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        source = workloads.mixed(Path(name), n_rows)
        blank, marked, model = map(source.with_name, ("blank.csv", "marked.csv", "model.xml"))
        data = treexml.read(source)
        treexml.build(data).save(model)
        treexml.write(data, blank)
        # Where ? marks a missing number, PyArrow copies the column as text, which is quicker.
        header = ",".join(attribute.name for attribute in data.attributes)
        marked.write_text(header + source.read_text().partition("@data")[2])
        shape = f"{len(data):,} x {len(data.attributes) - 1}, whole process"
        measure.print_table(
            [shape, "PyArrow's read and write", "`predict` to CSV", "`predict` to JSON Lines"],
            _beside_copy("Missing cells are empty", blank, model),
            _beside_copy("Missing cells are `?`", marked, model),
        )


if __name__ == "__main__":
    main()
