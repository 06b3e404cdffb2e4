"""The SCHMM system's utterances: MFCC frames, and synchronisation points from video."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from avcore.dsp.constants import FRAME_RATE_HZ, SAMPLE_RATE_HZ, WINDOW_SAMPLES
from avcore.options import AUTOMATIC_SELECTION, StreamSelection
from avcore.progress import Progress, ignore_progress
from ebd.common.frontend import MfccFrontend
from ebd.common.utterances import MAX_PHRASE_SECONDS, Recording, Utterance, extract_utterances, unpad_frames
from ebd.schmm.video_sync import compute_frame_differences, find_sync_points


@dataclass(frozen=True)
class SchmmUtterance(Utterance):
    """An utterance with the synchronisation points of its video."""

    sync_points: Tensor  # (points,) as fractions of the speech span; empty without video

    def to_tensors(self) -> dict[str, Tensor]:
        """Return the tensors that a feature cache stores."""
        return {"features": self.features, "speech": self.speech_mask, "points": self.sync_points}

    @classmethod
    def from_tensors(cls, path: Path, tensors: Mapping[str, Tensor]) -> Self:
        """Return the utterance of `path` from its cached `tensors`."""
        return cls(path, tensors["features"], tensors["speech"], tensors["points"])


def read_utterances(
    paths: Sequence[Path],
    device: torch.device,
    *,
    use_video: bool = False,
    max_duration_seconds: int = MAX_PHRASE_SECONDS,
    selection: StreamSelection = AUTOMATIC_SELECTION,
    progress: Progress = ignore_progress,
) -> list[SchmmUtterance]:
    """Return an utterance for each of `paths`, computed on `device`. Video is decoded only if `use_video`."""
    frontend = MfccFrontend().to(device)

    def extract_batch(recordings: list[Recording], samples: Tensor, lengths: Tensor) -> list[SchmmUtterance]:
        frames, start_frames = frontend(samples, lengths)
        utterances = []
        for recording, (features, speech_mask), start_frame in zip(
            recordings, unpad_frames(frames), start_frames.tolist(), strict=True
        ):
            sync_points = torch.zeros(0)
            if use_video and recording.has_phrase_video and len(speech_mask):
                sync_points = _extract_sync_points(recording, start_frame, len(speech_mask))
            utterances.append(SchmmUtterance(recording.media.path, features, speech_mask, sync_points))
        return utterances

    return extract_utterances(
        paths,
        extract_batch,
        device,
        max_duration_seconds=max_duration_seconds,
        selection=selection,
        progress=progress,
    )


def _extract_sync_points(recording: Recording, start_frame: int, frame_count: int) -> Tensor:
    start_seconds = start_frame / FRAME_RATE_HZ + WINDOW_SAMPLES / SAMPLE_RATE_HZ / 2  # the window's centre
    end_seconds = start_seconds + frame_count / FRAME_RATE_HZ
    times_seconds, differences = compute_frame_differences(recording.iter_video_frames())
    return find_sync_points(times_seconds, differences, start_seconds, end_seconds)
