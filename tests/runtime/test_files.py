import os
import stat

import pytest

from treexml.runtime.files import open_replacement


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_bytes(b"earlier\n")
    return tmp_path / "old"


@pytest.fixture
def someone_elses(old):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    os.chown(old, 1234, 5678)
    return old


def replace(path):
    with open_replacement(path) as file:
        file.write(b"new\n")


def test_a_replaced_file_keeps_its_permissions(old):
    old.chmod(0o640)
    replace(old)
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"new\n", 0o640)


@pytest.mark.parametrize("may_give_away", [True, False])
def test_a_replaced_file_keeps_its_owner(someone_elses, monkeypatch, may_give_away):
    def refuse(*_):
        raise PermissionError

    if not may_give_away:
        monkeypatch.setattr(os, "chown", refuse)
    replace(someone_elses)
    found = someone_elses.stat()
    assert (someone_elses.read_bytes(), found.st_uid, found.st_gid) == (b"new\n", 1234, 5678)
    assert os.listdir(someone_elses.parent) == ["old"]


def test_a_name_for_an_open_file_continues_it(old, tmp_path):
    with old.open("ab") as log:
        (tmp_path / "link").symlink_to(f"/dev/fd/{log.fileno()}")
        replace(f"/dev/fd/{log.fileno()}")
        replace(tmp_path / "link")
    assert old.read_bytes() == b"earlier\nnew\nnew\n"


def test_a_link_is_followed_and_stays_a_link(old, tmp_path):
    (tmp_path / "link").symlink_to(old)
    replace(tmp_path / "link")
    assert (old.read_bytes(), (tmp_path / "link").is_symlink()) == (b"new\n", True)
