"""The speakers of the speech that has no embedding: overlaps, and fragments too short to embed."""

from collections import Counter
from itertools import pairwise

import numpy as np

from avcore.dsp.runs import find_runs
from repere.speaker.embedding.segmentation import TAPER, WINDOW_FRAMES, Segmentation

_MAX_FRAGMENT_FRAMES = 100
_PRIOR_FRAMES = 10  # A local speaker with little speech of its own identifies no cluster.
_MIN_ACTIVITY = 0.02
_MAX_NEIGHBOUR_GAP_FRAMES = 50
_MAX_UNKNOWN_SPEAKER_GAP_FRAMES = 3000
_MIN_UNKNOWN_SPEAKER_FRAMES = 50


def label_remaining_speech(
    segmentation: Segmentation, frame_ranges: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return rows of (start frame, end frame, label) for the speech outside the segments `frame_ranges`.

    In each window, a local speaker stands for the `labels` of the segments in which it is active. One that
    only speaks in overlap is taken for a speaker of the adjacent speech, or else gets a new label.
    """
    fragments = _find_fragments(segmentation.speaker_counts, frame_ranges)
    activity_by_label = _accumulate_activity(segmentation, frame_ranges, labels, fragments)
    starts, ends = np.ascontiguousarray(frame_ranges.T)
    rows, unknown_label, unknown_end = [], int(labels.max(initial=-1)), -_MAX_UNKNOWN_SPEAKER_GAP_FRAMES - 1
    for (start, end), activities in zip(fragments.tolist(), activity_by_label, strict=True):
        nearby = slice(
            np.searchsorted(ends, start - _MAX_NEIGHBOUR_GAP_FRAMES),
            np.searchsorted(starts, end + _MAX_NEIGHBOUR_GAP_FRAMES),
        )
        gaps = np.maximum(starts[nearby] - end, start - ends[nearby])
        active_labels = [label for label, activity in activities.most_common() if activity > _MIN_ACTIVITY]
        speaker_count = segmentation.speaker_counts[start]
        speakers = list(dict.fromkeys([*active_labels, *labels[nearby][gaps.argsort()].tolist()]))[
            :speaker_count
        ]
        if len(speakers) < speaker_count and end - start >= _MIN_UNKNOWN_SPEAKER_FRAMES:
            unknown_label += start - unknown_end > _MAX_UNKNOWN_SPEAKER_GAP_FRAMES
            speakers, unknown_end = [*speakers, unknown_label], end
        rows += [(start, end, label) for label in speakers]
    return np.array(rows, int).reshape(-1, 3)


def _find_fragments(speaker_counts: np.ndarray, frame_ranges: np.ndarray) -> np.ndarray:
    """Return short frame ranges, in time order, that tile the speech outside `frame_ranges`."""
    remaining_counts = speaker_counts.copy()
    for start, end in frame_ranges.tolist():
        remaining_counts[start:end] = 0
    fragments = [
        fragment
        for speaker_count in (1, 2)
        for start, end in find_runs(remaining_counts == speaker_count).tolist()
        for fragment in pairwise(
            np.linspace(start, end, 2 + (end - start) // _MAX_FRAGMENT_FRAMES).astype(int)
        )
    ]
    return np.array(sorted(fragments), int).reshape(-1, 2)


def _accumulate_activity(
    segmentation: Segmentation, frame_ranges: np.ndarray, labels: np.ndarray, fragments: np.ndarray
) -> list[Counter[int]]:
    """Return each label's activity in each of `fragments`, summed over the windows."""
    label_shares = {}
    for offset, rows, activity in segmentation.iter_windows(frame_ranges):
        window_labels, label_indices = np.unique(labels[rows], return_inverse=True)
        frame_counts = np.zeros((len(window_labels), activity.shape[1]))  # by label and local speaker
        np.add.at(frame_counts, label_indices, activity * np.diff(frame_ranges[rows]))
        label_shares[offset] = (
            window_labels.tolist(),
            frame_counts / (frame_counts.sum(axis=0) + _PRIOR_FRAMES),
        )
    activity_by_label: list[Counter[int]] = [Counter() for _ in fragments]
    for offset, rows, activity in segmentation.iter_windows(fragments):
        if offset in label_shares:
            label_list, shares = label_shares[offset]
            weights = TAPER[(fragments[rows].sum(axis=1) // 2 - offset).clip(0, WINDOW_FRAMES - 1)]
            for row, label_activity in zip(rows, weights[:, None] * activity @ shares.T, strict=True):
                activity_by_label[row].update(dict(zip(label_list, label_activity.tolist(), strict=True)))
    return activity_by_label
