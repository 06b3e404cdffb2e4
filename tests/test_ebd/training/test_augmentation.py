"""The simulated channels, against SciPy's spectral estimates and filter design."""

import numpy as np
import pytest
import torch
from scipy import signal

from ebd.training.augmentation import add_noise, apply_bandpass

SAMPLE_RATE_HZ = 16_000


@pytest.mark.parametrize(("snr_db", "spectral_slope"), [(10, 0), (5, 1)])
def test_added_noise_has_the_requested_snr_and_spectral_slope(snr_db, spectral_slope):
    samples = 0.1 * torch.sin(torch.arange(4 * SAMPLE_RATE_HZ) / 5)
    noise = (add_noise(samples, snr_db, spectral_slope) - samples).numpy()
    assert 10 * np.log10(samples.numpy().var() / noise.var()) == pytest.approx(snr_db, abs=0.01)
    frequencies_hz, power = signal.welch(noise, SAMPLE_RATE_HZ)
    fitted_slope = np.polyfit(np.log(frequencies_hz[3:-1]), np.log(power[3:-1]), 1)[0]
    assert fitted_slope == pytest.approx(-spectral_slope, abs=0.05)


@pytest.mark.parametrize("frequency_hz", [200, 300, 1000, 3400, 4000])
def test_the_telephone_band_has_a_butterworth_response(frequency_hz):
    tone = 0.5 * torch.sin(2 * torch.pi * frequency_hz * torch.arange(SAMPLE_RATE_HZ) / SAMPLE_RATE_HZ)
    expected_gain = 1.0
    for order, cutoff_hz, filter_type in ((6, 300, "highpass"), (12, 3400, "lowpass")):
        response = signal.freqs(*signal.butter(order, cutoff_hz, filter_type, analog=True), [frequency_hz])[1]
        expected_gain *= abs(response[0])
    assert float(apply_bandpass(tone).std() / tone.std()) == pytest.approx(expected_gain, rel=1e-3)
