"""The selection of the single-speaker segments to transcribe."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

import numpy as np
from pyannote.core import Annotation, Segment
from scipy.ndimage import uniform_filter1d

from avcore.dsp.constants import FRAME_RATE_HZ
from repere.core.analysis import iter_labels

_MIN_SEGMENT_SECONDS = 0.4
_MAX_SEGMENT_SECONDS = 12.0
_MIN_SECONDS_BEFORE_SPLIT = 5
_MIN_SECONDS_AFTER_SPLIT = 3
_MAX_CHANGE_DISTANCE_SECONDS = 5.0
_LOUDNESS_SMOOTHING_FRAMES = 20


def select_segments_near_changes(timeline: Annotation, loudness: np.ndarray) -> list[Segment]:
    """Return the segments within 5 s of either end of each speaker's consecutive turns in `timeline`.

    The turns are split by `split_turns`, according to the per-frame `loudness`.
    """
    selected = []
    for _, consecutive_turns in groupby(iter_labels(timeline), itemgetter(1)):
        spans = split_turns((span for span, _ in consecutive_turns), loudness)
        selected += [
            span
            for span in spans
            if min(span.start - spans[0].start, spans[-1].end - span.end) < _MAX_CHANGE_DISTANCE_SECONDS
        ]
    return selected


def split_turns(turns: Iterable[Segment], loudness: np.ndarray) -> list[Segment]:
    """Return `turns` as segments of 0.4 to 12 s, with long turns split at minima of per-frame `loudness`."""
    spans = []
    for start, end in turns:
        while end - start > _MAX_SEGMENT_SECONDS:
            start_frame = int(FRAME_RATE_HZ * (start + _MIN_SECONDS_BEFORE_SPLIT))
            end_frame = int(FRAME_RATE_HZ * min(start + _MAX_SEGMENT_SECONDS, end - _MIN_SECONDS_AFTER_SPLIT))
            split_frame = _find_quietest_frame(loudness, start_frame, end_frame)
            spans.append(Segment(start, split_frame / FRAME_RATE_HZ))
            start = spans[-1].end
        spans.append(Segment(start, end))
    return [span for span in spans if span.duration >= _MIN_SEGMENT_SECONDS]


def _find_quietest_frame(loudness: np.ndarray, start_frame: int, end_frame: int) -> int:
    """Return the minimum of the smoothed `loudness` from `start_frame` to `end_frame`, as a frame index.

    Only this range and its margins are smoothed, so the cost is independent of the recording's length.
    """
    offset = max(0, start_frame - _LOUDNESS_SMOOTHING_FRAMES)
    window = loudness[offset : end_frame + _LOUDNESS_SMOOTHING_FRAMES]
    smoothed_loudness = uniform_filter1d(window, _LOUDNESS_SMOOTHING_FRAMES)
    return start_frame + int(smoothed_loudness[start_frame - offset : end_frame - offset].argmin())
