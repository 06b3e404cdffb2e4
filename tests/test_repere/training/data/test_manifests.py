"""Manifests of recordings and photographs."""

import pytest

from avcore.errors import FileError
from repere.training.data.manifests import read_genders, read_manifest


def test_a_directory_and_a_csv_file_give_the_same_people(tmp_path):
    for relative_path in ("bob/1.jpg", "ann/1.jpg", "ann/2.jpg", "ann/.DS_Store", ".trash/1.jpg"):
        (tmp_path / relative_path).parent.mkdir(exist_ok=True)
        (tmp_path / relative_path).touch()
    (tmp_path / "people.csv").write_text("path,person\nbob/1.jpg,bob\nann/1.jpg,ann\nann/2.jpg,ann\n")
    expected = [("ann", [tmp_path / "ann/1.jpg", tmp_path / "ann/2.jpg"]), ("bob", [tmp_path / "bob/1.jpg"])]
    assert list(read_manifest(tmp_path).items()) == expected
    assert list(read_manifest(tmp_path / "people.csv").items()) == expected


def test_genders_are_read_from_their_initial(tmp_path):
    (tmp_path / "voices.csv").write_text("path,gender\n1.wav,F\n2.wav,masculin\n")
    assert read_genders(tmp_path / "voices.csv") == {tmp_path / "1.wav": "female", tmp_path / "2.wav": "male"}


@pytest.mark.parametrize(
    ("read_file", "content", "cause"),
    [
        (read_manifest, "path,speaker\n1.wav,ann\n2.wav,ann\n", "at least two people"),
        (read_manifest, "path\n1.wav\n", "neither a speaker nor a person"),
        (read_genders, "path,gender\n1.wav,x\n", "the gender of 1.wav is 'x'"),
    ],
)
def test_an_invalid_manifest_is_an_error(tmp_path, read_file, content, cause):
    (tmp_path / "voices.csv").write_text(content)
    with pytest.raises(FileError, match=cause):
        read_file(tmp_path / "voices.csv")
