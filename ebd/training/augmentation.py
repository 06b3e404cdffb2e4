"""Simulated noisy and narrowband channels, for training and for evaluation.

Random values are seeded from the samples, so a channel's output depends only on its input and can be cached.
"""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from avcore.dsp.constants import SAMPLE_RATE_HZ


class Channel(NamedTuple):
    """A deterministic transformation of an utterance's samples."""

    cache_key: str  # part of the name of the feature cache's directory; change it when `apply` changes
    apply: Callable[[Tensor], Tensor] | None  # None leaves the samples unchanged


def add_noise(samples: Tensor, snr_db: float = 10, spectral_slope: float = 0) -> Tensor:
    """Return `samples` plus Gaussian noise whose power is `snr_db` below their mean power.

    The noise power falls as frequency ** -`spectral_slope` above 50 Hz: 0 is white noise, and 1 is pink.
    """
    spectrum = torch.fft.rfft(torch.randn(len(samples), generator=_create_generator(samples)))
    gain = _compute_bin_frequencies_hz(samples).clamp_min(50) ** (-spectral_slope / 2)
    noise = torch.fft.irfft(spectrum * gain, len(samples))
    return samples + noise * (samples.std() / noise.std() * 10 ** (-snr_db / 20))


def apply_bandpass(
    samples: Tensor, low_cutoff_hz: float = 300, high_cutoff_hz: float = 3400, order: int = 6
) -> Tensor:
    """Return `samples` filtered with a zero-phase Butterworth response and quantised to 16 bits.

    The high-pass at `low_cutoff_hz` has order `order`, and the low-pass at `high_cutoff_hz` twice that.
    The defaults are the telephone band.
    """
    frequencies_hz = _compute_bin_frequencies_hz(samples).clamp_min(1)
    highpass_attenuation = 1 + (low_cutoff_hz / frequencies_hz) ** (2 * order)
    lowpass_attenuation = 1 + (frequencies_hz / high_cutoff_hz) ** (4 * order)
    gain = (highpass_attenuation * lowpass_attenuation).rsqrt()
    return (torch.fft.irfft(torch.fft.rfft(samples) * gain, len(samples)) * 2**15).round() / 2**15


def add_random_noise(samples: Tensor) -> Tensor:
    """Return `samples` with noise at an SNR of 5 to 17 dB and a spectral slope of 0 to 1.5."""
    snr_fraction, slope_fraction = _draw_uniform_pair(samples)
    return add_noise(samples, 5 + 12 * snr_fraction, 1.5 * slope_fraction)


def apply_random_bandpass(samples: Tensor) -> Tensor:
    """Return `samples` filtered with cutoffs of 50 to 400 Hz and 3200 to 3900 Hz, and an order of 3 to 7."""
    low_fraction, high_fraction = _draw_uniform_pair(samples)
    return apply_bandpass(samples, 50 + 350 * low_fraction, 3200 + 700 * high_fraction, 3 + len(samples) % 5)


def _draw_uniform_pair(samples: Tensor) -> list[float]:
    # Subsampling gives a different seed from that of the noise itself.
    return torch.rand(2, generator=_create_generator(samples[::7])).tolist()


def _create_generator(samples: Tensor) -> torch.Generator:
    return torch.Generator().manual_seed(zlib.crc32(samples.numpy().tobytes()))


def _compute_bin_frequencies_hz(samples: Tensor) -> Tensor:
    return torch.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE_HZ)


CLEAN = Channel("clean", None)
RANDOM_NOISE = Channel("some_noise", add_random_noise)
RANDOM_BANDPASS = Channel("some_band", apply_random_bandpass)
WHITE_NOISE = Channel("noise", add_noise)
TELEPHONE = Channel("telephone", apply_bandpass)
