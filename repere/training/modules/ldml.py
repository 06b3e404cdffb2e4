"""Checkpointed training of the LDML metric of H2."""

from pathlib import Path

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from avcore.io.tensor_file import compute_checksum
from avcore.training.trainer import fit_module
from repere.recognition.ldml import TRAINING_STEP_COUNT, LdmlMetric

_STEPS_PER_EPOCH = 10


class LdmlModule(LightningModule):
    """Trains `metric` by full-batch gradient descent."""

    def __init__(self, metric: LdmlMetric) -> None:
        super().__init__()
        self.metric = metric

    def configure_optimizers(self) -> torch.optim.Optimizer:
        """Return the metric's own optimizer."""
        return self.metric.create_optimizer()

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        """Return the loss of `batch`, which holds the views and their labels."""
        loss = self.metric.compute_loss(*batch)
        self.log("loss", loss)
        return loss


def train_metric(views: Tensor, labels: Tensor, output_directory: Path, device: torch.device) -> LdmlMetric:
    """Return the metric trained on `views` (views, dims), whose people are `labels` (views,).

    Logs and checkpoints go to `output_directory`. The result is on the CPU, whatever `device` is.
    """
    module = LdmlModule(LdmlMetric.init_from_pca(views))
    fit_module(
        module,
        [(views, labels)] * _STEPS_PER_EPOCH,
        output_directory=output_directory,
        name="ldml",
        inputs=compute_checksum({"views": views, "labels": labels}),
        epoch_count=TRAINING_STEP_COUNT // _STEPS_PER_EPOCH,
        device=device,
    )
    return module.cpu().metric
