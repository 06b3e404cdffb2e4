"""The registry of the output directories that were named with a gallery."""

from pathlib import Path

from repere.archive.registry import get_output_directories


def test_entry_written_by_version_0_1_is_found(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    registry_directory = tmp_path / "repere-ebd/folders/c589012167f677b8"
    registry_directory.mkdir(parents=True)
    (registry_directory / "entry").write_text("/archive/results")
    assert get_output_directories(Path("/archive/people.db")) == [Path("/archive/results")]
