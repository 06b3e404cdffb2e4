"""The base class of experiments, and their result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs
import torch

from avcore.models.device import resolve_device
from avcore.options import Device, options


@dataclass(frozen=True)
class ExperimentResult:
    """The content of a run's metrics.json.

    Attributes:
        headline: The main metrics by name, which form the run's row in a sweep's summary table.
        details: Further top-level keys of metrics.json.
    """

    headline: dict[str, float | None]
    details: dict[str, Any] = field(default_factory=dict)


@options
class Experiment:
    """The settings that every experiment has. A subclass adds its own and implements `run`.

    Attributes:
        data_root: The directory that contains the corpora.
        seed: The seed of every random number generator.
        device: "auto", "cpu", "cuda" or "cuda:N".
        cache: The directory for features and analyses that are reused across runs.
    """

    data_root: Path
    seed: int = 0
    device: Device = "auto"
    cache: Path = platformdirs.user_cache_path("repere-ebd") / "experiments"

    @property
    def torch_device(self) -> torch.device:
        """The `device` setting, with "auto" resolved."""
        return torch.device(resolve_device(self.device))

    def run(self, output_directory: Path) -> ExperimentResult:
        """Run the experiment, write its files to `output_directory` and return its metrics."""
        raise NotImplementedError
