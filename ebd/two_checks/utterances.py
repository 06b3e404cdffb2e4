"""The default system's utterances: phrase frames, a speaker embedding, quality and a liveness score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from avcore.options import AUTOMATIC_SELECTION, StreamSelection
from avcore.progress import Progress, ignore_progress
from ebd.common.utterances import (
    MAX_PHRASE_SECONDS,
    Recording,
    Utterance,
    extract_utterances,
    pad_frames,
    unpad_frames,
)
from ebd.two_checks.extractor import FeatureExtractor, Quality, UtteranceFeatures, is_quiet

_MIN_MOTION_SCORE = 0.25


@dataclass(frozen=True)
class TwoCheckUtterance(Utterance):
    """An utterance with its speaker embedding and quality measures."""

    embedding: Tensor  # (sum(EMBEDDING_SIZES),)
    quality: Quality  # of scalars
    motion_score: float | None = None  # from `compute_motion_score`; None if no video was decoded

    @property
    def is_quiet(self) -> bool:
        return bool(is_quiet(self.quality))

    def to_tensors(self) -> dict[str, Tensor]:
        """Return the tensors that a feature cache stores. `motion_score` is not stored."""
        quality = self.quality
        return {
            "features": self.features,
            "speech": self.speech_mask,
            "voice": self.embedding,
            "quality": torch.stack([quality.noise, quality.narrowband, quality.quietness, quality.clipping]),
        }

    @classmethod
    def from_tensors(cls, path: Path, tensors: Mapping[str, Tensor]) -> Self:
        """Return the utterance of `path` from its cached `tensors`."""
        noise, narrowband, quietness, clipping = tensors["quality"]
        quality = Quality(noise, narrowband, quietness, clipping)
        return cls(path, tensors["features"], tensors["speech"], tensors["voice"], quality)


def read_utterances(
    paths: Sequence[Path],
    extractor: FeatureExtractor,
    device: torch.device,
    *,
    use_video: bool = False,
    max_duration_seconds: int = MAX_PHRASE_SECONDS,
    selection: StreamSelection = AUTOMATIC_SELECTION,
    progress: Progress = ignore_progress,
    augment: Callable[[Tensor], Tensor] | None = None,
) -> list[TwoCheckUtterance]:
    """Return an utterance for each of `paths`, computed by `extractor` on `device`.

    Video is decoded only if `use_video`. `augment` transforms the samples before feature extraction.
    """

    def extract_batch(
        recordings: list[Recording], samples: Tensor, lengths: Tensor
    ) -> list[TwoCheckUtterance]:
        batch: UtteranceFeatures = extractor(samples, lengths)[0]
        qualities = map(Quality, *(field.cpu() for field in batch.quality), strict=True)
        utterances = []
        for recording, (features, speech_mask), embedding, quality in zip(
            recordings, unpad_frames(batch.frames), batch.embedding.cpu(), qualities, strict=True
        ):
            motion_score = None
            if use_video and recording.has_phrase_video and len(speech_mask):
                from ebd.two_checks.liveness import compute_motion_score  # SciPy is slow to import.

                motion_score = compute_motion_score(recording.iter_video_frames(), recording.samples.numpy())
            path = recording.media.path
            utterances.append(
                TwoCheckUtterance(path, features, speech_mask, embedding, quality, motion_score)
            )
        return utterances

    return extract_utterances(
        paths,
        extract_batch,
        device,
        max_duration_seconds=max_duration_seconds,
        selection=selection,
        progress=progress,
        augment=augment,
    )


def stack_quality(utterances: Sequence[TwoCheckUtterance]) -> Quality:
    """Return the quality measures of `utterances` as one batch on the CPU."""
    return Quality(*map(torch.stack, zip(*(utterance.quality for utterance in utterances), strict=True)))


def pad_features(utterances: Sequence[TwoCheckUtterance], device: torch.device) -> UtteranceFeatures:
    """Return the features of `utterances` as one padded batch on `device`."""
    return UtteranceFeatures(
        pad_frames(utterances, device),
        torch.stack([utterance.embedding for utterance in utterances]).to(device),
        Quality(*(field.to(device) for field in stack_quality(utterances))),
    )


def get_liveness_reason(motion_score: float | None, is_video_required: bool) -> str | None:
    """Return why a test with `motion_score`, None without video, fails the liveness check, or None."""
    if motion_score is None:
        return "video: the recording has no picture" if is_video_required else None
    return None if motion_score > _MIN_MOTION_SCORE else "video: the picture does not move with the speech"
