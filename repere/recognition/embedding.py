"""Recognition by comparing voice or face embeddings."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from repere.core.analysis import Sample, compute_mean_voice_embedding, to_builtin_samples
from repere.core.thresholds import BUILTIN_VOICE_MODEL, VOICE_THRESHOLDS, FaceThresholds, VoiceThresholds
from repere.recognition.base import EnrolledSamples, Recogniser, compute_min_by_label, stack_groups

_MAX_FACE_SAMPLE_COUNT = 32  # per person and per probe
_LOOKALIKE_DISTANCE_RATIO = 1.24  # to the match distance; a runner-up closer than this is a lookalike
_LOOKALIKE_PENALTY_SLOPE = 0.5


class VoiceEmbeddingRecogniser(Recogniser):
    """Compares voices in the probe's model, or in the built-in model for people that another one enrolled.

    A score of the built-in model is reported as the similarity with the same log-odds under `thresholds`.
    """

    system, modality = "voice", "speaker"

    def __init__(self, enrolled: EnrolledSamples, thresholds: VoiceThresholds) -> None:
        super().__init__(enrolled)
        self.threshold, self.slope = thresholds.match_similarity, thresholds.match_slope
        sample_groups = list(enrolled.values())
        self._model_voices = _MeanVoices(
            [[sample for sample in group if sample.values.size] for group in sample_groups]
        )
        self._builtin_voices = _MeanVoices(
            [
                to_builtin_samples(sample for sample in group if not sample.values.size)
                for group in sample_groups
            ]
        )

    def exclude_source(self, digest: str) -> Self:
        """Return a recogniser that ignores the samples auto-enrolled from the show `digest`."""
        recogniser = copy(self)
        recogniser._model_voices = self._model_voices.exclude_source(digest)
        recogniser._builtin_voices = self._builtin_voices.exclude_source(digest)
        return recogniser

    def _score_probe(self, probe: Sequence[Sample]) -> np.ndarray:
        builtin = VOICE_THRESHOLDS[BUILTIN_VOICE_MODEL]
        builtin_margins = (
            self._builtin_voices.compute_similarities(to_builtin_samples(probe)) - builtin.match_similarity
        )
        builtin_scores = self.threshold + builtin_margins * builtin.match_slope / self.slope
        return np.maximum(self._model_voices.compute_similarities(probe), builtin_scores)


class _MeanVoices:
    """The duration-weighted mean embedding of each of `sample_groups` that is not empty."""

    def __init__(self, sample_groups: Sequence[Sequence[Sample]]) -> None:
        self._sample_groups = sample_groups
        self._columns = [column for column, samples in enumerate(sample_groups) if samples]
        self._means = np.array(
            [compute_mean_voice_embedding(sample_groups[column]) for column in self._columns]
        )
        self._columns_by_source: dict[str, set[int]] = defaultdict(set)
        for column, samples in enumerate(sample_groups):
            for sample in samples:
                self._columns_by_source[sample.source_digest].add(column)
        # By column: the mean embedding without the excluded source, or None if no sample remains.
        self._overrides: dict[int, np.ndarray | None] = {}

    def exclude_source(self, digest: str) -> Self:
        voices = copy(self)
        voices._overrides = {}
        for column in self._columns_by_source.get(digest, ()) if digest else ():
            samples = [sample for sample in self._sample_groups[column] if sample.source_digest != digest]
            voices._overrides[column] = compute_mean_voice_embedding(samples) if samples else None
        return voices

    def compute_similarities(self, probe: Sequence[Sample]) -> np.ndarray:
        """Return the cosine similarity of `probe` to each group, or -inf where either is empty."""
        similarities = np.full(len(self._sample_groups), -np.inf)
        if probe and self._columns:
            probe_embedding = compute_mean_voice_embedding(probe)
            similarities[self._columns] = self._means @ probe_embedding
            for column, mean in self._overrides.items():
                similarities[column] = -np.inf if mean is None else mean @ probe_embedding
        return similarities


class FaceEmbeddingRecogniser(Recogniser):
    """Scores by the negated expected L2 distance between a probe's view and the person's nearest track.

    The embeddings of some populations are crowded, and a stranger from one is near several people. So a probe
    whose runner-up is also near has all its distances increased.
    """

    system, modality = "face", "head"

    def __init__(self, enrolled: EnrolledSamples, thresholds: FaceThresholds) -> None:
        super().__init__(enrolled)
        self.threshold, self.slope = -thresholds.match_distance, thresholds.match_slope
        sample_groups = [_select_face_samples(samples) for samples in enrolled.values()]
        samples = [sample for group in sample_groups for sample in group]
        embeddings, self._labels = stack_groups(
            [np.concatenate([sample.values for sample in group]) for group in sample_groups]
        )
        variances = np.array([_get_variance(sample) for sample in samples], embeddings.dtype)
        self._source_digests = np.array([sample.source_digest for sample in samples])
        self._embeddings = embeddings.astype(np.float32)  # (samples, dims)
        self._second_moments = np.square(self._embeddings).sum(1) + variances  # expected squared norms

    def exclude_source(self, digest: str) -> Self:
        """Return a recogniser that ignores the samples auto-enrolled from the show `digest`."""
        recogniser = copy(self)
        is_excluded = (self._source_digests == digest) & bool(digest)
        recogniser._second_moments = np.where(is_excluded, np.inf, self._second_moments)
        return recogniser

    def _score_probe(self, probe: Sequence[Sample]) -> np.ndarray:
        samples = sorted(probe, key=lambda sample: -sample.span.duration)[:_MAX_FACE_SAMPLE_COUNT]
        embeddings = np.concatenate([sample.values for sample in samples]).astype(np.float32)
        variances = np.array([_get_variance(sample) for sample in samples], np.float32)
        second_moments = (np.square(embeddings).sum(1) + variances)[:, None]
        squared_distances = second_moments + self._second_moments - 2 * embeddings @ self._embeddings.T
        min_distances = np.sqrt(compute_min_by_label(squared_distances, self._labels).clip(0))
        distances = np.average(min_distances, axis=0, weights=[sample.span.duration for sample in samples])
        return -distances - self._compute_lookalike_penalty(distances)

    def _compute_lookalike_penalty(self, distances: np.ndarray) -> float:
        """Return the distance to add for the second smallest of `distances` (people,).

        It stops growing at the match distance, where the runner-up may be a duplicate of the same person.
        """
        if len(distances) < 2:
            return 0.0
        match_distance = -self.threshold
        runner_up_distance = max(float(np.partition(distances, 1)[1]), match_distance)
        return _LOOKALIKE_PENALTY_SLOPE * max(
            0.0, _LOOKALIKE_DISTANCE_RATIO * match_distance - runner_up_distance
        )


def _get_variance(sample: Sample) -> float:
    return sample.variance or 0.0


def _select_face_samples(samples: Sequence[Sample]) -> list[Sample]:
    """Return the lowest-variance `samples`, round-robin by show so that a long show does not dominate.

    Samples that a user enrolled have no source show, and come first.
    """
    sample_counts: Counter[str] = Counter()
    ranked_samples = []
    for sample in sorted(samples, key=_get_variance):
        sample_counts[sample.source_digest] += 1
        ranked_samples.append((sample_counts[sample.source_digest] if sample.source_digest else 0, sample))
    ranked_samples.sort(key=lambda ranked_sample: ranked_sample[0])
    return [sample for _, sample in ranked_samples[:_MAX_FACE_SAMPLE_COUNT]]
