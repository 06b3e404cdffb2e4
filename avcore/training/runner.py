"""The entry point of train.py and evaluate.py: compose an experiment with Hydra, run it and record it."""

import argparse
import json
import logging
import sys
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import hydra
import yaml
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from avcore.cli.console import EXIT_FAILURE, print_error
from avcore.cli.overrides import instantiate_config, list_group_options, to_hydra_override
from avcore.errors import SettingError, UserError
from avcore.io.atomic import write_files

_MULTIRUN_FLAGS = "-m", "--multirun"


def main() -> None:
    """Run the experiment or the sweep that `sys.argv` describes."""
    script_path = Path(sys.argv[0])
    try:
        sys.argv[1:] = _build_hydra_arguments(sys.argv[1:], job_name=script_path.stem)
    except SettingError as error:
        print_error(script_path.name, error)
        sys.exit(EXIT_FAILURE)
    # Hydra 1.3 gives argparse a help text that is not a string, which Python 3.14 rejects. `hydra.main`
    # builds that parser and is the only public entry point to sweeps and launchers, so the check is disabled.
    with mock.patch.object(argparse.ArgumentParser, "_check_help", create=True):
        hydra.main("pkg://avcore_conf", "run", version_base="1.3")(_run_job)()


def _build_hydra_arguments(argv: Sequence[str], job_name: str) -> list[str]:
    """Return `argv` in Hydra's grammar, with `job_name` in place of Hydra's default, this module's name."""
    tokens = [
        token if token.startswith("-") or "=" not in token else to_hydra_override(token) for token in argv
    ]
    if not any(token.startswith(("experiment=", "--h", "-h", "--experimental-rerun")) for token in tokens):
        raise SettingError(f"give experiment=NAME, from {', '.join(list_group_options('experiment'))}")
    if "${" in str(Path.cwd()):
        raise SettingError(
            "Hydra cannot run in a directory with ${ in its path; start from another directory"
        )
    # Hydra's parser needs the overrides to be contiguous, and would reject `a=1 -m b=2,3`.
    return [
        *(token for token in tokens if token in _MULTIRUN_FLAGS),
        f"hydra.job.name={job_name}",
        *(token for token in tokens if token not in _MULTIRUN_FLAGS),
    ]


def _run_job(config: DictConfig) -> None:
    hydra_config = HydraConfig.get()
    for http_client in ("httpx", "httpx2"):  # huggingface_hub's clients log every request at INFO level.
        logging.getLogger(http_client).setLevel(logging.WARNING)
    overrides = [override.lstrip("+") for override in hydra_config.overrides.task]
    try:
        run_experiment(config, Path(hydra_config.runtime.output_dir), overrides)
    except UserError as error:
        print_error(f"{hydra_config.job.name}.py", error)
        if hydra_config.mode == RunMode.RUN:  # A sweep continues, and its summary table shows the failure.
            sys.exit(EXIT_FAILURE)


def run_experiment(config: DictConfig, output_directory: Path, overrides: list[str]) -> None:
    """Run the experiment that `config` describes, and write config.yaml and metrics.json.

    metrics.json, which lists `overrides`, exists in `output_directory` only after a successful run.
    """
    metrics_path = output_directory / "metrics.json"
    metrics_path.unlink(missing_ok=True)
    experiment = instantiate_config(config, overrides)
    config_yaml = yaml.safe_dump(_to_config_node(experiment), sort_keys=False, allow_unicode=True)
    write_files({output_directory / "config.yaml": config_yaml.encode()})

    from pytorch_lightning import seed_everything

    from avcore.training.trainer import log_metrics

    seed_everything(experiment.seed, workers=True, verbose=False)
    result = experiment.run(output_directory)
    log_metrics(output_directory, result.headline)
    metrics = {"overrides": overrides, "headline": result.headline, **result.details}
    write_files({metrics_path: json.dumps(metrics, indent=1, allow_nan=False).encode()})
    print(f"Results: {output_directory}")


def _to_config_node(value: Any) -> Any:
    """Return `value` as plain YAML data with every setting, including the defaults that conf/ omits."""
    if is_dataclass(value):
        target = f"{type(value).__module__}.{type(value).__qualname__}"
        settings = {field.name: _to_config_node(getattr(value, field.name)) for field in fields(value)}
        return {"_target_": target} | settings
    if isinstance(value, dict):
        return {key: _to_config_node(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_config_node(item) for item in value]
    return str(value) if isinstance(value, Path) else value
