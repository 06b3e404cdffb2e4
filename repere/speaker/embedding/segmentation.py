"""Local speaker activity from pyannote's segmentation model (Plaquet and Bredin, 2023).

The model tells up to three speakers apart within a 10 s window, two of them at once. Their indices mean
nothing across windows. "Frames" are spectral frames of 10 ms.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched

import numpy as np

from avcore.dsp.constants import HOP_SAMPLES, WINDOW_SAMPLES
from avcore.dsp.gain import compute_gain
from avcore.dsp.runs import find_runs
from avcore.models.hub import fetch_hub_model
from avcore.models.onnx_session import create_session
from repere.speaker.frontend import iter_vad_blocks
from repere.speaker.vad import SileroVad, find_speech_regions

WINDOW_FRAMES, WINDOW_HOP_FRAMES = 1000, 500
TAPER = np.hamming(WINDOW_FRAMES).astype(np.float32)  # The model is least reliable at a window's edges.

_MODEL, _MODEL_FILE = "onnx-community/pyannote-segmentation-3.0", "onnx/model.onnx"
_BATCH_SIZE = 4
_VAD_MARGIN_FRAMES = 50
_OVERLAP_THRESHOLD = 0.4
_SPEECH_THRESHOLD = 0.5
# The powerset classes: nobody, each speaker, each pair.
_CLASS_SPEAKERS = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)
# The model's 589 outputs are 270 samples apart, and the first is centred on sample 495.
_OUTPUT_INDICES = (
    np.rint(((np.arange(WINDOW_FRAMES) + 0.5) * HOP_SAMPLES - 495) / 270).clip(0, 588).astype(int)
)


@dataclass(frozen=True)
class Segmentation:
    """The speaker activity of a recording."""

    activity: np.ndarray  # (windows, WINDOW_FRAMES, 3) float16: the probability that a local speaker speaks
    speaker_counts: np.ndarray  # (frames,) 0, 1 or 2
    loudness: np.ndarray  # (frames,) RMS amplitude

    def iter_windows(self, frame_ranges: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yield each window's start frame, and the rows of `frame_ranges` in it with their mean activity.

        `frame_ranges` is (ranges, 2), disjoint and in time order. The activity is (rows, 3).
        """
        starts, ends = np.ascontiguousarray(frame_ranges.T)
        for window_index, activity in enumerate(self.activity):
            offset = window_index * WINDOW_HOP_FRAMES
            rows = np.arange(
                np.searchsorted(ends, offset, "right"), np.searchsorted(starts, offset + WINDOW_FRAMES)
            )
            if len(rows):
                sums = np.pad(activity.cumsum(axis=0, dtype=np.float32), ((1, 0), (0, 0)))
                first, last = (frame_ranges[rows] - offset).clip(0, WINDOW_FRAMES).T
                yield offset, rows, (sums[last] - sums[first]) / (last - first)[:, None]


class Segmenter:
    """Runs the model on `device`.

    It takes engines and barking for speech, so a stretch of speech is kept only if Silero's VAD also finds
    speech in it, at the probability `speech_threshold`.
    """

    def __init__(self, speech_threshold: float, device: str) -> None:
        self._speech_threshold, self._vad = speech_threshold, SileroVad()
        self._session = create_session(fetch_hub_model(_MODEL, [_MODEL_FILE]) / _MODEL_FILE, device)

    def segment(self, chunks: Iterable[np.ndarray]) -> Segmentation:
        """Return the activity in the 16 kHz samples of `chunks`, which are not retained."""
        activity, counts, loudness = [], [], [np.zeros(0, np.float32)]
        vad_blocks = [np.zeros(0, np.float32)]

        def iter_blocks() -> Iterator[np.ndarray]:
            for block in iter_vad_blocks(chunks, self._vad):
                vad_blocks.append(block.speech_probabilities)
                yield block.samples

        for batch in batched(_iter_windows(iter_blocks()), _BATCH_SIZE, strict=False):
            windows = np.stack([window * compute_gain(np.abs(window).max()) for window, _ in batch])
            [logits] = self._session.run(None, {"input_values": windows[:, None]})
            posteriors = np.exp(logits[:, _OUTPUT_INDICES])
            activity.append((posteriors @ _CLASS_SPEAKERS).astype(np.float16))
            speech_and_overlap = np.stack([1 - posteriors[..., 0], posteriors[..., 4:].sum(-1)], axis=-1)
            counts += list(speech_and_overlap.astype(np.float16))
            loudness += [new_loudness for _, new_loudness in batch]
        frame_loudness = np.concatenate(loudness)
        speech, overlap = _average_windows(counts, len(frame_loudness)).T
        speaker_counts = np.zeros(len(frame_loudness), np.int8)
        is_confirmed = np.zeros(len(frame_loudness), bool)
        for start, end in find_speech_regions(np.concatenate(vad_blocks), self._speech_threshold):
            is_confirmed[start:end] = True
        for start, end in find_runs(speech > _SPEECH_THRESHOLD):
            if is_confirmed[max(0, start - _VAD_MARGIN_FRAMES) : end + _VAD_MARGIN_FRAMES].any():
                speaker_counts[start:end] = 1 + (overlap[start:end] > _OVERLAP_THRESHOLD)
        return Segmentation(
            np.concatenate(activity or [np.zeros((0, WINDOW_FRAMES, 3), np.float16)]),
            speaker_counts,
            frame_loudness,
        )


def _average_windows(windows: list[np.ndarray], frame_count: int) -> np.ndarray:
    """Return the tapered mean, (frames, 2), of overlapping `windows`."""
    sums = np.zeros((len(windows) * WINDOW_HOP_FRAMES + WINDOW_FRAMES, 2), np.float32)
    weights = np.zeros((len(sums), 1), np.float32)
    for index, window in enumerate(windows):
        frames = slice(index * WINDOW_HOP_FRAMES, index * WINDOW_HOP_FRAMES + WINDOW_FRAMES)
        sums[frames] += TAPER[:, None] * window
        weights[frames] += TAPER[:, None]
    return sums[:frame_count] / weights[:frame_count]


def _iter_windows(chunks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each window's samples, zero-padded at the end, and the loudness of the frames that it adds."""
    context, size = WINDOW_SAMPLES - HOP_SAMPLES, WINDOW_FRAMES * HOP_SAMPLES
    buffered, sample_count, known_frame_count = [np.zeros(context, np.float32)], 0, 0

    def build_window(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW_SAMPLES)[::HOP_SAMPLES]
        loudness = np.sqrt(np.square(frames[known_frame_count:]).mean(axis=1))
        return np.pad(samples[context:], (0, context + size - len(samples))), loudness

    for chunk in chunks:
        buffered.append(chunk)
        sample_count += len(chunk)
        while sample_count >= size:
            samples = buffered[0] if len(buffered) == 1 else np.concatenate(buffered)
            yield build_window(samples[: context + size])
            buffered = [samples[WINDOW_HOP_FRAMES * HOP_SAMPLES :]]
            sample_count, known_frame_count = len(buffered[0]) - context, WINDOW_FRAMES - WINDOW_HOP_FRAMES
    if sample_count // HOP_SAMPLES > known_frame_count:
        yield build_window(np.concatenate(buffered))
