"""Tests of the mutual correction of damaged captions and misheard names."""

from dataclasses import replace

import pytest
from staging import make_analysis, make_caption, make_mention, make_voice

import repere
from repere.fusion.caption_repair import repair_name


def name_reporter(reading):
    """Return the result of a show that announces "Valerie Koster", with `reading` as her damaged caption."""
    voices = [make_voice("a", 0, 8), make_voice("b", 8, 20)]
    analysis = make_analysis(voices, mentions=[make_mention("Valerie Koster", 6, "next")])
    return repere.name(replace(analysis, damaged_captions=[make_caption(reading, 9, 13)] if reading else []))


@pytest.mark.parametrize(
    ("reading", "spoken_name", "expected"),
    [
        ("VLECASTRO", "Valerie Koster", "Valerie Castro"),
        ("VALERIE CSTRO", "Valerie Koster", "Valerie Castro"),
        ("JNATHNWEBER", "Jonathan Weber", "Jonathan Weber"),
        ("MARIO ROSSI", "Maria Rossi", None),
        ("WINTERSTORM", "Valerie Koster", None),
        ("VAKO", "Valerie Koster", None),
        ("VLECASTRO", "Valerie", None),
    ],
)
def test_repair_name(reading, spoken_name, expected):
    assert repair_name(reading, spoken_name) == expected


def test_a_repaired_caption_names_the_speaker_and_respells_the_mention():
    result = name_reporter("VLECASTRO")
    person = result.people[0]
    assert (person.name, person.status, person.turns[0].start) == ("Valerie Castro", "read", 8)
    assert [mention.name for mention in result.analysis.mentions] == ["Valerie Castro"]


def test_a_damaged_caption_alone_names_nobody():
    analysis = make_analysis([make_voice("b", 8, 20)])
    assert not repere.name(replace(analysis, damaged_captions=[make_caption("VLECASTRO", 9, 13)])).names


def test_a_damaged_caption_that_contradicts_a_heard_name_lowers_or_removes_it():
    assert name_reporter("QXWZPMB").people[0].confidence < 0.7 < name_reporter(None).people[0].confidence
    assert not name_reporter("VALERIE KQZTXN").names
