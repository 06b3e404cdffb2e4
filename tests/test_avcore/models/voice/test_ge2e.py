import numpy as np
import pytest
import torch
from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

from avcore.media.decoder import Media
from avcore.models.voice.ge2e import GE2E


@pytest.fixture(scope="module")
def speech(demo_clip):
    return torch.from_numpy(np.concatenate(list(Media.open(demo_clip).iter_audio()))[40_000:72_000])


def test_mel_powers_equal_an_independent_library(speech):
    filters = mel_filter_bank(201, 40, 0, 8000, 16_000, norm="slaney", mel_scale="slaney")
    expected = spectrogram(
        speech.numpy(), window_function(400), 400, 160, power=2, center=False, mel_filters=filters
    )
    np.testing.assert_allclose(GE2E().compute_features(speech)[0].T, expected, rtol=1e-2, atol=1e-6)


@torch.no_grad()
def test_the_level_does_not_change_the_embedding(speech):
    encoder = GE2E.load_pretrained()
    loud, quiet = encoder(*encoder.compute_features(torch.stack([speech, speech / 100])))
    assert float(loud @ quiet) == pytest.approx(1, abs=1e-4)
