"""Running train.py and evaluate.py in a subprocess, as a user does."""

import json
import subprocess
import sys
from pathlib import Path


def run_experiment(script, output_directory, *overrides, cache_directory=None, check=True):
    """Run `script` ("train" or "evaluate") with `overrides`, and return the CompletedProcess.

    `cache_directory` defaults to a subdirectory of `output_directory`. `check` asserts exit status 0.
    """
    directory_overrides = [
        f"hydra.run.dir={output_directory}",
        f"hydra.sweep.dir={output_directory}",
        f"cache={cache_directory or output_directory / 'cache'}",
    ]
    command = [sys.executable, Path(__file__).parents[1] / f"{script}.py", *directory_overrides, *overrides]
    process = subprocess.run(command, capture_output=True, text=True)
    assert not (check and process.returncode), process.stderr
    return process


def read_metrics(output_directory):
    """Return the parsed metrics.json of the run in `output_directory`."""
    return json.loads((output_directory / "metrics.json").read_text())
