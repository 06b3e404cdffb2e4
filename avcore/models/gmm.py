"""Gaussian mixtures with diagonal covariances: likelihoods, EM, and MAP adaptation of the means."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from avcore.models.device import get_max_batch_elements


class Mixture(NamedTuple):
    """The parameters of a GMM, or of a batch of GMMs that differ in their means alone."""

    weights: Tensor  # (components,)
    means: Tensor  # (components, dims), or (..., components, dims) for speakers adapted from one UBM
    variances: Tensor  # (components, dims)


class Statistics(NamedTuple):
    """Zeroth- and first-order Baum-Welch statistics. They are additive over utterances."""

    counts: Tensor  # (..., components)
    sums: Tensor  # (..., components, dims)


def compute_log_densities(mixture: Mixture, features: Tensor) -> Tensor:
    """Return the unweighted log-densities, (..., frames, components), of `features`, (..., frames, dims)."""
    precisions = mixture.variances.reciprocal()
    scaled_means = mixture.means * precisions
    constants = (scaled_means * mixture.means + (2 * math.pi * mixture.variances).log()).sum(-1)
    coefficients = torch.cat([scaled_means, -0.5 * precisions.expand_as(scaled_means)], dim=-1)
    powers = torch.cat([features, features.square()], dim=-1)
    return (powers @ coefficients.transpose(-1, -2)).sub_(0.5 * constants.unsqueeze(-2))


def compute_posteriors(mixture: Mixture, features: Tensor) -> tuple[Tensor, Tensor]:
    """Return the posteriors of `features`, (..., frames, components), and each frame's log-likelihood."""
    log_joint = compute_log_densities(mixture, features).add_(mixture.weights.log())
    maxima = log_joint.amax(-1, keepdim=True)
    # Without the floor most posteriors would be denormal numbers, which a CPU multiplies very slowly.
    # exp2 is several times faster than exp.
    unnormalized = log_joint.sub_(maxima).clamp_min_(-40.0).mul_(1 / math.log(2)).exp2_()
    normalizers = unnormalized.sum(-1, keepdim=True)
    return unnormalized.div_(normalizers), (normalizers.log() + maxima).squeeze(-1)


def compute_log_likelihoods(mixture: Mixture, features: Tensor) -> Tensor:
    """Return the total log-likelihood of `features`, (frames, dims), for each speaker of `mixture`.

    `mixture.means` is (speakers, components, dims). Memory use is bounded.
    """
    max_row_count = get_max_batch_elements(features.device) // len(mixture.weights)
    totals = torch.zeros(len(mixture.means), dtype=torch.float64, device=features.device)
    for frames in features.split(max_row_count):
        mean_batches = mixture.means.split(max_row_count // max(1, len(frames)))
        totals += torch.cat(
            [compute_posteriors(mixture._replace(means=means), frames)[1].sum(-1) for means in mean_batches]
        )
    return totals


def compute_statistics(mixture: Mixture, features: Tensor, mask: Tensor) -> Statistics:
    """Return the statistics of the frames of `features` that `mask`, (..., frames), selects."""
    posteriors = compute_posteriors(mixture, features)[0] * mask.unsqueeze(-1)
    return Statistics(posteriors.sum(-2), posteriors.transpose(-1, -2) @ features)


def adapt_means(ubm: Mixture, statistics: Statistics, relevance: float) -> Mixture:
    """MAP-adapt the means of `ubm` to `statistics` (Reynolds et al., 2000); `relevance` is in frames."""
    counts = statistics.counts.unsqueeze(-1)
    means = ubm.means + (statistics.sums - counts * ubm.means) / (counts + relevance)
    return Mixture(ubm.weights, means, ubm.variances)


def compute_moments(mixture: Mixture, features: Tensor) -> tuple[Tensor, Tensor]:
    """Run the E step on `features`, (frames, dims).

    Returns each component's weighted sums of 1, x and x², and the total log-likelihood.
    """
    posteriors, log_likelihoods = compute_posteriors(mixture, features)
    powers = torch.cat([torch.ones_like(features[:, :1]), features, features.square()], dim=-1)
    return (posteriors.T @ powers).double(), log_likelihoods.double().sum()


def estimate_mixture(moments: Tensor, variance_floor: float) -> Mixture:
    """Run the M step on `moments`, summed over all frames. No variance is below `variance_floor`."""
    counts = moments[:, :1] + 1e-10
    means, mean_squares = (moments[:, 1:] / counts).chunk(2, dim=-1)
    variances = (mean_squares - means.square()).clamp_min(variance_floor)
    return Mixture((counts[:, 0] / counts.sum()).float(), means.float(), variances.float())
