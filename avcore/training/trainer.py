"""The Lightning trainer configuration of every experiment: checkpointing, resumption and logging."""

import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger, Logger, TensorBoardLogger
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch.utils.data import DataLoader

from avcore.io.hashing import compute_fingerprint

logger = logging.getLogger(__name__)

# Lightning warnings that do not apply: EM has no optimiser or loss, and in-memory batches need no workers.
_IGNORED_WARNINGS = (
    "no optimizer",
    "`training_step` returned `None`",
    "many workers",
    "exists and is not empty",
    "GPU available but not used",
    "LeafSpec",
    "`srun` command is available",
    "in eval mode at the start",
)


def fit_module(
    module: LightningModule,
    batches: Any,
    *,
    output_directory: Path,
    name: str,
    inputs: object,
    epoch_count: int,
    device: torch.device,
    process_count: int = 1,
) -> None:
    """Train `module`, resuming from its checkpoint if `output_directory` has a matching checkpoint.

    Args:
        module: The module, which is trained in place.
        batches: A `DataLoader`, or a sequence of batches.
        output_directory: The run's directory, which receives checkpoints/ and logs/.
        name: The name of the checkpoint and of the logs.
        inputs: Every setting and checksum that determines the result. A checkpoint matches only if the `repr`
            of `inputs` and `epoch_count` are the same.
        epoch_count: The total number of epochs.
        device: The device to train on.
        process_count: The number of processes. More than 1 selects DDP.
    """
    fingerprint = compute_fingerprint(inputs, epoch_count)
    checkpoint_path = output_directory / "checkpoints" / f"{name}-{fingerprint}.ckpt"
    checkpoint_callback = ModelCheckpoint(
        checkpoint_path.parent,
        checkpoint_path.stem,
        save_on_train_epoch_end=True,
        enable_version_counter=False,
    )
    if is_resuming := checkpoint_path.exists():
        logger.info("resuming from %s", checkpoint_path)
    for library in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(library).setLevel(logging.WARNING)
    with warnings.catch_warnings():
        for message in _IGNORED_WARNINGS:
            warnings.filterwarnings("ignore", f".*{message}")
        trainer = Trainer(
            accelerator=device.type,
            devices=[device.index or 0] if device.type == "cuda" and process_count == 1 else process_count,
            strategy="ddp_spawn" if process_count > 1 else "auto",
            plugins=[
                LightningEnvironment()
            ],  # Under Slurm, submitit requeues the job and Lightning must not.
            max_epochs=epoch_count,
            callbacks=[checkpoint_callback],
            logger=_create_metric_loggers(output_directory, name),
            log_every_n_steps=1,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        loader = batches if isinstance(batches, DataLoader) else DataLoader(batches, batch_size=None)
        trainer.fit(module, loader, ckpt_path=checkpoint_path if is_resuming else None, weights_only=True)


def log_metrics(output_directory: Path, metrics: Mapping[str, float | None]) -> None:
    """Write the `metrics` that are not None to the CSV and TensorBoard logs in `output_directory`."""
    for metric_logger in _create_metric_loggers(output_directory, "figures"):
        metric_logger.log_metrics(
            {name: value for name, value in metrics.items() if value is not None}, step=0
        )
        metric_logger.finalize("success")


def _create_metric_loggers(output_directory: Path, name: str) -> list[Logger]:
    """Return loggers with a new version number, so that a resumed run keeps the logs of earlier epochs."""
    log_directory = output_directory / "logs"
    csv_logger = CSVLogger(log_directory, name)
    return [csv_logger, TensorBoardLogger(log_directory, name, csv_logger.version, default_hp_metric=False)]
