"""Mutual exclusion between processes that modify one output directory."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from avcore.errors import FileError
from repere.archive.storage.result_store import ResultStore


@contextmanager
def lock_store(store: ResultStore) -> Iterator[None]:
    """Hold the exclusive lock on `store`, with no timeout. An OSError in the block is raised as FileError."""
    try:
        with FileLock(store.state_directory / "lock"):
            yield
    except OSError as error:
        raise FileError(error.filename or store.path, error) from error
