import errno
import os

import pytest

from navgym import NavgymError
from navgym.files import write_atomically


def test_it_makes_folders_and_replaces_the_file(tmp_path):
    target = tmp_path / "new" / "notes.txt"
    write_atomically(target, b"old")
    write_atomically(target, "né\n")
    assert target.read_bytes() == "né\n".encode()
    assert os.listdir(target.parent) == ["notes.txt"]


def test_a_full_disk_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "kept", "good")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(NavgymError, match=r"Cannot write .*kept: No space left"):
        write_atomically(tmp_path / "kept", "bad")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["good"]


def test_a_folder_in_the_way_is_a_clear_error(tmp_path):
    with pytest.raises(NavgymError, match="Cannot write"):
        write_atomically(tmp_path, "text")
