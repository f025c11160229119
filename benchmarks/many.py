"""Many files at once, beside Weka in one JVM: python -m benchmarks.many --weka JAR *.arff"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import measure

TREEXML = (sys.executable, "-m", "treexml")
PEER = Path(__file__).with_name("WekaAtOnce.java")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="ARFF")
    parser.add_argument("--weka", required=True, type=Path, metavar="JAR")
    parser.add_argument("--repeats", type=int, default=10, metavar="N")
    arguments = parser.parse_args()
    # Weka starts with the largest file too, so that no core is left with a long last job.
    files = sorted(arguments.files, key=os.path.getsize, reverse=True)
    repeats, rows = arguments.repeats, []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["javac", "-cp", arguments.weka, "-d", folder, PEER], check=True)
        java = ("java", "-cp", f"{arguments.weka}{os.pathsep}{folder}", PEER.stem)
        # This fills the cache of machine code.
        measure.once(*TREEXML, "compare", files[-1], "--repeats", 1, TREEXML_COMPILE="always")
        jobs = {
            "`build`": (("build", "-o", folder), ("build", folder)),
            f"`compare`, {repeats} x 10 folds": (
                ("compare", "--repeats", repeats),
                ("compare", repeats),
            ),
        }
        for title, (our_words, weka_words) in jobs.items():
            ours = measure.process(*TREEXML, *our_words, *files).seconds
            weka = measure.process(*java, *weka_words, *files).seconds
            rows.append([title, f"{ours:.2f} s", f"{weka:.2f} s", f"**{weka / ours:.1f}x**"])
    measure.print_table([f"{len(files)} files", "treexml", "Weka", "Speed"], *rows)


if __name__ == "__main__":
    main()
