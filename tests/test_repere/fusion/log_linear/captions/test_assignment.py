"""Tests of which face and voice a caption names, on synthetic shows."""

from dataclasses import replace

import pytest
from fusion_cases import DEBATE_FACES, DEBATE_VOICES, run_default_fusion
from staging import CENTER_X, LEFT_X, RIGHT_X, make_analysis, make_caption, make_face, make_voice

import repere
from repere.core.geometry import Box

EXPECTED_DEBATE_PEOPLE = {"Ann Lee": ([0], [(0, LEFT_X)]), "Bob Ray": ([8], [(0, RIGHT_X)])}


def test_name_plates_name_the_faces_above_them_and_their_voices():
    captions = [make_caption("Ann Lee", 1, 4, 0.12, 0.74), make_caption("Bob Ray", 1, 5, 0.62, 0.74)]
    assert run_default_fusion(DEBATE_VOICES, DEBATE_FACES, captions) == EXPECTED_DEBATE_PEOPLE


def test_a_single_name_plate_names_its_face_while_another_face_speaks():
    people = run_default_fusion(DEBATE_VOICES, DEBATE_FACES, [make_caption("Bob Ray", 1, 5, 0.62, 0.74)])
    assert people["Bob Ray"] == EXPECTED_DEBATE_PEOPLE["Bob Ray"]


def test_a_lower_third_names_the_active_speaker():
    captions = [make_caption("Ann Lee", 1, 4), make_caption("Bob Ray", 9, 12)]
    assert run_default_fusion(DEBATE_VOICES, DEBATE_FACES, captions) == EXPECTED_DEBATE_PEOPLE


@pytest.mark.parametrize(
    ("content_box", "expected_kind"), [(Box(0, 0, 1, 1), "plate"), (Box(0, 0.34, 1, 0.66), "talking")]
)
def test_the_lower_third_is_relative_to_the_content_between_black_bars(content_box, expected_kind):
    faces = [make_face("a", 0, 8, LEFT_X, height=0.1), make_face("b", 0, 8, RIGHT_X, (0, 8), height=0.1)]
    analysis = make_analysis([make_voice("b", 0, 8)], faces, [make_caption("Bob Ray", 1, 4, top=0.6)])
    result = repere.name(replace(analysis, content_box=content_box))
    assert result.people[0].evidence[0].kind == expected_kind


def test_a_caption_at_the_shows_lower_third_position_is_not_a_name_plate():
    voices = [*DEBATE_VOICES, make_voice("c", 20, 25)]
    faces = [*DEBATE_FACES, make_face("c", 20, 25, speaking_span=(20, 25))]
    captions = [make_caption("Ann Lee", 1, 4, 0.62), make_caption("Cy Moss", 21, 24, 0.62)]
    assert run_default_fusion(voices, faces, captions)["Ann Lee"] == EXPECTED_DEBATE_PEOPLE["Ann Lee"]


def test_two_names_are_assigned_to_faces_in_reading_order():
    captions = [make_caption("Ann Lee&Bob Ray", 9, 12)]
    assert run_default_fusion(DEBATE_VOICES, DEBATE_FACES, captions) == EXPECTED_DEBATE_PEOPLE


def test_two_names_with_one_face_are_unassigned():
    faces = [make_face("a", 0, 8, speaking_span=(0, 8))]
    people = run_default_fusion([make_voice("a", 0, 8)], faces, [make_caption("Ann Lee&Bob Ray", 1, 4)])
    assert people["Ann Lee"] == people["Bob Ray"] == ([], [])


def test_crosstalk_names_the_speech_and_no_face():
    faces = [make_face("a", 0, 16, LEFT_X, (0, 16)), make_face("b", 0, 16, RIGHT_X, (0, 16))]
    people = run_default_fusion([make_voice("a", 0, 16)], faces, [make_caption("Ann Lee", 2, 6)])
    assert people["Ann Lee"] == ([2], [])


def test_a_reaction_shot_does_not_get_the_speakers_name():
    faces = [make_face("a", 0, 2, speaking_span=(0, 2)), make_face("b", 2, 12)]
    people = run_default_fusion([make_voice("a", 0, 12)], faces, [make_caption("Ann Lee", 0.4, 4)])
    assert people == {"Ann Lee": ([0], [(0, CENTER_X)]), "head#1": ([], [(2, CENTER_X)])}


def test_a_voice_over_does_not_get_the_name_of_a_silent_face():
    captions = [make_caption("Bob Ray", 1, 4)]
    people = run_default_fusion([make_voice("a", 0, 9)], [make_face("b", 0, 9)], captions)
    assert people == {"Bob Ray": ([], [(0, CENTER_X)]), "speaker#1": ([0], [])}


def test_a_voice_only_caption_names_the_caller_and_not_the_silent_face():
    captions = [make_caption("Ann Lee", 1, 4, is_voice_only=True)]
    people = run_default_fusion([make_voice("a", 0, 9)], [make_face("b", 0, 9)], captions)
    assert people == {"Ann Lee": ([0], []), "head#1": ([], [(0, CENTER_X)])}


def test_without_jaw_motion_the_only_foreground_face_is_the_speaker():
    faces = [
        make_face("a", 0, 9, speaking_span=None),
        make_face("b", 0, 9, RIGHT_X, speaking_span=None, height=0.1),
    ]
    people = run_default_fusion([make_voice("a", 0, 9)], faces, [make_caption("Ann Lee", 1, 4)])
    assert people["Ann Lee"] == ([0], [(0, CENTER_X)])


def test_a_single_word_with_no_face_is_not_a_person():
    people = run_default_fusion([make_voice("a", 0, 9)], [], [make_caption("Florence", 1, 4)])
    assert list(people) == ["speaker#1"]
