"""Decoding of recordings, batched feature extraction, and padding of the resulting utterances."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from avcore.dsp.constants import FRAME_RATE_HZ, SAMPLE_RATE_HZ, WINDOW_SAMPLES
from avcore.dsp.padding import iter_batch_indices
from avcore.dsp.spectrum import resample_audio
from avcore.errors import FileError
from avcore.media.decoder import Media
from avcore.media.frame import VideoFrame
from avcore.models.device import get_max_batch_elements
from avcore.options import AUTOMATIC_SELECTION, StreamSelection
from avcore.progress import Progress
from ebd.common import reasons
from ebd.common.frontend import FrameBatch

MAX_PHRASE_SECONDS = 30
MAX_SPEECH_SECONDS = 600  # per file of extra speech
MOBILE_SAMPLE_RATES_HZ = (16_000, 44_100, 48_000)
_MAX_BUFFERED_SAMPLES = 600 * SAMPLE_RATE_HZ  # decoded before their features are extracted
_MAX_VIDEO_FRAME_RATE_HZ = 30.5
_MAX_VIDEO_SIDE_PIXELS = 320


class Recording(NamedTuple):
    """A media file and its decoded audio."""

    media: Media
    samples: Tensor  # (samples,) mono, at 16 kHz

    @property
    def has_phrase_video(self) -> bool:
        """Whether the file has video and is short enough to be a pass-phrase."""
        return self.media.has_video and self.media.duration_seconds <= MAX_PHRASE_SECONDS

    def iter_video_frames(self) -> Iterator[VideoFrame]:
        """Decode the video at the rate and size that synchronisation and liveness detection use."""
        return self.media.iter_frames(_MAX_VIDEO_FRAME_RATE_HZ, _MAX_VIDEO_SIDE_PIXELS)


@dataclass(frozen=True)
class Utterance:
    """The features of the speech span of one recording, on the CPU. Each system has a subclass."""

    path: Path
    features: Tensor  # (frames, FEATURE_DIM)
    speech_mask: Tensor  # (frames,)

    @property
    def frame_count(self) -> int:
        """The length of the speech span, including pauses."""
        return len(self.speech_mask)

    @property
    def is_quiet(self) -> bool:
        """Whether the signal level is known to be very low."""
        return False

    def get_rejection_reason(self, state_count: int) -> str | None:
        """Return why an HMM of `state_count` states cannot decode the utterance, or None if it can."""
        speech_frame_count = int(self.speech_mask.sum())
        if not speech_frame_count:
            if self.is_quiet:
                return "too quiet: no speech is heard"
            return reasons.REJECTION_MESSAGES[reasons.NO_SPEECH]
        if speech_frame_count < state_count:
            speech_seconds, min_seconds = speech_frame_count / FRAME_RATE_HZ, state_count / FRAME_RATE_HZ
            return f"too short: {speech_seconds:.2f} s of speech, and {min_seconds:.2f} s are needed"
        return None


# Maps recordings, their padded samples (recordings, samples) and their sample counts to utterances.
type BatchExtractor[U] = Callable[[list[Recording], Tensor, Tensor], list[U]]


def decode_recording(
    path: Path, max_duration_seconds: int, selection: StreamSelection = AUTOMATIC_SELECTION
) -> Recording:
    """Decode the audio of `path`. Raises FileError if it is absent or over `max_duration_seconds`."""
    media = Media.open(path, selection)
    if not media.has_audio:
        raise FileError(path, "has no audio")
    if media.duration_seconds > max_duration_seconds:
        raise FileError(
            path, f"too long: {media.duration_seconds:.1f} s, and the limit is {max_duration_seconds} s"
        )
    # The rates that a mobile build supports use its resampler, so that both give the same score.
    rate_hz = media.sample_rate_hz if media.sample_rate_hz in MOBILE_SAMPLE_RATES_HZ else SAMPLE_RATE_HZ
    samples = torch.from_numpy(np.concatenate([np.zeros(0, np.float32), *media.iter_audio(rate_hz)]))
    if rate_hz != SAMPLE_RATE_HZ and len(samples):
        sample_count = len(samples) * SAMPLE_RATE_HZ // rate_hz
        samples = resample_audio(samples[None], torch.tensor(rate_hz))[0, :sample_count]
    return Recording(media, samples)


def extract_utterances[U](
    paths: Sequence[Path],
    extract_batch: BatchExtractor[U],
    device: torch.device,
    *,
    max_duration_seconds: int,
    selection: StreamSelection,
    progress: Progress,
    augment: Callable[[Tensor], Tensor] | None = None,
) -> list[U]:
    """Return an utterance for each of `paths`, by calling `extract_batch` on batches padded on `device`.

    `augment` transforms the samples of each recording before feature extraction.
    """
    utterances: list[U] = []
    recordings: list[Recording] = []
    buffered_sample_count = 0
    for file_count, path in enumerate(paths, start=1):
        media, samples = decode_recording(path, max_duration_seconds, selection)
        recordings.append(Recording(media, augment(samples) if augment else samples))
        buffered_sample_count += len(recordings[-1].samples)
        if buffered_sample_count > _MAX_BUFFERED_SAMPLES or file_count == len(paths):
            utterances += _extract_in_batches(recordings, extract_batch, device)
            recordings, buffered_sample_count = [], 0
        progress("reading", file_count, len(paths))
    return utterances


@torch.no_grad()
def _extract_in_batches[U](
    recordings: list[Recording], extract_batch: BatchExtractor[U], device: torch.device
) -> list[U]:
    utterances: dict[int, U] = {}
    sizes = [len(recording.samples) + WINDOW_SAMPLES for recording in recordings]
    for indices in iter_batch_indices(sizes, get_max_batch_elements(device) // 8):
        batch = [recordings[index] for index in indices]
        samples = pad_sequence([recording.samples for recording in batch], batch_first=True)
        lengths = torch.tensor([len(recording.samples) for recording in batch], device=device)
        utterances.update(zip(indices, extract_batch(batch, samples.to(device), lengths), strict=True))
    return [utterances[index] for index in range(len(recordings))]


def pad_frames(utterances: Sequence[Utterance], device: torch.device) -> FrameBatch:
    """Return the frames of `utterances` as one padded batch on `device`."""
    return FrameBatch(
        pad_sequence([utterance.features for utterance in utterances], batch_first=True).to(device),
        pad_sequence([utterance.speech_mask for utterance in utterances], batch_first=True).to(device),
        torch.tensor([utterance.frame_count for utterance in utterances], device=device),
    )


def unpad_frames(frames: FrameBatch) -> list[tuple[Tensor, Tensor]]:
    """Return the features and the speech mask of each utterance of `frames`, as copies on the CPU."""
    rows = zip(frames.features.cpu(), frames.speech_mask.cpu(), frames.lengths.tolist(), strict=True)
    return [(features[:length].clone(), mask[:length].clone()) for features, mask, length in rows]
