"""MFCCs, deltas and cepstral mean and variance normalisation (CMVN), over padded batches."""

import torch
from torch import Tensor, nn
from torchaudio.functional import create_dct, linear_fbanks, melscale_fbanks

from avcore.dsp.constants import HOP_SAMPLES, SAMPLE_RATE_HZ, WINDOW_SAMPLES
from avcore.dsp.padding import shift_frames
from avcore.dsp.spectrum import compute_power_spectrum, split_frames

_FFT_SIZE = 512
_MIN_FREQUENCY_HZ = 20
_MAX_FREQUENCY_HZ = 7600


class MfccExtractor(nn.Module):
    """Computes `coefficient_count` cepstral coefficients, starting at c1, and the log-energy of each frame.

    The `band_count` filters are spaced on the mel scale, or linearly (LFCC) if `is_linear`.
    """

    def __init__(self, coefficient_count: int, band_count: int = 24, is_linear: bool = False) -> None:
        super().__init__()
        self.window_samples, self.hop_samples, self.fft_size = WINDOW_SAMPLES, HOP_SAMPLES, _FFT_SIZE
        create_filterbank = linear_fbanks if is_linear else melscale_fbanks
        filterbank = create_filterbank(
            _FFT_SIZE // 2 + 1, _MIN_FREQUENCY_HZ, _MAX_FREQUENCY_HZ, band_count, SAMPLE_RATE_HZ
        )
        dct_matrix = create_dct(coefficient_count + 1, band_count, "ortho")[:, 1:]
        # Pre-emphasis removes the first sample of a frame.
        hamming_window = torch.hamming_window(WINDOW_SAMPLES - 1, periodic=False)
        self.filterbank = nn.Buffer(filterbank, persistent=False)
        self.dct_matrix = nn.Buffer(dct_matrix, persistent=False)
        self.hamming_window = nn.Buffer(hamming_window, persistent=False)

    def count_frames(self, sample_counts: Tensor) -> Tensor:
        """Return the number of complete frames in signals of `sample_counts` samples."""
        hop_counts = torch.div(sample_counts - self.window_samples, self.hop_samples, rounding_mode="floor")
        return (hop_counts + 1).clamp_min(0)

    def forward(self, samples: Tensor) -> Tensor:
        """Return the (..., frames, coefficients + 1) features of (..., samples) `samples`."""
        power, energy = self.compute_spectra(samples)
        return self.compute_features(power, energy)

    def compute_spectra(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        """Return the (..., frames, bins) power spectra and (..., frames, 1) mean squares of `samples`."""
        frames = split_frames(samples, self.window_samples, self.hop_samples)
        frames = frames - frames.mean(-1, keepdim=True)
        energy = frames.square().mean(-1, keepdim=True)
        pre_emphasised = frames[..., 1:] - 0.97 * frames[..., :-1]
        return compute_power_spectrum(pre_emphasised * self.hamming_window, self.fft_size), energy

    def compute_features(self, power: Tensor, energy: Tensor) -> Tensor:
        """Return each frame's feature vector: the cepstra of `power`, then the logarithm of `energy`."""
        return torch.cat([self.compute_cepstra(power), self.compute_log_energy(energy)], dim=-1)

    def compute_cepstra(self, power: Tensor) -> Tensor:
        """Return the (..., frames, coefficients) cepstra of the `power` spectra."""
        # The floor is below the quantisation noise of 16-bit samples.
        return (power @ self.filterbank + 1e-8).log() @ self.dct_matrix

    def compute_log_energy(self, energy: Tensor) -> Tensor:
        """Return the natural logarithm of `energy`, with a floor below 16-bit quantisation noise."""
        return (energy + 1e-11).log()


def compute_deltas(features: Tensor, lengths: Tensor) -> Tensor:
    """Return the regression slope over five frames of (batch, frames, dims) `features`, within `lengths`."""
    inner_difference = shift_frames(features, lengths, 1) - shift_frames(features, lengths, -1)
    outer_difference = shift_frames(features, lengths, 2) - shift_frames(features, lengths, -2)
    return (inner_difference + 2 * outer_difference) / 10


def apply_cmvn(features: Tensor, speech_mask: Tensor, normalize_variance: bool = True) -> Tensor:
    """Return (..., frames, dims) `features` with zero mean over the (..., frames) `speech_mask`.

    With `normalize_variance`, the speech frames of each sequence also have unit variance.
    """
    frame_weights = (speech_mask / speech_mask.sum(-1, keepdim=True).clamp_min(1)).unsqueeze(-1)
    centred = features - (frame_weights * features).sum(-2, keepdim=True)
    if not normalize_variance:
        return centred
    return centred / ((frame_weights * centred.square()).sum(-2, keepdim=True) + 1e-6).sqrt()
