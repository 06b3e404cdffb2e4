"""Training of the multi-layer perceptron of the supervised fusion."""

from pathlib import Path

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from avcore.io.tensor_file import compute_checksum
from avcore.training.trainer import fit_module
from repere.fusion.supervised.classifiers import ShallowNetwork

_STEPS_PER_EPOCH = 100
_EPOCH_COUNT = 3


class PerceptronModule(LightningModule):
    """A binary classifier of `feature_count` inputs, with one sigmoid hidden layer."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        hidden_size = (feature_count + 2) // 2  # Weka's default: the mean of the input and class counts
        self.hidden_layer = nn.Linear(feature_count, hidden_size)
        self.output_layer = nn.Linear(hidden_size, 1)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        """Return Adam with weight decay."""
        return torch.optim.Adam(self.parameters(), lr=0.03, weight_decay=3e-4)

    def training_step(self, batch: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        """Return the weighted cross-entropy of `batch`, which holds features, labels and weights."""
        features, labels, weights = batch
        log_odds = self.output_layer(self.hidden_layer(features).sigmoid())[:, 0]
        loss = nn.functional.binary_cross_entropy_with_logits(log_odds, labels, weights)
        self.log("loss", loss, on_step=False, on_epoch=True)
        return loss


def train_perceptron(
    features: np.ndarray, labels: np.ndarray, weights: np.ndarray, seed: int, output_directory: Path
) -> ShallowNetwork:
    """Return the perceptron trained on `features` (examples, features) with boolean `labels`.

    `weights` are the examples' weights, and `seed` sets the initialisation. Logs and checkpoints go to
    `output_directory`.
    """
    mean, scale = features.mean(0), features.std(0) + 1e-3
    arrays = {"features": (features - mean) / scale, "labels": labels, "weights": weights / weights.mean()}
    tensors = {name: torch.tensor(array).float() for name, array in arrays.items()}
    torch.manual_seed(seed)
    module = PerceptronModule(features.shape[1])
    fit_module(
        module,
        [list(tensors.values())] * _STEPS_PER_EPOCH,
        output_directory=output_directory,
        name="perceptron",
        inputs=(seed, compute_checksum(tensors)),
        epoch_count=_EPOCH_COUNT,
        device=torch.device("cpu"),
    )
    hidden_weights, output_weights = (
        torch.column_stack([layer.weight, layer.bias]).detach().numpy()
        for layer in (module.hidden_layer, module.output_layer)
    )
    return ShallowNetwork(mean, scale, hidden_weights, output_weights[0])
