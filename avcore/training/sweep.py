"""The summary table of a Hydra multirun."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from avcore.cli.console import EXIT_FAILURE, format_number, print_table
from avcore.escaping import escape_spreadsheet_formula
from avcore.io.atomic import write_files


class SweepSummaryCallback(Callback):
    """Prints a row for each job of a sweep, and writes the same table to summary.csv."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        """Record the jobs that earlier sweeps left in the sweep directory of `config`, to exclude them."""
        self._previous_start_times = _get_job_start_times(Path(config.hydra.sweep.dir))

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        """Summarise the jobs in the sweep directory of `config`, and exit with status 2 if any failed."""
        sweep_directory = Path(config.hydra.sweep.dir)
        job_directories = [
            job_directory
            for job_directory, start_time_ns in _get_job_start_times(sweep_directory).items()
            if start_time_ns != self._previous_start_times.get(job_directory)
        ]
        job_settings = [
            {"run": str(job_directory.relative_to(sweep_directory))} | _read_overrides(job_directory)
            for job_directory in job_directories
        ]
        job_metrics = [_read_headline_metrics(job_directory) for job_directory in job_directories]

        setting_keys = [
            key
            for key in _collect_keys(job_settings)
            if key == "run" or len({settings.get(key) for settings in job_settings}) > 1
        ]
        metric_names = _collect_keys(metrics for metrics in job_metrics if metrics) or ["result"]
        header = setting_keys + metric_names
        rows = [
            [settings.get(key, "") for key in setting_keys]
            + ["failed" if metrics is None else format_number(metrics.get(name), 3) for name in metric_names]
            for settings, metrics in zip(job_settings, job_metrics, strict=True)
        ]

        summary_path, csv_text = sweep_directory / "summary.csv", io.StringIO()
        csv.writer(csv_text).writerows([map(escape_spreadsheet_formula, row) for row in [header, *rows]])
        write_files({summary_path: csv_text.getvalue().encode()})
        print_table("All runs", header, rows, text_column_count=len(setting_keys))
        print(f"Summary: {summary_path}")
        if None in job_metrics:
            sys.exit(EXIT_FAILURE)


def _get_job_start_times(sweep_directory: Path) -> dict[Path, int]:
    """Return the latest start time in nanoseconds of each job, by directory, in order of job number."""
    start_times = {
        overrides_path.parents[1]: overrides_path.stat().st_mtime_ns
        for overrides_path in sweep_directory.glob("**/.hydra/overrides.yaml")
    }
    job_directories = sorted(start_times, key=lambda directory: (len(str(directory)), directory))
    return {job_directory: start_times[job_directory] for job_directory in job_directories}


def _read_overrides(job_directory: Path) -> dict[str, str]:
    overrides = OmegaConf.load(job_directory / ".hydra/overrides.yaml")
    partitions = (str(override).lstrip("+").partition("=") for override in overrides)
    return {key: value for key, _, value in partitions}


def _read_headline_metrics(job_directory: Path) -> dict[str, float | None] | None:
    """Return the headline metrics of the job in `job_directory`, or None if it failed."""
    metrics_path = job_directory / "metrics.json"
    return json.loads(metrics_path.read_bytes())["headline"] if metrics_path.exists() else None


def _collect_keys(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the distinct keys of `rows` in order of first appearance."""
    return list(dict.fromkeys(key for row in rows for key in row))
