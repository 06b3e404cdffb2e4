"""Speaker changes that diarization missed, found where the video suggests one and the voice agrees."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import Analysis, VoiceSegments, normalize_rows
from repere.core.identity import Turn, get_turns
from repere.core.names import is_ocr_variant
from repere.core.thresholds import VoiceThresholds

_MAX_CUT_OFFSET_SECONDS = 0.7  # between a shot cut and the change of voice
_MAX_CAPTION_DELAY_SECONDS = 4.0  # from the start of a speaker's turn to their caption
_MIN_SIDE_SECONDS = 3.0  # of speech on each side of a change
_CONTEXT_SEGMENT_COUNT = 6  # on each side of a change
_TWO_NAMES_DISTANCE_FRACTION = 0.8  # of `cut_distance`, between the captions of two different names


def split_turns_at_video_cues(analysis: Analysis) -> list[Turn]:
    """Return the turns of `analysis`, split where a shot cut or a new caption meets a change of voice.

    Of the two sides, the one that is further from its cluster joins the nearest other cluster, if that is
    within the clustering threshold, and otherwise forms its own.
    """
    turns = get_turns(analysis)
    turn_segments = [analysis.voice_segments.get(name) for _, name in analysis.speaker.itertracks()]
    if not any(turn_segments):
        return turns
    thresholds = analysis.voice_thresholds
    cue_spans, cue_distances = _list_cues(analysis)
    cluster_means = _compute_cluster_means(turns, turn_segments, thresholds)
    new_clusters = (f"split#{number}" for number in count(1))
    split_turns = []
    for turn, segments in zip(turns, turn_segments, strict=True):
        indices = sorted(_find_changes(segments, cue_spans, cue_distances, thresholds)) if segments else []
        if not (segments and indices):
            split_turns.append(turn)
            continue
        pieces = [segments[start:end] for start, end in pairwise([0, *indices, len(segments)])]
        times = [
            turn.span.start,
            *(_get_boundary_times(segments)[np.subtract(indices, 1)].tolist()),
            turn.span.end,
        ]
        means = np.stack([_compute_mean(piece, thresholds) for piece in pieces])
        main_mean = means[(normalize_rows(means) @ cluster_means[turn.cluster]).argmax()]
        for piece, mean, (start, end) in zip(pieces, means, pairwise(times), strict=True):
            cluster = turn.cluster
            if (
                mean @ main_mean < 1 - _TWO_NAMES_DISTANCE_FRACTION * thresholds.cut_distance
                and not np.array_equal(mean, main_mean)
            ):
                similarities = {
                    name: other @ mean for name, other in cluster_means.items() if name != cluster
                }
                cluster = max(similarities, key=similarities.__getitem__, default="")
                if not cluster or similarities[cluster] < 1 - thresholds.cluster_distance:
                    cluster_means[cluster := next(new_clusters)] = mean
            split_turns.append(Turn.from_segments(Segment(start, end), cluster, piece))
    return sorted(split_turns, key=lambda turn: turn.span)


def _list_cues(analysis: Analysis) -> tuple[np.ndarray, np.ndarray]:
    """Return the spans, (cues, 2), in which the video suggests a change, and the distance that each needs."""
    cut_distance = analysis.voice_thresholds.cut_distance
    cues = [
        (time - _MAX_CUT_OFFSET_SECONDS, time + _MAX_CUT_OFFSET_SECONDS, cut_distance)
        for time in analysis.cut_times
    ]
    captions = sorted(analysis.captions, key=lambda caption: caption.span)
    for caption in captions:
        cues.append((caption.span.start - _MAX_CAPTION_DELAY_SECONDS, caption.span.start, cut_distance))
    for previous, caption in pairwise(captions):
        if not is_ocr_variant(previous.names[0], caption.names[0]):
            start = max(previous.span.middle, caption.span.start - _MAX_CAPTION_DELAY_SECONDS)
            end = caption.span.start + _MAX_CUT_OFFSET_SECONDS
            cues.append((start, end, _TWO_NAMES_DISTANCE_FRACTION * cut_distance))
    table = np.array(cues).reshape(-1, 3)
    return table[:, :2], table[:, 2]


def _find_changes(
    segments: VoiceSegments, cue_spans: np.ndarray, cue_distances: np.ndarray, thresholds: VoiceThresholds
) -> Iterator[int]:
    """Yield each index in `segments` at which a new voice starts, the most distinct first."""
    is_in_turn = (cue_spans[:, 1] > segments.times[0, 0]) & (cue_spans[:, 0] < segments.times[-1, 1])
    cue_spans, cue_distances = cue_spans[is_in_turn], cue_distances[is_in_turn]
    elapsed_seconds = np.append(0, segments.durations.cumsum())
    margins = {}
    for index in range(1, len(segments)):
        is_cued = (cue_spans[:, 0] <= segments.times[index, 0]) & (
            cue_spans[:, 1] >= segments.times[index - 1, 1]
        )
        if is_cued.any():
            before = _compute_mean(segments[max(0, index - _CONTEXT_SEGMENT_COUNT) : index], thresholds)
            after = _compute_mean(segments[index : index + _CONTEXT_SEGMENT_COUNT], thresholds)
            margins[index] = 1 - before @ after - cue_distances[is_cued].min()
    boundaries = [0, len(segments)]
    for index in sorted(margins, key=margins.__getitem__, reverse=True):
        if (
            margins[index] > 0
            and abs(elapsed_seconds[boundaries] - elapsed_seconds[index]).min() >= _MIN_SIDE_SECONDS
        ):
            boundaries.append(index)
            yield index


def _get_boundary_times(segments: VoiceSegments) -> np.ndarray:
    return (segments.times[:-1, 1] + segments.times[1:, 0]) / 2


def _compute_mean(segments: VoiceSegments, thresholds: VoiceThresholds) -> np.ndarray:
    return np.average(segments.compensate_durations(thresholds.noise_seconds), 0, segments.durations)


def _compute_cluster_means(
    turns: Sequence[Turn], turn_segments: Sequence[VoiceSegments | None], thresholds: VoiceThresholds
) -> dict[str, np.ndarray]:
    sums: dict[str, np.ndarray] = {}
    seconds: dict[str, float] = {}
    for turn, segments in zip(turns, turn_segments, strict=True):
        if segments:
            duration = segments.durations.sum()
            sums[turn.cluster] = sums.get(turn.cluster, 0) + duration * _compute_mean(segments, thresholds)
            seconds[turn.cluster] = seconds.get(turn.cluster, 0) + duration
    return {cluster: sums[cluster] / seconds[cluster] for cluster in sums}
