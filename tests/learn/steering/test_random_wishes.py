"""On random tables and wishes, the saved model keeps every promise, as its predictions show."""

import random
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import treexml

pytestmark = pytest.mark.filterwarnings("ignore::treexml.TreeXMLWarning")

GRADES = ["poor", "fair", "good", "fine", "best"]
VALUES = {
    "x": [round(0.37 * i, 2) for i in range(-12, 13)],
    "n": list(range(8)),
    "day": [datetime(2024, 1, 5) + timedelta(days=23 * i) for i in range(16)],
    "grade": GRADES,
    "kind": list("abcdef"),
}
ORDERED = ["x", "n", "day", "grade"]


def random_table(chance, has_classes):
    """A target that goes up and down along every column, so that the data oppose the wishes."""
    n_rows, blank = chance.choice([30, 90, 140]), chance.choice([0, 0.05, 0.3])
    effects = {name: {v: chance.gauss(0, 1) for v in values} for name, values in VALUES.items()}
    for name in ORDERED:
        effects[name] = dict(zip(VALUES[name], np.cumsum([*effects[name].values()]), strict=True))
    rows = [{name: chance.choice(values) for name, values in VALUES.items()} for _ in range(n_rows)]
    scores = np.array([sum(effects[n][v] for n, v in row.items()) for row in rows])
    scores += [chance.gauss(0, 1) for _ in rows]
    frame = pd.DataFrame(
        [{n: v for n, v in row.items() if chance.random() > blank} for row in rows]
    )
    frame = frame[list(VALUES)].astype({"grade": pd.CategoricalDtype(GRADES, ordered=True)})
    frame["w"] = [chance.choice([1, 1, 2.5]) for _ in rows] if chance.random() < 0.3 else 1
    is_high = scores > np.quantile(scores, chance.choice([0.5, 0.8]))
    frame["y"] = np.where(is_high, "yes", "no") if has_classes else scores.round(2)
    return treexml.read(frame, weight="w")


def random_wishes(chance, has_classes):
    monotone = {name: chance.choice(["up", "down"]) for name in chance.sample(ORDERED, 2)}
    answer = chance.choice(["yes", "no"]) if has_classes else chance.choice([-3, 0.5, 4])
    start = f'<root><x le="-3" fixed="true">{answer}</x><x gt="-3">{answer}</x></root>'
    options = {
        "monotone": monotone,
        "start": start.encode(),
        "first": chance.choice(list(VALUES)),
        "min_rows": chance.choice([4, "5%", "12%"]),
        "round_thresholds": True,
        "max_leaves": chance.choice([3, 5, 9]),
        "prune": False,
    }
    if has_classes:
        options["cost"] = {chance.choice(["yes", "no"]): 4}
    options = {name: value for name, value in options.items() if chance.random() < 0.6}
    if has_classes:
        learners = [{"algorithm": name} for name in ("c45", "id3", "compact", "compact")]
        options |= chance.choice([*learners, {"j48": "-B -A"}]) | {"positive": "yes"}
    return options, answer


def check_monotone(model, monotone, probes):
    for name, way in monotone.items():
        records = [probe | {name: value} for value in VALUES[name] for probe in probes]
        answers = [model.predict(records)]
        if model.classes:
            chances = model.predict_proba(records)[:, model.classes.index("yes")]
            answers = [chances, [label == "yes" for label in answers[0]]]
        steps = np.diff(np.reshape(answers, (len(answers), -1, len(probes))).astype(float), axis=1)
        assert (steps if way == "up" else -steps).min() > -1e-9, name


def check_promises(model, data, options, chance):
    """Return the saved model, its recount, and the records on which they were tried."""
    model = treexml.load(model.to_xml())
    tree, recounted = model.tree, treexml.load(model.recount(data).to_xml())
    np.testing.assert_allclose(tree.counts, recounted.tree.counts, atol=1e-6)
    assert model.n_leaves <= options.get("max_leaves", np.inf)
    least = options.get("min_rows", 0)
    if isinstance(least, str):
        least = float(least[:-1]) / 100 * data.weights.sum()
    assert all(tree.weights[leaf] >= least - 1e-5 for leaf in set(tree.leaves) - tree.fixed)
    probes = [
        {name: chance.choice([*values, None, None]) for name, values in VALUES.items()}
        for _ in range(20)
    ]
    probes += [probe | {"kind": "unseen", "x": None} for probe in probes[:5]]
    for kept in (model, recounted):
        check_monotone(kept, options.get("monotone", {}), probes)
    return model, recounted, probes


def random_case(seed):
    chance, has_classes = random.Random(seed), seed % 3 > 0
    data = random_table(chance, has_classes)
    options, answer = random_wishes(chance, has_classes)
    if "first" in options and options["first"] in options.get("monotone", {}):
        del options["first"]  # The data may allow no split in that direction.
    return chance, data, options, answer


def seeds(n_quick, n_all):
    slow = (pytest.param(seed, marks=pytest.mark.slow) for seed in range(n_quick, n_all))
    return pytest.mark.parametrize("seed", [*range(n_quick), *slow])


@seeds(12, 200)
def test_every_wish_holds_in_the_saved_model(seed):
    chance, data, options, answer = random_case(seed)
    *models, probes = check_promises(treexml.build(data, **options), data, options, chance)
    for model in models if "start" in options else ():
        assert set(model.predict([probe | {"x": -4} for probe in probes])) == {answer}


@seeds(4, 60)
def test_every_wish_holds_after_any_edits(seed):
    chance, data, options, answer = random_case(seed)
    editor = treexml.edit(data, **options)
    for _ in range(12):
        node, name = chance.choice(editor.nodes()).path, chance.choice(list(VALUES))
        action, *arguments = chance.choice(
            [
                ("split", name),
                ("split", name, chance.choice([*VALUES[name], "known"])),
                ("fix", chance.choice([answer, None])),
                ("grow",),
                ("prune",),
            ]
        )
        before = editor.model
        try:
            getattr(editor, action)(node, *arguments)
        except treexml.OptionError:
            assert editor.model is before
    check_promises(editor.model, data, options, chance)


@seeds(3, 30)
def test_sizes_tries_the_trees_that_cross_validation_does(seed):
    _, data, options, _ = random_case(seed)
    options = {"algorithm": None if "j48" in options else "compact"} | options | {"max_leaves": 6}
    for size in treexml.sizes(data, folds=2, **options).sizes[-2:]:
        result = treexml.cross_validate(data, folds=2, **options | {"max_leaves": size.max_leaves})
        score = "brier_score" if "positive" in options else "rmse"
        assert size.scores[score].value == pytest.approx(getattr(result, score))
