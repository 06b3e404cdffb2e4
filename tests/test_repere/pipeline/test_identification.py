"""The whole pipeline on the synthetic video, whose reference timelines its generator wrote."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from pyannote.core import Segment
from recordings import make_tone, remux, write_audio, write_video

import repere
from repere.core.metrics import compute_eger
from repere.formats.writer import RESULT_SUFFIXES

REFERENCE = repere.read_timelines([Path(__file__).parents[2] / "data/synthetic_news.repere"])
NAMES = {"Nora Whitfield", "Inès de Varenne"}


def score_modality(result, output_directory, modality):
    hypothesis = repere.read_timelines([repere.save(result, output_directory)["repere"]])
    frames = {"synthetic_news": [Segment(time, time + 0.04) for time in np.arange(0, 26, 0.25)]}
    return compute_eger(REFERENCE, hypothesis, frames, modality)


def test_only_those_introduced_are_named_and_the_jingle_is_not_speech(demo_result):
    assert {person.label for person in demo_result.people} == {*NAMES, "speaker#1"}
    assert min(turn.start for person in demo_result.people for turn in person.turns) > 1.9


@pytest.mark.parametrize("modality", ["speaker", "head", "written"])
def test_split_screen_reaction_shot_and_voice_over_are_labelled_correctly(demo_result, tmp_path, modality):
    assert score_modality(demo_result, tmp_path, modality).eger < 8


def test_the_caption_under_the_silent_face_goes_to_the_one_that_talks(demo_result):
    guest = next(person for person in demo_result.people if person.name == "Inès de Varenne")
    assert all(appearance.face.get_median_box(appearance.span).left > 0.5 for appearance in guest.appearances)
    assert [evidence.kind for evidence in guest.evidence] == ["talking", "link"]
    assert guest.evidence[0].caption.lines == ("Dr. Inès de VARENNE", "Flight engineer")


def test_audio_alone_gives_unnamed_speakers(demo_clip, tmp_path):
    result = repere.identify(remux(demo_clip, tmp_path / "a.m4a", ["audio"]))
    assert sorted(person.label for person in result.people) == ["speaker#1", "speaker#2", "speaker#3"]
    assert "no picture" in repere.save(result, tmp_path)["html"].read_text()


def test_video_alone_give_named_faces(demo_clip, tmp_path):
    result = repere.identify(remux(demo_clip, tmp_path / "synthetic_news.mp4", ["video"]))
    assert not any(person.turns for person in result.people)
    assert score_modality(result, tmp_path, "head").eger < 8


@pytest.mark.parametrize(
    "samples", [np.zeros(48_000), make_tone(3), make_tone(0.005)], ids=["silence", "make_tone", "5ms"]
)
def test_no_speech_gives_nobody(tmp_path, samples):
    result = repere.identify(write_audio(tmp_path / "a.wav", samples))
    assert json.loads(repere.save(result, tmp_path)["json"].read_text())["people"] == []


@pytest.mark.parametrize(("height", "width", "frame_count"), [(16, 16, 30), (360, 200, 1), (32, 1400, 30)])
def test_unusual_frame_sizes_give_nobody(tmp_path, height, width, frame_count):
    noise = np.random.default_rng(0).integers(0, 255, (height, width, 3), np.uint8)
    assert repere.identify(write_video(tmp_path / "a.mp4", [noise] * frame_count)).people == []


def test_a_batch_continues_after_invalid_files(demo_clip, tmp_path, run_cli):
    valid_path = remux(demo_clip, tmp_path / "émission du soir=1.m4a", ["audio"])
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "cut.mp4").write_bytes(demo_clip.read_bytes()[:200_000])
    invalid_paths = [tmp_path / "missing.mp4", tmp_path / "empty.mp4", tmp_path / "cut.mp4"]
    status, stdout, stderr = run_cli("identify", *invalid_paths, valid_path, "--out", tmp_path / "out")
    assert status == 2
    assert [line.split(": ")[1] for line in stderr.splitlines()] == list(map(str, invalid_paths))
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == {
        f"{valid_path.stem}.{suffix}" for suffix in RESULT_SUFFIXES
    }
    assert "speaker#3" in stdout
    assert list(repere.read_timelines([tmp_path / "out" / f"{valid_path.stem}.repere"])) == [
        "émission_du_soir=1"
    ]


def test_an_earlier_result_is_replaced_but_the_users_own_subtitles_are_not(tmp_path, run_cli):
    audio_path = write_audio(tmp_path / "a.wav", make_tone(1))
    (tmp_path / "a.vtt").write_text("user subtitles")
    status, _, stderr = run_cli("identify", audio_path, "--out", tmp_path)
    assert (status, (tmp_path / "a.vtt").read_text()) == (2, "user subtitles")
    assert "a.vtt: exists" in stderr
    assert [run_cli("identify", audio_path, "--out", tmp_path / "out")[0] for _ in range(2)] == [0, 0]


def test_a_result_finds_its_video_from_any_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(write_audio(tmp_path / "a.wav", make_tone(1)).parent)
    result = repere.identify("a.wav")
    monkeypatch.chdir("..")
    assert 'src="./../a.wav"' in repere.save(result, tmp_path / "out")["html"].read_text()


def test_the_installed_demo_runs_from_any_directory(tmp_path):
    command = Path(sys.executable).with_name("repere")
    process = subprocess.run([command, "demo"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert all(name in process.stdout for name in NAMES)
    assert Path(process.stdout.split("Report: ")[1].strip()).is_file()
    assert process.stderr == ""


def test_the_clip_is_small(demo_clip):
    assert demo_clip.stat().st_size < 1_000_000


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(demo_clip, demo_result):
    rows, expected = repere.identify(demo_clip, repere.Settings(device="cuda")).rows(), demo_result.rows()
    assert [row[1:] for row in rows] == [row[1:] for row in expected]
    np.testing.assert_allclose([list(row[0]) for row in rows], [list(row[0]) for row in expected], atol=0.3)
