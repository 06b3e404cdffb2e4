"""Enrolment and scoring of any number of SCHMM models, in batches."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from avcore.dsp.padding import iter_batch_indices
from avcore.models.device import get_max_batch_elements
from avcore.models.gmm import Statistics
from avcore.progress import Progress, ignore_progress
from ebd.common.batching import EnrolmentSpec, enrol_in_batches, score_in_batches
from ebd.common.frontend import FrameBatch
from ebd.common.utterances import pad_frames
from ebd.schmm.model import Schmm, SchmmModels
from ebd.schmm.utterances import SchmmUtterance


def enrol_models(
    schmm: Schmm, utterances: Sequence[SchmmUtterance], specs: Sequence[EnrolmentSpec]
) -> SchmmModels:
    """Return a model for each of `specs`, in order. No phrase utterance may have a rejection reason."""
    device = schmm.weights.device
    max_batch_frames = get_max_batch_elements(device) // len(schmm.weights)
    used_indices = sorted({index for spec in specs for index in (*spec.phrase_indices, *spec.extra_indices)})
    statistics = _compute_utterance_statistics(schmm, utterances, used_indices, max_batch_frames)

    def enrol_batch(
        batch_specs: list[EnrolmentSpec], batch: list[SchmmUtterance], shape: tuple[int, int]
    ) -> SchmmModels:
        frames = FrameBatch(*(field.unflatten(0, shape) for field in pad_frames(batch, device)))
        speaker_statistics = [
            _sum_statistics([statistics[index] for index in (*spec.phrase_indices, *spec.extra_indices)])
            for spec in batch_specs
        ]
        sync_points = pad_sequence(
            [utterance.sync_points for utterance in batch], batch_first=True, padding_value=-1.0
        )
        return schmm.enrol(
            frames,
            Statistics(*map(torch.stack, zip(*speaker_statistics, strict=True))),
            sync_points.unflatten(0, shape).to(device) if sync_points.numel() else None,
        )

    return SchmmModels(*enrol_in_batches(enrol_batch, utterances, specs, max_batch_frames))


def score_trials(
    schmm: Schmm,
    models: SchmmModels,
    utterances: Sequence[SchmmUtterance],
    trials: Tensor,
    progress: Progress = ignore_progress,
) -> tuple[Tensor, Tensor]:
    """Return the GMM and HMM scores of each (model index, utterance index) row of `trials`.

    No tested utterance may have a rejection reason.
    """

    def score_batch(model_fields: list[Tensor], batch: list[SchmmUtterance]) -> Tensor:
        frames = pad_frames(batch, schmm.weights.device)
        return torch.stack(schmm.score_layers(SchmmModels(*model_fields), frames), dim=-1)

    gmm_scores, hmm_scores = score_in_batches(score_batch, 2, models, utterances, trials, progress).unbind(-1)
    return gmm_scores, hmm_scores


def _compute_utterance_statistics(
    schmm: Schmm, utterances: Sequence[SchmmUtterance], indices: list[int], max_batch_frames: int
) -> dict[int, Statistics]:
    statistics: dict[int, Statistics] = {}
    for batch in iter_batch_indices([utterances[index].frame_count for index in indices], max_batch_frames):
        batch_indices = [indices[index] for index in batch]
        frames = pad_frames([utterances[index] for index in batch_indices], schmm.weights.device)
        counts, sums = schmm.compute_statistics(frames)
        statistics.update(zip(batch_indices, map(Statistics, counts, sums, strict=True), strict=True))
    return statistics


def _sum_statistics(statistics: list[Statistics]) -> Statistics:
    return Statistics(*(torch.stack(field).sum(0) for field in zip(*statistics, strict=True)))
