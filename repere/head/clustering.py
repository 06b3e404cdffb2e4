"""Agglomerative clustering of face tracks by their embeddings and their clothes."""

from collections.abc import Iterable, Sequence

import numpy as np
from pyannote.core import Annotation

from avcore.models.clustering import cluster_agglomerative
from repere.core.analysis import build_timeline, find_overlaps
from repere.head.appearance.clothes import BIN_COUNT, embed_clothes
from repere.head.base import TimedTrack

_MAX_SAME_PERSON_OVERLAP_SECONDS = 0.5
_CONCLUSIVE_DISTANCE_RATIO = 0.8  # to `max_distance`; closer faces are one person in any clothes
_NEUTRAL_CLOTHES_SIMILARITY = 0.63
_CLOTHES_WEIGHT = 0.5  # squared embedding distance per unit of clothes similarity
_MAX_UNDISCOUNTED_VARIANCE = 0.04  # More is mostly due to pose, and counts half when clothes are compared.


def cluster_tracks(tracks: Sequence[TimedTrack], max_distance: float) -> Annotation:
    """Return the timeline of `tracks`, clustered by average linkage up to the RMS distance `max_distance`.

    Similar clothes shorten the distance, and different clothes lengthen it unless the faces are very close.
    Tracks that are on screen at the same time are never merged.
    """
    if not tracks:
        return Annotation()
    spans = [span for span, _ in tracks]
    embeddings = np.stack([track.embedding for _, track in tracks])
    variances = np.array([track.variance for _, track in tracks])
    cannot_link = [
        (first_index, second_index)
        for first_index, second_index, overlap in find_overlaps(spans, spans)
        if first_index != second_index and overlap.duration > _MAX_SAME_PERSON_OVERLAP_SECONDS
    ]
    has_clothes = any(track.appearance is not None for _, track in tracks)
    face_distance = max_distance * (_CONCLUSIVE_DISTANCE_RATIO if has_clothes else 1)
    cluster_indices = cluster_agglomerative(
        embeddings, variances, np.ones(len(tracks)), face_distance**2, cannot_link
    )
    if has_clothes:
        cluster_indices = _merge_by_clothes(tracks, cluster_indices, max_distance, cannot_link)
    return build_head_timeline(tracks, cluster_indices)


def build_head_timeline(tracks: Sequence[TimedTrack], cluster_indices: Iterable[int]) -> Annotation:
    """Return a timeline labelled `head#n` by `cluster_indices`, whose track names are indices in `tracks`."""
    return build_timeline(
        (span, f"head#{index + 1}") for (span, _), index in zip(tracks, cluster_indices, strict=True)
    )


def _merge_by_clothes(
    tracks: Sequence[TimedTrack],
    cluster_indices: np.ndarray,
    max_distance: float,
    cannot_link: Sequence[tuple[int, int]],
) -> np.ndarray:
    """Continue average linkage from `cluster_indices`, and return the new cluster index of each of `tracks`.

    The squared distance of two tracks with clothes falls by `_CLOTHES_WEIGHT` times the excess of their
    similarity over `_NEUTRAL_CLOTHES_SIMILARITY`. That term is a dot product of extra dimensions, so no
    distance matrix is needed.
    """
    embeddings = np.stack([track.embedding for _, track in tracks])
    clothes = embed_clothes(
        np.stack(
            [np.zeros(BIN_COUNT) if track.appearance is None else track.appearance for _, track in tracks]
        )
    )
    points = np.hstack([embeddings, clothes, clothes.any(axis=1, keepdims=True)])
    dimension_weights = np.repeat(
        [1, _CLOTHES_WEIGHT / 2, -_CLOTHES_WEIGHT * _NEUTRAL_CLOTHES_SIMILARITY / 2],
        [embeddings.shape[1], BIN_COUNT, 1],
    )
    variances = np.array([track.variance for _, track in tracks])
    variances = np.minimum(variances, (variances + _MAX_UNDISCOUNTED_VARIANCE) / 2)
    # The second moments omit the extra dimensions, which leaves only their dot product in a distance.
    second_moments = np.square(embeddings).sum(axis=1) + variances

    track_counts = np.bincount(cluster_indices)
    means = np.zeros((len(track_counts), points.shape[1]))
    np.add.at(means, cluster_indices, points / track_counts[cluster_indices, None])
    mean_moments = np.bincount(cluster_indices, second_moments) / track_counts
    merged_indices = cluster_agglomerative(
        means,
        mean_moments - np.square(means) @ dimension_weights,
        track_counts,
        max_distance**2,
        [(int(cluster_indices[first]), int(cluster_indices[second])) for first, second in cannot_link],
        dimension_weights,
    )
    return merged_indices[cluster_indices]
