"""Segmentation of turns for transcription."""

import numpy as np
from pyannote.core import Segment

from avcore.dsp.slicing import iter_segment_samples
from repere.spoken.segments import split_turns

SEGMENTS = [Segment(1, 9), Segment(9, 20), Segment(25, 26)]


def test_long_turn_is_split_at_a_pause():
    loudness = np.ones(3000)
    loudness[890:910] = 0
    assert split_turns([Segment(1, 20), Segment(25, 26)], loudness) == SEGMENTS


def test_segment_samples_are_extracted_across_chunk_boundaries():
    samples = np.arange(480_000, dtype=np.float32)
    waveforms = iter_segment_samples(np.array_split(samples, 37), SEGMENTS)
    for span, waveform in zip(SEGMENTS, waveforms, strict=True):
        np.testing.assert_array_equal(waveform, samples[int(16_000 * span.start) : int(16_000 * span.end)])
