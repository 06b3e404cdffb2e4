"""Whisper checkpoints with other files and generation settings than the default's."""

import numpy as np
import pytest
from checkpoints import save_whisper_checkpoint
from pyannote.core import Segment

from avcore.errors import ModelError, SettingError
from repere.spoken import asr
from repere.spoken.options import SpokenOptions


@pytest.fixture
def directory(tmp_path):
    return save_whisper_checkpoint(tmp_path / "whisper")


@pytest.mark.parametrize("has_generation_config", [True, False])
def test_sharded_checkpoint_without_suppressed_tokens_transcribes(
    directory, monkeypatch, has_generation_config
):
    monkeypatch.setattr(asr, "_MAX_COMPRESSION_RATIO", np.inf)  # The model repeats one token.
    if not has_generation_config:
        (directory / "generation_config.json").unlink()
    samples = np.random.default_rng(0).normal(size=16_000).astype(np.float32)
    (word,) = asr.Transcriber(SpokenOptions(model=str(directory)), "cpu").transcribe(
        [samples], [Segment(0, 1)]
    )
    assert set(word.text) == {"a"}


def test_missing_shard_is_named(directory):
    (shard_path := max(directory.glob("model-*.safetensors"))).unlink()
    with pytest.raises(ModelError, match=f"missing {shard_path.name}"):
        asr.Transcriber(SpokenOptions(model=str(directory)), "cpu")


def test_language_that_the_checkpoint_lacks_is_refused(directory):
    (directory / "generation_config.json").write_text('{"is_multilingual": false}')
    with pytest.raises(SettingError, match="English-only"):
        asr.Transcriber(SpokenOptions(model=str(directory), language="fr"), "cpu")
