"""Atomic writes."""

import errno
import os

import pytest

from avcore.errors import FileError
from avcore.io.atomic import write_files


def test_files_are_accessible_only_to_their_owner(tmp_path):
    write_files({tmp_path / "new" / "a": b"1"})
    assert (tmp_path / "new" / "a").stat().st_mode & 0o777 == 0o600


def test_full_disk_preserves_existing_files_and_leaves_no_temporary_file(tmp_path, monkeypatch):
    (tmp_path / "a").write_bytes(b"old")
    fsync_errors = [OSError(errno.ENOSPC, "No space left on device"), None]

    def fail_second_fsync(_):
        if error := fsync_errors.pop():
            raise error

    monkeypatch.setattr(os, "fsync", fail_second_fsync)
    with pytest.raises(FileError, match="b: no space left"):
        write_files({tmp_path / "a": b"new", tmp_path / "b": b"new"})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"old"}
