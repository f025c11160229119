"""What the HTML report adds to `cv`, in time and bytes: python -m benchmarks.report [--rows N]"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from benchmarks import measure, workloads

TREEXML = (sys.executable, "-m", "treexml")
# Whether the target is a number, and the options.
JOBS = {
    "two classes, c45": (False, ()),
    "two classes, compact": (False, ("--algorithm", "compact")),
    "a number": (True, ()),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    n_rows, rows = parser.parse_args().rows, []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        report = folder / "report.html"
        for job, (is_numeric, options) in JOBS.items():
            data = workloads.mixed(folder, n_rows, is_numeric)
            measure.once(*TREEXML, "build", data, *options)  # Fills the cache of machine code.
            alone = measure.process(*TREEXML, "cv", data, *options).seconds
            both = measure.process(*TREEXML, "cv", data, *options, "-o", report).seconds
            leaves = re.findall(r"It has ([\d,]+) lea", report.read_text("utf-8"))[0]
            times = f"{alone:.1f} s", f"{both:.1f} s", f"{both / alone:.2f}x"
            rows.append([job, leaves, *times, f"{report.stat().st_size / 1000:.0f} kB"])
    measure.print_table(
        [f"{n_rows:,} x 30", "Leaves", "`cv`", "With a report", "Ratio", "Size"], *rows
    )


if __name__ == "__main__":
    main()
