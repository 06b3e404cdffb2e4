"""Tests of the confidence of each turn and track, and of the floor."""

from dataclasses import replace

import pytest
from staging import make_analysis, make_caption, make_face, make_solo_analysis, make_voice

import repere

CAPTIONS = [make_caption("Ann Lee", 1, 4)]
CAPTIONED_FACE = make_face("a", 0, 8, speaking_span=(0, 8))


def test_a_captioned_track_is_more_certain_than_a_similar_one_and_a_small_brief_one():
    faces = [CAPTIONED_FACE, make_face("a", 10, 15), make_face("a", 20, 21, height=0.06)]
    person = repere.name(make_analysis([make_voice("a", 0, 8)], faces, CAPTIONS)).people[0]
    captioned, similar, small = (appearance.confidence for appearance in person.appearances)
    assert person.confidence >= captioned > similar > small > 0.5
    assert captioned > 0.9


def test_a_turn_that_is_all_overlap_is_less_certain():
    voices = [make_voice("a", 0, 8), make_voice("a", 12, 16), make_voice("b", 10, 20)]
    analysis = make_analysis(voices, [CAPTIONED_FACE], CAPTIONS)
    embeddings = {index: analysis.voice_embeddings[index] for index in (0, 2)}
    captioned, overlapped = (
        repere.name(replace(analysis, voice_embeddings=embeddings)).people[0].turn_confidences
    )
    assert captioned > 0.9 > overlapped


def test_a_dissimilar_brief_track_of_the_cluster_is_under_the_floor():
    faces = [CAPTIONED_FACE, make_face("b", 10, 11, cluster="a")]
    analysis = make_analysis([make_voice("a", 0, 8)], faces, CAPTIONS)
    named, unnamed = repere.name(analysis).people
    assert (len(named.appearances), unnamed.name, len(unnamed.appearances)) == (1, None, 1)
    (person,) = repere.name(analysis, repere.configure("fusion.floor=0.01")).people
    assert len(person.appearances) == 2


@pytest.mark.parametrize(("caption_confidence", "is_named"), [(0.7, True), (0.4, False)])
def test_no_appearance_is_more_certain_than_its_caption(caption_confidence, is_named):
    captions = [make_caption("Ann Lee", 1, 4, confidence=caption_confidence)]
    person = repere.name(replace(make_solo_analysis("show", "a"), captions=captions)).people[0]
    assert bool(person.turns) == bool(person.appearances) == is_named
    assert all(confidence <= caption_confidence for confidence in person.turn_confidences)
