"""Tests of caption assignment with the evidence of the whole show, on synthetic shows."""

from dataclasses import replace

from fusion_cases import run_default_fusion, summarise_people
from staging import (
    CENTER_X,
    LEFT_X,
    RIGHT_X,
    make_analysis,
    make_caption,
    make_face,
    make_mention,
    make_voice,
)

# The presenter, "a", opens the show and returns after the guest, "b".
INTERVIEW_VOICES = [make_voice("a", 0, 8), make_voice("b", 8, 30), make_voice("a", 30, 36)]
OPENING_SHOT = make_face("a", 0, 8, speaking_span=(0, 8))
TWO_SHOT = [make_face("a", 0, 36, LEFT_X, (0, 8)), make_face("b", 0, 36, RIGHT_X, (8, 30))]


def make_inset(span, cluster, face):
    return span, cluster, replace(face, is_inset=True)


def test_a_repeated_caption_over_a_cutaway_does_not_name_the_listener():
    faces = [make_face("b", 0, 8, speaking_span=(0, 8)), make_face("c", 8, 16)]
    captions = [make_caption("Bob Ray", 1, 4), make_caption("Bob Ray", 9, 15)]
    people = run_default_fusion([make_voice("b", 0, 16)], faces, captions)
    assert people == {"Bob Ray": ([0], [(0, CENTER_X)]), "head#1": ([], [(8, CENTER_X)])}


def test_a_caption_over_the_listening_presenter_names_the_voice_and_its_face_in_another_shot():
    faces = [OPENING_SHOT, make_face("a", 8, 14), make_face("b", 14, 30, speaking_span=(14, 30))]
    people = run_default_fusion(INTERVIEW_VOICES, faces, [make_caption("Bob Ray", 9, 13)])
    assert people["Bob Ray"] == ([8], [(14, CENTER_X)])


def test_a_caption_over_the_guest_during_the_presenters_question_names_the_guest():
    faces = [make_face("a", 0, 4, speaking_span=(0, 4)), make_face("b", 4, 30, speaking_span=(8, 30))]
    people = run_default_fusion(INTERVIEW_VOICES, faces, [make_caption("Bob Ray", 4.5, 7.5)])
    assert people["Bob Ray"] == ([8], [(4, CENTER_X)])


def test_a_face_that_enters_after_a_cut_does_not_take_a_lingering_caption():
    analysis = make_analysis(
        [make_voice("b", 0, 12)], [make_face("c", 3, 12)], [make_caption("Bob Ray", 1, 7)]
    )
    people = summarise_people(replace(analysis, cut_times=[3.0]))
    assert people == {"Bob Ray": ([0], []), "head#1": ([], [(3, CENTER_X)])}


def test_a_caption_under_the_listening_presenter_in_a_two_shot_is_the_guests():
    people = run_default_fusion(INTERVIEW_VOICES, TWO_SHOT, [make_caption("Bob Ray", 10, 14, 0.15, 0.6)])
    assert people["Bob Ray"] == ([8], [(0, RIGHT_X)])


def test_a_caption_does_not_name_the_speaker_who_announces_its_name():
    captions, mentions = [make_caption("Bob Ray", 2, 6)], [make_mention("Bob Ray", 5, "next")]
    people = summarise_people(make_analysis(INTERVIEW_VOICES, TWO_SHOT, captions, mentions))
    assert people["Bob Ray"] == ([8], [(0, RIGHT_X)])


def test_a_reporter_who_has_a_name_does_not_take_a_second_one_from_a_shot_with_no_face():
    voices = [make_voice("a", 0, 8), make_voice("a", 10, 20)]
    captions = [make_caption("Ann Lee", 1, 4), make_caption("Bob Ray", 12, 15)]
    people = run_default_fusion(voices, [OPENING_SHOT], captions)
    assert people == {"Ann Lee": ([0, 10], [(0, CENTER_X)]), "Bob Ray": ([], [])}


def test_a_dubbed_speaker_does_not_give_their_name_to_the_reporters_voice():
    span, cluster, face = make_face("b", 20, 26, speaking_span=(20, 26))
    dubbed_face = replace(face, jaw_motion=0.01 * (-1.0) ** (face.times * 12.5).round())
    captions = [make_caption("Bob Ray", 21, 25)]
    people = run_default_fusion([make_voice("a", 0, 40)], [(span, cluster, dubbed_face)], captions)
    assert people == {"Bob Ray": ([], [(20, CENTER_X)]), "speaker#1": ([0], [])}


def test_an_inset_takes_neither_the_caption_nor_the_voice():
    faces = [make_inset(*make_face("c", 0, 9, speaking_span=(0, 9)))]
    people = run_default_fusion([make_voice("a", 0, 9)], faces, [make_caption("Ann Lee", 1, 4)])
    assert people == {"Ann Lee": ([0], []), "head#1": ([], [(0, CENTER_X)])}


def test_an_inset_does_not_take_the_name_of_its_cluster():
    faces = [OPENING_SHOT, make_inset(*make_face("a", 10, 20))]
    people = run_default_fusion([make_voice("a", 0, 8)], faces, [make_caption("Ann Lee", 1, 4)])
    assert people["Ann Lee"] == ([0], [(0, CENTER_X)])
