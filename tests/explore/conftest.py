import threading

import pytest

import treexml
from tests.explore.client import Client
from treexml.explore import Session, serve


@pytest.fixture
def address():
    with serve(Session()) as address:
        yield address


@pytest.fixture(scope="session")
def client():
    """The client of one shared server, which saves time. To open a table starts it afresh."""
    with serve(Session()) as address:
        yield Client(address)


@pytest.fixture
def stall(monkeypatch):
    """Return a function that makes later builds hang, and gives an event that says when one has."""
    has_begun, may_end = threading.Event(), threading.Event()

    def hang(*_, **__):
        has_begun.set()
        may_end.wait()

    def stall():
        monkeypatch.setattr(treexml, "edit", hang)
        return has_begun

    yield stall
    may_end.set()
