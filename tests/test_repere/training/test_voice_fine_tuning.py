"""Fine-tuned voice weights, from the experiment to `repere.identify`."""

import hashlib
from itertools import product

import pytest
from demo_media import read_audio
from experiments import read_metrics, run_experiment
from recordings import write_audio

import repere


def test_weights_fine_tuned_by_two_processes_are_used_by_identify(demo_clip, tmp_path):
    samples, manifest_rows = read_audio(demo_clip), ["path,speaker"]
    # Two voices, each at two playback rates, are four speakers. No excerpt of a speaker is repeated.
    for index, (sample_rate_hz, start) in enumerate(product((13_000, 16_000), (118_000, 210_000))):
        write_audio(tmp_path / f"{index}.wav", samples[start : start + 85_000], sample_rate_hz)
        manifest_rows.append(f"{index}.wav,s{index}")
    (tmp_path / "voices.csv").write_text("\n".join(manifest_rows))
    overrides = f"manifest={tmp_path}/voices.csv", "training.epochs=2", "training.processes=2", "device=cpu"
    overrides += ("training.margin=1",)  # At the default margin, these voices give almost no gradient.
    run_experiment("train", tmp_path, "experiment=finetune_voice", *overrides)
    assert read_metrics(tmp_path)["headline"] == {"EER before": 0, "EER after": 0}

    recording_path = write_audio(tmp_path / "show.wav", samples)
    weights_path = tmp_path / "weights.safetensors"
    tuned = repere.identify(recording_path, repere.configure(f"voice.weights={weights_path}")).analysis
    pretrained = repere.identify(recording_path).analysis
    digest = hashlib.sha256(weights_path.read_bytes()).hexdigest()
    network = pretrained.source.model_ids["voice"]  # CAM++ if it is on this machine
    assert tuned.source.model_ids["voice"] == f"{network}+{digest[:12]}"
    assert 0.5 < tuned.voice_embeddings[0] @ pretrained.voice_embeddings[0] < 0.9999
    with pytest.raises(repere.FileError, match=f"holds weights for {network}, not for dlib"):
        repere.configure(f"face.weights={weights_path}").face.build_encoder("cpu")
