"""Voice activity detection (VAD) with Silero's recurrent network."""

import numpy as np

from avcore.dsp.constants import HOP_SAMPLES
from avcore.dsp.gain import compute_gain
from avcore.dsp.runs import find_runs
from avcore.models.hub import get_installed_file
from avcore.models.onnx_session import create_session

VAD_HOP_SAMPLES = 512
MIN_SPEECH_FRAMES = 25  # "Frames" are spectral frames of 10 ms throughout this package.

_CONTEXT_SAMPLES = 64  # that the network reads before each of its steps
_STATE_SHAPE = (1, 1, 128)
_MIN_PAUSE_FRAMES = 20
_MIN_UNCERTAIN_SPEECH_FRAMES = 75
_CONFIDENT_PROBABILITY = 0.95

FrameRange = tuple[int, int]  # start index and exclusive end index


class SileroVad:
    """Silero's network. It keeps no state between calls, so one instance serves any number of streams."""

    def __init__(self) -> None:
        self._session = create_session(
            get_installed_file("silero-vad", "silero_vad/data/silero_vad_16k_sequence.onnx")
        )

    def predict_steps(self, steps: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the speech probability of each row of `steps`, and the LSTM state that follows `state`."""
        probabilities, hidden, cell = self._session.run(None, {"input": steps, "h": state[0], "c": state[1]})
        return probabilities, np.stack([hidden, cell])


class VadStream:
    """Runs `vad` over the consecutive blocks of one recording."""

    def __init__(self, vad: SileroVad) -> None:
        self._vad = vad
        self._state = np.zeros((2, *_STATE_SHAPE), np.float32)  # the LSTM's hidden state and cell
        self._peak_amplitude = 0.0

    def predict_frames(self, samples: np.ndarray, block_range: slice) -> np.ndarray:
        """Return the speech probability of each spectral frame of the block `samples[block_range]`.

        `samples` has at least 64 samples of context before the block, and zero padding after it up to a
        multiple of `VAD_HOP_SAMPLES`.
        """
        block = samples[block_range]
        self._peak_amplitude = max(self._peak_amplitude, np.abs(block).max())
        steps = np.lib.stride_tricks.sliding_window_view(
            samples[block_range.start - _CONTEXT_SAMPLES :], VAD_HOP_SAMPLES + _CONTEXT_SAMPLES
        )[::VAD_HOP_SAMPLES]
        probabilities, self._state = self._vad.predict_steps(
            steps * compute_gain(self._peak_amplitude), self._state
        )
        if not block.any():  # The state drifts over long digital silence, until music is detected as speech.
            self._state = np.zeros_like(self._state)
        frame_indices = np.arange(len(block) // HOP_SAMPLES)
        return probabilities[frame_indices * HOP_SAMPLES // VAD_HOP_SAMPLES]


def find_speech_regions(probabilities: np.ndarray, threshold: float) -> list[FrameRange]:
    """Return the speech regions of per-frame `probabilities`, by hysteresis.

    A region stays above `threshold / 3` and exceeds `threshold` in at least one frame. Short pauses are
    bridged, and short regions are dropped.
    """
    regions: list[FrameRange] = []
    for start, end in find_runs(probabilities > threshold / 3).tolist():
        if probabilities[start:end].max() <= threshold:
            continue
        if regions and start - regions[-1][1] < _MIN_PAUSE_FRAMES:
            start = regions.pop()[0]
        regions.append((start, end))
    return [(start, end) for start, end in regions if _is_long_enough(probabilities[start:end])]


def _is_long_enough(region_probabilities: np.ndarray) -> bool:
    # A musical note can be detected as a syllable, so a short region needs a high peak probability.
    is_confident = region_probabilities.max() > _CONFIDENT_PROBABILITY
    return len(region_probabilities) >= (MIN_SPEECH_FRAMES if is_confident else _MIN_UNCERTAIN_SPEECH_FRAMES)
