"""The shared schemas read version 1 records, and write them back with the same tags and keys."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import safe_open

from avcore.io.serialization import RecordFormat, RecordSchema
from avcore.io.tensor_file import TensorFormat
from repere.core.analysis import Analysis
from repere.core.thresholds import FaceThresholds, VoiceThresholds
from repere.formats.schemas import ANALYSIS_SCHEMAS, IDENTITY_SCHEMAS

VERSION_1_PATH = Path(__file__).parents[2] / "data/folder_v1/pair.kept"
ADDED_KEYS = (
    "voice_segments",
    "cuts",
    "builtin_voice",
    "screen",
    "damaged",
    "voice_thresholds",
    "face_thresholds",
    "damaged_captions",
    "unread_scripts",
    "inset",
    "appearance",
    "roles",
    "member_confidences",
)  # absent from that file
ADDED_KEYS_BY_TAG = {"Caption": ("confidence",)}  # Other records had keys of these names already.


class Snapshot(NamedTuple):
    analysis: Analysis
    identities: Any
    fusion_name: str
    gallery_path: Path | None


SNAPSHOT_FIELDS = {
    "show": "analysis",
    "identities": "identities",
    "fusion": "fusion_name",
    "gallery": "gallery_path",
}
SNAPSHOT_FORMAT = RecordFormat(
    TensorFormat("repere-kept", 2),
    [RecordSchema("Kept", Snapshot, SNAPSHOT_FIELDS), *ANALYSIS_SCHEMAS, *IDENTITY_SCHEMAS],
)


def read_header(path):
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["header"])


def remove_added_fields(node):
    """Return the encoded record `node` without `ADDED_KEYS` and `ADDED_KEYS_BY_TAG`."""
    if not isinstance(node, list):
        return node
    added_fields = [["tuple", key] for key in (*ADDED_KEYS, *ADDED_KEYS_BY_TAG.get(node[0], ()))]
    return [
        remove_added_fields(child)
        for child in node
        if not (isinstance(child, list) and child[:2] in added_fields)
    ]


def test_a_version_1_analysis_has_the_default_thresholds():
    analysis = SNAPSHOT_FORMAT.read(VERSION_1_PATH).analysis
    assert (analysis.voice_thresholds, analysis.face_thresholds) == (VoiceThresholds(), FaceThresholds())


def test_a_rewritten_version_1_record_differs_only_by_the_added_keys(tmp_path):
    SNAPSHOT_FORMAT.write(tmp_path / "pair.kept", SNAPSHOT_FORMAT.read(VERSION_1_PATH))
    actual_header, expected_header = read_header(tmp_path / "pair.kept"), read_header(VERSION_1_PATH)
    assert remove_added_fields(actual_header["record"]) == expected_header["record"]
    assert actual_header["checksum"] == expected_header["checksum"]


def test_custom_thresholds_round_trip(tmp_path):
    expected = Analysis(
        voice_thresholds=VoiceThresholds(match_similarity=0.5),
        face_thresholds=FaceThresholds(match_distance=0.9),
    )
    SNAPSHOT_FORMAT.write(tmp_path / "analysis", expected)
    actual = SNAPSHOT_FORMAT.read(tmp_path / "analysis")
    assert actual.voice_thresholds == expected.voice_thresholds
    assert actual.face_thresholds == expected.face_thresholds
