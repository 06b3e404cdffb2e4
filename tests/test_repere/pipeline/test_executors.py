"""Directories of videos, on local workers and on submitit's local executor."""

import multiprocessing
import shutil
import threading
import time

import pytest
from recordings import make_tone, remux, write_audio

from repere.pipeline.models import ModelRegistry

NO_TRANSCRIPTION = "spoken.transcribe=nothing"


@pytest.fixture
def input_directory(demo_clip, tmp_path):
    for name in ("a", "b", ".hidden"):
        (tmp_path / "in" / name).mkdir(parents=True)
    remux(demo_clip, tmp_path / "in/a/news.m4a", ["audio"])
    write_audio(tmp_path / "in/b/news.WAV", make_tone(1))
    write_audio(tmp_path / "in/.hidden/other.wav", make_tone(1))
    (tmp_path / "in/notes.txt").write_text("not a recording")
    return tmp_path / "in"


def read_rttm_files(output_directory):
    return {path.stem: path.read_text() for path in output_directory.glob("*.rttm")}


@pytest.mark.parametrize(
    "executor_arguments", [["--jobs", "2"], ["--slurm", "slurm.cluster=local", "slurm.tasks=1"]]
)
def test_workers_give_the_same_results_and_an_invalid_file_fails_alone(
    input_directory, tmp_path, run_cli, monkeypatch, executor_arguments
):
    assert run_cli("identify", input_directory, "--out", tmp_path / "serial", NO_TRANSCRIPTION)[0] == 0
    (input_directory / "bad.mp4").write_text("not a video")
    monkeypatch.setattr(
        ModelRegistry, "diarizer", property(lambda _: pytest.fail("the main process ran the diarizer"))
    )
    status, _, stderr = run_cli(
        "identify", input_directory, "--out", tmp_path / "parallel", NO_TRANSCRIPTION, *executor_arguments
    )
    assert status == 2 and stderr.count("\n") == 1 and "bad.mp4: not an audio" in stderr
    assert (
        read_rttm_files(tmp_path / "parallel") == read_rttm_files(tmp_path / "serial")
        and len(read_rttm_files(tmp_path / "parallel")) == 2
    )


def test_a_killed_worker_fails_its_file_and_a_second_run_analyses_only_that_file(
    input_directory, tmp_path, run_cli
):
    def kill_worker():
        while not multiprocessing.active_children():
            time.sleep(0.05)
        multiprocessing.active_children()[0].kill()

    threading.Thread(target=kill_worker, daemon=True).start()
    status, _, stderr = run_cli(
        "identify", input_directory, "--out", tmp_path / "out", NO_TRANSCRIPTION, "--jobs", "1"
    )
    assert (
        status == 2
        and "news.m4a: its worker was killed" in stderr
        and len(read_rttm_files(tmp_path / "out")) == 1
    )
    cached_mtimes = {path: path.stat().st_mtime_ns for path in (tmp_path / "out/.repere/cache").glob("*/*")}
    assert run_cli("identify", input_directory, "--out", tmp_path / "out", NO_TRANSCRIPTION)[0] == 0
    assert len(read_rttm_files(tmp_path / "out")) == 2
    assert cached_mtimes and all(path.stat().st_mtime_ns == mtime for path, mtime in cached_mtimes.items())


def test_another_video_of_the_same_stem_replaces_no_result_but_a_changed_one_does(
    input_directory, tmp_path, run_cli
):
    output_directory, first, second = (
        tmp_path / "out",
        input_directory / "a/news.m4a",
        input_directory / "b/news.WAV",
    )
    run_cli("identify", first, "--out", output_directory, NO_TRANSCRIPTION)
    first_rttm = read_rttm_files(output_directory)["news"]
    for _ in range(2):
        run_cli("identify", second, "--out", output_directory, NO_TRANSCRIPTION)
        assert (
            read_rttm_files(output_directory)["news"] == first_rttm != ""
            and len(read_rttm_files(output_directory)) == 2
        )
    shutil.copy(write_audio(tmp_path / "other.wav", make_tone(2)), first)
    run_cli("identify", first, "--out", output_directory, NO_TRANSCRIPTION)
    assert read_rttm_files(output_directory)["news"] == "" and len(read_rttm_files(output_directory)) == 2
