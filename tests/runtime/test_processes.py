"""Work that is shared among processes."""

import os
import time
from functools import partial

import pytest

from treexml.errors import DataError, TreeXMLError, name_options_as_flags, option
from treexml.runtime import jobs
from treexml.runtime.processes import attempt_all


def halve(number):
    if number % 2:
        raise DataError("is odd", "numbers", number)
    return number // 2


def in_a_worker(parent, marker, action, item):
    """The parent holds on to its first item until a worker has taken one."""
    if os.getpid() != parent:
        marker.touch()
        return action(item)
    deadline = time.monotonic() + 60
    while not marker.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return "parent"


@pytest.fixture
def with_a_worker(tmp_path, monkeypatch):
    """Attempt some items, and give the outcomes of those that the worker took."""
    monkeypatch.setattr(jobs, "core_count", lambda: 2)

    def attempt(action, items):
        function = partial(in_a_worker, os.getpid(), tmp_path / "marker", action)
        outcomes = attempt_all("", function, items, len(items))
        assert len(outcomes) == len(items)
        return [outcome for outcome in outcomes if outcome != "parent"]

    return attempt


def test_outcomes_come_in_order_and_a_bad_item_stops_no_other(monkeypatch):
    monkeypatch.setattr(jobs, "core_count", lambda: 1)
    outcomes = attempt_all("", halve, iter([8, 3, 2]), 3)
    assert list(map(str, outcomes)) == ["4", "numbers:3: is odd", "1"]


@pytest.mark.slow
def test_a_workers_error_keeps_its_kind_and_place(with_a_worker):
    (error,) = with_a_worker(halve, [3, 3])
    assert (type(error), str(error)) == (DataError, "numbers:3: is odd")


@pytest.mark.slow
def test_a_bug_in_a_worker_is_raised(with_a_worker):
    with pytest.raises(TypeError):
        with_a_worker(halve, [None, None])


@pytest.mark.slow
def test_a_worker_that_dies_loses_only_its_own_item(with_a_worker):
    (error,) = with_a_worker(os._exit, [1] * 5)
    assert isinstance(error, TreeXMLError)
    assert "its process was ended" in str(error)


@pytest.mark.slow
def test_what_a_worker_prints_does_not_garble_its_answer(with_a_worker):
    assert with_a_worker(partial(os.write, 1), [b"noise"] * 2) == [5]


@pytest.mark.slow
def test_a_worker_names_options_as_its_parent_does(with_a_worker):
    with name_options_as_flags():
        assert with_a_worker(option, ["max_leaves"] * 2) == ["--max-leaves"]
