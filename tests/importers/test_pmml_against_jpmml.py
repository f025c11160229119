"""Random TreeModels, with all that the standard allows them, against the reference evaluator."""

import itertools
import os
import random

import pytest

from tests import needs
from tests.importers.helpers import imported
from tests.importers.pmml_files import CLASSES, compound, node, pmml, simple, simple_set

N_TREES = int(os.environ.get("PMML_TREES", "40"))
ORDERS = ["lessThan", "lessOrEqual", "greaterThan", "greaterOrEqual"]
CONSTANTS = {
    "x": [-1.5, 0, 2],
    "f": [0.1, 0.7],
    "n": [1, 2, 3],
    "k": ["p", "q r", "s"],
    "size": ["small", "medium", "large"],
    "open": ["u", "v"],
}
VALUES = CONSTANTS | {
    "x": [-9.0, -1.5, -1.0, 0.0, 1.0, 2.0, 9.0],
    "f": [0.0, 0.09999999, 0.1, 0.100000003, 0.10000001, 0.7, 0.70000001, 0.70000003],
    "n": [0, 1, 2, 3, 4],
    "open": ["u", "v", "w"],
}
USES = {
    "x": [
        'missingValueReplacement="1"',
        'outliers="asExtremeValues" lowValue="-1" highValue="2"',
        'outliers="asMissingValues" lowValue="-1.5" highValue="1"',
    ],
    "n": ['invalidValueTreatment="asMissing"', 'invalidValueTreatment="asIs"'],
    "k": ['missingValueReplacement="s"', 'invalidValueTreatment="asMissing"'],
}


def random_predicate(rng, usual_field, depth=0):
    field = usual_field if rng.random() < 0.75 else rng.choice(list(CONSTANTS))
    kind = rng.random()
    if kind < 0.25 and depth < 2:
        parts = (random_predicate(rng, field, depth + 1) for _ in range(2))
        return compound(rng.choice(["and", "or", "xor"]), *parts)
    if kind < 0.3:
        return compound("surrogate", simple(field, "equal", CONSTANTS[field][0]), "<True/>")
    if kind < 0.37:
        return simple(field, rng.choice(["isMissing", "isNotMissing"]))
    if kind < 0.42:
        return rng.choice(["<True/>", "<False/>"])
    if field in ("k", "open") and kind < 0.6:
        return simple_set(field, rng.choice(["isIn", "isNotIn"]), rng.sample(CONSTANTS[field], 2))
    operators = ["equal", "notEqual", *([] if field in ("k", "open") else ORDERS * 2)]
    return simple(field, rng.choice(operators), rng.choice(CONSTANTS[field]))


def random_node(rng, predicate, name, task, has_counts):
    n_children = rng.choice([2, 2, 3]) if rng.random() < 1.3 - 0.35 * len(name) else 0
    field = rng.choice(list(CONSTANTS))
    children = [
        random_node(rng, random_predicate(rng, field), f"{name}{i}", task, has_counts)
        for i in range(n_children)
    ]
    more = f'id="{name}"'
    if children:
        more += f' defaultChild="{name}{rng.randrange(n_children)}"'
    if task == "regression":
        more += f' recordCount="{rng.randint(2, 9)}"' if has_counts else ""
        return node(predicate, rng.randint(0, 999) / 8, *children, more=more)
    counts = [rng.randint(1, 5) for _ in CLASSES]
    score = rng.choice([c for c, n in zip(CLASSES, counts, strict=True) if n == max(counts)])
    return node(predicate, score, *children, counts=counts if has_counts else (), more=more)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["none", "lastPrediction", "nullPrediction", "defaultChild"])
def test_every_answer_of_jpmml_is_ours(strategy, tmp_path):
    needs.program("java")
    jpmml = needs.package("jpmml_evaluator")
    rng, n_answers = random.Random(strategy), 0
    for _ in range(N_TREES // 4):
        task = rng.choice(["classification", "regression"])
        otherwise = rng.choice(["returnNullPrediction", "returnLastPrediction"])
        content = pmml(
            random_node(rng, "<True/>", "r", task, has_counts=rng.random() < 0.7),
            f'missingValueStrategy="{strategy}" noTrueChildStrategy="{otherwise}"',
            {name: rng.choice(["", *uses]) for name, uses in USES.items()},
            task=task,
        )
        (tmp_path / "tree.pmml").write_bytes(content)
        evaluator = jpmml.make_evaluator(str(tmp_path / "tree.pmml"))
        records = [
            {name: rng.choice([*values, None]) for name, values in VALUES.items()}
            for _ in range(60)
        ]
        theirs = [answer_of(evaluator, record, jpmml) for record in records]
        ours = imported(content, records).predict(records)
        is_answered = [answer is not None for answer in theirs]
        wanted = list(itertools.compress(theirs, is_answered))
        assert list(itertools.compress(ours, is_answered)) == pytest.approx(wanted), content
        n_answers += len(wanted)
    assert n_answers > 5 * N_TREES // 4


def answer_of(evaluator, record, jpmml):
    try:
        return evaluator.evaluate(record)["y"]
    except jpmml.JavaError as error:
        assert "ValueCheck" in str(error) or "InvalidResult" in str(error)  # noqa: PT017
        return None
