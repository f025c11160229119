import pytest

from treexml.formats import delimited


@pytest.fixture(params=["small", "large"])
def either_reader(request, monkeypatch):
    """Delimited text is read once as a small file is, and once by PyArrow, as a large one is."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "ARROW_PAYS_FROM", 0)
