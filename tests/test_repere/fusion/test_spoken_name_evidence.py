"""Naming speakers from spoken names and from the anchor role."""

from dataclasses import replace

import pytest
from pyannote.core import Segment
from staging import make_analysis, make_caption, make_mention, make_voice

import repere
from repere.core.analysis import Analysis, build_timeline


def name_speakers(*mentions, captions=(), turns=(("a", 0, 9), ("b", 10, 19), ("a", 20, 29), ("c", 30, 39))):
    """Return the status and the turn start times of each named person, in a show with `turns`."""
    voices = [make_voice(*turn) for turn in turns]
    people = repere.name(make_analysis(voices, (), captions, mentions)).people
    return {
        person.name: (person.status, [turn.start for turn in person.turns])
        for person in people
        if person.name
    }


def test_spoken_name_is_assigned_to_its_referent():
    assert name_speakers(
        make_mention("Ann Lee", 1, "speaker"),
        make_mention("Bob Ray", 21, "previous"),
        make_mention("Cy Moss", 28, "next"),
    ) == {"Ann Lee": ("heard", [0, 20]), "Bob Ray": ("heard", [10]), "Cy Moss": ("heard", [30])}


def test_name_of_an_absent_person_is_not_assigned():
    assert name_speakers(make_mention("Bob Ray", 8, "absent")) == {}


def test_caption_overrides_a_spoken_name():
    mention, caption = make_mention("Cy Moss", 8, "next"), make_caption("Bob Ray", 11, 14)
    assert name_speakers(mention, captions=[caption]) == {"Bob Ray": ("read", [10])}


def test_two_spoken_names_with_the_same_referent_are_not_assigned():
    assert name_speakers(make_mention("Cy Moss", 7, "next"), make_mention("Bob Ray", 8, "next")) == {}


def test_anchor_gets_the_first_caption_and_not_an_overlapping_guest_caption():
    turns = [
        (Segment(30 * index, 30 * index + 29), "host" if index % 2 == 0 else f"guest{index}")
        for index in range(1, 21)
    ]
    written = [(Segment(5, 9), "Ann_Lee"), (Segment(118, 123), "Bob_Ray"), (Segment(95, 99), "Bob_Ray")]
    people = repere.name(Analysis("show", build_timeline(turns), written=build_timeline(written))).people
    turn_counts = {person.name: len(person.turns) for person in people if person.name}
    assert turn_counts == {"Ann_Lee": 10, "Bob_Ray": 1}


def test_plausible_name_is_respelt_by_a_caption_on_its_referent():
    voices = [make_voice("a", 0, 9), make_voice("b", 10, 19)]
    captions, mentions = [make_caption("Ron Paul", 11, 14)], [make_mention("Rand Paul", 8, "next")]
    result = repere.name(make_analysis(voices, (), captions, mentions))
    assert result.names == result.analysis.spoken.labels() == ["Ron Paul"]
    assert "announced" in [evidence.kind for evidence in result.people[0].evidence]


def test_plausible_name_is_not_respelt_by_a_caption_on_another_voice():
    assert name_speakers(
        make_mention("Rand Paul", 8, "next"), captions=[make_caption("Ron Paul", 31, 34)]
    ) == {
        "Rand Paul": ("heard", [10]),
        "Ron Paul": ("read", [30]),
    }


def test_similar_spoken_names_are_merged_only_for_one_voice():
    introduction = make_mention("Rand Paul", 8, "next")
    assert name_speakers(introduction, make_mention("Ron Paul", 21, "previous")) == {
        "Rand Paul": ("heard", [10])
    }
    assert name_speakers(introduction, make_mention("Ron Paul", 28, "next")) == {
        "Rand Paul": ("heard", [10]),
        "Ron Paul": ("heard", [30]),
    }


@pytest.mark.parametrize(
    ("turns", "start", "referent", "expected_starts"),
    [
        pytest.param([("a", 0, 9), ("c", 2, 5)], 3, "speaker", [0], id="during a contained turn"),
        pytest.param([("a", 0, 9), ("c", 2, 2.5)], 6, "speaker", [0], id="after a backchannel"),
        pytest.param([("a", 0, 9), ("b", 7, 30)], 7.5, "speaker", [7], id="in the longer, later turn"),
        pytest.param([("a", 0, 9), ("c", 6, 8.5), ("b", 10, 19)], 5, "next", [10], id="contained turn"),
        pytest.param([("a", 0, 9), ("c", 8, 9.4), ("b", 10, 19)], 7, "next", [10], id="straddling turn"),
        pytest.param(
            [("a", 0, 9), ("c", 9.1, 9.5), ("b", 10, 19)], 8, "next", [10], id="backchannel in a gap"
        ),
        pytest.param([("a", 0, 9), ("b", 8, 15)], 6, "next", [8], id="next speaker starts early"),
        pytest.param(
            [("b", 0, 9), ("c", 6, 8), ("a", 10, 19)], 11, "previous", [0], id="inside the previous"
        ),
        pytest.param([("b", 0, 9), ("a", 10, 19), ("c", 10.5, 12)], 13, "previous", [0], id="inside its own"),
        pytest.param([("a", 0, 9), ("c", 6, 8)], 5, "next", None, id="only a contained turn"),
    ],
)
def test_referent_in_overlapping_speech(turns, start, referent, expected_starts):
    expected = {"Ann Lee": ("heard", expected_starts)} if expected_starts else {}
    assert name_speakers(make_mention("Ann Lee", start, referent), turns=turns) == expected


def test_introduction_with_a_short_reply_does_not_name_the_following_guest():
    turns = [("a", 0, 9), ("b", 9.2, 9.7), ("a", 10, 14), ("c", 15, 25)]
    mentions = make_mention("Bob Ray", 8, "next"), make_mention("Cy Moss", 13, "next")
    assert name_speakers(*mentions, turns=turns) == {"Cy Moss": ("heard", [15])}


def test_subtitle_label_supplies_the_spelling_of_its_voice():
    label = replace(make_mention("Ron Paul", 10, "speaker"), is_subtitle_label=True)
    voices = [make_voice("a", 0, 9), make_voice("b", 10, 19)]
    result = repere.name(make_analysis(voices, mentions=[make_mention("Rand Paul", 8, "next"), label]))
    assert result.names == ["Ron Paul"]
    assert [evidence.kind for evidence in result.people[0].evidence] == ["announced", "subtitle"]
