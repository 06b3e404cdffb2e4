"""Wall-clock time and peak memory of function calls and commands."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class CommandMeasurement(NamedTuple):
    """The cost of one run of a command."""

    elapsed_seconds: float
    peak_memory_gb: float  # the peak resident size of its largest process


def measure_call_seconds(function: Callable[..., object], *arguments: object, **keywords: object) -> float:
    """Return the wall-clock time of `function(*arguments, **keywords)`."""
    start_seconds = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start_seconds


def measure_command(program: str, *arguments: object) -> CommandMeasurement:
    """Run this environment's `program` with `arguments`, discarding stdout; exit if it fails."""
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    success_statuses = (0, 1) if program == "ebd" else (0,)  # ebd exits with 1 for a rejection
    start_seconds = time.perf_counter()
    _, wait_status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    elapsed_seconds = time.perf_counter() - start_seconds
    if os.waitstatus_to_exitcode(wait_status) not in success_statuses:
        raise SystemExit(f"failed: {' '.join(command)}")
    return CommandMeasurement(elapsed_seconds, usage.ru_maxrss * 1024 / 1e9)
