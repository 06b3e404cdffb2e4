"""Concurrent pipeline stages. On few cores, a thread per stage is faster than intra-op parallelism."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, Self

import cv2
import torch

from avcore.progress import Progress

_MAX_PENDING_CALLS = 24
_POLL_INTERVAL_SECONDS = 0.1


@contextmanager
def limit_threads(stage_count: int) -> Iterator[None]:
    """Within the block, divide PyTorch's threads among `stage_count` stages and give OpenCV one thread."""
    torch_thread_count, opencv_thread_count = torch.get_num_threads(), cv2.getNumThreads()
    torch.set_num_threads(max(1, torch_thread_count // stage_count))
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        torch.set_num_threads(torch_thread_count)
        cv2.setNumThreads(opencv_thread_count)


class SerialExecutor:
    """A context manager that runs submitted calls in order on one worker thread.

    An exception in a call is raised by a later `submit`, or when the block exits.
    """

    def __enter__(self) -> Self:
        self._executor, self._pending = _create_single_thread_executor(), deque[Future]()
        return self

    def submit(self, function: Callable[..., object], *arguments: Any) -> None:
        """Queue `function(*arguments)`. Block while the queue is full, which bounds memory use."""
        self._pending.append(self._executor.submit(function, *arguments))
        if len(self._pending) > _MAX_PENDING_CALLS:
            self._pending.popleft().result()

    def __exit__(self, exception_type: object, *_: object) -> None:
        self._executor.shutdown(cancel_futures=exception_type is not None)
        if exception_type is None:
            for future in self._pending:
                future.result()


class BackgroundTask[T]:
    """A context manager that runs `function(progress)` on a worker thread, starting immediately.

    When the block exits, the function is cancelled at its next progress report.
    """

    def __init__(self, function: Callable[[Progress], T]) -> None:
        self._executor, self._is_cancelled = _create_single_thread_executor(), False
        self._latest_report: tuple[str, float, float] | None = None
        self._future = self._executor.submit(function, self._record_progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_cancelled = True
        self._executor.shutdown()

    def wrap_progress(self, progress: Progress) -> Progress:
        """Return a callback for foreground work: it calls `progress`, or raises if this task has failed."""

        def report_progress(stage: str, completed: float, total: float) -> None:
            if self._future.done():
                self._future.result()
            progress(stage, completed, total)

        return report_progress

    def wait_for_result(self, progress: Progress) -> T:
        """Return the function's result, forwarding its reports to `progress` while it is running."""
        while wait([self._future], _POLL_INTERVAL_SECONDS).not_done:
            if self._latest_report:
                progress(*self._latest_report)
        return self._future.result()

    def _record_progress(self, stage: str, completed: float, total: float) -> None:
        if self._is_cancelled:
            raise CancelledError
        self._latest_report = stage, completed, total


def _create_single_thread_executor() -> ThreadPoolExecutor:
    """Return an executor whose worker uses the calling thread's PyTorch thread count."""
    return ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(torch.get_num_threads(),))
