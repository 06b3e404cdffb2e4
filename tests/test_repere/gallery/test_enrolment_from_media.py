"""Galleries that are enrolled from photographs, recordings and annotated shows of the demo clip."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from experiments import run_experiment
from PIL import Image
from recordings import write_audio
from staged_archive import get_member_names

import repere
from avcore.media.decoder import Media
from repere.recognition.svm import SvmProblem

DATA_DIRECTORY = Path(__file__).parents[2] / "data"
EXIF_ORIENTATION_TAG = 0x0112


@pytest.fixture(scope="module")
def media_directory(demo_clip, tmp_path_factory):
    """Photographs of the host and of two faces, and recordings of the reporter and of two speakers."""
    directory = tmp_path_factory.mktemp("people")
    frames = {round(frame.time_seconds): frame.rgb for frame in Media.open(demo_clip).iter_frames(1, 1280)}
    Image.fromarray(frames[20]).save(directory / "host.jpg")
    Image.fromarray(frames[24]).save(directory / "two_faces.png")
    audio = np.concatenate(list(Media.open(demo_clip).iter_audio()))
    write_audio(directory / "reporter.wav", audio[118_000:170_000])
    write_audio(directory / "two_speakers.wav", audio[118_000:290_000])
    return directory


@pytest.fixture
def gallery_path(tmp_path):
    return tmp_path / "people.db"


@pytest.fixture
def reporter_gallery_path(media_directory, gallery_path):
    repere.enrol(gallery_path, "Tom Reed", media_directory / "reporter.wav")
    return gallery_path


def get_labels(result, gallery_path):
    return {person.label for person in repere.name(result.analysis, gallery=gallery_path).people}


def test_enrolled_voice_gets_its_name_and_evidence(demo_result, reporter_gallery_path):
    result = repere.name(demo_result.analysis, gallery=reporter_gallery_path)
    people = {person.label: person for person in result.people}
    assert set(people) == {"Nora Whitfield", "Inès de Varenne", "Tom Reed"}
    assert [evidence.kind for evidence in people["Tom Reed"].evidence] == ["known_voice"]
    assert reporter_gallery_path.stat().st_mode & 0o077 == 0


def test_photograph_names_a_face_and_its_voice_and_no_one_else(demo_result, media_directory, gallery_path):
    repere.enrol(gallery_path, "Nora", media_directory / "host.jpg")
    uncaptioned_analysis = replace(demo_result.analysis, captions=(), written=demo_result.analysis.spoken)
    result = repere.name(uncaptioned_analysis, gallery=gallery_path)
    assert result.names == ["Nora"] and len(result.people) == 3
    assert [round(turn.start) for turn in result.people[0].turns] == [2, 22]


def test_caption_takes_precedence_over_the_gallery(demo_result, media_directory, gallery_path):
    repere.enrol(gallery_path, "Someone Else", media_directory / "host.jpg")
    assert get_labels(demo_result, gallery_path) == {person.label for person in demo_result.people}


@pytest.mark.parametrize(
    ("name", "file_name", "expected_message"),
    [
        ("Ann", "two_faces.png", "shows 2 faces"),
        ("Ann", "two_speakers.wav", "holds 2 voices"),
        ("Unknown 1", "host.jpg", "cannot be"),
    ],
)
def test_ambiguous_enrolment_is_rejected(
    run_cli, media_directory, gallery_path, name, file_name, expected_message
):
    status, _, stderr = run_cli(
        "enrol", "--gallery", gallery_path, "--name", name, media_directory / file_name
    )
    assert status == 2 and expected_message in stderr
    assert not gallery_path.exists()


def test_rotated_or_transparent_photograph_has_the_same_embedding(media_directory, gallery_path, tmp_path):
    upright_image, exif = Image.open(media_directory / "host.jpg"), Image.Exif()
    exif[EXIF_ORIENTATION_TAG] = 6
    upright_image.rotate(90, expand=True).save(tmp_path / "rotated.jpg", exif=exif, quality=95)
    upright_image.convert("RGBA").save(tmp_path / "alpha.png")
    paths = [media_directory / "host.jpg", tmp_path / "rotated.jpg", tmp_path / "alpha.png"]
    repere.enrol(gallery_path, "Nora", paths)
    [samples] = repere.Gallery(gallery_path).get_samples(["dlib"]).values()
    vectors = np.array([[*sample.values[0], sample.variance] for sample in samples])
    assert len(vectors) == 3 and np.linalg.norm(vectors - vectors[0], axis=1).max() < 0.15


def test_enrolment_is_idempotent(reporter_gallery_path, media_directory):
    original_members = repere.Gallery(reporter_gallery_path).members()
    repere.enrol(reporter_gallery_path, "TOM_REED", media_directory / "reporter.wav")
    assert repere.Gallery(reporter_gallery_path).members() == original_members


def test_renamed_person_is_listed_recognised_and_erased(run_cli, demo_result, reporter_gallery_path):
    path = reporter_gallery_path
    assert run_cli("gallery", "rename", "--gallery", path, "tom reed", "../Tôm [b]")[0] == 0
    assert "../Tôm [b]" in run_cli("gallery", "list", path)[1]
    assert "../Tôm [b]" in get_labels(demo_result, path)
    assert run_cli("gallery", "forget", "Nobody", "--gallery", path)[0] == 2
    [[sample, *_]] = repere.Gallery(path).get_samples([repere.Settings().voice.model_id]).values()
    assert sample.values.tobytes() in path.read_bytes()
    assert run_cli("gallery", "forget", "../Tôm [b]", "--gallery", path)[0] == 0
    assert sample.values.tobytes() not in path.read_bytes() and "Tôm".encode() not in path.read_bytes()
    assert "speaker#1" in get_labels(demo_result, path)


def test_wrong_file_version_or_model_is_rejected(run_cli, demo_clip, reporter_gallery_path, tmp_path):
    def get_error_message(path, *overrides):
        status, _, stderr = run_cli("identify", demo_clip, "--out", tmp_path, "--gallery", path, *overrides)
        assert status == 2
        return stderr

    assert "no such file" in get_error_message(tmp_path / "missing.db")
    assert "not a gallery" in get_error_message(demo_clip)
    model_error = get_error_message(reporter_gallery_path, "voice=gsv_svm")
    assert f"enrolled with {repere.Settings().voice.model_id}, and these settings use mfcc" in model_error
    with closing(sqlite3.connect(reporter_gallery_path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "needs a newer" in get_error_message(reporter_gallery_path)


def test_version_1_gallery_recognises_its_member(demo_result, tmp_path):
    assert "Tom Reed" in get_labels(demo_result, shutil.copy(DATA_DIRECTORY / "gallery_v1.db", tmp_path))


def test_paper_recognisers_enrol_from_a_show_and_name_it(
    run_cli, demo_clip, gallery_path, tmp_path, monkeypatch
):
    overrides = ["voice=paper", "face=paper", "fusion=paper"]
    reference_path = DATA_DIRECTORY / "synthetic_news.repere"
    arguments = "--gallery", gallery_path, "--reference", reference_path, demo_clip
    assert run_cli("enrol", *arguments, *overrides)[0] == 0
    assert get_member_names(gallery_path) == ["Inès de Varenne", "Nora Whitfield"]
    run_experiment("train", tmp_path, "experiment=repere_svms", f"gallery={gallery_path}")
    monkeypatch.delattr(SvmProblem, "solve_person")  # Identification must use the stored SVMs.
    result = repere.identify(demo_clip, repere.configure(*overrides), gallery=gallery_path)
    start_seconds = {person.label: round(person.turns[0].start) for person in result.people if person.turns}
    assert start_seconds == {"Nora Whitfield": 2, "speaker#1": 7, "Inès de Varenne": 13}
    assert "ranks this name first" in repere.save(result, tmp_path)["html"].read_text()
