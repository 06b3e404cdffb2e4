"""Kaldi's mel filter bank, in operations that TorchScript and ONNX support."""

import torch
from torch import Tensor, nn
from torchaudio.compliance.kaldi import get_mel_banks

from avcore.dsp.constants import HOP_SAMPLES, SAMPLE_RATE_HZ, WINDOW_SAMPLES
from avcore.dsp.spectrum import compute_power_spectrum, split_frames

_FFT_SIZE = 512
_LOWEST_FREQUENCY_HZ = 20.0


class KaldiFilterBank(nn.Module):
    """The mel powers of Kaldi's `compute-fbank-feats` with `band_count` bands and no dither."""

    def __init__(self, band_count: int) -> None:
        super().__init__()
        self.window_samples, self.hop_samples, self.fft_size = WINDOW_SAMPLES, HOP_SAMPLES, _FFT_SIZE
        filters, _ = get_mel_banks(
            band_count, _FFT_SIZE, SAMPLE_RATE_HZ, _LOWEST_FREQUENCY_HZ, 0, 100, -500, 1
        )
        self.filters = nn.Buffer(nn.functional.pad(filters, [0, 1]).T.contiguous(), persistent=False)
        self.window = nn.Buffer(torch.hann_window(WINDOW_SAMPLES, periodic=False) ** 0.85, persistent=False)

    def forward(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mel powers, (..., frames, bands), and mean squares, (..., frames), of `samples`."""
        frames = split_frames(samples, self.window_samples, self.hop_samples)
        centred = frames - frames.mean(-1, keepdim=True)
        emphasized = centred - 0.97 * torch.cat([centred[..., :1], centred[..., :-1]], dim=-1)
        mel_powers = compute_power_spectrum(emphasized * self.window, self.fft_size) @ self.filters
        return mel_powers, frames.square().mean(-1)
