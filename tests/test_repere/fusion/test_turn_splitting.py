from dataclasses import replace

import numpy as np
import pytest
from staging import make_analysis, make_caption, make_face, make_voice

import repere
from repere.core.analysis import VoiceSegments
from repere.core.corrections import Correction, apply_corrections
from repere.core.identity import Identity, get_turns
from repere.fusion.turn_splitting import split_turns_at_video_cues


def make_merged_turn(similarity, **fields):
    """One turn of 20 s, whose two halves have embeddings of `similarity`."""
    embeddings = np.repeat(np.float32([[1, 0], [similarity, np.sqrt(1 - similarity**2)]]), 5, axis=0)
    segments = VoiceSegments(2.0 * np.arange(10)[:, None] + [0, 2], embeddings, embeddings)
    return replace(make_analysis([make_voice("a", 0, 20)]), voice_segments={0: segments}, **fields)


@pytest.mark.parametrize(
    ("similarity", "cut_times", "expected_starts"),
    [(0.6, [10.3], [0, 10]), (0.6, [], [0]), (0.6, [19.9], [0]), (0.9, [10.3], [0])],
)
def test_a_turn_is_split_only_where_a_cut_and_the_voice_agree(similarity, cut_times, expected_starts):
    turns = split_turns_at_video_cues(make_merged_turn(similarity, cut_times=cut_times))
    assert [turn.span.start for turn in turns] == expected_starts
    assert len({turn.cluster for turn in turns}) == len(turns)


def test_a_new_caption_gives_the_second_voice_of_a_turn_its_own_name():
    captions = [make_caption("Ann Lee", 1, 5), make_caption("Bob Ray", 12, 16)]
    people = repere.name(make_merged_turn(0.7, captions=captions)).people
    assert {person.name: [tuple(turn) for turn in person.turns] for person in people} == {
        "Ann Lee": [(0, 10)],
        "Bob Ray": [(10, 20)],
    }


@pytest.mark.parametrize(("voice_start", "is_named"), [(10, True), (5, False)])
def test_a_voice_that_comes_and_goes_with_a_masked_face_takes_its_caption(voice_start, is_named):
    voices = [make_voice("a", 0, 4), make_voice("b", voice_start, 20)]
    analysis = make_analysis(voices, [make_face("b", 10, 20)], [make_caption("Ann Lee", 11, 15)])
    assert bool(repere.name(analysis).people[0].turns) == is_named


@pytest.mark.parametrize("corrected_index", [0, 1])
def test_a_correction_of_one_turn_leaves_a_simultaneous_turn_alone(corrected_index):
    turns = get_turns(make_analysis([make_voice("a", 0, 15), make_voice("b", 3, 12)]))
    correction = Correction(name="Ann Lee", speaker_spans=(tuple(turns[corrected_index].span),))
    corrected = apply_corrections([Identity(turns=[turn]) for turn in turns], [correction])
    assert [identity.turns for identity in corrected if identity.name] == [[turns[corrected_index]]]
