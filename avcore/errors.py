"""Errors that a user can fix. Each message is one line that names the cause."""

from os import PathLike


class UserError(Exception):
    """Base class of the errors that a command prints on stderr before it exits with status 2."""


class FileError(UserError):
    """The file at `path` cannot be read or written. An `OSError` as `cause` is reduced to its message."""

    def __init__(self, path: str | PathLike[str], cause: str | OSError) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = (cause.strerror or str(cause)).lower() if isinstance(cause, OSError) else cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class ModelError(UserError):
    """A model's weights cannot be found, downloaded or loaded."""


class SettingError(UserError):
    """A setting is unknown or has an invalid value."""
