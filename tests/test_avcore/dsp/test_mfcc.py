"""MFCCs and deltas, against independent implementations."""

import numpy as np
import torch
from phrases import synthesize_phrase
from scipy.fft import dct
from torchaudio.functional import compute_deltas as compute_torchaudio_deltas
from transformers.audio_utils import mel_filter_bank, spectrogram

from avcore.dsp.mfcc import MfccExtractor, compute_deltas


def test_cepstra_match_the_transformers_mel_spectrogram():
    samples = synthesize_phrase("aeiou", 0, 0)
    filterbank = mel_filter_bank(257, 24, 20, 7600, 16_000, mel_scale="htk")
    window = np.append(0, np.hamming(399))  # Pre-emphasis removes the first sample of a frame.
    framing = {"fft_length": 512, "center": False, "preemphasis": 0.97, "remove_dc_offset": True}
    mel_power = spectrogram(
        samples, window, 400, 160, power=2, mel_filters=filterbank, mel_floor=0, **framing
    )
    expected_cepstra = dct(np.log(mel_power.T + 1e-8), norm="ortho")[:, 1:16]
    features = MfccExtractor(15)(torch.tensor(samples).float())
    np.testing.assert_allclose(features[:, :15], expected_cepstra, atol=2e-2)
    np.testing.assert_allclose(features[40, 15].exp(), samples[6400:6800].var(), rtol=1e-4)


def test_deltas_of_a_padded_batch_match_torchaudio():
    features = torch.randn(2, 30, 4, generator=torch.Generator().manual_seed(0))
    deltas = compute_deltas(features, torch.tensor([30, 17]))
    torch.testing.assert_close(deltas[0], compute_torchaudio_deltas(features[0].T).T)
    torch.testing.assert_close(deltas[1, :17], compute_torchaudio_deltas(features[1, :17].T).T)
