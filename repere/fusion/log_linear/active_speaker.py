"""Active speaker detection from jaw motion and its synchrony with the audio envelope."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from pyannote.core import Segment
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, softmax

from avcore.dsp.constants import FRAME_RATE_HZ
from repere.core.analysis import FaceTrack, find_overlaps
from repere.core.identity import Track, Turn

SILENT_SCORE = 0.2
"""A face with a speaking score up to this is silent."""
SPEAKING_SCORE = 0.5
"""A face with a speaking score above this is probably the speaker."""
CONFIDENT_SPEAKING_SCORE = 0.85
"""A face with a speaking score above this is reliably the speaker."""

_MIN_FRAME_COUNT = 7
_ENVELOPE_SIGMA_FRAMES = 3
_ENVELOPE_EXPONENT = 0.75
# The motion score is a sigmoid of the log of the mean jaw motion between frames.
_MOTION_MIDPOINT_FACE_HEIGHTS = 0.0022
_MOTION_SLOPE = 4
# Lip motion precedes the audio, and broadcasts often have an audio-video offset.
_LAGS_SECONDS = np.arange(-0.12, 0.201, 0.02)
_LAG_SIGMA_STEPS = 1.0  # of a shot's lag around the show's
_OTHER_LAG_PROBABILITY = 0.25  # that a shot has another source, and so an unrelated lag
# The correlation of a speaker's jaw motion with the envelope's change. The lowest is that of a profile, a
# mask or overlapping speech.
_SPEAKER_CORRELATIONS = np.array([0.1, 0.25, 0.45])
_MAX_LOG_RATIO = 30.0  # prevents overflow
_MIN_SYNCHRONY, _MAX_SYNCHRONY = -2.0, 3.5  # bounds on the log-likelihood ratio
_PRIOR_LOG_ODDS = 0.4  # that a moving mouth is the speaker's

_MIN_OVERLAP_SECONDS = 0.5  # between a turn and a track
_UNMEASURED_SPEAKING_SCORE = 0.6  # divided among the faces on screen, if jaw motion is unavailable


@dataclass(frozen=True)
class TurnTrackOverlap:
    """A `span` in which `track` is on screen during `turn`."""

    turn: Turn
    track: Track
    span: Segment
    speaking_score: float


class ActiveSpeakerScorer:
    """Scores face tracks against `loudness`, the RMS amplitude of one show at `FRAME_RATE_HZ`.

    The show's audio-video lag is estimated from `faces`. Without them, every lag is equally likely, so a
    chance correlation is harder to distinguish from speech.
    """

    def __init__(self, loudness: np.ndarray, faces: Iterable[FaceTrack] = ()) -> None:
        self._envelope = (
            gaussian_filter1d(loudness, _ENVELOPE_SIGMA_FRAMES) ** _ENVELOPE_EXPONENT
            if len(loudness)
            else loudness
        )
        self._envelope_times = np.arange(len(loudness)) / FRAME_RATE_HZ
        self._lag_prior = self._estimate_lag_prior(faces)

    def score_track(self, face: FaceTrack | None, span: Segment) -> float | None:
        """Return the speaking score of `face` in `span`, from 0 to 1; None if too few frames are measured.

        The score is high if the jaw moves, and opens as the loudness rises.
        """
        if face is None:
            return None
        frame_indices = _select_measured_frames(face, span)
        if len(frame_indices) < _MIN_FRAME_COUNT:
            return None
        mean_motion = max(np.abs(face.jaw_motion[frame_indices]).mean(), 1e-9)
        motion_score = expit(_MOTION_SLOPE * np.log(mean_motion / _MOTION_MIDPOINT_FACE_HEIGHTS))
        synchrony = np.log(self._lag_prior @ self._compute_likelihood_ratios(face, frame_indices))
        return float(
            motion_score * expit(_PRIOR_LOG_ODDS + np.clip(synchrony, _MIN_SYNCHRONY, _MAX_SYNCHRONY))
        )

    def _estimate_lag_prior(self, faces: Iterable[FaceTrack]) -> np.ndarray:
        """Return the probability of each of `_LAGS_SECONDS` for a speaker of the show that has `faces`."""
        log_likelihoods = np.zeros(len(_LAGS_SECONDS))
        for face in faces:
            frame_indices = _select_measured_frames(face, Segment(-np.inf, np.inf))
            if len(frame_indices) >= _MIN_FRAME_COUNT:
                ratios = self._compute_likelihood_ratios(face, frame_indices)
                # A face may be silent, or have another lag.
                log_likelihoods += np.log(1 + ratios + _OTHER_LAG_PROBABILITY * ratios.mean())
        posterior = gaussian_filter1d(softmax(log_likelihoods), _LAG_SIGMA_STEPS)
        return (1 - _OTHER_LAG_PROBABILITY) * posterior + _OTHER_LAG_PROBABILITY / len(_LAGS_SECONDS)

    def _compute_likelihood_ratios(self, face: FaceTrack, frame_indices: np.ndarray) -> np.ndarray:
        """Return, for each lag, the likelihood ratio of speech to motion that is unrelated to the audio.

        The z-score of a correlation over n frames is normal with unit variance. Its mean is 0 if motion and
        audio are unrelated, and otherwise sqrt(n) times one of `_SPEAKER_CORRELATIONS`.
        """
        if not len(self._envelope):
            return np.ones(len(_LAGS_SECONDS))
        start_envelope, end_envelope = (  # (lags, frames)
            np.interp(face.times[indices] + _LAGS_SECONDS[:, None], self._envelope_times, self._envelope)
            for indices in (frame_indices - 1, frame_indices)
        )
        envelope_change = end_envelope - start_envelope
        envelope_change -= envelope_change.mean(axis=1, keepdims=True)
        centred_motion = face.jaw_motion[frame_indices] - face.jaw_motion[frame_indices].mean()
        norms = np.linalg.norm(envelope_change, axis=1) * np.linalg.norm(centred_motion)
        z_scores = envelope_change @ centred_motion / (norms + 1e-12) * np.sqrt(len(frame_indices))
        means = _SPEAKER_CORRELATIONS[:, None] * np.sqrt(len(frame_indices))
        log_ratios = means * z_scores - means**2 / 2  # (correlations, lags)
        # All are lowered together, which preserves the best lag.
        log_ratios -= max(0.0, log_ratios.max() - _MAX_LOG_RATIO)
        return np.exp(log_ratios.clip(-_MAX_LOG_RATIO)).mean(axis=0)


def find_turn_track_overlaps(
    turns: Sequence[Turn], tracks: Sequence[Track], scorer: ActiveSpeakerScorer
) -> list[TurnTrackOverlap]:
    """Return each overlap of one of `turns` with one of `tracks`, with the score that `scorer` gives it."""
    tracks_by_turn = defaultdict(list)
    for turn_index, track_index, span in find_overlaps(
        [turn.span for turn in turns], [track.span for track in tracks]
    ):
        if span.duration >= _MIN_OVERLAP_SECONDS:
            tracks_by_turn[turns[turn_index]].append((tracks[track_index], span))
    overlaps = []
    for turn, visible_tracks in tracks_by_turn.items():
        for track, span in visible_tracks:
            speaking_score = scorer.score_track(track.face, span)
            if speaking_score is None:
                total_face_seconds = sum((span & other_span).duration for _, other_span in visible_tracks)
                speaking_score = _UNMEASURED_SPEAKING_SCORE * span.duration / total_face_seconds
            overlaps.append(TurnTrackOverlap(turn, track, span, speaking_score))
    return overlaps


def _select_measured_frames(face: FaceTrack, span: Segment) -> np.ndarray:
    frame_indices = np.arange(*np.searchsorted(face.times, [span.start, span.end]))
    return frame_indices[(frame_indices > 0) & np.isfinite(face.jaw_motion[frame_indices])]
