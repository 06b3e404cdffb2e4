"""The division of speech into short single-speaker segments, which are the units of clustering."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from avcore.dsp.runs import find_runs
from repere.speaker.embedding.segmentation import (
    TAPER,
    WINDOW_FRAMES,
    WINDOW_HOP_FRAMES,
    Segmentation,
)

MIN_SEGMENT_FRAMES = 25
_MAX_SEGMENT_FRAMES = 200  # Segmentation misses changes between similar voices, which embeddings then find.
_ENERGY_SMOOTHING_FRAMES = 9
_PRIOR_WEIGHT = 0.01  # of a continuity of one half, for neighbours that share no window


def find_segments(segmentation: Segmentation) -> np.ndarray:
    """Return the frame ranges, (segments, 2), in which `segmentation` has one speaker and no change."""
    change_frames = _find_speaker_changes(segmentation)
    energy = uniform_filter1d(np.square(segmentation.loudness), _ENERGY_SMOOTHING_FRAMES)
    frame_ranges = []
    for run_start, run_end in find_runs(segmentation.speaker_counts == 1).tolist():
        inner_changes = change_frames[slice(*np.searchsorted(change_frames, [run_start + 1, run_end]))]
        for start, end in pairwise([run_start, *inner_changes.tolist(), run_end]):
            if end - start >= MIN_SEGMENT_FRAMES:
                frame_ranges += _split_at_energy_minima(start, end, energy)
    return np.array(frame_ranges, int).reshape(-1, 2)


def estimate_continuity(segmentation: Segmentation, frame_ranges: np.ndarray) -> np.ndarray:
    """Return the probability that each of `frame_ranges` has the local speaker of the one before it."""
    sums, weights = np.full(len(frame_ranges), _PRIOR_WEIGHT / 2), np.full(len(frame_ranges), _PRIOR_WEIGHT)
    for offset, rows, activity in segmentation.iter_windows(frame_ranges):
        posteriors = activity / activity.sum(axis=1, keepdims=True).clip(1e-6)
        boundaries = (frame_ranges[rows[:-1], 1] + frame_ranges[rows[1:], 0]) // 2 - offset
        sums[rows[1:]] += TAPER[boundaries] * (posteriors[1:] * posteriors[:-1]).sum(axis=1)
        weights[rows[1:]] += TAPER[boundaries]
    return sums / weights


def _find_speaker_changes(segmentation: Segmentation) -> np.ndarray:
    """Return the frames at which the most active local speaker changes in the window centred nearest."""
    margin, last_index = (WINDOW_FRAMES - WINDOW_HOP_FRAMES) // 2, len(segmentation.activity) - 1
    change_frames = [np.zeros(0, int)]
    for index, activity in enumerate(segmentation.activity):
        frames = np.flatnonzero(np.diff(activity.argmax(axis=1))) + 1
        is_nearest = ((frames >= margin) | (index == 0)) & (
            (frames < WINDOW_FRAMES - margin) | (index == last_index)
        )
        change_frames.append(frames[is_nearest] + index * WINDOW_HOP_FRAMES)
    return np.concatenate(change_frames)


def _split_at_energy_minima(start: int, end: int, energy: np.ndarray) -> list[tuple[int, int]]:
    segment_count = -(-(end - start) // _MAX_SEGMENT_FRAMES)
    radius = (end - start) // segment_count // 4
    boundaries = [
        frame - radius + int(energy[frame - radius : frame + radius].argmin())
        for frame in np.linspace(start, end, segment_count + 1).astype(int)[1:-1].tolist()
    ]
    return list(pairwise([start, *boundaries, end]))
