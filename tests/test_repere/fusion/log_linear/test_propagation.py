"""Tests of name propagation through clusters and active speaker links, on synthetic shows."""

from dataclasses import replace

import pytest
from fusion_cases import DEBATE_VOICES, run_default_fusion
from staging import CENTER_X, make_analysis, make_caption, make_face, make_voice

import repere
from repere.core.thresholds import FaceThresholds, VoiceThresholds

CAPTIONS = [make_caption("Ann Lee", 1, 4)]
# Two people in one face cluster, whose embeddings are 0.52 apart.
LOOKALIKE_FACES = [
    make_face("a", 0, 8, speaking_span=(0, 8), embedding_norm=0.37),
    make_face("b", 8, 16, speaking_span=(8, 16), cluster="a", embedding_norm=0.37),
]


def test_a_name_propagates_through_both_clusters_and_other_people_are_numbered():
    voices = [make_voice("a", 0, 5), make_voice("b", 5, 10), make_voice("a", 10, 15)]
    faces = [
        make_face("a", 0, 5, speaking_span=(0, 5)),
        make_face("b", 5, 10, speaking_span=(5, 10)),
        make_face("a", 20, 25),
    ]
    assert run_default_fusion(voices, faces, CAPTIONS) == {
        "Ann Lee": ([0, 10], [(0, CENTER_X), (20, CENTER_X)]),
        "speaker#1 / head#1": ([5], [(5, CENTER_X)]),
    }


def test_two_names_in_one_cluster_split_it_by_voice_embedding():
    voices = [make_voice(person, 10 * index, 10 * index + 8, "merged") for index, person in enumerate("abba")]
    people = run_default_fusion(voices, [], [*CAPTIONS, make_caption("Bob Ray", 11, 14)])
    assert people == {"Ann Lee": ([0, 30], []), "Bob Ray": ([10, 20], [])}


def test_a_speaking_face_merges_two_clusters_of_one_voice():
    voices = [make_voice("a", 0, 8, "first"), make_voice("a", 10, 18, "second")]
    faces = [make_face("a", 0, 8, speaking_span=(0, 8)), make_face("a", 10, 18, speaking_span=(10, 18))]
    assert run_default_fusion(voices, faces, CAPTIONS)["Ann Lee"][0] == [0, 10]


def test_a_change_of_speaking_face_splits_a_turn():
    faces = [make_face("a", 0, 8, speaking_span=(0, 8)), make_face("b", 8, 16, speaking_span=(8, 16))]
    people = run_default_fusion([make_voice("a", 0, 16)], faces, CAPTIONS)
    assert people == {"Ann Lee": ([0], [(0, CENTER_X)]), "speaker#1 / head#1": ([8], [(8, CENTER_X)])}


def test_different_voices_split_a_cluster_of_similar_faces():
    assert run_default_fusion(DEBATE_VOICES, LOOKALIKE_FACES, CAPTIONS)["Ann Lee"] == ([0], [(0, CENTER_X)])


@pytest.mark.parametrize(
    "thresholds",
    [
        {"face_thresholds": FaceThresholds(same_view_distance=0.55)},
        {"voice_thresholds": VoiceThresholds(different_person_distance=1.5)},
    ],
)
def test_the_thresholds_of_the_analysis_decide_whether_a_cluster_is_split(thresholds):
    analysis = replace(make_analysis(DEBATE_VOICES, LOOKALIKE_FACES, CAPTIONS), **thresholds)
    # The second track speaks with another voice, so the default floor may remove it from the merged cluster.
    person = repere.name(analysis, repere.configure("fusion.floor=0.1")).people[0]
    assert (person.name, [appearance.span.start for appearance in person.appearances]) == ("Ann Lee", [0, 8])
