"""The paper's front end (III-C): 15 MFCCs, log-energy and their deltas, with an energy VAD and CMVN."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from avcore.dsp.mfcc import MfccExtractor, apply_cmvn, compute_deltas
from avcore.dsp.padding import compute_moving_mean, drop_leading_frames, make_length_mask
from ebd.common import reasons

# Increment when a change to the features or the sync points invalidates cached features and trained UBMs.
FEATURE_VERSION = 1
FEATURE_DIM = 32
_MFCC_COUNT = 15


class FrameBatch(NamedTuple):
    """The features of a batch of utterances, each trimmed to its speech span and then padded."""

    features: Tensor  # (..., frames, FEATURE_DIM)
    speech_mask: Tensor  # (..., frames); false in pauses and padding
    lengths: Tensor  # (...,) in frames


class MfccFrontend(nn.Module):
    """Converts 16 kHz audio to normalised MFCC features with VAD labels."""

    def __init__(self) -> None:
        super().__init__()
        self.mfcc = MfccExtractor(_MFCC_COUNT)

    def forward(self, samples: Tensor, lengths: Tensor) -> tuple[FrameBatch, Tensor]:
        """Return the frames of padded `samples` (utterances, samples), and each one's first speech frame.

        `lengths` is the sample count of each utterance.
        """
        power, energy = self.mfcc.compute_spectra(nn.functional.pad(samples, [0, self.mfcc.window_samples]))
        return self.compute_frames(power, energy, lengths)

    def compute_frames(self, power: Tensor, energy: Tensor, lengths: Tensor) -> tuple[FrameBatch, Tensor]:
        """Return what `forward` does, from each frame's `power` spectrum and `energy`."""
        log_energy, frame_counts = self.mfcc.compute_log_energy(energy), self.mfcc.count_frames(lengths)
        speech_mask = detect_speech(log_energy[..., 0], frame_counts)
        return self.build_frames(self.mfcc.compute_cepstra(power), log_energy, speech_mask, frame_counts)

    def build_frames(
        self, cepstra: Tensor, log_energy: Tensor, speech_mask: Tensor, frame_counts: Tensor
    ) -> tuple[FrameBatch, Tensor]:
        """Add deltas to `cepstra` and `log_energy`, apply CMVN, and trim to the span of `speech_mask`.

        Returns the frames, and the index of each utterance's first speech frame.
        """
        static = torch.cat([cepstra, log_energy], dim=-1)
        features = apply_cmvn(torch.cat([static, compute_deltas(static, frame_counts)], dim=-1), speech_mask)

        # Leading and trailing silence would be decoded too, and its duration would determine the path.
        first_frames, last_frames = find_speech_span(speech_mask)
        span_lengths = (last_frames + 1 - first_frames).clamp_min(0)
        span_mask = drop_leading_frames(speech_mask.unsqueeze(-1), first_frames)[..., 0]
        span_mask = span_mask & make_length_mask(span_lengths, speech_mask.shape[1])
        return FrameBatch(drop_leading_frames(features, first_frames), span_mask, span_lengths), first_frames


def find_speech_span(speech_mask: Tensor) -> tuple[Tensor, Tensor]:
    """Return the first and the last speech frame index of each row of `speech_mask` (utterances, frames)."""
    frame_indices = torch.arange(speech_mask.shape[1], device=speech_mask.device)
    return (
        torch.where(speech_mask, frame_indices, speech_mask.shape[1]).amin(-1),
        torch.where(speech_mask, frame_indices, -1).amax(-1),
    )


def detect_speech(
    log_energy: Tensor, frame_counts: Tensor, dynamic_range_db: float = 30.0, min_snr_db: float = 6.0
) -> Tensor:
    """Return the VAD mask of `log_energy` (utterances, frames). A stationary signal has no speech frame.

    A speech frame is within `dynamic_range_db` of the utterance's peak and `min_snr_db` above its noise.
    """
    min_peak_db, min_contrast_db = -80, 6
    length_mask = make_length_mask(frame_counts, log_energy.shape[1])
    energy_db = log_energy * (10 / math.log(10))
    smoothed_db = compute_moving_mean(energy_db, frame_counts, 3)
    peak_db = torch.where(length_mask, smoothed_db, -200.0).amax(-1, keepdim=True)
    noise_db = torch.where(length_mask, smoothed_db, 200.0).amin(-1, keepdim=True)
    threshold_db = torch.maximum(
        peak_db - dynamic_range_db, torch.minimum(noise_db + min_snr_db, peak_db - min_contrast_db)
    )
    has_signal = (peak_db > min_peak_db) & (peak_db - noise_db > min_contrast_db)
    is_active = length_mask & (energy_db > threshold_db) & has_signal
    # A majority filter removes clicks, which exceed the threshold for only a few frames.
    return is_active & (compute_moving_mean(is_active.to(energy_db.dtype), frame_counts, 6) > 0.5)


def get_vad_reason_codes(speech_mask: Tensor, is_quiet: Tensor, min_frame_count: int) -> Tensor:
    """Return the reason code of each row of `speech_mask` with under `min_frame_count` speech frames, else 0.

    A row without speech is `TOO_QUIET` where `is_quiet` (utterances,) is true, and otherwise `NO_SPEECH`.
    """
    frame_counts = speech_mask.long().sum(-1)
    return torch.where(
        frame_counts == 0,
        torch.where(is_quiet, reasons.TOO_QUIET, reasons.NO_SPEECH),
        torch.where(frame_counts < min_frame_count, reasons.TOO_SHORT, reasons.ACCEPTED),
    )
