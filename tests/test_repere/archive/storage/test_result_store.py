"""State files of format version 1."""

import shutil
from pathlib import Path

import pytest
from staged_archive import read_statuses

from repere.archive.fusion import resolve_identities
from repere.archive.storage.result_store import ResultStore
from repere.core.thresholds import FaceThresholds, VoiceThresholds

VERSION_1_DIRECTORY = Path(__file__).parents[3] / "data/folder_v1"


@pytest.fixture
def version_1_store(tmp_path):
    shutil.copytree(VERSION_1_DIRECTORY, tmp_path / "out/.repere")
    return ResultStore(tmp_path / "out")


def test_version_1_directory_can_be_corrected(run_cli, version_1_store, tmp_path):
    [corrections_path] = version_1_store.state_directory.glob("*.corrections.json")
    assert run_cli("correct", corrections_path, "--out", version_1_store.path)[0] == 0
    assert read_statuses(tmp_path) == {"pair": {"Ann Lea": "read", "Bob Ray": "confirmed"}}


def test_version_1_summary_is_unpacked_and_takes_the_default_thresholds(version_1_store):
    summary = version_1_store.read_summary("pair")
    assert (summary.voice_thresholds, summary.face_thresholds) == (VoiceThresholds(), FaceThresholds())
    entry = summary.entries[0]
    assert entry.model_ids == {"speaker": ("ge2e",), "head": ("dlib",)}
    [voice_sample], [face_sample] = entry.samples["speaker"], entry.samples["head"]
    assert (voice_sample.values.shape, voice_sample.variance) == ((1, 8), None)
    assert (face_sample.values.shape, face_sample.variance) == ((1, 8), 0.0)


def test_version_1_summary_is_outdated_only_if_the_people_differ(version_1_store):
    (version_1_store.path / "pair.json").touch()
    [(snapshot, corrections)] = version_1_store.iter_snapshots(version_1_store.read_corrections())
    assert not version_1_store.is_outdated(snapshot, resolve_identities(snapshot, corrections, ()))
    assert version_1_store.is_outdated(snapshot, snapshot.identities)
