"""Framing, power spectra and resampling, exportable to both TorchScript and ONNX."""

import math

import torch
from torch import Tensor


def split_frames(samples: Tensor, window_samples: int, hop_samples: int) -> Tensor:
    """Return (..., frames, `window_samples`) frames of (..., samples) `samples`, `hop_samples` apart."""
    if torch.jit.is_tracing():  # The ONNX exporter, which traces, cannot unfold a dynamic length.
        frame_starts = torch.arange(0, samples.shape[-1] - window_samples + 1, hop_samples)
        return samples[:, frame_starts[:, None] + torch.arange(window_samples)]
    return samples.unfold(-1, window_samples, hop_samples)


def compute_power_spectrum(frames: Tensor, fft_size: int) -> Tensor:
    """Return the (..., `fft_size` // 2 + 1) power spectrum of `frames`, zero-padded to `fft_size`."""
    if torch.jit.is_tracing():  # ONNX has no complex numbers, so the DFT is two matrix products.
        # The indices are derived from `frames`; otherwise the exporter stores both matrices as constants.
        sample_indices = torch.ones_like(frames[0, 0], dtype=torch.long).cumsum(0) - 1 + frames.shape[0] * 0
        phase_indices = sample_indices[:, None] * torch.arange(fft_size // 2 + 1) % fft_size
        angles = phase_indices.float() * (2 * math.pi / fft_size)
        return (frames @ angles.cos()).square() + (frames @ angles.sin()).square()
    spectrum = torch.view_as_real(torch.fft.rfft(frames, fft_size))
    return spectrum[..., 0].square() + spectrum[..., 1].square()


def resample_audio(samples: Tensor, sample_rate_hz: Tensor) -> Tensor:
    """Return (utterances, samples) `samples` resampled to 16 kHz, in whole blocks of 10 ms.

    `sample_rate_hz` is a multiple of 100 from 16,000 to 48,000. The windowed-sinc kernel is computed on each
    call, because stored kernels would be most of the size of a small exported model.
    """
    # TorchScript cannot read module constants. All four sizes are in samples.
    radius, output_block_size, max_block_size = 48, 160, 480
    block_size = torch.div(sample_rate_hz, 100, rounding_mode="floor")
    tap_count = max_block_size + 2 * radius

    tap_indices = torch.arange(tap_count, device=samples.device)
    output_indices = torch.arange(output_block_size, device=samples.device)
    scaled_offsets = output_block_size * (tap_indices[:, None] - radius) - output_indices * block_size
    offsets = scaled_offsets.float() / output_block_size  # (taps, outputs), in input samples
    cutoff = torch.where(block_size > output_block_size, 0.97 * output_block_size / block_size.float(), 1.0)
    angles = math.pi * cutoff * offsets + 1e-9
    hann_window = (offsets / radius).clamp(-1.0, 1.0).mul(math.pi / 2).cos().square()
    kernel = cutoff * angles.sin() / angles * hann_window

    sample_indices = torch.arange(0, samples.shape[-1], device=samples.device)
    block_starts = sample_indices[sample_indices % block_size == 0]
    padded_samples = torch.nn.functional.pad(samples, [radius, max_block_size + radius])
    blocks = padded_samples.index_select(1, (block_starts[:, None] + tap_indices).flatten())
    return (blocks.reshape(samples.shape[0], -1, tap_count) @ kernel).flatten(1)
