"""The speaker of each segment: runs of one voice are clustered, and Viterbi then relabels the segments."""

import numpy as np

from avcore.models.clustering import cluster_agglomerative
from repere.core.analysis import VoiceSegments, normalize_rows
from repere.core.thresholds import VoiceThresholds
from repere.speaker.resegmentation import decode_best_path

_MIN_RUN_CONTINUITY = 0.6
_MAX_RUN_GAP_SECONDS = 1.5
_MAX_RUN_SECONDS = 20.0
_MIN_CHANGE_SECONDS = 0.6  # on both sides of a change that the embeddings alone indicate
_MAX_CANNOT_LINK_CONTINUITY = 0.1
_MIN_SEED_SECONDS = 2.0  # The embedding of a shorter run is too noisy to seed a cluster.
_MIN_NEW_SPEAKER_SECONDS = 0.75
_MIN_SWITCH_COST_FRACTION = -1 / 3  # Where segmentation is sure of a change, switching is rewarded.
_BLOCK_SEGMENT_COUNT = 2048  # bounds the size of each similarity matrix


def label_segments(
    segments: VoiceSegments, continuity: np.ndarray, thresholds: VoiceThresholds
) -> np.ndarray:
    """Return the zero-based speaker index of each of `segments`.

    `continuity` is the probability that each segment has the speaker of the one before it.
    """
    durations = segments.durations.astype(np.float32)
    compensated = segments.compensate_durations(thresholds.noise_seconds)
    run_starts = _find_run_starts(segments, compensated, continuity, thresholds.change_distance)
    run_seconds = np.add.reduceat(durations, run_starts)
    run_means = np.add.reduceat(compensated * durations[:, None], run_starts) / run_seconds[:, None]
    follows_other_speaker = continuity[run_starts] < _MAX_CANNOT_LINK_CONTINUITY

    def compute_centroids(is_selected: np.ndarray, max_distance: float) -> np.ndarray:
        means, seconds = run_means[is_selected], run_seconds[is_selected]
        is_adjacent = np.diff(np.flatnonzero(is_selected), prepend=-2) == 1
        cannot_link = [
            (row - 1, row)
            for row in np.flatnonzero(is_adjacent & follows_other_speaker[is_selected]).tolist()
        ]
        # With these variances, the squared distance is twice the mean cosine distance.
        variances = 1 - np.square(means).sum(axis=1)
        labels = cluster_agglomerative(means, variances, seconds, 2 * max_distance, cannot_link)
        centroids = _average_by_label(means, seconds, labels)
        # Average linkage separates one person's recordings in two acoustic conditions, such as a reporter's
        # voice-over and live report. Clusters that recognition would accept as one person are merged.
        labels = cluster_agglomerative(
            centroids,
            np.zeros(len(centroids)),
            np.bincount(labels, seconds),
            2 * min(max_distance, 1 - thresholds.match_similarity),
            [(labels[first], labels[second]) for first, second in cannot_link],
        )[labels]
        return _average_by_label(means, seconds, labels)

    is_seed = run_seconds >= min(_MIN_SEED_SECONDS, float(run_seconds.max()))
    centroids = compute_centroids(is_seed, thresholds.cluster_distance)
    similarities = np.concatenate(
        [(block @ centroids.T).max(axis=1) for block in _split_blocks(normalize_rows(run_means))]
    )
    is_new_speaker = (
        ~is_seed
        & (run_seconds >= _MIN_NEW_SPEAKER_SECONDS)
        & (1 - similarities > thresholds.new_speaker_distance)
    )
    if is_new_speaker.any():
        centroids = np.concatenate(
            [centroids, compute_centroids(is_new_speaker, thresholds.new_speaker_distance)]
        )
    cost_fractions = _MIN_SWITCH_COST_FRACTION + (1 - _MIN_SWITCH_COST_FRACTION) * continuity
    labels = [
        _decode_block(weighted_embeddings @ centroids.T, thresholds.switch_cost * fractions)
        for weighted_embeddings, fractions in zip(
            _split_blocks(segments.embeddings * durations[:, None]),
            _split_blocks(cost_fractions),
            strict=True,
        )
    ]
    return np.unique(np.concatenate(labels), return_inverse=True)[1]


def _average_by_label(embeddings: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    sums = np.zeros((labels.max() + 1, embeddings.shape[1]), np.float32)
    np.add.at(sums, labels, embeddings * weights[:, None])
    return normalize_rows(sums)


def _find_run_starts(
    segments: VoiceSegments, compensated: np.ndarray, continuity: np.ndarray, change_distance: float
) -> np.ndarray:
    """Return the first index of each run of segments in which neither model indicates a change."""
    gaps = segments.times[1:, 0] - segments.times[:-1, 1]
    may_continue = np.append(False, (continuity[1:] >= _MIN_RUN_CONTINUITY) & (gaps <= _MAX_RUN_GAP_SECONDS))
    run_starts, run_sum, run_seconds = [], np.zeros_like(compensated[0]), 0.0
    for index, (embedding, seconds) in enumerate(zip(compensated, segments.durations.tolist(), strict=True)):
        is_comparable = min(run_seconds, seconds) >= _MIN_CHANGE_SECONDS
        is_other_voice = is_comparable and 1 - run_sum @ embedding / run_seconds > change_distance
        if not may_continue[index] or run_seconds > _MAX_RUN_SECONDS or is_other_voice:
            run_starts.append(index)
            run_sum, run_seconds = np.zeros_like(run_sum), 0.0
        run_sum, run_seconds = run_sum + embedding * seconds, run_seconds + seconds
    return np.array(run_starts)


def _decode_block(scores: np.ndarray, switch_costs: np.ndarray) -> np.ndarray:
    """Return the Viterbi path through `scores`, over the clusters that are the best for some segment."""
    candidates = np.unique(scores.argmax(axis=1))
    return candidates[decode_best_path(scores[:, candidates], switch_costs)]


def _split_blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(_BLOCK_SEGMENT_COUNT, len(rows), _BLOCK_SEGMENT_COUNT))
