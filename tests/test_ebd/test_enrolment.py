"""The two file formats of an enrolment."""

import pytest

import ebd

VERSION_1_FILE_NAMES = ["enrolment_v1.ebd", "enrolment_checks_v1.ebd", "enrolment_v1.f32"]


@pytest.mark.parametrize(
    "corrupt_content", [lambda content: content[:-50], lambda content: content[:-4] + b"1234", lambda _: b""]
)
def test_damaged_enrolment_is_rejected(enrolment_path, tmp_path, corrupt_content):
    (tmp_path / "damaged.ebd").write_bytes(corrupt_content(enrolment_path.read_bytes()))
    with pytest.raises(ebd.FileError, match="damaged"):
        ebd.load(tmp_path / "damaged.ebd")


@pytest.mark.parametrize("file_name", VERSION_1_FILE_NAMES)
def test_version_1_enrolment_still_verifies(demo_files, stored_data_directory, file_name):
    assert ebd.verify(stored_data_directory / file_name, demo_files["owner"])
    assert not ebd.verify(stored_data_directory / file_name, demo_files["impostor"])


@pytest.mark.parametrize("file_name", VERSION_1_FILE_NAMES)
def test_version_1_enrolment_is_saved_unchanged(stored_data_directory, tmp_path, file_name):
    ebd.load(stored_data_directory / file_name).save(tmp_path / file_name)
    assert (tmp_path / file_name).read_bytes() == (stored_data_directory / file_name).read_bytes()
