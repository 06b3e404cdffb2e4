"""Model identifiers and cache keys of the `voice` settings."""

import hashlib
import subprocess
import sys
from dataclasses import replace

import pytest

import repere
from repere.core.thresholds import VOICE_THRESHOLDS
from repere.speaker.options import PaperVoice, VoiceEmbedding


def test_importing_the_options_loads_no_model_library():
    script = (
        "import sys, repere.speaker.options, repere.head.options, repere.spoken.options;"
        "print(*{'torch', 'cv2', 'onnxruntime', 'transformers'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_ecapa_model_id_depends_on_the_weights_and_not_on_their_directory(tmp_path):
    def make_options(directory_name, content):
        (directory := tmp_path / directory_name).mkdir(parents=True)
        (directory / "embedding_model.ckpt").write_bytes(content)
        return VoiceEmbedding(network="ecapa", source=str(directory))

    original = make_options("first/ecapa", b"1")
    expected_id = f"ecapa:{hashlib.sha256(b'1').hexdigest()[:12]}"
    assert original.compatible_model_ids == (expected_id, "ecapa:ecapa")
    assert make_options("renamed", b"1").model_id == expected_id
    assert make_options("second/ecapa", b"2").model_id == f"ecapa:{hashlib.sha256(b'2').hexdigest()[:12]}"


def test_missing_ecapa_weights_are_a_model_error(tmp_path):
    settings = repere.configure("voice=ecapa", f"voice.source={tmp_path}")
    with pytest.raises(repere.ModelError, match=r"embedding_model\.ckpt"):
        settings.voice.build_diarizer(settings.speaker, "cpu")
    with pytest.raises(repere.ModelError, match=r"embedding_model\.ckpt"):
        _ = settings.voice.model_id


def test_cache_key_changes_only_with_settings_that_affect_diarization():
    def get_cache_key(**thresholds):
        return VoiceEmbedding(thresholds=thresholds).get_cache_key()

    assert get_cache_key() == get_cache_key(match_slope=5) != get_cache_key(new_speaker_distance=0.3)
    default_key = PaperVoice().get_cache_key()
    assert PaperVoice(recognisers=("gmm_ubm",)).get_cache_key() == default_key
    assert PaperVoice(bic_penalty=1).get_cache_key() != default_key


def test_one_threshold_is_overridden_and_the_rest_stay_the_models():
    voice = repere.configure("voice=campplus", "voice.thresholds.match_similarity=0.7").voice
    assert voice.get_thresholds() == replace(VOICE_THRESHOLDS["campplus"], match_similarity=0.7)
    with pytest.raises(repere.UserError, match="no such threshold: match"):
        repere.configure("voice.thresholds.match=0.7")


def test_a_model_that_is_asked_for_by_name_is_never_replaced(monkeypatch, tmp_path):
    monkeypatch.setenv("REPERE_EBD_MODEL_DIR", str(tmp_path))
    monkeypatch.setenv("REPERE_EBD_OFFLINE", "1")
    assert repere.Settings().voice.model_id == "ge2e"
    settings = repere.configure("voice=campplus")
    with pytest.raises(repere.ModelError, match="cannot fetch campplus"):
        settings.voice.build_diarizer(settings.speaker, "cpu")
