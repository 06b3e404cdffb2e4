"""Confidences, roles and participation of the people that are built from identities."""

from dataclasses import replace

import pytest
from pyannote.core import Segment
from staging import LEFT_X, RIGHT_X, make_caption, make_face

from repere.core.analysis import Analysis
from repere.core.corrections import Correction, apply_corrections
from repere.core.identity import Identity, Track, Turn, build_people
from repere.core.result import Evidence, Result


def make_track(start, end, is_inset=False, **face_options):
    span, cluster, face = make_face("a", start, end, speaking_span=None, **face_options)
    return Track(span, cluster, replace(face, is_inset=is_inset))


def make_turn(start, end):
    return Turn(Segment(start, end), "a")


def make_evidence(names, start, end, *roles):
    return Evidence("caption", Segment(start, end), 0.9, make_caption(names, start, end, roles=roles))


def make_doubtful_identity():
    turns, tracks = [make_turn(10, 20), make_turn(0, 5)], [make_track(0, 5), make_track(10, 20)]
    evidence = [make_evidence("Ann Lea", 1, 4, ("Mayor",))]
    return Identity("Ann Lea", turns, tracks, evidence, member_confidences={turns[0]: 0.6, tracks[1]: 0.45})


def get_confidences(identities):
    [person] = build_people(identities)
    return [*person.turn_confidences, *(appearance.confidence for appearance in person.appearances)]


def test_a_member_without_a_confidence_has_that_of_the_name_and_erasure_preserves_both():
    identity = make_doubtful_identity()
    assert get_confidences([identity]) == [0.9, 0.6, 0.9, 0.45]
    assert get_confidences([identity.strip_samples(identity.members)]) == [0.9, 0.6, 0.9, 0.45]


def test_a_correction_confirms_only_the_members_that_it_covers():
    correction = Correction(name="Ann Lea", speaker_spans=((10, 20),))
    assert get_confidences(apply_corrections([make_doubtful_identity()], [correction])) == [0.9, 1, 0.9, 0.45]


def test_a_transferred_correction_leaves_doubtful_members_doubtful():
    identity = make_doubtful_identity()
    correction = Correction.from_person(*build_people([identity]), "Ann Lee")
    corrected = apply_corrections([identity], [correction], is_transferred=True)
    assert get_confidences(corrected) == pytest.approx([0.95, 0.95 * 2 / 3, 0.95, 0.95 / 2])


def test_roles_are_the_own_lines_of_the_person_with_one_reading_of_each():
    evidence = [
        make_evidence("Bob Ray&Ann Lea", 30, 34, ("Sheriff",), ("Green Party",)),
        make_evidence("Ann Lea", 1, 2, ("Mayor of Bostan",)),
        make_evidence("Ann Lea", 10, 15, ("Mayor of Boston", "GREEN PARTY")),
        make_evidence("Ann Lea", 40, 45),
    ]
    [person] = build_people([Identity("Ann Lee", [make_turn(0, 50)], [], evidence)])
    assert person.roles == ("Mayor of Boston", "GREEN PARTY")


@pytest.mark.parametrize(("is_hidden", "expected_roles"), [(False, ("Mayor",)), (True, ())])
def test_roles_survive_a_new_name_but_not_hiding(is_hidden, expected_roles):
    identity = make_doubtful_identity()
    correction = Correction.from_person(*build_people([identity]), "Ann Lee", is_hidden)
    assert build_people(apply_corrections([identity], [correction]))[0].roles == expected_roles


@pytest.mark.parametrize(
    ("identity", "is_expected"),
    [
        pytest.param(Identity(None, [make_turn(70, 74)]), True, id="speaker"),
        pytest.param(Identity(None, [make_turn(70, 70.8)]), False, id="interjection"),
        pytest.param(Identity("Bob Ray", [], [make_track(70, 71, height=0.05)]), True, id="named"),
        pytest.param(Identity("Bob Ray"), True, id="name only"),
        pytest.param(Identity(None, [], [make_track(0, 10, center_x=RIGHT_X)]), True, id="silent guest"),
        pytest.param(Identity(None, [], [make_track(70, 72)]), False, id="passer-by"),
        pytest.param(Identity(None, [], [make_track(0, 60, height=0.06)]), False, id="behind the presenter"),
        pytest.param(Identity(None, [], [make_track(70, 80, height=0.06)]), False, id="distant"),
        pytest.param(Identity(None, [], [make_track(0, 90, is_inset=True)]), False, id="interpreter"),
        pytest.param(Identity("Bob Ray", [], [make_track(0, 90, is_inset=True)]), False, id="photograph"),
    ],
)
def test_participation_follows_name_speech_and_prominence(identity, is_expected):
    presenter = Identity("Ann Lee", [make_turn(0, 90)], [make_track(0, 60, center_x=LEFT_X)])
    people = build_people([presenter, identity])
    assert [person.is_participant for person in people] == [True, is_expected]


def test_an_audience_is_not_made_participants_by_a_long_close_shot():
    audience = [Identity(None, [], [make_track(60, 80, center_x=index / 12)]) for index in range(12)]
    people = build_people([Identity(None, [make_turn(0, 90)], [make_track(0, 60)]), *audience])
    assert [person.label for person in people if person.is_participant] == ["speaker#1 / head#1"]


def test_silent_guests_in_a_wide_shot_of_a_panel_are_participants():
    wide_tracks = [make_track(80, 90, center_x=index / 5, height=0.06) for index in range(1, 5)]
    presenter = Identity(None, [make_turn(0, 90)], [make_track(0, 80), wide_tracks[0]])
    people = build_people([presenter, *(Identity(None, [], [track]) for track in wide_tracks[1:])])
    assert [person.is_participant for person in people] == [True] * 4


def test_a_show_without_people_has_no_participants():
    assert build_people([]) == []


def test_an_inset_adds_no_screen_time_and_no_row():
    people = build_people([Identity("Ann Lee", [], [make_track(0, 5), make_track(5, 60, is_inset=True)])])
    assert people[0].screen_time == 5
    assert Result(Analysis(), people).rows() == [(Segment(0, 5), "head", "Ann Lee")]
