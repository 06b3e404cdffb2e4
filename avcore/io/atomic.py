"""Atomic file writes: a failure leaves no partially written file."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from avcore.errors import FileError

_TEMPORARY_PREFIX = ".repere-ebd-"
_TEMPORARY_SUFFIX = ".part"
_SNIFF_SIZE_BYTES = 256


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write each path of `contents` with mode 0600, creating its directory.

    The data goes to temporary files, which are renamed only after all of them are synced to disk.
    """
    temporary_paths: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise FileError(path, "is a directory")
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(
                dir=path.parent, prefix=_TEMPORARY_PREFIX, suffix=_TEMPORARY_SUFFIX, delete=False
            ) as file:
                temporary_paths[path] = Path(file.name)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path, temporary_path in temporary_paths.items():
            temporary_path.replace(path)
    except OSError as error:
        raise FileError(path, error) from error
    finally:
        for temporary_path in temporary_paths.values():
            temporary_path.unlink(missing_ok=True)


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary file with mode 0600, which is synced and renamed to `path` if the block succeeds.

    This is `write_files` for content that does not fit in memory.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(
            dir=path.parent,
            prefix=_get_temporary_prefix(path.name),
            suffix=_TEMPORARY_SUFFIX,
            delete_on_close=False,
        ) as file:
            yield Path(file.name)
            os.fsync(file.fileno())
            file.close()
            Path(file.name).replace(path)
    except OSError as error:
        raise FileError(path, error) from error


def remove_temporary_files(directory: Path, file_name: str | None = None) -> None:
    """Delete the temporary files that a process killed during a write left in `directory`.

    With `file_name`, only those of `replace_atomically` for that file are deleted.
    """
    prefix = _TEMPORARY_PREFIX if file_name is None else _get_temporary_prefix(file_name)
    for temporary_path in directory.glob(f"{prefix}*{_TEMPORARY_SUFFIX}"):
        temporary_path.unlink(missing_ok=True)


def _get_temporary_prefix(file_name: str) -> str:
    return f"{_TEMPORARY_PREFIX}{hashlib.sha256(os.fsencode(file_name)).hexdigest()[:16]}-"


def check_table_destination(path: Path) -> None:
    """Raise `FileError` if a text table written to `path` would overwrite a binary or a JSON file.

    This protects enrolments and galleries, which are binary, and corrections, which are JSON.
    """
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                prefix = file.read(_SNIFF_SIZE_BYTES)
            if b"\0" in prefix or prefix.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{"):
                raise FileError(path, "exists, and is another kind of file; choose another --out")
