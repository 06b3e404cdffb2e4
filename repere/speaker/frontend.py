"""Feature extraction and VAD in a single pass over the audio, without retaining the samples."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from pyannote.core import Segment
from torch import Tensor

from avcore.dsp.constants import FRAME_RATE_HZ, HOP_SAMPLES, WINDOW_SAMPLES
from repere.core.analysis import find_overlaps
from repere.speaker.vad import (
    MIN_SPEECH_FRAMES,
    VAD_HOP_SAMPLES,
    FrameRange,
    SileroVad,
    VadStream,
    find_speech_regions,
)

_BLOCK_SAMPLES = VAD_HOP_SAMPLES * HOP_SAMPLES * 2  # about 10 s, and a multiple of both hops
_OVERLAP_SAMPLES = WINDOW_SAMPLES - HOP_SAMPLES

FeatureFunction = Callable[[Tensor], tuple[Tensor, Tensor]]  # samples -> (features, energy)


@dataclass(frozen=True)
class AudioFeatures:
    """The spectral frames of a recording, and the ranges of them that contain speech."""

    features: Tensor  # (frames, dims)
    energy: Tensor  # (frames,) mean square amplitude
    speech_regions: list[FrameRange]

    @property
    def loudness(self) -> np.ndarray:
        """The RMS amplitude of each frame."""
        return self.energy.sqrt().numpy()

    def find_speech_within(self, spans: Sequence[Segment]) -> list[list[FrameRange]]:
        """Return, for each of `spans`, its overlaps with speech that last `MIN_SPEECH_FRAMES` or more."""
        regions_by_span: list[list[FrameRange]] = [[] for _ in spans]
        speech_spans = [
            Segment(start / FRAME_RATE_HZ, end / FRAME_RATE_HZ) for start, end in self.speech_regions
        ]
        for span_index, _, overlap in find_overlaps(spans, speech_spans):
            start, end = (round(time_seconds * FRAME_RATE_HZ) for time_seconds in overlap)
            if end - start >= MIN_SPEECH_FRAMES:
                regions_by_span[span_index].append((start, end))
        return regions_by_span


class AudioFrontend:
    """Applies `compute_features` on `device`, and VAD at the probability `speech_threshold`, to audio."""

    def __init__(self, compute_features: FeatureFunction, speech_threshold: float, device: str) -> None:
        self._compute_features = compute_features
        self._speech_threshold = speech_threshold
        self._device = device
        self._vad = SileroVad()

    def extract_features(self, chunks: Iterable[np.ndarray]) -> AudioFeatures:
        """Return the features of the 16 kHz samples in `chunks`, which may have any sizes."""
        block_features, block_energies, block_probabilities = [], [], [np.zeros(0, np.float32)]
        for block in iter_vad_blocks(chunks, self._vad):
            features, energy = self._compute_features(torch.from_numpy(block.padded_samples).to(self._device))
            frame_count = len(block.speech_probabilities)
            block_probabilities.append(block.speech_probabilities)
            block_features.append(features[:frame_count].cpu())
            block_energies.append(energy[:frame_count].cpu())
        return AudioFeatures(
            torch.cat(block_features or [torch.zeros(0, 0)]),
            torch.cat(block_energies or [torch.zeros(0)]),
            find_speech_regions(np.concatenate(block_probabilities), self._speech_threshold),
        )


class VadBlock(NamedTuple):
    """About 10 s of a recording."""

    samples: np.ndarray
    padded_samples: np.ndarray  # with the overlap that its first frame needs, and zeros up to a full block
    speech_probabilities: np.ndarray  # (frames,)


def iter_vad_blocks(chunks: Iterable[np.ndarray], vad: SileroVad) -> Iterator[VadBlock]:
    """Yield the 16 kHz samples of `chunks` in consecutive blocks, with the probabilities of `vad`."""
    vad_stream, overlap = VadStream(vad), np.zeros(_OVERLAP_SAMPLES, np.float32)
    for block in _iter_blocks(chunks):
        samples = np.concatenate([overlap, block, np.zeros(_BLOCK_SAMPLES - len(block), np.float32)])
        block_range = slice(_OVERLAP_SAMPLES, _OVERLAP_SAMPLES + len(block))
        yield VadBlock(block, samples, vad_stream.predict_frames(samples, block_range))
        overlap = samples[-_OVERLAP_SAMPLES:]


def _iter_blocks(chunks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield the samples of `chunks` in blocks of `_BLOCK_SAMPLES`; the last block may be shorter."""
    buffered_chunks, sample_count = [], 0
    for chunk in chunks:
        buffered_chunks.append(chunk)
        sample_count += len(chunk)
        while sample_count >= _BLOCK_SAMPLES:
            samples = np.concatenate(buffered_chunks)
            yield samples[:_BLOCK_SAMPLES]
            buffered_chunks, sample_count = [samples[_BLOCK_SAMPLES:]], sample_count - _BLOCK_SAMPLES
    if sample_count:
        yield np.concatenate(buffered_chunks)
