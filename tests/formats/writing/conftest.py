import pytest

from treexml.formats import writing


@pytest.fixture(params=["python", "arrow"])
def either_joiner(request, monkeypatch):
    """Large tables are joined into lines by Arrow. This sends small ones both ways."""
    if request.param == "arrow":
        monkeypatch.setattr(writing, "ARROW_PAYS_FROM", 0)
