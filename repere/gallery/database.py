"""Connections and transactions on the SQLite file of a gallery."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from safetensors import SafetensorError

from avcore.errors import FileError
from repere.gallery.schema import APPLICATION_ID, SCHEMA_STATEMENTS, SCHEMA_VERSION

_BUSY_TIMEOUT_SECONDS = 120  # for another process to commit its write


class GalleryDatabase:
    """The SQLite database at `path`, or an in-memory database if `path` is None.

    With `create`, a missing or empty file is initialised; a new file is readable by its owner only.
    Raises FileError if the file is missing, is not a gallery, or has a newer schema version.
    """

    def __init__(self, path: Path | None, create: bool = False) -> None:
        self.path = path or Path("the gallery")  # An in-memory database needs a label for error messages.
        self._memory_connection = None if path else sqlite3.connect(":memory:", isolation_level=None)
        if path:
            _ensure_file_exists(path, create)
        with self.begin_transaction(write=create) as connection:
            (application_id,) = connection.execute("PRAGMA application_id").fetchone()
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if create and not application_id and _is_empty(connection):
                for statement in SCHEMA_STATEMENTS:
                    connection.execute(statement)
            elif application_id != APPLICATION_ID:
                raise FileError(self.path, "not a gallery")
            elif version > SCHEMA_VERSION:
                raise FileError(self.path, f"version {version} needs a newer repere-ebd")

    @contextmanager
    def begin_transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a transaction, which commits on exit and rolls back on an exception.

        With `write`, the write lock is acquired at the start. SQLite errors are raised as FileError.
        """
        try:
            with self._connect() as connection:
                connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                with connection:
                    yield connection
        except sqlite3.OperationalError as error:
            raise FileError(self.path, str(error)) from error
        except (sqlite3.DatabaseError, SafetensorError) as error:
            raise FileError(self.path, "not a gallery, or a damaged one") from error

    def copy_to(self, target: GalleryDatabase) -> None:
        """Replace the content of `target` with a consistent snapshot of this database."""
        with self.begin_transaction() as connection, target._connect() as target_connection:
            connection.execute("SELECT 1 FROM people").fetchone()  # acquires the read lock
            connection.backup(target_connection)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if self._memory_connection:
            yield self._memory_connection
        else:
            uri = f"{self.path.resolve().as_uri()}?mode=rw"
            connection = sqlite3.connect(uri, timeout=_BUSY_TIMEOUT_SECONDS, isolation_level=None, uri=True)
            with closing(connection):
                yield connection


def _ensure_file_exists(path: Path, create: bool) -> None:
    try:
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        path.stat()
    except OSError as error:
        raise FileError(path, error) from error


def _is_empty(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None
