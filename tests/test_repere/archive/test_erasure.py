"""`repere gallery forget` in output directories."""

import base64
from dataclasses import replace

from staged_archive import MISSPELT_ANALYSES, correct_misspelt_name, make_corrections_file, name_and_learn
from staging import make_solo_analysis

import repere
from repere.archive.erasure import forget_person
from repere.archive.output_directory import OutputDirectory
from repere.archive.storage.result_store import ResultStore
from repere.archive.storage.snapshot import FusionSnapshot
from repere.core.analysis import HeadOutput
from repere.core.corrections import Correction
from repere.core.identity import Identity, get_turns
from repere.gallery.store import GalleryEntry
from repere.pipeline.cache import AnalysisCache
from repere.pipeline.naming import NamingResources


def find_files_with_biometrics(root, result, name):
    """Return the names of the files under `root` that contain an embedding or a portrait of `name`."""
    person = next(person for person in result.people if person.name == name)
    faces = [appearance.face for appearance in person.appearances]
    patterns = [
        result.analysis.voice_embeddings[track_name].tobytes()
        for span, track_name in result.analysis.speaker.itertracks()
        if span in person.turns
    ]
    for face in faces:
        patterns += [face.embedding.tobytes(), face.embedding.astype(float).tobytes()]
        patterns += [face.portrait, base64.b64encode(face.portrait)]
    paths = [path for path in root.rglob("*") if path.is_file()]
    return {path.name for path in paths if any(pattern in path.read_bytes() for pattern in patterns)}


def test_forget_erases_all_biometrics_of_one_person_only(demo_clip, demo_result, tmp_path, run_cli):
    analysis, gallery = demo_result.analysis, repere.Gallery(tmp_path / "people.db", create=True)
    for directory_name, learn in (("with_learning", True), ("without_learning", False)):
        output_directory = OutputDirectory(tmp_path / directory_name)
        cache = AnalysisCache(output_directory.cache_directory, demo_clip, repere.Settings())
        cache.store(HeadOutput(analysis.head, analysis.face_tracks))
        list(output_directory.name_shows([analysis], repere.Settings(), NamingResources(gallery, learn)))
    gallery.rename("Nora Whitfield", "Nora White")
    expected_files = {"people.db", "synthetic_news.kept", "synthetic_news.html"}
    assert expected_files < find_files_with_biometrics(tmp_path, demo_result, "Nora Whitfield")
    timeline_path = tmp_path / "without_learning/synthetic_news.repere"
    original_timelines = timeline_path.read_text("utf-8")

    status, stdout, _ = run_cli("gallery", "forget", gallery.path, "Nora White")
    assert status == 0 and "with_learning" in stdout and "without_learning" in stdout
    assert find_files_with_biometrics(tmp_path, demo_result, "Nora Whitfield") == set()
    assert expected_files <= find_files_with_biometrics(tmp_path, demo_result, "Inès de Varenne")
    assert timeline_path.read_text("utf-8") == original_timelines

    corrections_file = make_corrections_file(
        demo_result, Correction.from_person(demo_result.people[0], "N W")
    )
    results = OutputDirectory(tmp_path / "with_learning").apply_corrections([corrections_file], None)
    assert next(results).names[0] == "N W"
    assert gallery.get_names() == ["Inès de Varenne"]


def test_forget_preserves_a_transferred_correction_and_restores_no_deleted_result(tmp_path, run_cli):
    name_and_learn(tmp_path, [*MISSPELT_ANALYSES, make_solo_analysis("4", "a")])
    correct_misspelt_name(tmp_path)
    for path in (tmp_path / "out").glob("4.*"):
        path.unlink()
    assert run_cli("gallery", "forget", tmp_path / "people.db", "Ann Lee")[0] == 0
    correct_misspelt_name(tmp_path)
    assert "Ann_Lee" in (tmp_path / "out/2.rttm").read_text()
    assert not list((tmp_path / "out").glob("4.*"))


def test_forget_matches_samples_under_a_compatible_model_id(tmp_path):
    current_id, legacy_id = "ecapa:0123456789ab", "ecapa:legacy"
    analysis = make_solo_analysis("1", "a")
    source = replace(analysis.source, model_ids={"voice": current_id, "face": "dlib"})
    [turn] = get_turns(analysis)
    store, identities = ResultStore(tmp_path / "out"), [Identity(None, [turn])]
    snapshot = FusionSnapshot(
        replace(analysis, source=source), identities, "decision", None, {"speaker": (current_id, legacy_id)}
    )
    store.write_show(snapshot, (), identities)
    gallery = repere.Gallery(tmp_path / "people.db", create=True)
    gallery.add_entries(
        [GalleryEntry("Ann Lee", "speaker", legacy_id, "digest", "ann.wav", turn.to_sample())]
    )

    assert forget_person(gallery, "Ann Lee", [store.path]) == [store.path]
    assert store.read_snapshot("1").identities[0].turns[0].embedding is None
