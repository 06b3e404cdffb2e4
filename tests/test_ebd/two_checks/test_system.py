"""The default system's decisions and rejection reasons."""

import numpy as np
import pytest
from recordings import make_tone, write_audio

import ebd


def make_invalid_attempts(target_audio):
    rng, times_seconds = np.random.default_rng(0), np.arange(len(target_audio)) / 16_000
    envelope = np.convolve(np.abs(target_audio), np.ones(800) / 800, "same")
    midpoint = len(target_audio) // 2
    return {
        "noise": 0.1 * rng.standard_normal(len(target_audio)),
        "noise with the phrase's envelope": envelope * rng.standard_normal(len(target_audio)),
        "beeps": make_tone(len(target_audio) / 16_000) * (np.sin(12 * times_seconds) > 0),
        "sweep": envelope * np.sin(2 * np.pi * 400 * times_seconds**2),
        "reversed": target_audio[::-1],
        "first half": target_audio[:midpoint],
        "second half": target_audio[midpoint:],
        "first half twice": np.tile(target_audio[:midpoint], 2),
    }


def test_non_speech_and_partial_phrases_are_rejected(enrolment, demo_audio, tmp_path):
    assert not [
        name
        for name, samples in make_invalid_attempts(demo_audio["owner"]).items()
        if ebd.verify(enrolment, write_audio(tmp_path / "attempt.wav", samples))
    ]


def test_rejection_reports_its_reason(enrolment, demo_files, demo_audio, tmp_path):
    assert ebd.verify(enrolment, demo_files["owner"]).reason is None
    assert ebd.verify(enrolment, demo_files["impostor"]).reason.startswith("speaker")
    assert ebd.verify(enrolment, demo_files["wrong_phrase"]).reason.startswith("phrase")
    target_audio = demo_audio["owner"]
    for expected_reason, samples in {
        "too short": target_audio[: len(target_audio) // 3],
        "too quiet": target_audio / 4000,
        "clipped": (target_audio * 200).clip(-1, 1),
    }.items():
        decision = ebd.verify(enrolment, write_audio(tmp_path / "attempt.wav", samples))
        assert decision.reason.startswith(expected_reason)


@pytest.mark.parametrize("outlier", ["impostor", "wrong_phrase"])
def test_inconsistent_enrolment_utterances_are_rejected(demo_files, outlier):
    files = [demo_files["enrol_1"], demo_files["enrol_2"], demo_files[outlier]]
    with pytest.raises(ebd.UserError, match="takes disagree"):
        ebd.enrol(files)
    [invalid_enrolment] = ebd.Verifier().enrol([(files, [])], strict=False)
    assert not ebd.verify(invalid_enrolment, demo_files["enrol_1"])
