import pytest

from tests.export.engines import mark_slow
from treexml.export.sql import rules
from treexml.export.sql.dialects import DIALECTS


@pytest.fixture(params=mark_slow(DIALECTS))
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["rules", "walk"])
def form(request, monkeypatch):
    """Have a small tree written in each form."""
    if request.param == "walk":
        monkeypatch.setattr(rules, "MOST_RULES", 0)
    return request.param
