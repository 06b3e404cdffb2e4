"""A gallery's voices are recognised whichever embedding model enrolled them."""

import sqlite3

import numpy as np
import pytest
from demo_media import read_audio, slice_audio
from recordings import write_audio
from safetensors.numpy import load, save

import repere


def configure_voice(network):
    return repere.configure(f"voice={network}", "spoken.transcribe=nothing")


def convert_to_version_1(gallery_path):
    """Version 1 stored GE2E embeddings with a last dimension of zero."""
    with sqlite3.connect(gallery_path) as connection:
        for row_id, blob in connection.execute("SELECT rowid, data FROM samples").fetchall():
            blob = save({"": np.pad(load(blob)[""], ((0, 0), (0, 1)))})
            connection.execute("UPDATE samples SET data = ? WHERE rowid = ?", (blob, row_id))
    connection.close()


@pytest.mark.parametrize(("enrolment_model", "test_model"), [("ge2e", "campplus"), ("campplus", "ge2e")])
def test_a_voice_is_recognised_under_another_model(
    demo_clip, tmp_path, requires_campplus, enrolment_model, test_model
):
    samples, gallery_path = read_audio(demo_clip), tmp_path / "people.db"
    enrolment_path = write_audio(tmp_path / "enrolment.wav", slice_audio(samples, 2, 7.1))
    repere.enrol(gallery_path, "Ann Lee", enrolment_path, configure_voice(enrolment_model))
    if enrolment_model == "ge2e":
        convert_to_version_1(gallery_path)
    test_path = write_audio(tmp_path / "test.wav", slice_audio(samples, 13, 26.5))
    result = repere.identify(test_path, configure_voice(test_model), gallery=gallery_path)
    assert [(person.name, round(person.turns[0].start)) for person in result.people] == [
        ("Ann Lee", 9),
        (None, 0),
    ]
    # The analysis, not the default setting, decides which model the gallery is compared in.
    assert repere.name(result.analysis, gallery=gallery_path).names == ["Ann Lee"]
