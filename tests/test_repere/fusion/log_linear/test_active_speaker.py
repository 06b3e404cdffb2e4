"""Tests of the speaking score."""

from dataclasses import replace

import numpy as np
import pytest
from pyannote.core import Segment
from staging import LOUDNESS, make_face

from repere.fusion.log_linear.active_speaker import CONFIDENT_SPEAKING_SCORE, ActiveSpeakerScorer

*_, FACE = make_face("a", 0, 90, speaking_span=(0, 90))
WINDOWS = [Segment(start, start + 2) for start in range(1, 88, 2)]


def compute_scores(loudness, face, show_faces=()):
    scorer = ActiveSpeakerScorer(loudness, show_faces)
    return np.array([scorer.score_track(face, window) for window in WINDOWS])


@pytest.mark.parametrize("delay_frames", [-8, 0, 16])
def test_a_speaker_is_found_at_any_usual_lag(delay_frames):
    assert (
        np.quantile(compute_scores(np.roll(LOUDNESS, delay_frames), FACE, [FACE]), 0.1)
        > CONFIDENT_SPEAKING_SCORE
    )


def test_a_moving_jaw_is_not_the_speaker_of_shifted_audio():
    assert np.quantile(compute_scores(np.roll(LOUDNESS, 1000), FACE, [FACE]), 0.85) < CONFIDENT_SPEAKING_SCORE


def test_the_lag_of_the_show_raises_the_scores_of_a_noisy_speaker():
    noise = np.random.default_rng(0).normal(0, 2 * FACE.jaw_motion.std(), len(FACE.times))
    face = replace(FACE, jaw_motion=FACE.jaw_motion + noise)
    assert compute_scores(LOUDNESS, face, [face]).mean() > compute_scores(LOUDNESS, face).mean()


@pytest.mark.parametrize("loudness", [np.zeros(0), np.zeros(9000)])
def test_missing_or_silent_audio_gives_finite_scores(loudness):
    scores = compute_scores(loudness, FACE, [FACE])
    assert ((scores >= 0) & (scores < CONFIDENT_SPEAKING_SCORE)).all()
