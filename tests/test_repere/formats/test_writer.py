"""Each output format is read back with the library that its consumers use."""

import csv
import html
import json
from pathlib import Path

import pytest
import webvtt
from pyannote.core import Segment
from pyannote.database.util import load_rttm
from pympi import Eaf

import repere
from repere.core.analysis import Analysis, build_timeline, iter_labels
from repere.core.names import is_valid_name
from repere.formats.json_result import is_result_file


@pytest.fixture(scope="module")
def result_paths(demo_result, tmp_path_factory):
    return repere.save(demo_result, tmp_path_factory.mktemp("results"))


@pytest.fixture(scope="module")
def expected_rows(demo_result):
    return [
        (round(span.start, 3), round(span.end, 3), modality, label)
        for span, modality, label in demo_result.rows()
    ]


def select_rows(rows, modality, word_separator=" "):
    return [
        (start, end, label.replace(" ", word_separator))
        for start, end, row_modality, label in rows
        if row_modality == modality
    ]


def list_rows(timeline):
    return sorted((round(span.start, 3), round(span.end, 3), label) for span, label in iter_labels(timeline))


def collect_key_paths(value):
    """Return the path of every key in the JSON `value`, without list indices."""
    if isinstance(value, dict):
        return {(key, *key_path) for key in value for key_path in {(), *collect_key_paths(value[key])}}
    if isinstance(value, list):
        return {key_path for element in value for key_path in collect_key_paths(element)}
    return set()


def save_single_speaker_result(uri, name, span, output_directory):
    analysis = Analysis(uri, speaker=build_timeline([(span, "a")]), written=build_timeline([(span, name)]))
    return repere.save(repere.name(analysis), output_directory)


@pytest.mark.parametrize("modality", ["speaker", "head", "written"])
def test_the_repere_file_has_the_rows_of_each_modality(result_paths, expected_rows, modality):
    analysis = repere.read_timelines([result_paths["repere"]])["synthetic_news"]
    assert list_rows(getattr(analysis, modality)) == select_rows(expected_rows, modality, "_") != []


def test_the_rttm_file_has_the_speaker_turns(result_paths, expected_rows):
    timeline = load_rttm(result_paths["rttm"])["synthetic_news"]
    assert list_rows(timeline) == select_rows(expected_rows, "speaker", "_")


def test_the_webvtt_file_has_a_cue_for_each_turn(result_paths, expected_rows):
    cues = [(cue.start, cue.end, cue.voice, cue.text) for cue in webvtt.read(str(result_paths["vtt"]))]
    assert cues == [
        (f"00:00:{start:06.3f}", f"00:00:{end:06.3f}", name, name)
        for start, end, name in select_rows(expected_rows, "speaker")
    ]


def test_the_csv_file_has_every_row(result_paths, expected_rows):
    with result_paths["csv"].open(encoding="utf-8-sig", newline="") as file:
        actual_rows = [
            (float(row["start"]), float(row["end"]), row["modality"], row["label"])
            for row in csv.DictReader(file)
        ]
    assert actual_rows == expected_rows


def test_the_elan_file_has_a_tier_for_each_person_and_links_the_video(result_paths, expected_rows, demo_clip):
    eaf = Eaf(str(result_paths["eaf"]))
    speaker_tiers = [tier for tier in eaf.get_tier_names() if tier.endswith("(speaker)")]
    actual_rows = [
        (start_ms / 1000, end_ms / 1000, label)
        for tier in speaker_tiers
        for start_ms, end_ms, label in eaf.get_annotation_data_for_tier(tier)
    ]
    assert sorted(actual_rows) == select_rows(expected_rows, "speaker")
    assert "Nora Whitfield (head)" in eaf.get_tier_names()
    assert eaf.get_linked_files()[0]["MEDIA_URL"] == demo_clip.resolve().as_uri()


def test_the_json_file_has_turns_evidence_and_face_boxes(result_paths, expected_rows):
    people = json.loads(result_paths["json"].read_text())["people"]
    turns = [(turn["start"], turn["end"], person["label"]) for person in people for turn in person["turns"]]
    assert sorted(turns) == select_rows(expected_rows, "speaker")
    anchor = people[0]
    assert anchor["confidence"] > 0.9 and anchor["status"] == "read"
    assert anchor["evidence"][0]["text"] == ["Nora Whitfield", "Presenter"]
    left, top, right, bottom = anchor["face_tracks"][0]["boxes"][0]["box"]
    assert 0.4 < left < 0.5 < right < 0.6
    assert 0.1 < top < bottom < 0.7


def test_a_version_1_result_is_recognized_and_its_keys_are_still_written(result_paths):
    stored_path = Path(__file__).parents[2] / "data/result_v1.json"
    assert is_result_file(stored_path)
    written_key_paths = collect_key_paths(json.loads(result_paths["json"].read_text()))
    assert collect_key_paths(json.loads(stored_path.read_text())) <= written_key_paths


@pytest.mark.parametrize("name", ["=SUM(A1)", "<script>a & b --> c"])
def test_formulas_and_markup_in_names_are_escaped(tmp_path, name):
    paths = save_single_speaker_result("@show", name, Segment(3600, 3605.5), tmp_path)
    cells = [cell for row in csv.reader(paths["csv"].read_text("utf-8-sig").splitlines()) for cell in row]
    assert not any(cell.startswith(("=", "@")) for cell in cells)
    assert any(cell.endswith(name) for cell in cells)
    (cue,) = webvtt.read(str(paths["vtt"]))
    assert (cue.end, cue.raw_text.count("<")) == ("01:00:05.500", 1)
    assert Eaf(str(paths["eaf"])).get_annotation_data_for_tier(f"{name} (speaker)")[0][2] == name


@pytest.mark.parametrize(
    "name", ["Zoë O'Neil", "Иван Петров", "山田 太郎", "علی\u200cرضا نوری", 'A "B", & C']
)
def test_a_name_in_any_script_round_trips_through_every_format(run_cli, tmp_path, name):
    paths = save_single_speaker_result("Новости, e\u0301te\u0301 ${x}=1", name, Segment(1, 5), tmp_path)
    for suffix in ("repere", "rttm"):
        analyses = repere.read_timelines([paths[suffix]])
        assert analyses["Новости,_été_${x}=1"].speaker.labels() == [name.replace(" ", "_")]
    assert json.loads(paths["json"].read_bytes())["people"][0]["name"] == name
    assert name in next(csv.reader(paths["csv"].read_text("utf-8").splitlines()[1:]))
    assert html.unescape(webvtt.read(str(paths["vtt"]))[0].text) == name
    assert name in html.unescape(paths["html"].read_text("utf-8"))
    assert Eaf(str(paths["eaf"])).get_annotation_data_for_tier(f"{name} (speaker)")[0][2] == name
    assert run_cli("find", name, tmp_path)[0] == 0 and is_valid_name(name)
