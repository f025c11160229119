"""What `predict --reason` adds to the time for records that thousands of leaves share.

python -m benchmarks.reasons
"""

import time

import numpy as np

import treexml
from treexml.tree import ROOT, ThresholdSplit, TreeBuilder

N_LEAVES, N_COLUMNS, N_RECORDS = 20_000, 30, 2_000
MISSING_SHARE = 0.9


def random_model(random: np.random.Generator) -> treexml.Model:
    attributes = [treexml.Attribute(f"x{index}", "numeric") for index in range(N_COLUMNS)]
    attributes.append(treexml.Attribute("class", "nominal", ("no", "yes")))
    builder, leaves = TreeBuilder(attributes, N_COLUMNS), [ROOT]
    while len(leaves) < N_LEAVES:
        split = ThresholdSplit(int(random.integers(N_COLUMNS)), round(random.random(), 3))
        leaves += builder.split(leaves.pop(int(random.integers(len(leaves)))), split)
    builder.leaves(leaves, random.integers(1, 20, (N_LEAVES, 2)).astype(float))
    return treexml.Model(builder.build())


def main() -> None:
    random = np.random.default_rng(0)
    model, values = random_model(random), random.random((N_RECORDS, N_COLUMNS))
    values[random.random(values.shape) < MISSING_SHARE] = np.nan
    records = [{f"x{index}": value for index, value in enumerate(row)} for row in values.tolist()]
    seconds = []
    for member in ("labels", "reasons"):
        start = time.process_time()
        for batch in treexml.Model(model.tree).predict_batches(records):
            getattr(batch, member)
        seconds.append(time.process_time() - start)
    labels, reasons = seconds
    print(f"{reasons:.2f} s of CPU against {labels:.2f} s: {reasons / labels:.1f} times")


if __name__ == "__main__":
    main()
