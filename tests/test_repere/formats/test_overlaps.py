"""Overlapping speech in each output format."""

import csv
import json
from dataclasses import replace

import pytest
import webvtt
from pyannote.core import Segment
from pyannote.database.util import load_rttm
from pympi import Eaf
from staging import make_analysis, make_voice

import repere
from repere.core.analysis import Word, iter_labels
from repere.core.result import Person, Result
from repere.formats.overlaps import find_speech_overlaps

# A backchannel, an interruption with three speakers at once, and two turns with the same span.
TURNS = [(0, 10, 1), (3, 4, 2), (8, 14, 2), (9, 9.5, 3), (20, 22, 1), (20, 22, 3)]
EXPECTED_ROWS = sorted((start, end, f"speaker#{number}") for start, end, number in TURNS)


@pytest.fixture(scope="module")
def result_paths(tmp_path_factory):
    analysis = make_analysis([make_voice(" abc"[number], start, end) for start, end, number in TURNS])
    words = [Word(Segment(start, start + 1), f"w{start}") for start in [*range(14), 20, 21]]
    return repere.save(repere.name(replace(analysis, words=words)), tmp_path_factory.mktemp("results"))


def test_the_timeline_files_have_every_turn(result_paths):
    timelines = (
        repere.read_timelines([result_paths["repere"]])["show"].speaker,
        load_rttm(result_paths["rttm"])["show"],
    )
    for timeline in timelines:
        assert sorted((*span, label) for span, label in iter_labels(timeline)) == EXPECTED_ROWS
    rows = csv.DictReader(result_paths["csv"].read_text("utf-8-sig").splitlines())
    assert [(float(row["start"]), float(row["end"]), row["label"]) for row in rows] == EXPECTED_ROWS
    eaf = Eaf(str(result_paths["eaf"]))
    annotations = [row for tier in eaf.get_tier_names() for row in eaf.get_annotation_data_for_tier(tier)]
    assert sorted((start / 1000, end / 1000, label) for start, end, label in annotations) == EXPECTED_ROWS


def test_the_webvtt_file_has_both_speakers_and_each_word_once(result_paths):
    assert [
        (cue.start_in_seconds, cue.end_in_seconds, cue.text) for cue in webvtt.read(result_paths["vtt"])
    ] == [
        (0, 10, "speaker#1: w0 w1 w2 w3 w4 w5 w6 w7 w8 w9"),
        (3, 4, "speaker#2"),
        (8, 10, "speaker#2"),
        (9, 9, "speaker#3"),
        (10, 14, "speaker#2: w10 w11 w12 w13"),
        (20, 22, "speaker#1: w20 w21"),
        (20, 22, "speaker#3"),
    ]


def test_the_json_file_lists_the_overlaps(result_paths):
    document = json.loads(result_paths["json"].read_text())
    assert document["version"] == 1
    assert document["overlaps"] == [
        {"start": start, "end": end, "labels": [f"speaker#{number}" for number in numbers]}
        for start, end, numbers in [
            (3, 4, "12"),
            (8, 9, "12"),
            (9, 9.5, "123"),
            (9.5, 10, "12"),
            (20, 22, "13"),
        ]
    ]


def test_turns_of_one_person_and_adjacent_turns_are_not_an_overlap():
    people = [
        Person("Ann Lee", "Ann Lee", None, (Segment(0, 5), Segment(4, 9.0001))),
        Person("Bob Ray", "Bob Ray", None, (Segment(9, 12),)),
    ]
    assert find_speech_overlaps(Result(make_analysis(), people)) == []
