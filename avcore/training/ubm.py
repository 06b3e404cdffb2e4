"""Training of a universal background model (UBM) by expectation-maximisation (EM)."""

from pathlib import Path

import torch
from pytorch_lightning import LightningModule
from sklearn.cluster import kmeans_plusplus
from torch import Tensor, nn

from avcore.errors import UserError
from avcore.io.tensor_file import compute_checksum
from avcore.models.device import get_max_batch_elements
from avcore.models.gmm import Mixture, compute_moments, estimate_mixture
from avcore.options import Count, Positive, options
from avcore.training.trainer import fit_module

_MIN_FRAMES_PER_COMPONENT = 10
_INITIALISATION_FRAMES_PER_COMPONENT = 100


@options
class EmOptions:
    """The settings of EM training.

    Attributes:
        components: The number of Gaussians.
        iterations: The number of EM iterations.
        variance_floor: The lowest variance of a Gaussian, for features of unit variance.
    """

    components: Count = 128
    iterations: Count = 30
    variance_floor: Positive = 0.01


class EmModule(LightningModule):
    """Runs one EM iteration per epoch, from `initial_mixture`, with variances of at least `variance_floor`.

    Attributes:
        log_likelihood: The mean log-likelihood of a frame at the start of the latest iteration.
    """

    def __init__(self, initial_mixture: Mixture, variance_floor: float) -> None:
        super().__init__()
        self.weights, self.means, self.variances = (nn.Buffer(tensor.clone()) for tensor in initial_mixture)
        self.log_likelihood = nn.Buffer(torch.zeros((), dtype=torch.float64))
        self.variance_floor = variance_floor
        self._epoch_totals: tuple[Tensor, Tensor] | None = None  # moments, log-likelihood

    @property
    def mixture(self) -> Mixture:
        """The current mixture, which shares its tensors with this module."""
        return Mixture(self.weights, self.means, self.variances)

    def configure_optimizers(self) -> None:
        """EM uses no optimiser."""

    def training_step(self, frames: Tensor) -> None:
        """Run the E-step on (frames, dims) `frames`, and add the result to the epoch's totals."""
        moments, log_likelihood = compute_moments(self.mixture, frames)
        if self._epoch_totals is not None:
            moments, log_likelihood = moments + self._epoch_totals[0], log_likelihood + self._epoch_totals[1]
        self._epoch_totals = moments, log_likelihood

    def on_train_epoch_end(self) -> None:
        """Run the M-step on the epoch's totals."""
        if self._epoch_totals is None:
            return
        (moments, log_likelihood), self._epoch_totals = self._epoch_totals, None
        self.log_likelihood.copy_(log_likelihood / moments[:, 0].sum())
        self.log("log_likelihood", self.log_likelihood.float())
        for buffer, estimate in zip(
            self.mixture, estimate_mixture(moments, self.variance_floor), strict=True
        ):
            buffer.copy_(estimate)


def train_mixture(
    frames: Tensor,
    em_options: EmOptions,
    *,
    seed: int,
    output_directory: Path,
    name: str,
    device: torch.device,
) -> tuple[Mixture, float]:
    """Return a mixture for (frames, dims) `frames`, and their mean log-likelihood before the last iteration.

    `seed` determines the k-means++ initialisation. `output_directory`, `name` and `device` are passed to
    `fit_module`.
    """
    component_count = em_options.components
    if len(frames) < _MIN_FRAMES_PER_COMPONENT * component_count:
        raise UserError(
            f"{name}: {len(frames)} frames of speech are too few for {component_count} components"
        )
    module = EmModule(_initialise_mixture(frames, em_options, seed), em_options.variance_floor)
    fit_module(
        module,
        frames.split(get_max_batch_elements(device) // component_count // 2),
        output_directory=output_directory,
        name=name,
        inputs=(em_options, seed, compute_checksum({"frames": frames})),
        epoch_count=em_options.iterations,
        device=device,
    )
    return module.cpu().mixture, float(module.log_likelihood)


def _initialise_mixture(frames: Tensor, em_options: EmOptions, seed: int) -> Mixture:
    """Return a mixture with uniform weights, k-means++ means and the variance of a sample of `frames`."""
    component_count = em_options.components
    permutation = torch.randperm(len(frames), generator=torch.Generator().manual_seed(seed))
    sample_indices = permutation[: _INITIALISATION_FRAMES_PER_COMPONENT * component_count]
    centres, _ = kmeans_plusplus(frames[sample_indices].numpy(), component_count, random_state=seed)
    means = torch.from_numpy(centres)
    variances = frames[sample_indices].var(0).clamp_min(em_options.variance_floor).expand_as(means)
    return Mixture(torch.full((component_count,), 1 / component_count), means, variances)
