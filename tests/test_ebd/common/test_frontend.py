"""The MFCC front end and its VAD."""

import pytest
import torch

from ebd.common.frontend import MfccFrontend
from ebd.schmm.utterances import read_utterances


def test_features_do_not_depend_on_their_batch(utterances):
    for utterance in utterances:
        [unbatched] = read_utterances([utterance.path], torch.device("cpu"))
        assert unbatched.features.shape[1] == 32
        assert torch.equal(unbatched.speech_mask, utterance.speech_mask)
        torch.testing.assert_close(unbatched.features, utterance.features, atol=1e-3, rtol=0)


def test_vad_excludes_silence_and_clicks():
    samples = 1e-4 * torch.randn(1, 48_000, generator=torch.Generator().manual_seed(0))
    samples[:, 16_000:24_000] *= 1000
    samples[:, 28_000:32_000] *= 1000
    samples[:, 4000] = 0.9
    frames, start_frame = MfccFrontend()(samples, torch.tensor([48_000]))
    assert int(start_frame) == pytest.approx(100, abs=3)
    assert int(frames.lengths) == pytest.approx(100, abs=4)
    assert int(frames.speech_mask.sum()) == pytest.approx(75, abs=6)
