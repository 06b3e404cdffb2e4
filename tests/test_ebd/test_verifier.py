"""The Python API for enrolment and verification."""

from itertools import product

import numpy as np
import pytest
import torch
from recordings import make_tone, transcode, write_audio

import ebd


def test_recording_over_the_duration_limit_is_an_error(enrolment_path, tmp_path):
    with pytest.raises(ebd.FileError, match="the limit is 30 s"):
        ebd.verify(enrolment_path, write_audio(tmp_path / "long.wav", make_tone(31)))


@pytest.mark.parametrize("variant", ["quiet", "stereo", "padded"])
def test_score_is_robust_to_gain_channels_and_silence(
    enrolment_path, demo_files, demo_audio, tmp_path, variant
):
    samples = demo_audio["owner"]
    samples = {"quiet": samples / 10, "stereo": [samples, samples], "padded": np.pad(samples, 32_000)}[
        variant
    ]
    expected = ebd.verify(enrolment_path, demo_files["owner"]).score
    actual = ebd.verify(enrolment_path, write_audio(tmp_path / "attempt.wav", samples)).score
    assert actual == pytest.approx(expected, 0.05)


@pytest.mark.parametrize(
    ("file_name", "audio_filters", "codec"),
    [
        ("96 kHz.flac", ["aresample=96000"], "flac"),
        ("22 kHz.mp3", ["aresample=22050"], "mp3"),
        ("5.1.ac3", ["pan=5.1|FC=c0"], "ac3"),
        ("opposite phase.wav", ["pan=stereo|c0=c0|c1=-1*c0"], "pcm_s16le"),
        ("silent channel.wav", ["pan=stereo|c1=c0"], "pcm_s16le"),
        ("very quiet.wav", ["volume=-40dB"], "pcm_s24le"),
        ("digital silence.wav", ["adelay=9000", "apad=pad_dur=9"], "pcm_s16le"),
    ],
)
def test_decisions_do_not_depend_on_the_audio_format(
    enrolment_path, demo_files, tmp_path, file_name, audio_filters, codec
):
    for name in ("owner", "impostor", "wrong_phrase"):
        path = transcode(demo_files[name], tmp_path / f"{name} {file_name}", None, audio_filters, codec)
        assert ebd.verify(enrolment_path, path).accepted == (name == "owner")


def test_one_call_scores_enrolments_of_different_systems(demo_files):
    systems = ebd.Paper(states=5), ebd.TwoChecks(), ebd.Paper()
    enrolments = [
        ebd.enrol(demo_files["enrol_1"], settings=ebd.Settings(system=system)) for system in systems
    ]
    trials = [(enrolment, demo_files[name]) for name in ("owner", "impostor") for enrolment in enrolments]
    batch_scores = torch.tensor([decision.score for decision in ebd.Verifier().score(trials)])
    torch.testing.assert_close(batch_scores, torch.tensor([ebd.verify(*trial).score for trial in trials]))


@pytest.mark.parametrize(
    ("file_name", "settings", "message"),
    [
        ("enrolment_v1.ebd", ebd.Settings(system=ebd.TwoChecks(video="require")), "cannot check a video"),
        ("enrolment_v1.ebd", ebd.Settings(far=0.01), "has no calibration"),
        ("enrolment_checks_v1.ebd", ebd.Settings(ubm="ubm.safetensors"), "only to system=paper"),
    ],
)
def test_setting_that_the_enrolments_system_cannot_apply_is_an_error(
    demo_files, stored_data_directory, file_name, settings, message
):
    with pytest.raises(ebd.UserError, match=message):
        ebd.verify(stored_data_directory / file_name, demo_files["owner"], settings)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("system", [ebd.TwoChecks(), ebd.Paper()], ids=["default", "paper"])
def test_cuda_decisions_equal_cpu_decisions(demo_files, manifest, system):
    test_files = [*demo_files.values(), *sorted(manifest.parent.glob("0-*.wav"))]
    speakers = [
        ([demo_files["enrol_1"], demo_files["enrol_2"]], [demo_files["wrong_phrase"]]),
        ([test_files[-1]], []),
    ]
    decisions_by_device = []
    for device in ("cpu", "cuda"):
        verifier = ebd.Verifier(ebd.Settings(system=system, device=device))
        decisions_by_device.append(verifier.score(product(verifier.enrol(speakers), test_files)))
    for expected, actual in zip(*decisions_by_device, strict=True):
        assert actual.score == pytest.approx(expected.score, abs=0.01)
        assert (actual.accepted, actual.reason) == (expected.accepted, expected.reason)
