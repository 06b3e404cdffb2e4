"""Tests of the JSON keys of a corrections file."""

import json

import pytest

from avcore.errors import FileError
from repere.core.corrections import Correction, CorrectionsFile

STORED_CORRECTION = {"name": None, "never": True, "speaker": [[0.0, 1.0]], "head": [[0.0, 1.0, 0.5, 0.4]]}
STORED_FILE = {
    "format": "repere-corrections",
    "version": 1,
    "uri": "show",
    "video": "0" * 32,
    "corrections": [STORED_CORRECTION],
}


def test_stored_keys_survive_a_round_trip(tmp_path):
    (path := tmp_path / "show.corrections.json").write_text(json.dumps(STORED_FILE))
    corrections_file = CorrectionsFile.read(path)
    assert corrections_file.corrections == (
        Correction(is_hidden=True, speaker_spans=((0, 1),), head_positions=((0, 1, 0.5, 0.4),)),
    )
    assert corrections_file.to_bytes() == path.read_bytes()


@pytest.mark.parametrize("key", ["is_hidden", "unknown"])
def test_a_key_outside_the_schema_is_rejected(tmp_path, key):
    (path := tmp_path / "show.corrections.json").write_text(
        json.dumps(STORED_FILE | {"corrections": [{key: True}]})
    )
    with pytest.raises(FileError, match=f"corrections.0.{key}"):
        CorrectionsFile.read(path)
