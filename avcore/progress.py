"""The progress callback that every long-running function accepts."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with the stage name, the completed amount and the total amount."""


def ignore_progress(stage: str, completed: float, total: float) -> None:
    """Discard a progress report. This is the default callback."""


def offset_progress(progress: Progress, offset: float, total: float) -> Progress:
    """Return a callback for a subtask that counts from zero.

    It adds `offset` to the completed amount and reports it to `progress` against the overall `total`.
    """
    return lambda stage, completed, _: progress(stage, offset + completed, total)
