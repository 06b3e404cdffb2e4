"""ECAPA-TDNN against SpeechBrain's inference pipeline. These properties hold for any weights."""

import pytest
import torch
from demo_media import read_audio

import repere
from avcore.models.voice.ecapa import Ecapa, import_speechbrain

WINDOW_START_SAMPLES = (40_000, 130_000, 220_000)  # one window of each speaker
WINDOW_LENGTH_SAMPLES = 24_240
UNFRAMED_SAMPLES = 240  # The encoder reads the last 160 samples of each 400-sample frame.
TOLERANCE = 1e-4


@pytest.fixture(scope="module")
def waveforms(demo_clip):
    samples = torch.from_numpy(read_audio(demo_clip))
    return torch.stack([samples[start : start + WINDOW_LENGTH_SAMPLES] for start in WINDOW_START_SAMPLES])


@pytest.fixture(scope="module")
def reference_pipeline(waveforms):
    """SpeechBrain's EncoderClassifier, with the modules of spkrec-ecapa-voxceleb and a small network."""
    torch.manual_seed(0)
    network = import_speechbrain("lobes.models.ECAPA_TDNN").ECAPA_TDNN(
        80, channels=[32, 32, 32, 32, 96], attention_channels=16, lin_neurons=24
    )
    modules = {
        "compute_features": import_speechbrain("lobes.features").Fbank(n_mels=80),
        "mean_var_norm": import_speechbrain("processing.features").InputNormalization(
            norm_type="sentence", std_norm=False
        ),
        "embedding_model": network,
        "classifier": torch.nn.Identity(),
    }
    # With their initial batch-norm statistics, all inputs have nearly the same embedding, and any comparison
    # would pass. The statistics are therefore estimated on speech.
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm1d):
            layer.momentum = 1.0
    with torch.no_grad():
        network(modules["mean_var_norm"](modules["compute_features"](waveforms), torch.ones(len(waveforms))))
    return import_speechbrain("inference.classifiers").EncoderClassifier(
        modules=modules, hparams={}, run_opts={"device": "cpu"}
    )


@pytest.fixture(scope="module")
def settings(reference_pipeline, tmp_path_factory):
    directory = tmp_path_factory.mktemp("ecapa")
    torch.save(reference_pipeline.mods.embedding_model.state_dict(), directory / "embedding_model.ckpt")
    return repere.configure("voice=ecapa", f"voice.source={directory}")


@pytest.fixture(scope="module")
def embed_waveforms(settings):
    network = Ecapa.load_pretrained(settings.voice.source)
    return torch.no_grad()(lambda waveforms: network(*network.compute_features(waveforms)))


def test_embeddings_equal_those_of_speechbrain(reference_pipeline, embed_waveforms, waveforms):
    expected = reference_pipeline.encode_batch(waveforms[:, UNFRAMED_SAMPLES:])[:, 0]
    expected = torch.nn.functional.normalize(expected)
    assert torch.pdist(expected).min() > 1000 * TOLERANCE
    torch.testing.assert_close(embed_waveforms(waveforms), expected)


@pytest.mark.parametrize("gain", [0.1, 4.0])
def test_embeddings_do_not_depend_on_the_level(embed_waveforms, waveforms, gain):
    expected = embed_waveforms(waveforms)
    torch.testing.assert_close(embed_waveforms(gain * waveforms), expected, atol=TOLERANCE, rtol=0)


def test_embeddings_do_not_depend_on_the_rest_of_the_batch(embed_waveforms, waveforms):
    waveforms = waveforms * torch.tensor([[0.05], [1.0], [4.0]])
    expected = torch.cat([embed_waveforms(waveform[None]) for waveform in waveforms])
    torch.testing.assert_close(embed_waveforms(waveforms), expected, atol=TOLERANCE, rtol=0)


def test_diarizer_covers_the_speech(settings, demo_clip):
    output = settings.voice.build_diarizer(settings.speaker, "cpu").diarize(lambda: [read_audio(demo_clip)])
    assert output.timeline.get_timeline().duration() > 20
    assert output.voice_embeddings[0].shape == (24,)


def test_checkpoint_of_another_network_is_a_model_error(tmp_path):
    torch.save(torch.nn.Linear(2, 2).state_dict(), tmp_path / "embedding_model.ckpt")
    settings = repere.configure("voice=ecapa", f"voice.source={tmp_path}")
    with pytest.raises(repere.ModelError, match="not the weights"):
        settings.voice.build_diarizer(settings.speaker, "cpu")
