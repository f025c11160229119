import pytest


def quick_only_for(quick, cases):
    """Return `cases` as test parameters, of which all but `quick` are marked slow."""
    assert quick in cases
    return [pytest.param(case, marks=[] if case == quick else pytest.mark.slow) for case in cases]
