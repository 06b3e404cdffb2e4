"""The speaker check, the phrase check, and a log-likelihood ratio that is high only if both pass."""

import math
from collections.abc import Mapping
from typing import Final, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ebd.common import reasons
from ebd.common.frontend import FEATURE_DIM, FrameBatch
from ebd.common.viterbi import decode_viterbi, get_frame_states, make_uniform_boundaries
from ebd.two_checks.extractor import (
    EMBEDDING_SIZES,
    FeatureExtractor,
    Quality,
    UtteranceFeatures,
    flatten_features,
    is_quiet,
    unflatten_features,
)

SYSTEM_NAME = "checks"
STATE_COUNT = 40
COHORT_SIZE = 400
# The inputs of the two linear checks: the columns of `compute_measures` and the rows of `check_weights`.
MEASURE_NAMES = ("speaker", "phrase", "noise", "narrowband", "log_utterance_count", "bias", "length_ratio")
_STORED_SHAPES = {  # of the tensors of `pack_templates`
    "states": [STATE_COUNT, FEATURE_DIM],
    "speech": [STATE_COUNT],
    "voice": [sum(EMBEDDING_SIZES)],
    "norms": [2, len(EMBEDDING_SIZES)],
    "facts": [4],
}


class SpeakerTemplates(NamedTuple):
    """Speakers' templates of their voice and phrase; a `SpeakerModel`."""

    state_vectors: Tensor  # (..., STATE_COUNT, FEATURE_DIM) the phrase, as a sequence of unit vectors
    speech_fractions: Tensor  # (..., STATE_COUNT) the fraction of each state's frames that is speech
    embedding: Tensor  # (..., sum(EMBEDDING_SIZES))
    as_norm_mean: Tensor  # (..., 3) of the top cohort scores, for each subvector of the embedding
    as_norm_std: Tensor  # (..., 3)
    noise: Tensor  # (...,) the maximum `Quality.noise` of the enrolment utterances
    narrowband: Tensor  # (...,) their maximum `Quality.narrowband`
    mean_frame_count: Tensor  # (...,)
    utterance_count: Tensor  # (...,)

    @property
    def system_name(self) -> str:
        return SYSTEM_NAME

    @property
    def state_count(self) -> int:
        return self.speech_fractions.shape[-1]

    @property
    def sync_point_count(self) -> int:
        return 0

    @property
    def dimensions(self) -> tuple[int, int]:
        return 0, 0

    @staticmethod
    def get_stored_shapes(dimensions: tuple[int, int]) -> dict[str, list[int]]:
        return _STORED_SHAPES

    def to_tensors(self) -> dict[str, Tensor]:
        return dict(zip(_STORED_SHAPES, pack_templates(self), strict=True))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> SpeakerTemplates:
        return unpack_templates([tensors[key] for key in _STORED_SHAPES])


def pack_templates(templates: SpeakerTemplates) -> list[Tensor]:
    """Return the tensors of `templates` in their stored layout."""
    scalars = [templates.noise, templates.narrowband, templates.mean_frame_count, templates.utterance_count]
    return [
        templates.state_vectors,
        templates.speech_fractions,
        templates.embedding,
        torch.stack([templates.as_norm_mean, templates.as_norm_std], -2),
        torch.stack(scalars, -1),
    ]


def unpack_templates(stored: list[Tensor]) -> SpeakerTemplates:
    """Return the templates that `pack_templates` converted to `stored`."""
    state_vectors, speech_fractions, embedding, as_norm_stats, scalars = stored
    as_norm_mean, as_norm_std = as_norm_stats.unbind(-2)
    noise, narrowband, mean_frame_count, utterance_count = scalars.unbind(-1)
    return SpeakerTemplates(
        state_vectors,
        speech_fractions,
        embedding,
        as_norm_mean,
        as_norm_std,
        noise,
        narrowband,
        mean_frame_count,
        utterance_count,
    )


class TwoCheckScorer(nn.Module):
    """Enrols templates from `UtteranceFeatures` and scores utterances against them."""

    state_count: Final[int] = STATE_COUNT
    as_norm_top_count: Final[int] = 50
    length_ratio_index: Final[int] = MEASURE_NAMES.index("length_ratio")
    min_length_ratio: Final[float] = 0.53  # of a test to its enrolment; a shorter test is a partial phrase
    max_partial_phrase_score: Final[float] = -10.0
    min_score: Final[float] = reasons.REJECTION_SCORE + 1
    speaker_llr_soft_floor: Final[float] = -2.5
    # Enrolment utterances are inconsistent if a check's log-likelihood ratio between two of them is lower.
    min_enrolment_speaker_llr: Final[float] = -6.0
    min_enrolment_phrase_llr: Final[float] = -5.0

    def __init__(self) -> None:
        super().__init__()
        self.extractor, self.embedding_sizes = FeatureExtractor(), EMBEDDING_SIZES
        self.cohort = nn.Buffer(torch.zeros(COHORT_SIZE, sum(EMBEDDING_SIZES), dtype=torch.int8))
        self.cohort_norms = nn.Buffer(torch.ones(len(EMBEDDING_SIZES), COHORT_SIZE))  # L2, of each subvector
        # Emphasises the differences between phones over those between repetitions of a phone.
        self.lda_projection = nn.Buffer(torch.eye(FEATURE_DIM))
        self.check_weights = nn.Buffer(torch.zeros(len(MEASURE_NAMES), 2))  # columns: speaker, phrase

    def compute_as_norm_stats(self, embedding: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mean and standard deviation (count, 3) of the top cohort scores of each `embedding`.

        The top-scoring cohort members tend to have the same channel type as the embedding.
        """
        cohort = self.cohort.split(self.embedding_sizes, -1)
        subvectors = embedding.split(self.embedding_sizes, -1)
        products = [subvectors[index] @ cohort[index].float().t() for index in range(len(subvectors))]
        top_scores = (torch.stack(products, 1) / self.cohort_norms).topk(self.as_norm_top_count)[0]
        mean = top_scores.mean(-1)
        return mean, ((top_scores - mean.unsqueeze(-1)).square().mean(-1) + 1e-8).sqrt()

    def enrol(self, features: UtteranceFeatures, extra_embedding: Tensor) -> SpeakerTemplates:
        """Return the templates of `features` (models, utterances) of the phrase.

        `extra_embedding` (models, dims) represents each speaker's other speech, and is zero if there is none.
        """
        frames = self._project_frames(features.frames)
        initial_means = _average_states(frames, make_uniform_boundaries(frames.lengths, self.state_count))[0]
        # The first utterance defines the states, and all utterances are aligned with them.
        state_means, speech_fractions, _ = self.align_states(normalize(initial_means[:, :1], dim=-1), frames)
        state_vectors = normalize(normalize(state_means, dim=-1).sum(1), dim=-1)
        subvectors = (features.embedding.sum(1) + extra_embedding).split(self.embedding_sizes, -1)
        embedding = torch.cat([normalize(subvector) for subvector in subvectors], -1)
        as_norm_mean, as_norm_std = self.compute_as_norm_stats(embedding)
        frame_counts = frames.lengths.float()
        return SpeakerTemplates(
            state_vectors,
            speech_fractions.mean(1),
            embedding,
            as_norm_mean,
            as_norm_std,
            features.quality.noise.amax(1),
            features.quality.narrowband.amax(1),
            frame_counts.mean(1),
            torch.ones_like(frame_counts).sum(1),
        )

    def align_states(self, state_vectors: Tensor, frames: FrameBatch) -> tuple[Tensor, Tensor, Tensor]:
        """Align `frames` with `state_vectors` by Viterbi decoding on cosine similarities.

        Returns each state's mean frame and speech fraction, and the mean similarity of the speech frames.
        """
        similarities = state_vectors @ normalize(frames.features, dim=-1).transpose(-1, -2)
        self_loop_probs = torch.ones_like(similarities[..., 0])
        boundaries = decode_viterbi(similarities, self_loop_probs, frames.lengths, None, self.state_count)
        frame_states = get_frame_states(boundaries, similarities.shape[-1])
        path_similarities = similarities.gather(-2, frame_states.unsqueeze(-2))[..., 0, :]
        speech_weights = frames.speech_mask.float()
        mean_similarity = (path_similarities * speech_weights).sum(-1) / speech_weights.sum(-1).clamp_min(1.0)
        state_means, speech_fractions = _average_states(frames, boundaries)
        return state_means, speech_fractions, mean_similarity

    def compute_measures(self, templates: SpeakerTemplates, features: UtteranceFeatures) -> Tensor:
        """Compare `features` (utterances,) with `templates` (utterances, models).

        Returns (utterances, models, measures), in the order of `MEASURE_NAMES`.
        """
        log_utterance_count = templates.utterance_count.clamp_max(4.0).log()
        measures = [
            self._compute_speaker_similarity(templates, features.embedding),
            self._compute_phrase_similarity(templates, features.frames),
            # Two recordings with the same degradation are similar regardless of the speaker.
            torch.minimum(templates.noise, features.quality.noise[:, None]),
            torch.minimum(templates.narrowband, features.quality.narrowband[:, None]),
            log_utterance_count,
            torch.ones_like(log_utterance_count),
            features.frames.lengths[:, None] / templates.mean_frame_count,
        ]
        return torch.stack(measures, -1)

    def score_measures(self, measures: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log-likelihood ratio (LLR) of `measures` against either impostor type, and a reason.

        The reason code is non-zero, and applies if the score is too low: that of the weaker check, or
        `TOO_SHORT` for a partial phrase.
        """
        speaker_llr, phrase_llr = (measures @ self.check_weights).unbind(-1)
        weaker_check = torch.where(phrase_llr < speaker_llr, reasons.WRONG_PHRASE, reasons.WRONG_SPEAKER)
        # Target speaker scores have a heavy lower tail, so the evidence against the speaker saturates.
        soft_floor = torch.full_like(speaker_llr, self.speaker_llr_soft_floor)
        speaker_llr = 0.98 * torch.stack([speaker_llr, soft_floor]).logsumexp(0) + 0.02 * speaker_llr
        scores = math.log(2) - (-torch.stack([speaker_llr, phrase_llr])).logsumexp(0)
        is_partial = measures[..., self.length_ratio_index] < self.min_length_ratio
        scores = torch.where(is_partial, scores.clamp_max(self.max_partial_phrase_score), scores)
        return scores.clamp_min(self.min_score), torch.where(is_partial, reasons.TOO_SHORT, weaker_check)

    def is_consistent(self, features: UtteranceFeatures) -> Tensor:
        """Return whether each row of `features` (models, utterances) is one speaker saying one phrase.

        Each utterance is enrolled alone and tested with the next, cyclically.
        """
        utterance_count = features.embedding.shape[1]
        leaves = flatten_features(features)
        next_indices = (torch.arange(utterance_count, device=features.embedding.device) + 1) % utterance_count
        tests = unflatten_features([leaf.index_select(1, next_indices).flatten(0, 1) for leaf in leaves])
        templates = self.enrol(
            unflatten_features([leaf.flatten(0, 1)[:, None] for leaf in leaves]),
            torch.zeros_like(tests.embedding),
        )
        templates = unpack_templates([tensor[:, None] for tensor in pack_templates(templates)])
        llrs = (self.compute_measures(templates, tests) @ self.check_weights).reshape(-1, utterance_count, 2)
        speaker_llr, phrase_llr = llrs.amin(1).unbind(-1)
        return (speaker_llr > self.min_enrolment_speaker_llr) & (phrase_llr > self.min_enrolment_phrase_llr)

    def _project_frames(self, frames: FrameBatch) -> FrameBatch:
        return FrameBatch(frames.features @ self.lda_projection, frames.speech_mask, frames.lengths)

    def _compute_speaker_similarity(self, templates: SpeakerTemplates, embedding: Tensor) -> Tensor:
        """Return the sum of the three subvectors' cosine similarities after AS-norm."""
        enrolled = templates.embedding.split(self.embedding_sizes, -1)
        tested = embedding.unsqueeze(-1).split(self.embedding_sizes, 1)
        cosines = torch.cat([enrolled[index] @ tested[index] for index in range(len(enrolled))], -1)
        test_mean, test_std = self.compute_as_norm_stats(embedding)
        test_normalized = (cosines - test_mean.unsqueeze(1)) / test_std.unsqueeze(1)
        return (test_normalized + (cosines - templates.as_norm_mean) / templates.as_norm_std).sum(-1)

    def _compute_phrase_similarity(self, templates: SpeakerTemplates, frames: FrameBatch) -> Tensor:
        """Return the sum of a per-frame mean, which detects insertions, and a per-state mean (deletions)."""
        frames = self._project_frames(frames)
        frames = FrameBatch(frames.features[:, None], frames.speech_mask[:, None], frames.lengths[:, None])
        state_means, _, frame_similarity = self.align_states(templates.state_vectors, frames)
        state_similarities = (normalize(state_means, dim=-1) * templates.state_vectors).sum(-1)
        state_weights = 0.2 + 0.8 * templates.speech_fractions
        return frame_similarity + (state_similarities * state_weights).sum(-1) / state_weights.sum(-1)


def get_low_score_reason_codes(check_reason_codes: Tensor, quality: Quality) -> Tensor:
    """Return the most likely reason code for a low score.

    Poor `quality` makes either check fail, so it has priority over `check_reason_codes`.
    """
    is_clipped, is_inaudible = quality.clipping > 0.5, is_quiet(quality) | (quality.noise > 0.9)
    return torch.where(
        is_clipped, reasons.CLIPPED, torch.where(is_inaudible, reasons.TOO_QUIET, check_reason_codes)
    )


def _average_states(frames: FrameBatch, boundaries: Tensor) -> tuple[Tensor, Tensor]:
    """Return the mean feature vector and the speech fraction of each state of `boundaries`."""
    frame_indices = torch.arange(frames.features.shape[-2], device=boundaries.device)
    is_member = (frame_indices >= boundaries[..., :-1, None]) & (frame_indices < boundaries[..., 1:, None])
    weights = is_member.float()
    weights = weights / weights.sum(-1, keepdim=True).clamp_min(1.0)
    return weights @ frames.features, (weights * frames.speech_mask.unsqueeze(-2)).sum(-1)
