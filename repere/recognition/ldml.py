"""Logistic discriminant metric learning (Guillaumin et al., 2012): P(same) = sigmoid(b - |Lx - Ly|²)."""

from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from avcore.io.tensor_file import TensorFormat

TRAINING_STEP_COUNT = 40  # Early stopping is the only regularisation.

_METRIC_FORMAT = TensorFormat("face-metric", 1)
_PROJECTION_SIZE = 200
_INITIAL_MEAN_SQUARED_DISTANCE = 8.0


class LdmlMetric(nn.Module):
    """The `projection` L (projection size, dims) and the scalar `bias` b."""

    def __init__(self, projection: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.projection, self.bias = nn.Parameter(projection), nn.Parameter(bias)

    @classmethod
    def init_from_pca(cls, views: Tensor) -> Self:
        """Return the projection onto the principal components of `views` (views, dims).

        The rows beyond the rank of `views` are zero.
        """
        components = torch.linalg.svd(views - views.mean(0), full_matrices=False)[2]
        projection = torch.zeros(_PROJECTION_SIZE, views.shape[1])
        component_count = min(_PROJECTION_SIZE, len(views) - 1, len(components))
        projection[:component_count] = components[:component_count]
        scale = (_INITIAL_MEAN_SQUARED_DISTANCE / (2 * (views @ projection.T).var(0).sum())).sqrt()
        return cls(projection * scale, torch.tensor(0.8 * _INITIAL_MEAN_SQUARED_DISTANCE))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Return the metric stored at `path`."""
        tensors, _ = _METRIC_FORMAT.read(path)
        return cls(tensors["projection"], tensors["bias"])

    def save(self, path: Path) -> None:
        """Write the metric to `path`."""
        _METRIC_FORMAT.write(path, {"projection": self.projection.detach(), "bias": self.bias.detach()})

    def forward(self, views: Tensor) -> Tensor:
        """Project `views` (views, dims) into the space in which the metric is Euclidean."""
        return views @ self.projection.T

    def compute_loss(self, views: Tensor, labels: Tensor) -> Tensor:
        """Return the logistic loss over all pairs of `views`, whose people are `labels` (views,).

        The positive pairs and the negative pairs have equal total weight.
        """
        points = self(views)
        squared_norms = points.square().sum(-1)
        log_odds = self.bias - (squared_norms + squared_norms[:, None] - 2 * points @ points.T)
        is_same_person = labels == labels[:, None]
        is_positive = is_same_person & ~torch.eye(len(views), dtype=torch.bool, device=views.device)
        positive_loss = softplus(-log_odds[is_positive]).sum() / is_positive.sum().clamp_min(1)
        return positive_loss + softplus(log_odds[~is_same_person]).mean()

    def create_optimizer(self) -> torch.optim.Optimizer:
        """Return the optimizer for which `TRAINING_STEP_COUNT` was tuned."""
        return torch.optim.SGD(self.parameters(), lr=0.02, momentum=0.8)


@torch.inference_mode(False)
def fit_metric(views: Tensor, labels: Tensor) -> LdmlMetric:
    """Return the metric fitted on `views` (views, dims), whose people are `labels` (views,)."""
    metric = LdmlMetric.init_from_pca(views)
    optimizer = metric.create_optimizer()
    for _ in range(TRAINING_STEP_COUNT):
        optimizer.zero_grad()
        metric.compute_loss(views, labels).backward()
        optimizer.step()
    return metric
