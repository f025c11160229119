"""PMML states every class at every node, so it is the export that needs the most memory."""

import os
import resource

import pytest

import treexml
from tests.helpers import cli
from tests.learn.made_up import table

MEGABYTE = 2**20


@pytest.mark.slow
def test_many_classes_fit_in_modest_memory_or_end_in_a_message(tmp_path):
    data = table(0, 20_000, lambda c: [c.random(), c.random(), f"k{c.randrange(300)}"])
    treexml.build(data).save(tmp_path / "model.xml")

    def export(megabytes, status):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MEGABYTE,) * 2)

        command = ["export", "model.xml", "-o", "model.pmml"]
        return cli(*command, cwd=tmp_path, status=status, preexec_fn=cap).stderr

    for megabytes in (250, 350):
        assert "not enough memory" in export(megabytes, status=1)
        assert os.listdir(tmp_path) == ["model.xml"]
    export(900, status=0)
    assert (tmp_path / "model.pmml").stat().st_size > 30 * MEGABYTE
