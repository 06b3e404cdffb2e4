"""`repere name` and `repere score`, and the reporting of usage errors."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from staged_archive import correct_misspelt_name, name_and_learn, read_state

DIARIZATION = """\
SPEAKER show 1 0 10 <NA> <NA> A <NA> <NA>
SPEAKER show 1 10 10 <NA> <NA> B <NA> <NA>
SPEAKER show 1 20 10 <NA> <NA> A <NA> <NA>
"""
REFERENCE = """\
show 1 0 10 speaker 1 f Ann_Lee
show 1 10 10 speaker 1 m Bob_Ray
show 1 20 10 speaker 1 f Ann_Lee
"""


@pytest.fixture(autouse=True)
def timeline_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "voices.rttm").write_text(DIARIZATION)
    (tmp_path / "names.repere").write_text("show 7 11 written Ann_LEE\n")
    (tmp_path / "reference.mdtm").write_text(REFERENCE)
    (tmp_path / "frames.uem").write_text("".join(f"show 1 {start} {start}.04\n" for start in (2, 5, 15, 25)))


def read_speaker_labels(path):
    return [line.split()[4] for line in path.read_text().splitlines() if " speaker " in line]


@pytest.mark.parametrize(
    ("extra_arguments", "expected_labels"),
    [
        ([], ["Ann_LEE", "speaker#1", "Ann_LEE"]),
        (["fusion=cooccurrence"], ["Ann_LEE"] * 3),
        (["--identified", "reference.mdtm"], ["Ann_LEE", "Bob_Ray", "Ann_LEE"]),
    ],
)
def test_name_labels_the_speakers(run_cli, tmp_path, extra_arguments, expected_labels):
    assert run_cli("name", "voices.rttm", "names.repere", "--out", "out.repere", *extra_arguments)[0] == 0
    assert read_speaker_labels(tmp_path / "out.repere") == expected_labels


def test_name_crops_to_a_uem(run_cli, tmp_path):
    (tmp_path / "region.uem").write_text("show 1 12 30\n")
    run_cli("name", "voices.rttm", "names.repere", "region.uem", "--out", "out.repere")
    assert read_speaker_labels(tmp_path / "out.repere") == ["speaker#1", "speaker#2"]


def test_name_overwrites_no_gallery_and_no_corrections(run_cli, tmp_path):
    name_and_learn(tmp_path)
    correct_misspelt_name(tmp_path)
    original_state = read_state(tmp_path)
    for output_path in (tmp_path / "people.db", *(tmp_path / "out/.repere").glob("*.corrections.json")):
        assert run_cli("name", tmp_path / "out/1.repere", "--out", output_path)[0] == 2
    assert read_state(tmp_path) == original_state


def test_score_prints_the_eger_as_json_and_as_a_table(run_cli):
    run_cli("name", "fusion=cooccurrence", "voices.rttm", "names.repere", "--out", "out.repere")
    arguments = "score", "reference.mdtm", "out.repere", "--frames", "frames.uem"
    scores = json.loads(run_cli(*arguments, "--json")[1])
    assert scores["speaker"] == {
        "eger": 25.0,
        "precision": 75.0,
        "total": 4,
        "correct": 3,
        "given": 4,
        "confusion": 1,
        "miss": 0,
        "false_alarm": 0,
    }
    assert scores["head"]["eger"] is None
    assert "25.0" in run_cli(*arguments)[1]


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("name voices.rttm --out o fusion=magic", "choose from cooccurrence, default"),
        ("name voices.rttm --out o speaker.distanse=1", "speaker.distanse: no such setting"),
        ("name voices.rttm --out o head.distance=-1", "head.distance: Input should be greater than 0"),
        ("name voices.rttm --out o device=${", "device: String should match"),
        ("name voices.rttm --out voices.rttm", "is an input too"),
        ("name names.repere --out o", "no speaker or head"),
        ("name missing.rttm --out o", "missing.rttm: no such file"),
        ("score names.repere voices.rttm --frames frames.uem", "no named person"),
        ("identify a.mp4", "--out"),
    ],
)
def test_usage_error_prints_one_line_and_exits_with_2(run_cli, command_line, expected_message):
    status, stdout, stderr = run_cli(*command_line.split())
    assert (status, stdout, len(stderr.splitlines())) == (2, "", 1)
    assert expected_message in stderr


def test_table_is_escaped_on_an_ascii_terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    (tmp_path / "names.repere").write_text("show 7 11 written Zoë\n", encoding="utf-8")
    command = [Path(sys.executable).with_name("repere"), "name", "voices.rttm", "names.repere", "--out", "o"]
    assert rb"Zo\xeb" in subprocess.run(command, capture_output=True, check=True).stdout
