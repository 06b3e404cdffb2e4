"""Content analysis of audio channels: which of them carry the programme's speech.

Two channels *conflict* while both have speech, at similar levels, with unrelated spectrograms. Two languages
or programmes conflict most of the time. The channels of a stereo mix have related spectrograms in any phase,
and speakers with a microphone each conflict only while they overlap.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from avcore.dsp.constants import SAMPLE_RATE_HZ

_STEP_SAMPLES = 512  # 32 ms, the hop of the VAD
_CONTEXT_SAMPLES = 64  # that the VAD reads before each step
_WINDOW_STEPS = 64
_WINDOW_SAMPLES = _WINDOW_STEPS * _STEP_SAMPLES
_BAND_EDGE_BINS = np.geomspace(6, 128, 17).round().astype(int)  # 16 bands from 190 Hz to 4 kHz
_MAX_STEREO_WINDOW_COUNT = 120
_MIN_PEAK_AMPLITUDE = 1e-4
_MIN_RELATED_CORRELATION = 0.6
_MAX_CONFLICT_POWER_RATIO = 30  # 15 dB. Quieter speech is crosstalk or background.
_MIN_SPEECH_PROBABILITY = 0.5
_MIN_PEAK_PROBABILITY = 0.95  # in a window. A musical note can pass the lower threshold.
_MIN_SPEECH_STEPS = 8
_MIN_CONFLICT_STEPS = 40
_MIN_CONFLICT_FRACTION = 1 / 3  # of the time during which either channel has speech
_MIN_UNRELATED_WINDOW_FRACTION = 0.1  # Below this, a stereo track is accepted without running the VAD.
_MAX_OPPOSITE_PHASE_CORRELATION = -0.5


@dataclass(frozen=True)
class ChannelMix:
    """The result of the analysis.

    Attributes:
        weights: The (channels,) gains that mix the programme's speech to mono.
        conflicting_channels: The 0-based channels that are excluded because they carry other speech.
    """

    weights: np.ndarray
    conflicting_channels: tuple[int, ...] = ()


def analyse_stereo(blocks: Iterable[np.ndarray], duration_seconds: float) -> ChannelMix | None:
    """Return the mix of the (2, samples) 16 kHz `blocks` if the channels conflict, or else None."""
    stride = 1 + int(duration_seconds * SAMPLE_RATE_HZ / _WINDOW_SAMPLES / _MAX_STEREO_WINDOW_COUNT)
    windows = [
        window
        for window in islice(_iter_windows(blocks), 0, None, stride)
        if np.abs(window).max() > _MIN_PEAK_AMPLITUDE
    ]
    unrelated_count = sum(
        bool(is_comparable[0, 1] and not is_related[0, 1])
        for is_related, is_comparable in map(_compare_channels, windows)
    )
    if unrelated_count <= _MIN_UNRELATED_WINDOW_FRACTION * len(windows):
        return None
    mix = _analyse_windows(windows, 2)
    return mix if mix.conflicting_channels else None


def analyse_channels(blocks: Iterable[np.ndarray], channel_count: int) -> ChannelMix:
    """Return the mix of the (channel_count, samples) 16 kHz `blocks`.

    It has every channel with speech that does not conflict with earlier ones, or else the first channel.
    """
    return _analyse_windows(_iter_windows(blocks), channel_count)


def stack_tracks(
    tracks: Sequence[Iterator[np.ndarray]], channel_counts: Sequence[int]
) -> Iterator[np.ndarray]:
    """Yield (channels, samples) blocks with the channels of all `tracks`. Shorter tracks are zero-padded."""
    buffers = [np.zeros((count, 0), np.float32) for count in channel_counts]
    while True:
        for index, track in enumerate(tracks):
            if not buffers[index].size:
                buffers[index] = next((block for block in track if block.size), buffers[index])
        sample_count = min((buffer.shape[1] for buffer in buffers if buffer.size), default=0)
        if not sample_count:
            return
        yield np.concatenate(
            [
                buffer[:, :sample_count] if buffer.size else np.zeros((len(buffer), sample_count), np.float32)
                for buffer in buffers
            ]
        )
        buffers = [buffer[:, sample_count:] for buffer in buffers]


def _analyse_windows(windows: Iterable[np.ndarray], channel_count: int) -> ChannelMix:
    rows, covariance = [], np.zeros((channel_count, channel_count))
    for window in windows:
        rows.append((np.stack([_detect_speech(samples) for samples in window]), *_compare_channels(window)))
        covariance += window @ window.T
    weights, conflicting_channels = np.zeros(channel_count, np.float32), []
    if rows:
        # (windows, channels, steps), and twice (windows, channels, channels)
        speech, is_related, is_comparable = map(np.stack, zip(*rows, strict=True))
        for channel in np.flatnonzero(speech.sum(axis=(0, 2)) >= _MIN_SPEECH_STEPS).tolist():
            included = np.flatnonzero(weights)
            competes = is_comparable[:, channel, included] & ~is_related[:, channel, included].any(
                axis=1, keepdims=True
            )
            competing_speech = (speech[:, included] & competes[:, :, None]).any(axis=1)
            conflict_steps = (speech[:, channel] & competing_speech).sum()
            speech_steps = speech[:, [*included, channel]].any(axis=1).sum()
            if conflict_steps >= max(_MIN_CONFLICT_STEPS, _MIN_CONFLICT_FRACTION * speech_steps):
                conflicting_channels.append(channel)
                continue
            norm = np.sqrt(covariance[channel, channel] * max(weights @ covariance @ weights, 0.0))
            is_opposite_phase = covariance[channel] @ weights < _MAX_OPPOSITE_PHASE_CORRELATION * norm
            weights[channel] = -1 if is_opposite_phase else 1
    if not weights.any():
        weights[0] = 1
    return ChannelMix(weights / np.abs(weights).sum(), tuple(conflicting_channels))


def _iter_windows(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield the (channels, `_WINDOW_SAMPLES`) windows of `blocks`. The last is zero-padded."""
    buffer = None
    for block in blocks:
        buffer = block if buffer is None else np.concatenate([buffer, block], axis=1)
        while buffer.shape[1] >= _WINDOW_SAMPLES:
            yield buffer[:, :_WINDOW_SAMPLES]
            buffer = buffer[:, _WINDOW_SAMPLES:]
    if buffer is not None and buffer.size:
        yield np.pad(buffer, ((0, 0), (0, _WINDOW_SAMPLES - buffer.shape[1])))


def _compare_channels(window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return two (channels, channels) masks: related spectrograms, and comparable levels."""
    steps = window.reshape(len(window), _WINDOW_STEPS, _STEP_SAMPLES)
    steps = steps[:, steps.any(axis=(0, 2))]  # Padding and gaps are common to all channels.
    if not steps.size:
        return np.zeros((len(window),) * 2, bool), np.zeros((len(window),) * 2, bool)
    power = np.abs(np.fft.rfft(steps * np.hanning(_STEP_SAMPLES))) ** 2
    band_power = np.add.reduceat(power, _BAND_EDGE_BINS, axis=2)[:, :, :-1]
    envelopes = band_power**0.3
    envelopes = (envelopes - envelopes.mean(axis=1, keepdims=True)).reshape(len(window), -1)
    envelopes /= np.linalg.norm(envelopes, axis=1, keepdims=True) + 1e-12
    total_power = band_power.sum(axis=(1, 2))
    is_within_ratio = total_power[:, None] < _MAX_CONFLICT_POWER_RATIO * total_power
    return envelopes @ envelopes.T > _MIN_RELATED_CORRELATION, is_within_ratio & is_within_ratio.T


def _detect_speech(samples: np.ndarray) -> np.ndarray:
    """Return whether each step of the window `samples` has speech."""
    peak_amplitude = np.abs(samples).max()
    if peak_amplitude <= _MIN_PEAK_AMPLITUDE:
        return np.zeros(_WINDOW_STEPS, bool)
    padded = np.pad(samples * np.float32(0.5 / peak_amplitude), (_CONTEXT_SAMPLES, 0))
    steps = np.lib.stride_tricks.sliding_window_view(padded, _STEP_SAMPLES + _CONTEXT_SAMPLES)[
        ::_STEP_SAMPLES
    ]
    state = np.zeros((1, 1, 128), np.float32)
    probabilities = _load_vad().run(None, {"input": np.ascontiguousarray(steps), "h": state, "c": state})[0]
    return (probabilities > _MIN_SPEECH_PROBABILITY) & (probabilities.max() > _MIN_PEAK_PROBABILITY)


@cache
def _load_vad() -> Any:
    # Mono and ordinary stereo files do not need these imports.
    from avcore.models.hub import get_installed_file
    from avcore.models.onnx_session import create_session

    return create_session(get_installed_file("silero-vad", "silero_vad/data/silero_vad_16k_sequence.onnx"))
