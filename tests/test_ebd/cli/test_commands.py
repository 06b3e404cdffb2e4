"""The output, the exit status and the files of the `ebd` commands."""

import csv
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from phrases import synthesize_phrase
from recordings import make_tone, merge_streams, write_audio

import ebd
from avcore.io.text_file import read_csv


def test_demo_accepts_only_the_target_speaker(run_ebd, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_ebd("demo") == 0
    decisions = [line.split()[:2] for line in capsys.readouterr().out.splitlines()[1:]]
    assert decisions == [
        ["accept", "owner.opus:"],
        ["reject", "impostor.opus:"],
        ["reject", "wrong_phrase.opus:"],
    ]


def test_help_does_not_import_torch():
    code = (
        "import sys; from ebd.cli.parser import build_parser; "
        "build_parser().format_help(); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("system", "details"), [("default", ""), ("paper", " in 20 states")])
def test_enrol_prints_a_summary(run_ebd, demo_files, tmp_path, capsys, system, details):
    assert run_ebd("enrol", demo_files["enrol_1"], "--out", tmp_path / "new.ebd", f"system={system}") == 0
    assert capsys.readouterr().out == f"Enrolled 1 take(s){details}: {tmp_path / 'new.ebd'}\n"


def test_exit_status_distinguishes_accept_reject_and_error(run_ebd, enrolment_path, demo_files, capsys):
    assert run_ebd("verify", enrolment_path, demo_files["owner"]) == 0
    assert run_ebd("verify", enrolment_path, demo_files["owner"], demo_files["impostor"]) == 1
    capsys.readouterr()
    assert run_ebd("verify", enrolment_path, "absent.wav", demo_files["owner"]) == 2
    stdout, stderr = capsys.readouterr()
    assert stdout.startswith("accept") and stderr == "ebd: absent.wav: no such file or directory\n"


def test_python_api_agrees_with_the_command_and_a_rejection_is_false(
    run_ebd, enrolment, enrolment_path, demo_files, capsys
):
    decision = ebd.verify(enrolment, demo_files["owner"])
    run_ebd("verify", enrolment_path, demo_files["owner"])
    assert decision and f"score {decision.score:.3f}" in capsys.readouterr().out
    assert not ebd.verify(enrolment_path, demo_files["impostor"])


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (np.zeros(16_000), "too quiet: no speech"),
        (np.zeros(100), "too quiet: no speech"),
        (make_tone(2), "no speech"),
        (synthesize_phrase("a", 0, 0)[:5200], "too short"),
    ],
)
def test_unscorable_recording_reports_its_reason(run_ebd, enrolment_path, tmp_path, capsys, samples, reason):
    path = write_audio(tmp_path / "attempt.wav", samples)
    assert run_ebd("verify", enrolment_path, path, "threshold=-1000") == 1
    assert capsys.readouterr().out.startswith(f"reject {path}: {reason}")
    assert run_ebd("enrol", path, "--out", tmp_path / "new.ebd") == 2
    assert capsys.readouterr().err.startswith(f"ebd: {path}: {reason}")
    assert not (tmp_path / "new.ebd").exists()


@pytest.mark.parametrize("command", ["score", "calibrate"])
def test_list_commands_do_not_overwrite_an_enrolment(
    run_ebd, enrolment_path, demo_files, tmp_path, capsys, command
):
    (tmp_path / "enrol.csv").write_text(f"model,path,role\na,{demo_files['enrol_1']},phrase\n")
    (tmp_path / "trials.csv").write_text(f"model,path,label\na,{demo_files['owner']},target\n")
    list_arguments = "--enrol", tmp_path / "enrol.csv", "--trials", tmp_path / "trials.csv"
    output_path = Path(shutil.copy(enrolment_path, tmp_path))
    assert run_ebd(command, *list_arguments, "--out", output_path) == 2
    assert output_path.read_bytes() == enrolment_path.read_bytes()
    assert "another kind of file" in capsys.readouterr().err


def test_track_setting_selects_the_audio_track(run_ebd, enrolment_path, demo_files, tmp_path):
    path = merge_streams(tmp_path / "two_tracks.mkv", demo_files["impostor"], demo_files["owner"])
    assert run_ebd("verify", enrolment_path, path) == 1
    assert run_ebd("verify", enrolment_path, path, "track=2") == 0


def test_enrolment_is_private_and_replaced_only_with_force(run_ebd, enrolment_path, demo_files, tmp_path):
    path = Path(shutil.copy(enrolment_path, tmp_path))
    assert run_ebd("enrol", demo_files["impostor"], "--out", path) == 2
    assert path.read_bytes() == enrolment_path.read_bytes()
    assert run_ebd("enrol", demo_files["impostor"], "--out", path, "--force") == 0
    assert ebd.load(path).takes == 1 and path.stat().st_mode & 0o077 == 0


def test_score_keeps_the_trial_order_and_agrees_with_verify(
    run_ebd, enrolment_path, demo_files, tmp_path, capsys
):
    for path in demo_files.values():
        shutil.copy(path, tmp_path)
    write_audio(tmp_path / "silence.wav", np.zeros(8000))
    (tmp_path / "enrol.csv").write_bytes(
        "\ufeffmodel,path,role\r\nZoé,enrol_1.opus,phrase\r\nZoé,enrol_2.opus,phrase\r\n"
        "=1+1,impostor.opus,phrase\r\n=1+1,wrong_phrase.opus,extra\r\n".encode()
    )
    trials = "model,path\nZoé,impostor.opus\n=1+1,owner.opus\nZoé,silence.wav\nZoé,owner.opus\n"
    (tmp_path / "trials.csv").write_text(trials, encoding="utf-8")
    list_arguments = "--enrol", tmp_path / "enrol.csv", "--trials", tmp_path / "trials.csv"
    assert run_ebd("score", *list_arguments, "--out", tmp_path / "scores.csv") == 0
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text(encoding="utf-8").splitlines()))
    assert [(row["model"], row["path"], row["accepted"]) for row in rows] == [
        ("Zoé", "impostor.opus", "0"),
        ("'=1+1", "owner.opus", "0"),
        ("Zoé", "silence.wav", "0"),
        ("Zoé", "owner.opus", "1"),
    ]
    expected_score = ebd.verify(enrolment_path, demo_files["owner"]).score
    assert float(rows[3]["score"]) == pytest.approx(expected_score, abs=1e-4)

    assert run_ebd("score", *list_arguments, "--out", tmp_path / "trials.csv") == 2
    (tmp_path / "trials.csv").write_text("model,path\nnobody,owner.opus\n")
    assert run_ebd("score", *list_arguments, "--out", tmp_path / "scores.csv") == 2
    assert "the model nobody is not in the list" in capsys.readouterr().err


def test_calibration_meets_its_false_accept_rate_on_its_trials(run_ebd, manifest, tmp_path):
    enrolled, tested = {}, {}  # path: (speaker, phrase)
    for file, session, kind, *content in read_csv(manifest, ["path", "session", "kind", "speaker", "phrase"]):
        if kind == "short":
            (enrolled if session == "0" else tested)[manifest.parent / file] = content
    trials = list(product(enrolled, tested))
    is_target = np.array([enrolled[model] == tested[path] for model, path in trials])
    enrolment_lines = (f"{path},{path},phrase\n" for path in enrolled)
    trial_lines = (
        f"{model},{path},{int(label)}\n" for (model, path), label in zip(trials, is_target, strict=True)
    )
    (tmp_path / "enrol.csv").write_text("model,path,role\n" + "".join(enrolment_lines))
    (tmp_path / "trials.csv").write_text("model,path,label\n" + "".join(trial_lines))
    list_arguments = "--enrol", tmp_path / "enrol.csv", "--trials", tmp_path / "trials.csv"
    assert run_ebd("calibrate", *list_arguments, "--out", tmp_path / "app.cal") == 0
    calibration_arguments = "--calibration", tmp_path / "app.cal", "--far", "5%"
    assert run_ebd("score", *list_arguments, "--out", tmp_path / "scores.csv", *calibration_arguments) == 0
    is_accepted = np.array([value == "1" for (value,) in read_csv(tmp_path / "scores.csv", ["accepted"])])
    assert 0.03 < is_accepted[~is_target].mean() <= 0.05 and is_accepted[is_target].mean() > 0.8
