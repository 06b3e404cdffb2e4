"""The accuracy bounds that must hold on the evaluation data. docs/results.md has the current figures."""

import csv

import pytest

import repere
from benchmarks import captions, naming_accuracy


def test_real_clips_give_exactly_their_names(data_root):
    with (data_root / "clips/names.csv").open() as file:
        expected = {row["path"]: set(filter(None, row["names"].split(";"))) for row in csv.DictReader(file)}
    results = {path: repere.identify(data_root / "clips" / path) for path in expected}
    assert {path: set(result.names) for path, result in results.items()} == expected
    named_appearances = [
        appearance
        for person in results["panel.mp4"].people
        if person.name
        for appearance in person.appearances
    ]
    assert all(
        appearance.face.get_median_box(appearance.span).center_x > 0.5 for appearance in named_appearances
    )


@pytest.mark.slow
def test_mock_studio_shows_meet_the_eger_and_der_bounds(data_root):
    directory = data_root / "studio/test"
    reference_path, frames_path = directory / "reference.repere", directory / "frames.uem"
    results = [repere.identify(path) for path in sorted(directory.glob("*.mp4"))]
    scores = naming_accuracy.compute_eger_scores(results, reference_path, frames_path)
    assert scores["speaker"].eger <= 20
    assert scores["head"].eger <= 20
    assert min(score.precision for score in scores.values()) >= 95
    joint_results = repere.name_together(result.analysis for result in results)
    joint_scores = naming_accuracy.compute_eger_scores(joint_results, reference_path, frames_path)
    assert all(score.eger <= 6 and score.precision >= 95 for score in joint_scores.values())
    assert naming_accuracy.compute_der(results, reference_path)["DER"] <= 8


def test_names_are_extracted_from_real_captions(data_root):
    scores = captions.score_captions(captions.read_rows(data_root, "odd"))
    assert scores.correct_percent >= 96
    assert scores.false_alarm_percent <= 3


def test_the_cooccurrence_rule_reproduces_its_eger_on_the_papers_test_set(data_root, tmp_path, run_cli):
    directory, output_path = data_root / "repere2012", tmp_path / "named.repere"
    input_paths = directory / "auto_speaker_diarization.mdtm", directory / "auto_overlaid_names.repere"
    assert run_cli("name", *input_paths, "--out", output_path, "fusion=cooccurrence")[0] == 0
    _, stdout, _ = run_cli(
        "score",
        directory / "manual_speaker.mdtm",
        output_path,
        "--frames",
        directory / "annotated_frames.uem",
    )
    assert float(stdout.split("speaker")[1].split()[0]) == pytest.approx(40.6)
