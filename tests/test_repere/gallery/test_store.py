"""The stored layout of samples, and queries by compatible model ids."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from pyannote.core import Segment
from safetensors.numpy import load
from staging import make_solo_analysis

import repere
from repere.core.analysis import Sample
from repere.core.identity import Identity, get_turns
from repere.core.result import Evidence
from repere.gallery.auto_enrolment import update_gallery
from repere.gallery.store import GalleryEntry

COMPATIBLE_MODEL_IDS = {"speaker": ("ecapa:0123456789ab", "ecapa:legacy"), "head": ("dlib",)}


@pytest.fixture
def gallery(tmp_path):
    return repere.Gallery(tmp_path / "people.db", create=True)


def make_voice_entry(model_id, source_digest):
    sample = Sample(Segment(0, 3), np.eye(4)[:1])
    return GalleryEntry("Ann Lee", "speaker", model_id, source_digest, f"{source_digest}.wav", sample)


@pytest.mark.parametrize(
    ("modality", "model_id", "values", "variance", "expected_stored_values"),
    [
        ("head", "dlib", [[1.0, 2.0]], 0.25, [[1.0, 2.0, 0.25]]),
        ("head", "dct-hog", [[1.0, 2.0], [3.0, 4.0]], None, [[1.0, 2.0], [3.0, 4.0]]),
        ("speaker", "ge2e", [[1.0, 2.0]], None, [[1.0, 2.0]]),
    ],
)
def test_only_face_embeddings_are_stored_with_a_variance_column(
    gallery, modality, model_id, values, variance, expected_stored_values
):
    sample = Sample(Segment(0, 1), np.array(values), variance=variance)
    gallery.add_entries([GalleryEntry("Ann Lee", modality, model_id, "digest", "ann.mp4", sample)])
    with closing(sqlite3.connect(gallery.path)) as connection:
        (blob,) = connection.execute("SELECT data FROM samples").fetchone()
    assert load(blob)[""].tolist() == expected_stored_values
    [[loaded_sample]] = gallery.get_samples([model_id]).values()
    assert (loaded_sample.values.tolist(), loaded_sample.variance) == (values, variance)


def test_query_returns_the_samples_of_every_listed_model_id_and_no_other(gallery):
    model_ids = COMPATIBLE_MODEL_IDS["speaker"]
    gallery.add_entries(make_voice_entry(model_id, model_id) for model_id in (*model_ids, "ge2e"))
    [samples] = gallery.get_samples(model_ids).values()
    assert len(samples) == 2


def test_enrolling_again_replaces_samples_under_a_compatible_model_id(gallery):
    current_id, legacy_id = COMPATIBLE_MODEL_IDS["speaker"]
    gallery.add_entries([make_voice_entry(legacy_id, "ann"), make_voice_entry("ge2e", "ann")])
    gallery.add_entries([make_voice_entry(current_id, "ann")], COMPATIBLE_MODEL_IDS)
    assert gallery.get_model_ids("speaker") == [current_id, "ge2e"]


def test_learning_again_replaces_samples_under_a_compatible_model_id(gallery):
    analysis = make_solo_analysis("1", "a")
    identity = Identity("Ann Lee", get_turns(analysis), [], [Evidence("confirmed", Segment(0, 9), 1.0)])
    for model_id in reversed(COMPATIBLE_MODEL_IDS["speaker"]):
        source = replace(analysis.source, model_ids={"voice": model_id, "face": "dlib"})
        update_gallery(
            gallery, replace(analysis, source=source), [identity], compatible_model_ids=COMPATIBLE_MODEL_IDS
        )
        assert [(member.models, member.seconds) for member in gallery.members()] == [((model_id,), 9)]
