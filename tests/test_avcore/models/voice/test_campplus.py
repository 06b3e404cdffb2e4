from pathlib import Path

import numpy as np
import pytest
import torch
from demo_media import read_audio, slice_audio
from torch.jit._script import script
from torch.nn.utils.rnn import pad_sequence
from torchaudio.compliance import kaldi

from avcore.dsp.fbank import KaldiFilterBank
from avcore.dsp.padding import make_length_mask
from avcore.models.voice.campplus import CamPlusPlus
from avcore.models.voice.ge2e import GE2E

SPANS_SECONDS = [(2.5, 3.1), (8, 10.37), (13.5, 18.5)]
# The embeddings of these spans by FunASR 1.4.16's CAMPPlus, on torchaudio's Kaldi features, one at a time.
REFERENCE_PATH = Path(__file__).parents[3] / "data/campplus_reference.npy"


@pytest.fixture(scope="module")
def waveforms(demo_clip):
    return [torch.tensor(slice_audio(read_audio(demo_clip), *span)) for span in SPANS_SECONDS]


@torch.no_grad()
def embed_batch(encoder, waveforms, padding_value=0.0):
    features, energy = encoder.compute_features(pad_sequence(waveforms, True, padding_value))
    frame_counts = torch.tensor([1 + (len(waveform) - 400) // 160 for waveform in waveforms])
    return encoder.embed_utterances(features, energy, make_length_mask(frame_counts, energy.shape[1]))


def test_the_filter_bank_equals_torchaudios_kaldi_features(waveforms):
    actual = KaldiFilterBank(80)(waveforms[1])[0].clamp_min(torch.finfo().eps).log()
    torch.testing.assert_close(actual, kaldi.fbank(waveforms[1][None], num_mel_bins=80), atol=0.02, rtol=0)


def test_embeddings_equal_an_independent_implementation(waveforms, requires_campplus):
    actual = embed_batch(CamPlusPlus.load_pretrained(), waveforms)
    np.testing.assert_allclose(actual, np.load(REFERENCE_PATH), atol=1e-3)


def test_an_embedding_does_not_depend_on_its_batch_or_the_padding(waveforms, voice_model):
    encoder = {"campplus": CamPlusPlus, "ge2e": GE2E}[voice_model].load_pretrained()
    with torch.no_grad():
        expected = torch.cat([encoder(*encoder.compute_features(waveform[None])) for waveform in waveforms])
    torch.testing.assert_close(
        embed_batch(encoder, waveforms, padding_value=0.5), expected, atol=1e-5, rtol=0
    )


def test_faint_audio_gives_the_same_embedding(waveforms, requires_campplus):
    loud, faint = embed_batch(CamPlusPlus.load_pretrained(), [waveforms[1], waveforms[1] / 1000])
    assert loud @ faint > 0.9


@torch.no_grad()
@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
def test_the_scripted_encoder_equals_the_eager_one_at_any_length(waveforms):
    torch.manual_seed(0)
    encoder = CamPlusPlus().eval()
    scripted = script(encoder)
    for waveform in waveforms:
        inputs = encoder.compute_features(waveform[None])
        torch.testing.assert_close(scripted(*inputs), encoder(*inputs))
