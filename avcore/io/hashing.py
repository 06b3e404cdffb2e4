"""Truncated SHA-256 digests of files and of Python values."""

import hashlib
from functools import lru_cache
from pathlib import Path

from avcore.errors import FileError


def compute_fingerprint(*inputs: object) -> str:
    """Return 16 hexadecimal digits that identify the `repr` of `inputs`.

    A `repr` includes class and field names, so a fingerprint suits cache keys but not stored identifiers.
    """
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def compute_file_digest(path: Path) -> str:
    """Return 32 hexadecimal digits that identify the content of `path`, cached until the file changes."""
    try:
        status = path.stat()
        file_version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _hash_file(path.resolve(), file_version)
    except OSError as error:
        raise FileError(path, error) from error


@lru_cache(maxsize=65_536)
def _hash_file(path: Path, file_version: object) -> str:
    """Hash `path`. `file_version` serves only as part of the cache key."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
