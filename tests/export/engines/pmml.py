"""The PMML evaluators."""

import tempfile
from pathlib import Path

from tests import needs
from tests.export.cases import to_iso


def _by_pmml(case, score):
    names = ["predicted", *(f"p_{label}" for label in case.model.classes)]
    results = (
        dict(score({name: to_iso(v) for name, v in record.items()})) for record in case.records
    )
    return [[result.get(name) for name in names] for result in results]


def pypmml(case, **options):
    needs.program("java")
    model = needs.package("pypmml").Model.fromString(case.model.export("pmml", **options))
    return _by_pmml(case, model.predict)


def jpmml(case, **options):
    needs.program("java")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tree.pmml").write_text(case.model.export("pmml", **options), "utf-8")
        evaluator = needs.package("jpmml_evaluator").make_evaluator(f"{folder}/tree.pmml")
    return _by_pmml(case, evaluator.evaluate)


ALONE = [pypmml, jpmml]
