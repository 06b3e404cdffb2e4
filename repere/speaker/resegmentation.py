"""Viterbi resegmentation of short steps of speech, and their grouping into speaker turns.

`frame_ranges` is (steps, 2): the start frame and the exclusive end frame of each step, in time order.
"""

from itertools import pairwise

import numpy as np
from pyannote.core import Annotation, Segment

from avcore.dsp.constants import FRAME_RATE_HZ
from repere.core.analysis import build_timeline

_TURN_PADDING_FRAMES = 15


def find_steps_after_pause(frame_ranges: np.ndarray) -> np.ndarray:
    """Return a mask of the rows of `frame_ranges` that start a speech region."""
    return np.append(True, frame_ranges[1:, 0] > frame_ranges[:-1, 1])


def decode_best_path(scores: np.ndarray, switch_costs: np.ndarray) -> np.ndarray:
    """Return the label of each step on the Viterbi path through `scores` (steps, labels).

    A change of label between steps `i - 1` and `i` costs `switch_costs[i]`, which can be negative.
    """
    path_scores, backpointers = scores[0].astype(float), np.zeros(scores.shape, np.int32)
    labels = np.arange(scores.shape[1])
    for step in range(1, len(scores)):
        # A switch comes from the best label, or into that label from the second best.
        sources = np.full(len(labels), best_label := path_scores.argmax())
        sources[best_label] = np.where(labels == best_label, -np.inf, path_scores).argmax()
        switch_scores = path_scores[sources] - switch_costs[step]
        backpointers[step] = np.where(path_scores >= switch_scores, labels, sources)
        path_scores = np.maximum(path_scores, switch_scores) + scores[step]
    path = np.full(len(scores), path_scores.argmax())
    for step in range(len(scores) - 1, 0, -1):
        path[step - 1] = backpointers[step, path[step]]
    return path


def format_speaker_label(cluster_index: int) -> str:
    """Return the timeline label of the zero-based `cluster_index`."""
    return f"speaker#{cluster_index + 1}"


def build_turns(
    frame_ranges: np.ndarray, labels: np.ndarray, loudness: np.ndarray, max_pause_seconds: float
) -> tuple[Annotation, list[int]]:
    """Return the timeline of speaker turns, and the index of the first step of each turn.

    A turn ends where `labels` changes or where a pause exceeds `max_pause_seconds`. `loudness` has one value
    for each frame of the recording.
    """
    frame_ranges = frame_ranges.copy()
    gap_frames = frame_ranges[1:, 0] - frame_ranges[:-1, 1]
    boundaries = np.flatnonzero((np.diff(labels) != 0) | (gap_frames > max_pause_seconds * FRAME_RATE_HZ)) + 1
    # A speaker change without a pause moves to the quietest frame between the centres of its two steps.
    for step in boundaries[gap_frames[boundaries - 1] == 0]:
        start, end = frame_ranges[step - 1].sum() // 2, frame_ranges[step].sum() // 2
        frame_ranges[step - 1, 1] = frame_ranges[step, 0] = start + loudness[start:end].argmin()
    # The VAD clips the first and last phones of a turn, so both ends are padded into the adjacent silence.
    silence_frames = np.concatenate(
        [frame_ranges[:1, 0], gap_frames // 2, len(loudness) - frame_ranges[-1:, 1]]
    )
    padding_frames = silence_frames.clip(max=_TURN_PADDING_FRAMES)
    frame_ranges += np.stack([-padding_frames[:-1], padding_frames[1:]], axis=1)
    range_seconds = (frame_ranges / FRAME_RATE_HZ).tolist()
    first_steps = [0, *boundaries.tolist()]
    timeline = build_timeline(
        (Segment(range_seconds[start][0], range_seconds[end - 1][1]), format_speaker_label(labels[start]))
        for start, end in pairwise([*first_steps, len(labels)])
    )
    return timeline, first_steps
