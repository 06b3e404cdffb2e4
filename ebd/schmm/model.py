"""The paper's three layers (II-A to II-C): UBM, speaker GMM, and a semi-continuous HMM of the phrase."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from avcore.models.gmm import (
    Mixture,
    Statistics,
    adapt_means,
    compute_log_densities,
    compute_posteriors,
    compute_statistics,
)
from ebd.common.frontend import FEATURE_DIM, FrameBatch
from ebd.common.options import Paper
from ebd.common.viterbi import decode_viterbi, get_frame_states, make_uniform_boundaries
from ebd.schmm.video_sync import assign_sync_times, compute_entry_weights

SYSTEM_NAME = "paper"
_STORED_KEYS = ("means", "weights", "stay", "sync")  # of the tensors of `pack_models`


class SchmmModels(NamedTuple):
    """Speakers' phrase models; a `SpeakerModel`. The variances and the GMM's weights are the UBM's."""

    means: Tensor  # (..., components, FEATURE_DIM)
    state_weights: Tensor  # (..., states, components)
    self_loop_probs: Tensor  # (..., states)
    sync_times: Tensor  # (..., states) when each state is entered, from video; negative if unconstrained

    @property
    def system_name(self) -> str:
        return SYSTEM_NAME

    @property
    def state_count(self) -> int:
        return self.self_loop_probs.shape[-1]

    @property
    def sync_point_count(self) -> int:
        return int((self.sync_times >= 0).sum())

    @property
    def dimensions(self) -> tuple[int, int]:
        state_count, component_count = self.state_weights.shape
        return state_count, component_count

    @staticmethod
    def get_stored_shapes(dimensions: tuple[int, int]) -> dict[str, list[int]]:
        state_count, component_count = dimensions
        shapes = [component_count, FEATURE_DIM], [state_count, component_count], [state_count], [state_count]
        return dict(zip(_STORED_KEYS, shapes, strict=True))

    def to_tensors(self) -> dict[str, Tensor]:
        return dict(zip(_STORED_KEYS, pack_models(self), strict=True))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> SchmmModels:
        return unpack_models([tensors[key] for key in _STORED_KEYS])


def pack_models(models: SchmmModels) -> list[Tensor]:
    """Return the tensors of `models` in their stored order."""
    return [models.means, models.state_weights, models.self_loop_probs, models.sync_times]


def unpack_models(stored: list[Tensor]) -> SchmmModels:
    """Return the models that `pack_models` converted to `stored`."""
    means, state_weights, self_loop_probs, sync_times = stored
    return SchmmModels(means, state_weights, self_loop_probs, sync_times)


class Schmm(nn.Module):
    """Trains and scores semi-continuous HMMs whose states share the Gaussians adapted from `ubm`."""

    def __init__(self, ubm: Mixture, options: Paper) -> None:
        super().__init__()
        self.weights, self.means, self.variances = (nn.Buffer(field) for field in ubm)
        self.state_count, self.iteration_count = options.states, options.iterations
        self.mean_relevance, self.weight_relevance = options.relevance, options.weight_relevance
        self.adapted_weight_count = min(options.adapted_weights, len(ubm.weights))
        self.gmm_score_weight, self.sync_tolerance = options.gmm_share, options.tolerance

    def get_ubm(self) -> Mixture:
        """Return the UBM, on the module's device."""
        return Mixture(self.weights, self.means, self.variances)

    def compute_statistics(self, frames: FrameBatch) -> Statistics:
        """Return the Baum-Welch statistics of the speech in each utterance of `frames`."""
        return compute_statistics(self.get_ubm(), frames.features, frames.speech_mask)

    def enrol(
        self, frames: FrameBatch, statistics: Statistics, sync_points: Tensor | None = None
    ) -> SchmmModels:
        """Train a batch of models.

        Args:
            frames: (models, utterances) of the phrase.
            statistics: (models,) of all the speech of each speaker.
            sync_points: (models, utterances, points) from video, padded with negative values.
        """
        means = adapt_means(self.get_ubm(), statistics, self.mean_relevance).means
        speaker_gmm = Mixture(self.weights, means.unsqueeze(1), self.variances)
        # (models, utterances, frames, components)
        posteriors = compute_posteriors(speaker_gmm, frames.features)[0]
        boundaries = make_uniform_boundaries(frames.lengths, self.state_count)
        boundaries = self._resegment(frames, posteriors, boundaries, None)
        sync_times = torch.full_like(boundaries[:, 0, 1:], -1.0, dtype=means.dtype)
        if sync_points is not None:
            sync_times = assign_sync_times(sync_points, boundaries)
            entry_weights = compute_entry_weights(
                sync_times.unsqueeze(1), frames.lengths, posteriors.shape[2], self.sync_tolerance
            )
            constrained = self._resegment(frames, posteriors, boundaries, entry_weights)
            boundaries = torch.where((sync_times >= 0).any(-1)[:, None, None], constrained, boundaries)
        state_weights, self_loop_probs = self._estimate_states(frames, posteriors, boundaries)
        return SchmmModels(means, state_weights, self_loop_probs, sync_times)

    def _resegment(
        self, frames: FrameBatch, posteriors: Tensor, boundaries: Tensor, entry_weights: Tensor | None
    ) -> Tensor:
        """Return `boundaries` after Viterbi training, which alternates state adaptation and decoding."""
        # Each component's density divided by the speaker GMM's: a per-frame scale does not change the path.
        densities = (posteriors / self.weights).transpose(-1, -2)
        for _ in range(self.iteration_count):
            state_weights, self_loop_probs = self._estimate_states(frames, posteriors, boundaries)
            emissions = (state_weights.unsqueeze(1) @ densities).log()
            boundaries = decode_viterbi(
                emissions, self_loop_probs.unsqueeze(1), frames.lengths, entry_weights, self.state_count
            )
        return boundaries

    def _estimate_states(
        self, frames: FrameBatch, posteriors: Tensor, boundaries: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return each state's weights, by MAP on its speech frames, and its self-loop probability."""
        state_indices = torch.arange(self.state_count, device=boundaries.device).unsqueeze(-1)
        frame_states = get_frame_states(boundaries, posteriors.shape[2])
        occupancy = (frame_states.unsqueeze(-2) == state_indices) & frames.speech_mask.unsqueeze(-2)
        counts = (occupancy.to(posteriors.dtype) @ posteriors).sum(1)  # (models, states, components)
        is_adapted = counts >= counts.topk(self.adapted_weight_count)[0][..., -1:]
        alpha = is_adapted * counts / (counts + self.weight_relevance)
        weights = alpha * counts / counts.sum(-1, keepdim=True).clamp_min(1e-6) + (1 - alpha) * self.weights
        durations = (boundaries[..., 1:] - boundaries[..., :-1]).to(weights.dtype).mean(1)
        # The floor lets a state that covered one frame in training cover more in a test.
        return weights / weights.sum(-1, keepdim=True), (1 - 1 / durations).clamp_min(0.5)

    def score_layers(
        self, models: SchmmModels, frames: FrameBatch, state_count: int = 0
    ) -> tuple[Tensor, Tensor]:
        """Return the GMM and HMM scores of `frames` (utterances,) against `models` (utterances, models).

        Each is the mean log-likelihood ratio to the UBM over the speech frames. `state_count` is passed to
        `decode_viterbi`.
        """
        utterance_count, model_count, component_count, feature_dim = models.means.shape
        frame_count = frames.features.shape[1]
        ubm_log_ratios = compute_log_densities(self.get_ubm(), frames.features)
        ubm_log_ratios = ubm_log_ratios - (ubm_log_ratios + self.weights.log()).logsumexp(-1, keepdim=True)

        # A speaker's log-densities are the UBM's plus an affine function of the frame.
        slopes = (models.means - self.means) / self.variances
        offsets = -0.5 * (slopes * (models.means + self.means)).sum(-1, keepdim=True)
        affine = torch.cat([slopes, offsets], dim=-1)
        affine = affine.reshape(utterance_count, model_count * component_count, feature_dim + 1)
        # Base 2, because exp2 is several times faster than exp.
        log2_e = 1 / math.log(2)
        ratios = affine @ (nn.functional.pad(frames.features, (0, 1), value=1.0) * log2_e).transpose(1, 2)
        ratios = ratios.reshape(utterance_count, model_count, component_count, frame_count)
        ratios = ratios.add_(ubm_log_ratios.transpose(1, 2).contiguous().unsqueeze(1), alpha=log2_e)
        # Clamping keeps the sums finite and avoids denormal numbers, which are slow.
        ratios = ratios.clamp_(-56.0, 56.0).exp2_()

        gmm_weights = self.weights.expand(utterance_count, model_count, 1, component_count)
        log_ratios = (torch.cat([gmm_weights, models.state_weights], dim=-2) @ ratios).log_()
        gmm_log_ratios, emissions = log_ratios[:, :, 0], log_ratios[:, :, 1:]
        lengths = frames.lengths.unsqueeze(-1)
        entry_weights: Tensor | None = None
        if torch.jit.is_tracing() or bool((models.sync_times >= 0).any()):
            entry_weights = compute_entry_weights(
                models.sync_times, lengths, frame_count, self.sync_tolerance
            )
        boundaries = decode_viterbi(emissions, models.self_loop_probs, lengths, entry_weights, state_count)
        frame_states = get_frame_states(boundaries, frame_count)
        hmm_log_ratios = emissions.gather(-2, frame_states.unsqueeze(-2)).squeeze(-2)

        frame_weights = (frames.speech_mask / frames.speech_mask.sum(-1, keepdim=True)).unsqueeze(1)
        return (gmm_log_ratios * frame_weights).sum(-1), (hmm_log_ratios * frame_weights).sum(-1)

    def fuse_scores(self, gmm_scores: Tensor, hmm_scores: Tensor) -> Tensor:
        """Return the weighted sum of `gmm_scores` and `hmm_scores`."""
        return self.gmm_score_weight * gmm_scores + (1 - self.gmm_score_weight) * hmm_scores
