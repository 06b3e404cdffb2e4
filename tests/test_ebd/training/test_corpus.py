"""Validation of pass-phrase manifests."""

import pytest

import ebd
from ebd.training.corpus import read_manifest


@pytest.mark.parametrize(
    ("second_row", "expected_message"),
    [
        ("2.wav,a,B,2,p,short", "a is in two groups"),
        ("2.wav,a,A,2,p,medium", "'medium', not short or long"),
        ("1.wav,a,A,2,p,short", "1.wav is listed twice"),
        ("2.wav,a,A,1,p,short", "a says p twice in session 1"),
    ],
)
def test_an_inconsistent_manifest_is_rejected(tmp_path, second_row, expected_message):
    path = tmp_path / "manifest.csv"
    path.write_text(f"path,speaker,group,session,phrase,kind\n1.wav,a,A,1,p,short\n{second_row}\n")
    with pytest.raises(ebd.FileError, match=expected_message):
        read_manifest(path)
