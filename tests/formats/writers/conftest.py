import pytest

from treexml.formats.writing import lines


@pytest.fixture(params=["python", "arrow"])
def either_joiner(request, monkeypatch):
    """Large tables are joined into lines by Arrow. This sends small ones both ways."""
    if request.param == "arrow":
        monkeypatch.setattr(lines, "_ARROW_PAYS_FROM", 0)
