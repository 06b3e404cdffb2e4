"""Enrolment and measurement of any number of the default system's templates, in batches."""

from collections.abc import Sequence

import torch
from torch import Tensor

from avcore.progress import Progress, ignore_progress
from ebd.common.batching import EnrolmentSpec, enrol_in_batches, get_max_batch_frames, score_in_batches
from ebd.two_checks.extractor import flatten_features, unflatten_features
from ebd.two_checks.scorer import MEASURE_NAMES, SpeakerTemplates, TwoCheckScorer
from ebd.two_checks.utterances import TwoCheckUtterance, pad_features


def enrol_templates(
    scorer: TwoCheckScorer, utterances: Sequence[TwoCheckUtterance], specs: Sequence[EnrolmentSpec]
) -> tuple[SpeakerTemplates, Tensor]:
    """Return a template for each of `specs`, in order, and whether its `utterances` are consistent."""
    device = scorer.check_weights.device

    def enrol_batch(
        batch_specs: list[EnrolmentSpec], batch: list[TwoCheckUtterance], shape: tuple[int, int]
    ) -> list[Tensor]:
        model_count, utterance_count = shape
        leaves = flatten_features(pad_features(batch, device))
        features = unflatten_features([leaf.unflatten(0, shape) for leaf in leaves])
        extra_embedding = torch.zeros_like(features.embedding[:, 0])
        for row_index, spec in enumerate(batch_specs):
            if spec.extra_indices:
                embeddings = torch.stack([utterances[index].embedding for index in spec.extra_indices])
                # The total weight of the extra speech is at most that of one phrase utterance.
                extra_embedding[row_index] = embeddings.to(device).sum(0) / max(2, len(embeddings))
        if utterance_count > 1:
            is_consistent = scorer.is_consistent(features)
        else:
            is_consistent = torch.ones(model_count, dtype=torch.bool, device=device)
        return [*scorer.enrol(features, extra_embedding), is_consistent]

    *fields, is_consistent = enrol_in_batches(enrol_batch, utterances, specs, get_max_batch_frames(device))
    return SpeakerTemplates(*fields), is_consistent


def measure_trials(
    scorer: TwoCheckScorer,
    templates: SpeakerTemplates,
    utterances: Sequence[TwoCheckUtterance],
    trials: Tensor,
    progress: Progress = ignore_progress,
) -> Tensor:
    """Return the measures (trials, measures) of each (template index, utterance index) row of `trials`."""

    def measure_batch(template_fields: list[Tensor], batch: list[TwoCheckUtterance]) -> Tensor:
        features = pad_features(batch, scorer.check_weights.device)
        return scorer.compute_measures(SpeakerTemplates(*template_fields), features)

    return score_in_batches(measure_batch, len(MEASURE_NAMES), templates, utterances, trials, progress)
