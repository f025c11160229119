"""The engines that run our exports.

Each is a function that takes a `Case` and returns a row per record: the decision, followed by
each class's probability.
"""

import pytest

_IN_PROCESS = {"sqlite", "python", "libxslt"}


def mark_slow(engines):
    """Turn engines, or their names, into test parameters. Those outside Python are slow."""
    parameters = []
    for engine in engines:
        name = getattr(engine, "__name__", engine)
        marks = () if name in _IN_PROCESS else pytest.mark.slow
        parameters.append(pytest.param(engine, id=name, marks=marks))
    return parameters
